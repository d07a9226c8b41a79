package playground

import (
	"maps"
	"slices"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/config"
)

// Fix is a change that should remove a run's violation.
type Fix struct {
	Description string `json:"description"`
	// Link is the same schedule with the change applied.
	Link string `json:"link"`
}

// findFix returns the first change under which r's schedule has no violation, or nil. It tries the scenario's
// own fix, the settings of the built-in scenario of the same name, and simulating defect, which may be nil, as fixed.
func (r Run) findFix(defect *txnsim.Defect) *Fix {
	scenario := r.file.Scenario
	for _, candidate := range []txnsim.Settings{scenario.Fix, listBuiltinSettings(scenario)} {
		changes := candidate.With()
		maps.DeleteFunc(changes, func(key, value string) bool { return scenario.Settings[key] == value })
		fixed := r.overrideSettings(changes)
		if len(changes) > 0 && fixed.isFreeOfViolations() {
			return &Fix{Description: strings.Join(formatSettings(changes), ", "), Link: fixed.EncodeLink()}
		}
	}
	if defect == nil {
		return nil
	}
	scenario.Accept = append(slices.Clone(scenario.Accept), defect.Name)
	return &Fix{Description: "simulate Kafka with " + defect.Name + " fixed", Link: r.replaceScenario(scenario).EncodeLink()}
}

// isFreeOfViolations also returns false if the scenario or the schedule is invalid.
func (r Run) isFreeOfViolations() bool {
	simulator, err := newSimulator(r.file.Scenario)
	if err != nil {
		return false
	}
	result, err := simulator.Run(*r.file.Schedule)
	return err == nil && result.Verdict() != txnsim.Violated
}

// listBuiltinSettings returns the overrides that restore the built-in scenario of the same name,
// with its fix. They leave the workload and the kinds of fault unchanged, since those are not causes.
func listBuiltinSettings(scenario txnsim.Scenario) txnsim.Settings {
	builtin, isFound := findBuiltin(scenario.Name)
	if !isFound {
		return nil
	}
	overrides := builtin.Fixed().Settings
	for key := range scenario.Settings {
		if _, isSet := overrides[key]; !isSet {
			overrides[key] = ""
		}
	}
	maps.DeleteFunc(overrides, func(key, _ string) bool { return key == "faults" || config.IsEnvironmentKey(key) })
	return overrides
}

// formatSettings returns KEY=VALUE for each setting, in order of key.
func formatSettings(settings txnsim.Settings) []string {
	formatted := []string{}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if settings[key] == "" {
			formatted = append(formatted, "the default "+key)
		} else {
			formatted = append(formatted, key+"="+settings[key])
		}
	}
	return formatted
}
