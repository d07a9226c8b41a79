package txnsim_test

import (
	"context"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/engine"
)

// fakeRealTimeDriver is an engine.RealTimeDriver of simulated processes, which cancels every run after maxRunCount.
type fakeRealTimeDriver struct {
	engine.SimulatedDriver
	runCount, maxRunCount int
}

func (*fakeRealTimeDriver) IsDeterministic() bool { return false }

func (*fakeRealTimeDriver) ListTriggerRequests() []string { return []string{"Produce", "EndTxn"} }

func (d *fakeRealTimeDriver) SuperviseRun(_ engine.Schedule, run func() *engine.Result) (*engine.Result, error) {
	if d.runCount == d.maxRunCount {
		return nil, context.Canceled
	}
	d.runCount++
	return run(), nil
}

func newRealTimeSimulator(t *testing.T, scenario txnsim.Scenario, maxRunCount int) (*txnsim.Simulator, *fakeRealTimeDriver) {
	t.Helper()
	driver := &fakeRealTimeDriver{SimulatedDriver: engine.SimulatedDriver{Deploy: scenario.Protocol.Deploy}, maxRunCount: maxRunCount}
	scenario.Driver = driver
	simulator, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	return simulator, driver
}

func TestRealTimeSearchExecutesOnlyReportedRuns(t *testing.T) {
	const runCount = 8
	simulator, driver := newRealTimeSimulator(t, txnsim.Builtin("consume-transform-produce"), 100)
	report := simulator.Explore(t.Context(), txnsim.Options{Runs: runCount})
	if _, err := report.MarshalJSON(); err != nil {
		t.Fatal(err)
	}
	if report.Verdict != txnsim.OK || report.Runs != runCount || driver.runCount != runCount {
		t.Errorf("expected a pass after %d runs, got %d runs and %v", runCount, driver.runCount, report)
	}
}

func TestRealTimeAttributionRequiresConfirmation(t *testing.T) {
	file, err := txnsim.Load("experiments/failures/testdata/late-end-txn.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// 8 runs end after the control runs, and before any defect is confirmed.
	for maxRunCount, expectedDefect := range map[int]string{30: "late-end-txn", 8: ""} {
		simulator, _ := newRealTimeSimulator(t, file.Scenario, maxRunCount)
		report, err := simulator.Replay(*file.Schedule)
		if err != nil || report.Counterexample == nil {
			t.Fatalf("expected a violation, got %v and the error %v", report, err)
		}
		defectName := ""
		if defect := report.Counterexample.Defect; defect != nil {
			defectName = defect.Name
		}
		if defectName != expectedDefect {
			t.Errorf("maxRunCount=%d: expected the defect %q, got %q", maxRunCount, expectedDefect, defectName)
		}
	}
}
