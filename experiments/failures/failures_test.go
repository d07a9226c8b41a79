//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/config"
)

// A change to the model's timing can stop a saved schedule from reproducing. In that case,
// `go run ./experiments/failures -seeds 3 -fixed=false NAME` regenerates it.
func TestSavedCounterexamplesReproduce(t *testing.T) {
	for _, name := range listFailures() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			saved, err := txnsim.Load(filepath.Join("testdata", strings.TrimPrefix(name, prefix)+".yaml"))
			if err != nil {
				t.Fatal(err)
			}
			builtin := txnsim.Builtin(name)
			report, err := saved.Replay(builtin)
			if err != nil || report.Verdict != txnsim.Violated {
				t.Fatalf("expected a violation: %v%v", report, err)
			}
			if report.Stats.FaultsFired != int64(len(saved.Schedule.Faults)) {
				t.Errorf("%d of %d faults fired", report.Stats.FaultsFired, len(saved.Schedule.Faults))
			}
			if err := checkEventSequence(name, report.Counterexample); err != nil {
				t.Error(err)
			}
			// A fix can prevent a trigger, which makes report.Verdict Unknown, so report.Replayed is checked.
			report, err = saved.Replay(builtin.Fixed())
			if err != nil || report.Replayed.Verdict() != txnsim.OK {
				t.Errorf("expected a pass with Scenario.Fix applied: %v%v", report, err)
			}
			checkReplayWithSavedSettings(t, filepath.Join("testdata", strings.TrimPrefix(name, prefix)+".yaml"))
		})
	}
}

// The files in testdata/format-1 were saved by a released build. They are never edited or regenerated.
func TestFormat1CounterexamplesStillReproduce(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("testdata", "format-1", "*.yaml"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("expected files in testdata/format-1 (error %v)", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			checkReplayWithSavedSettings(t, path)
		})
	}
}

// checkReplayWithSavedSettings replays path with the file's settings, including those migrated from format 1.
// The anomaly must match the file's first line, and a known defect must be attributed.
func checkReplayWithSavedSettings(t *testing.T, path string) {
	name := strings.TrimSuffix(filepath.Base(path), ".yaml")
	saved, err := txnsim.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	report, err := saved.Replay(saved.Scenario)
	if err != nil || report.Counterexample == nil {
		t.Fatalf("expected a violation with the file's own settings: %v%v", report, err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	headline, _, _ := strings.Cut(report.String(), ":")
	if !strings.HasPrefix(string(text), "# "+headline+":") {
		t.Errorf("the anomaly %q differs from the first line of the file", headline)
	}
	expected, actual := "", ""
	// hanging-transaction disables verification with a broker setting, so no defect is attributed.
	if _, err := config.FindDefect(name); err == nil && name != "hanging-transaction" {
		expected = name
	}
	if defect := report.Counterexample.Defect; defect != nil {
		actual = defect.Name
	}
	if actual != expected {
		t.Errorf("the defect is %q, expected %q", actual, expected)
	}
}

func TestFailureScenariosHaveNoFixedSchedule(t *testing.T) {
	for _, name := range listFailures() {
		file, err := txnsim.Load(name)
		if err != nil || file.Schedule != nil || file.Scenario.Source == "" || len(file.Scenario.Fix) == 0 {
			t.Errorf("scenario %s: expected the keys source and fix, and no seed or schedule (error %v)", name, err)
		}
	}
}

func TestDocsTableListsEveryFailure(t *testing.T) {
	_, lines, _, err := readTable(filepath.Join("..", "..", docPath))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range listFailures() {
		if s := txnsim.Builtin(name); !strings.Contains(lines[name], s.About+" | "+s.Source+" | ") {
			t.Errorf("%s is missing from %s, or out of date there", name, docPath)
		}
	}
}
