package directed_test

import (
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/directed"
	"github.com/txnsim/txnsim/model/config"
)

func parseConfig(t *testing.T, scenario txnsim.Scenario) *config.Config {
	t.Helper()
	cfg, err := config.Parse(scenario.Settings, scenario.Protocol.Params...)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// applyProbeWorkload returns scenario with the workload of probe, and its parsed settings.
func applyProbeWorkload(t *testing.T, scenario txnsim.Scenario, probe directed.Probe) (txnsim.Scenario, *config.Config) {
	t.Helper()
	scenario = scenario.With(probe.Workload(parseConfig(t, scenario)))
	return scenario, parseConfig(t, scenario)
}

func newSimulator(t *testing.T, scenario txnsim.Scenario) *txnsim.Simulator {
	t.Helper()
	simulator, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	return simulator
}

// newSimulatorPair returns simulators of scenario without and with fixSettings.
func newSimulatorPair(t *testing.T, scenario txnsim.Scenario, fixSettings config.Settings) (defective, fixed *txnsim.Simulator) {
	t.Helper()
	return newSimulator(t, scenario), newSimulator(t, scenario.With(fixSettings))
}

func runSchedule(t *testing.T, simulator *txnsim.Simulator, schedule txnsim.Schedule) *txnsim.Result {
	t.Helper()
	result, err := simulator.Run(schedule)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// isViolatedByFaults reports whether the run of schedule violates a guarantee. It fails
// the test if the schedule has faults and none fired, or if a violation needed no fault.
func isViolatedByFaults(t *testing.T, simulator *txnsim.Simulator, schedule txnsim.Schedule) bool {
	t.Helper()
	result := runSchedule(t, simulator, schedule)
	isViolated := result.Verdict() == txnsim.Violated
	if isViolated || len(schedule.Faults) > 0 {
		requireFaultFired(t, result)
	}
	return isViolated
}

// requireFaultFired requires one fault, not all: schedules repeat faults for retries that may not occur.
func requireFaultFired(t *testing.T, result *txnsim.Result) {
	t.Helper()
	if result.Stats.FaultsFired == 0 {
		t.Fatalf("seed %d: none of %d faults fired", result.Schedule.Seed, len(result.Schedule.Faults))
	}
}
