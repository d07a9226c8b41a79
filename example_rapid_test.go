package txnsim_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/sim"
)

// These tests are the examples of docs/go-api.md.

func newSmallScenario() txnsim.Scenario {
	return txnsim.Builtin("transactions").With(txnsim.Settings{"workload.records": "20"})
}

func TestCheckWithComposedGenerator(t *testing.T) {
	setFlag(t, "rapid.seed", "1")
	scenario := newSmallScenario()
	s := newSimulator(t, scenario)
	crashes := rapid.Custom(func(t *rapid.T) sim.Fault {
		return sim.Fault{
			Kind:   sim.Crash,
			Target: s.Targets(sim.Crash).Draw(t, "target"),
			On:     new(s.Triggers("EndTxn").Draw(t, "on")),
			For:    s.Durations().Draw(t, "for"),
		}
	})
	linkFaults := s.Faults(sim.Partition, sim.Reset).Filter(func(f sim.Fault) bool { return f.Target != "controller" })
	txnsim.Check(t, scenario, txnsim.SchedulesOf(rapid.SliceOfN(rapid.OneOf(crashes, linkFaults), 1, 3)))
}

func TestPropertyOverSchedules(t *testing.T) {
	setFlag(t, "rapid.seed", "1")
	s := newSimulator(t, newSmallScenario())
	rapid.Check(t, func(t *rapid.T) {
		result, err := s.Run(s.Schedules().Draw(t, "schedule"))
		if err != nil {
			t.Fatal(err)
		}
		if result.Verdict() == txnsim.Violated {
			t.Fatal(result.Anomalies[0].Text)
		}
	})
}

func FuzzTransactions(f *testing.F) { txnsim.Fuzz(f, newSmallScenario()) }
