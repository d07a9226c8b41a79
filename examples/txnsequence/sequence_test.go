package txnsequence

import (
	"flag"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/experiments/sweep"
)

var (
	runCount        = flag.Int("runs", 300, "the number of runs that the final form must pass")
	seed            = flag.Uint64("seed", 1, "the seed of each search")
	faults          = flag.String("faults", "hold", "the faults of each search, such as default")
	outputDirectory = flag.String("out", "", "the directory for the figure and the CSV of TestCost")
)

// runSearch explores scenario.yaml with an extension, and with the defects in accept simulated as fixed.
func runSearch(t *testing.T, extension string, runs int, accept ...string) *txnsim.Report {
	t.Helper()
	file, err := txnsim.Load("scenario.yaml")
	if err != nil {
		t.Fatal(err)
	}
	scenario := file.Scenario.With(txnsim.Settings{"kafka.extension": extension, "faults": *faults})
	scenario.Accept = append(scenario.Accept, accept...)
	simulator, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	report := simulator.Explore(t.Context(), txnsim.Options{Seed: *seed, Runs: runs})
	t.Log("\n", report)
	return report
}

func TestProtocolV1IsViolated(t *testing.T) {
	c := runSearch(t, "none", 50_000, "late-marker", "late-produce-joins-next").Counterexample
	if c == nil || c.Defect == nil || c.Defect.Name != "late-end-txn" {
		t.Error("expected a violation that is attributed to late-end-txn")
	}
}

func TestDraftIsViolated(t *testing.T) {
	if report := runSearch(t, "txn-sequence-draft", 50_000); report.Verdict != txnsim.Violated {
		t.Errorf("verdict = %v, expected %v", report.Verdict, txnsim.Violated)
	}
}

func TestFinalFormPasses(t *testing.T) {
	if report := runSearch(t, "txn-sequence", *runCount); report.Verdict != txnsim.OK {
		t.Errorf("verdict = %v, expected %v", report.Verdict, txnsim.OK)
	}
}

func TestCost(t *testing.T) {
	s, err := sweep.Load("txn-sequence.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if *outputDirectory == "" {
		s.Grids = s.Grids[len(s.Grids)-1:] // only the panel that this test checks
	}
	results, err := s.Run(t.Context(), sweep.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range results.Rows {
		if row.Measure.Name == "violated" && (row.Value > 0) != (row.Series == "protocol v1") {
			t.Errorf("%s at %s: %v%% of the runs are violated, expected violations only for protocol v1", row.Series, row.X, row.Value)
		}
	}
	if *outputDirectory != "" {
		if _, err := results.Save(*outputDirectory); err != nil {
			t.Fatal(err)
		}
	}
}
