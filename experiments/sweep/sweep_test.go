package sweep

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/sim"
)

// newSmallSweep varies producer.acks over 3 values, with 40 short runs for each.
func newSmallSweep(measures ...Measure) *Sweep {
	produce := txnsim.Builtin("produce")
	return &Sweep{Name: "small", Seed: 1, Grids: []Grid{{
		Setup: Setup{Scenario: &produce, Settings: txnsim.Settings{"workload.records": "20"}},
		Runs:  40, X: Vary("producer.acks", "0", "1", "all"), Measures: measures,
	}}}
}

func runSweep(t *testing.T, s *Sweep, o Options) *Results {
	t.Helper()
	r, err := s.Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func formatCSV(t *testing.T, r *Results) string {
	t.Helper()
	var b strings.Builder
	if err := r.WriteCSV(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestResultsDependOnSeedButNotOnWorkers(t *testing.T) {
	s := newSmallSweep(Lost, AckLatency)
	serialCSV := formatCSV(t, runSweep(t, s, Options{Workers: 1}))
	parallelCSV := formatCSV(t, runSweep(t, s, Options{Workers: 7}))
	if parallelCSV != serialCSV {
		t.Errorf("expected equal CSVs; Workers=1:\n%s\nWorkers=7:\n%s", serialCSV, parallelCSV)
	}
	s.Seed++
	if formatCSV(t, runSweep(t, s, Options{})) == serialCSV {
		t.Error("Seed=1 and Seed=2 gave the same CSV, expected different results")
	}
}

func TestInterruptedSweepResumesFromCheckpoint(t *testing.T) {
	var runCount atomic.Int64
	counted := AckLatency
	counted.Of = func(r *txnsim.Result) float64 {
		runCount.Add(1)
		return AckLatency.Of(r)
	}
	s := newSmallSweep(counted)
	path := filepath.Join(t.TempDir(), "new", "checkpoint")
	expected := formatCSV(t, runSweep(t, s, Options{}))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var completedRuns int
	_, err := s.Run(ctx, Options{Workers: 1, Checkpoint: path, Progress: func(runs int) {
		completedRuns = runs
		if runs > 50 { // in the middle of the second point
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	checkResume := func(caseName string, expectedRuns int) {
		t.Helper()
		runCount.Store(0)
		actual := formatCSV(t, runSweep(t, s, Options{Checkpoint: path}))
		if !strings.HasPrefix(actual, expected) || int(runCount.Load()) != expectedRuns {
			t.Errorf("%s: %d runs, expected %d; got\n%sexpected\n%s", caseName, runCount.Load(), expectedRuns, actual, expected)
		}
	}
	checkResume("resumed", s.Size()-completedRuns)
	s.Grids[0].X = Vary("producer.acks", "0", "1", "all", "-1")
	checkResume("with one more point", 40)
	if err := os.WriteFile(path, []byte("corrupted"), 0o600); err != nil {
		t.Fatal(err)
	}
	checkResume("corrupted", s.Size())
	s.Seed = 2
	expected = ""
	checkResume("with another seed", s.Size())
}

func TestRunsToFindAgreesWithIndependentDraws(t *testing.T) {
	failure := txnsim.Builtin("failures/retry-duplicates")
	s := &Sweep{Name: "find", Seed: 3, Grids: []Grid{{
		Setup: Setup{Scenario: &failure}, Runs: 150, Measures: []Measure{RunsToFind},
		X: Axis{Values: []Value{{Label: "broken"}, {"fixed", Setup{Fixed: true}}}},
	}}}
	r := runSweep(t, s, Options{})
	simulator, err := txnsim.New(failure)
	if err != nil {
		t.Fatal(err)
	}
	next := 0
	for range requiredHitCount {
		next = simulator.Explore(search.WithDisabled(t.Context(), search.ListTechniques()...), txnsim.Options{Seed: 3, First: next, SkipShrink: true}).Next
	}
	if broken := r.Rows[0]; broken.Runs != next || broken.Value != float64(next)/requiredHitCount {
		t.Errorf("expected Runs=%d, the run of the tenth violation; got Runs=%d and Value=%v", next, broken.Runs, broken.Value)
	}
	if fixed := r.Rows[1]; fixed.Runs != 150 || !math.IsInf(fixed.Value, 1) || !strings.Contains(r.Figure.Note, "arrow") {
		t.Errorf("expected a censored estimate (Value=+Inf) for the fixed scenario, got %+v", fixed.Point)
	}
}

func TestForAndJitterSetFaultTiming(t *testing.T) {
	s := newSmallSweep(Measure{Name: "at", Of: func(r *txnsim.Result) float64 { return r.Firings[0].At.Seconds() }},
		Measure{Name: "for", Of: func(r *txnsim.Result) float64 { return r.Schedule.Faults[0].For.Seconds() }})
	g := &s.Grids[0]
	g.Schedule = []sim.Fault{{Kind: sim.Pause, Target: "broker-1", At: time.Second}}
	g.X = Axis{Values: []Value{{"set", Setup{For: time.Second}}, {"jittered", Setup{For: 2 * time.Second, Jitter: 4 * time.Second}}}}
	rows := runSweep(t, s, Options{}).Rows
	// Sweep.Run returns an error if a scheduled fault never fires.
	if rows[0].Value != 1 {
		t.Errorf("with no jitter the fault fired at %vs, expected 1s", rows[0].Value)
	}
	if math.Abs(rows[1].Value-3) > 0.6 || rows[1].Low == rows[1].High {
		t.Errorf("with jitter=4s the fault fired at %+v, expected varying times with a mean near 3s", rows[1].Point)
	}
	if rows[2].Value != 1 || rows[3].Value != 2 {
		t.Errorf("got the durations %vs and %vs, expected 1s and 2s", rows[2].Value, rows[3].Value)
	}
}

func TestLostIncludesOmittedAnomalies(t *testing.T) {
	s := newSmallSweep(Lost, Measure{Name: "missing", Of: func(r *txnsim.Result) float64 {
		missing := r.Stats.Records
		for _, end := range r.History.Ends {
			missing -= end.HighWatermark
		}
		return float64(missing)
	}})
	g := &s.Grids[0]
	g.Runs = 3
	g.X = Vary("producer.acks", "1")
	g.Settings = nil
	g.Schedule = []sim.Fault{{Kind: sim.Partition, Target: "broker-1", Peers: []string{"broker-2", "broker-3", "controller"}, At: time.Second, For: 20 * time.Second}}
	rows := runSweep(t, s, Options{}).Rows
	if rows[0].Value != rows[1].Value || rows[0].Value < 20 {
		t.Errorf("got %v lost records and %v missing from the logs, expected equal counts of at least 20", rows[0].Value, rows[1].Value)
	}
}

func TestApplicationPanicFailsSweep(t *testing.T) {
	s := newSmallSweep(Lost)
	s.Grids[0].Scenario = &txnsim.Scenario{Protocol: app.Protocol{Name: "bad", Deploy: func(d *app.Deployment) {
		d.Start("app", 1, func(*app.Process) error { panic("injected panic") })
	}}}
	_, err := s.Run(t.Context(), Options{})
	if err == nil || !strings.Contains(err.Error(), "injected panic") {
		t.Errorf("got %v, expected an error with the panic value", err)
	}
}

func TestNameWithPathComponentsIsRejected(t *testing.T) {
	for _, name := range []string{"", "../up", `a\b`, ".."} {
		s := newSmallSweep(Lost)
		s.Name = name
		_, err := s.Run(t.Context(), Options{})
		if err == nil {
			t.Errorf("expected an error for the sweep name %q", name)
		}
	}
}

func TestCSVEscapesFormulas(t *testing.T) {
	for text, expected := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "@SUM(A1)": "'@SUM(A1)", "-1+A1": "'-1+A1", "\t=A1": "'\t=A1", "a;=A1": "a;'=A1",
		"-1": "-1", "acks=1": "acks=1",
	} {
		actual := formatCSV(t, &Results{Rows: []Row{{Measure: Measure{Name: text, Unit: text}, Series: text, X: text}}})
		if strings.Count(actual, ","+expected) != 4 {
			t.Errorf("%q: expected %q in four cells of\n%s", text, expected, actual)
		}
	}
}

// The expected values are from tables of the two intervals.
func TestEstimatesMatchReferenceIntervals(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for _, c := range []struct {
		estimator Estimator
		samples   []float64
		hitCount  int
		expected  [3]float64
	}{
		{Mean, []float64{11, 12, 13, 14, 15}, 5, [3]float64{13, 11.037, 14.963}},
		{Mean, []float64{0, 0, 0, 0, 5}, 1, [3]float64{1, 0, 3.776}},
		{Mean, []float64{7}, 1, [3]float64{7, nan, nan}},
		{Mean, nil, 0, [3]float64{nan, nan, nan}},
		{Percent, make([]float64, 10), 0, [3]float64{0, 0, 30.85}},
		{Percent, make([]float64, 10), 5, [3]float64{50, 18.709, 81.291}},
		{Percent, make([]float64, 10), 10, [3]float64{100, 69.15, 100}},
		{RunsToFirst, make([]float64, 10), 5, [3]float64{2, 1 / 0.81291, 1 / 0.18709}},
		{RunsToFirst, make([]float64, 10), 0, [3]float64{inf, 1 / 0.3085, inf}},
	} {
		p := c.estimator.computeEstimate(c.samples, c.hitCount)
		actual := []float64{p.Value, p.Low, p.High}
		isClose := func(a, b float64) bool { return scalar.Same(a, b) || math.Abs(a-b) < 0.001 }
		if !floats.EqualFunc(actual, c.expected[:], isClose) {
			t.Errorf("estimator %d of %v with %d hits: got %v, expected %v", c.estimator, c.samples, c.hitCount, actual, c.expected)
		}
	}
}
