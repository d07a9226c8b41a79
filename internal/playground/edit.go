package playground

import (
	"fmt"
	"maps"
	"slices"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// Edit is a change to a run. The zero Edit changes nothing.
type Edit struct {
	// Settings override the scenario's. An empty value removes the key.
	Settings txnsim.Settings `json:"settings,omitempty"`
	// Expect, if it is not empty, replaces the guarantees that are checked.
	Expect []txnsim.Guarantee `json:"expect,omitempty"`
	// RemoveFault is an index in the schedule.
	RemoveFault *int          `json:"removeFault,omitempty"`
	AddFault    *FaultRequest `json:"addFault,omitempty"`
}

func (r Run) applyEdit(edit Edit) (Run, error) {
	if len(edit.Settings) > 0 {
		r = r.overrideSettings(edit.Settings)
	}
	if len(edit.Expect) > 0 {
		scenario := r.file.Scenario
		scenario.Expect = edit.Expect
		r = r.replaceScenario(scenario)
	}
	if edit.RemoveFault != nil {
		return r.removeFault(*edit.RemoveFault)
	}
	if edit.AddFault != nil {
		return r.addFault(*edit.AddFault)
	}
	return r, nil
}

// overrideSettings also excludes the keys of settings from the environment, so that a search keeps their values.
func (r Run) overrideSettings(settings txnsim.Settings) Run {
	scenario := r.file.Scenario.With(settings)
	maps.DeleteFunc(scenario.Settings, func(_, value string) bool { return value == "" })
	for key := range settings {
		r.environmentKeys = slices.DeleteFunc(slices.Clone(r.environmentKeys), func(other string) bool { return other == config.NormalizeKey(key) })
	}
	return r.replaceScenario(scenario)
}

func (r Run) removeFault(index int) (Run, error) {
	faults := r.file.Schedule.Faults
	if index < 0 || index >= len(faults) {
		return r, fmt.Errorf("removeFault=%d is out of range: the schedule has %d faults", index, len(faults))
	}
	return r.replaceFaults(slices.Concat(faults[:index], faults[index+1:])), nil
}

func (r Run) appendFault(fault sim.Fault) Run {
	return r.replaceFaults(append(slices.Clone(r.file.Schedule.Faults), fault))
}

func (r Run) replaceFaults(faults []sim.Fault) Run {
	schedule := *r.file.Schedule
	schedule.Faults = faults
	r.file = &txnsim.File{Scenario: r.file.Scenario, Schedule: &schedule}
	return r
}
