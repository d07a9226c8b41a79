package playground

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/config"
)

// Run is a scenario with a schedule. Its methods return modified copies.
type Run struct {
	// file has the schedule's environment among its settings, as a saved counterexample does.
	file *txnsim.File
	// environmentKeys are the settings that came from the environment, and so may vary in a search.
	environmentKeys []string
}

// smallEnvironment is a workload that fits on a screen.
var smallEnvironment = txnsim.Settings{"workload.records": "30", "workload.partitions": "2", "workload.producers": "1"}

// NewRun returns the fault-free run of scenario, on a small workload unless scenario sets its own.
func NewRun(scenario txnsim.Scenario) Run {
	return newScheduledRun(scenario, txnsim.Schedule{Seed: 1, Environment: smallEnvironment, FastForward: true})
}

func newScheduledRun(scenario txnsim.Scenario, schedule txnsim.Schedule) Run {
	environment := schedule.Environment.With()
	maps.DeleteFunc(environment, func(key, _ string) bool { return scenario.Settings[key] != "" })
	schedule.Environment = nil
	return Run{
		file:            &txnsim.File{Scenario: scenario.With(environment), Schedule: &schedule},
		environmentKeys: slices.Sorted(maps.Keys(environment)),
	}
}

// parseRun reads the text of a scenario file. path is used in errors.
func parseRun(path string, text []byte) (Run, error) {
	file, err := txnsim.Parse(path, text)
	if err != nil {
		return Run{}, err
	}
	if file.Schedule == nil {
		return NewRun(file.Scenario), nil
	}
	return Run{file: file}, nil
}

// replaceScenario returns r's schedule under scenario. Errors no longer refer to the lines of r's file.
func (r Run) replaceScenario(scenario txnsim.Scenario) Run {
	r.file = &txnsim.File{Scenario: scenario.With(scenario.Settings), Schedule: r.file.Schedule}
	return r
}

// replaySchedule executes the run as txnsim replay does.
func (r Run) replaySchedule() (*txnsim.Report, error) {
	if err := validateSize(r.file.Scenario.Settings); err != nil {
		return nil, err
	}
	return r.file.Replay(r.file.Scenario)
}

// removeEnvironment returns the scenario without the settings that a search may vary.
func (r Run) removeEnvironment() txnsim.Scenario {
	scenario := r.file.Scenario.With(nil)
	maps.DeleteFunc(scenario.Settings, func(key, _ string) bool {
		return config.IsEnvironmentKey(key) && slices.Contains(r.environmentKeys, key)
	})
	return scenario
}

// sizeLimits bound the settings that determine the memory of a traced run.
var sizeLimits = map[string]int{
	"cluster.brokers":     12,
	"workload.consumers":  32,
	"workload.partitions": 64,
	"workload.producers":  32,
	"workload.records":    5000,
}

func validateSize(settings txnsim.Settings) error {
	for _, key := range slices.Sorted(maps.Keys(sizeLimits)) {
		value, _ := strconv.Atoi(settings[key]) // txnsim.New rejects a value that is not an integer
		if value > sizeLimits[key] {
			return fmt.Errorf("%s=%d exceeds the playground's limit of %d: use the txnsim command for this scenario", key, value, sizeLimits[key])
		}
	}
	return nil
}

// newSimulator is txnsim.New within sizeLimits.
func newSimulator(scenario txnsim.Scenario) (*txnsim.Simulator, error) {
	if err := validateSize(scenario.Settings); err != nil {
		return nil, err
	}
	return txnsim.New(scenario)
}

// findBuiltin returns the built-in scenario with the given name. Unlike txnsim.Load, it never reads a file.
func findBuiltin(name string) (scenario txnsim.Scenario, isFound bool) {
	if !slices.Contains(txnsim.Builtins(), name) {
		return txnsim.Scenario{}, false
	}
	return txnsim.Builtin(name), true
}
