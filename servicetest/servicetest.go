// Package servicetest tests real Go services against a simulated, replicated Kafka with injected faults.
//
// A service gets bootstrap addresses and a dialer, and uses its own Kafka client: franz-go,
// sarama or kafka-go. It runs inside testing/synctest, so minutes of timeouts take
// milliseconds. The test feeds it input, starts, kills and duplicates its instances, and
// checks its effects for exactly-once.
//
// docs/services.md is the manual. It lists the go test flags that each client needs.
package servicetest

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/sim"
)

// Check runs 1,000 fault schedules, or the number that -rapid.checks sets, and fails
// the test with the story of the first violation. As in [txnsim.Check], that is
// shrunk and saved under testdata/txnsim, and replayed first by later tests.
func Check(t *testing.T, s System) {
	t.Helper()
	txnsim.Check(t, NewScenario(t, s))
}

// Play runs one explicit schedule of faults, and fails the test unless they all
// fire and the services satisfy their guarantees.
func Play(t *testing.T, s System, faults ...sim.Fault) {
	t.Helper()
	scenario := NewScenario(t, s)
	report, err := newSimulator(t, scenario).Replay(txnsim.Schedule{Faults: faults})
	switch {
	case err != nil:
		t.Fatal(err)
	case report.Verdict != txnsim.OK:
		t.Fatal("\n", report)
	case slices.ContainsFunc(report.Replayed.Firings, func(f sim.Firing) bool { return !f.Fired }):
		t.Fatal("a fault did not fire, so the schedule was not tested:\n", report)
	}
	for i, evidence := range scenario.Reach {
		if report.Reached[evidence] == 0 {
			t.Fatalf("%s wrote no output and had no other effect, so nothing was tested", s.Services[i].getName())
		}
	}
}

// Explore searches as Check does, but returns the verdict and saves nothing. Use
// it to test that a defect is detected. Workers defaults to 1, since the
// instances of different runs share the test's memory.
func Explore(t *testing.T, s System, o txnsim.Options) *txnsim.Report {
	t.Helper()
	ctx, abort := context.WithCancel(t.Context())
	defer abort()
	o.Workers = max(o.Workers, 1)
	report := newSimulator(t, s.newScenario(t, abort)).Explore(ctx, o)
	if ctx.Err() != nil {
		t.FailNow()
	}
	return report
}

// NewScenario returns the scenario that Check runs, for use with the rest of package txnsim
// within the same test. It fails the test if s is not valid.
func NewScenario(t *testing.T, s System) txnsim.Scenario {
	t.Helper()
	return s.newScenario(t, func() {})
}

// newScenario calls abort if a run cannot be completed.
func (s System) newScenario(t *testing.T, abort func()) txnsim.Scenario {
	t.Helper()
	if err := s.validateFields(); err != nil {
		t.Fatal("servicetest:", err)
	}
	settings := txnsim.Settings{"kafka.client": string(s.Client)}
	maps.Copy(settings, s.Settings)
	scenario := s.buildSpec().NewScenario("servicetest", synctestDriver{t: t, system: s, abort: abort}, settings)
	scenario.Accept = append(scenario.Accept, s.Accept...)
	if len(s.Expect) > 0 {
		scenario.Expect = s.Expect
	}
	return scenario
}

func newSimulator(t *testing.T, scenario txnsim.Scenario) *txnsim.Simulator {
	t.Helper()
	simulator, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	return simulator
}
