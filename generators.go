package txnsim

import (
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim/internal/rapidgen"
	"github.com/txnsim/txnsim/sim"
)

// Schedules returns a rapid generator of schedules with the fault kinds that the scenario enables.
// Each fault and each of its fields is a draw, so rapid's shrinker deletes and simplifies faults.
func (s *Simulator) Schedules() *rapid.Generator[Schedule] { return s.generators().Schedules() }

// SchedulesOf returns a generator of schedules that have a random seed and a list drawn from faults.
func SchedulesOf(faults *rapid.Generator[[]sim.Fault]) *rapid.Generator[Schedule] {
	return rapidgen.SchedulesOf(faults)
}

// Faults returns a generator of valid faults of the given kinds, which the setting "faults"
// must enable. With no kinds it uses all that are enabled.
func (s *Simulator) Faults(kinds ...sim.FaultKind) *rapid.Generator[sim.Fault] {
	return s.generators().Faults(kinds...)
}

// Triggers returns a generator of triggers on the named messages or calls, replies included,
// which trial runs of the scenario must contain. With no names it uses all of their events.
func (s *Simulator) Triggers(events ...string) *rapid.Generator[sim.Trigger] {
	return s.generators().Triggers(events...)
}

// Targets returns a generator of the names of the nodes or topics to which kind applies.
func (s *Simulator) Targets(kind sim.FaultKind) *rapid.Generator[string] {
	return s.generators().Targets(kind)
}

// Durations returns a generator of durations, most of which slightly exceed a timeout of the scenario.
func (s *Simulator) Durations() *rapid.Generator[time.Duration] { return s.generators().Durations() }
