// Package rapidgen has the rapid generators of faults and schedules.
//
// rapid shrinks the sequence of words that a generator consumed, by deleting ranges and lowering
// words. Three rules make that delete faults and simplify fields independently: every fault makes
// the same draws, whether or not its kind uses them; no fault depends on another; and the lowest
// value of a draw is the simplest value of its field.
package rapidgen

import (
	"math/bits"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Generators creates the generators of one scenario. It is safe for concurrent use.
type Generators struct {
	profile *search.Profile
	// kinds are the enabled kinds that have a target.
	kinds []sim.FaultKind
	// targetGroups has the targets of each kind, grouped by role. Like eventGroups and
	// requestGroups, it repeats a group to weight it.
	targetGroups  map[sim.FaultKind][][]string
	eventGroups   [][]*search.TriggerEvent
	requestGroups [][]*search.TriggerEvent
}

// New returns the Generators for profile.
func New(profile *search.Profile) *Generators {
	g := &Generators{profile: profile, targetGroups: map[sim.FaultKind][][]string{}}
	for _, kind := range sim.FaultKinds() {
		g.targetGroups[kind] = g.groupTargets(kind.Descriptor())
	}
	g.kinds = filterSlice(profile.Kinds, func(kind sim.FaultKind) bool { return len(g.targetGroups[kind]) > 0 })
	var events []*search.TriggerEvent
	for _, event := range profile.ListTriggerEvents() {
		events = append(events, &event)
	}
	g.eventGroups = groupEvents(events)
	g.requestGroups = groupEvents(filterSlice(events, func(e *search.TriggerEvent) bool { return e.IsMessage && !e.IsReply }))
	return g
}

func (g *Generators) groupTargets(descriptor sim.FaultDescriptor) [][]string {
	if descriptor.Resource == kafka.TopicResource {
		return appendGroup(nil, g.profile.Topics, 1)
	}
	roleWeights := map[sim.Role]int{sim.Server: 4, sim.Application: 3, sim.DiskApplication: 3, sim.Service: 1}
	var groups [][]string
	for _, role := range descriptor.Roles {
		groups = appendGroup(groups, g.listNodes(role), roleWeights[role])
	}
	return groups
}

func (g *Generators) listNodes(roles ...sim.Role) []string {
	var names []string
	for _, node := range g.profile.Nodes {
		if slices.Contains(roles, node.Role) {
			names = append(names, node.Name)
		}
	}
	return names
}

// groupEvents gives periodic events a low weight, because they are numerous and trigger few defects.
func groupEvents(events []*search.TriggerEvent) [][]*search.TriggerEvent {
	groups := appendGroup(nil, filterSlice(events, func(e *search.TriggerEvent) bool { return e.IsWorkload }), 4)
	groups = appendGroup(groups, filterSlice(events, func(e *search.TriggerEvent) bool { return e.IsRecovery }), 3)
	return appendGroup(groups, filterSlice(events, func(e *search.TriggerEvent) bool { return !e.IsWorkload && !e.IsRecovery }), 1)
}

// Targets generates the names of the nodes or topics to which kind applies.
func (g *Generators) Targets(kind sim.FaultKind) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		if len(g.targetGroups[kind]) == 0 {
			t.Fatalf("the scenario has no target for a fault of kind %q", kind)
		}
		return selectGroupedElement(drawFraction(t, "target"), g.targetGroups[kind])
	})
}

// Triggers generates triggers on the named events, or on any event if there are no names.
func (g *Generators) Triggers(eventNames ...string) *rapid.Generator[sim.Trigger] {
	groups := g.eventGroups
	if len(eventNames) > 0 {
		groups = nil
	}
	for _, name := range eventNames {
		groups = append(groups, filterSlice(slices.Concat(g.eventGroups...), func(e *search.TriggerEvent) bool { return e.Name == name }))
	}
	missingIndex := slices.IndexFunc(groups, func(group []*search.TriggerEvent) bool { return len(group) == 0 })
	return rapid.Custom(func(t *rapid.T) sim.Trigger {
		if len(g.eventGroups) == 0 {
			t.Fatal("the scenario has no trigger events: its setting \"faults\" must enable a kind")
		}
		if missingIndex >= 0 {
			t.Fatalf("no trial run of the scenario has an event named %q", eventNames[missingIndex])
		}
		event := selectGroupedElement(drawFraction(t, "event"), groups)
		trigger, _ := newTrigger(event, drawFraction(t, "sender"), drawFraction(t, "nth"))
		return trigger
	})
}

// Durations generates durations, most of which slightly exceed a timeout.
func (g *Generators) Durations() *rapid.Generator[time.Duration] {
	return rapid.Custom(g.drawDuration)
}

// drawDuration prefers timeouts, because retries and failovers begin when one expires.
func (g *Generators) drawDuration(t *rapid.T) time.Duration {
	class, position := drawFraction(t, "timeout").splitInterval(3)
	excess := drawFraction(t, "excess")
	if class == 0 || len(g.profile.Timeouts) == 0 {
		return excess.mapToLogUniform(time.Millisecond, 10*time.Second)
	}
	if class == 1 { // short timeouts expire more often
		position = position * position / fractionScale
	}
	timeout := min(selectElement(position, g.profile.Timeouts), sim.MaxFaultTime/100)
	return timeout + excess.mapToLogUniform(time.Millisecond, timeout/2+time.Second)
}

// Faults generates faults of the given kinds, or of every enabled kind if there are none.
func (g *Generators) Faults(kinds ...sim.FaultKind) *rapid.Generator[sim.Fault] {
	if len(kinds) == 0 {
		kinds = g.kinds
	}
	invalidKinds := filterSlice(kinds, func(kind sim.FaultKind) bool { return !slices.Contains(g.kinds, kind) })
	return rapid.Custom(func(t *rapid.T) sim.Fault {
		if len(kinds) == 0 || len(invalidKinds) > 0 {
			t.Fatalf("cannot generate faults of kinds %v: the kinds that the setting \"faults\" enables and that have a target are %v", kinds, g.kinds)
		}
		pool := swarm{kinds: kinds, events: []fraction{drawFraction(t, "event")}}
		return g.drawFault(t, pool, g.drawAnchor(t, pool), false)
	})
}

// Seeds generates values of Schedule.Seed, which shrink toward 0 and are exact as JSON numbers.
func Seeds() *rapid.Generator[uint64] {
	return rapid.Custom(func(t *rapid.T) uint64 {
		// rapid's integers are biased toward small values, so a single draw would often repeat a seed.
		low := rapid.Uint64().Draw(t, "low")
		high := rapid.Uint64().Draw(t, "high")
		return (low ^ bits.Reverse64(high)>>11) & (1<<53 - 1)
	})
}

// SchedulesOf generates a seed and a list of faults.
func SchedulesOf(faults *rapid.Generator[[]sim.Fault]) *rapid.Generator[search.Schedule] {
	seeds := Seeds()
	return rapid.Custom(func(t *rapid.T) search.Schedule {
		// The seed precedes the faults, so that deleting one does not change it.
		seed := seeds.Draw(t, "seed")
		return search.Schedule{Seed: seed, Faults: faults.Draw(t, "faults")}
	})
}

// Schedules generates schedules of the enabled kinds. The faults form episodes, each of which shares an anchor.
func (g *Generators) Schedules() *rapid.Generator[search.Schedule] {
	if len(g.kinds) == 0 {
		return SchedulesOf(rapid.Just[[]sim.Fault](nil))
	}
	// A schedule averages 4 episodes of 1.7 faults. It is rarely empty, but can shrink to that.
	episodeList := listShape{emptyBelow: fractionScale / 64, endBelow: fractionScale / 4}
	faultList := listShape{endBelow: fractionScale * 5 / 8}
	return SchedulesOf(rapid.Custom(func(t *rapid.T) []sim.Fault {
		pool := g.drawSwarm(t)
		episodes := drawList(t, episodeList, func(t *rapid.T) []sim.Fault {
			start := g.drawAnchor(t, pool)
			return drawList(t, faultList, func(t *rapid.T) sim.Fault { return g.drawFault(t, pool, start, true) })
		})
		return slices.Concat(episodes...)
	}))
}

// listShape holds the thresholds below which the draw that precedes the first
// element, or a later one, ends a list. emptyBelow must not exceed endBelow.
type listShape struct{ emptyBelow, endBelow fraction }

// drawList draws a list of geometrically distributed length. rapid.SliceOfN controls the mean only
// through a maximum length, and rapid often fails to delete from a list of that length.
func drawList[T any](t *rapid.T, shape listShape, drawElement func(*rapid.T) T) []T {
	var list []T
	threshold := shape.emptyBelow
	// One generator makes both draws, so that rapid deletes them together.
	optionalElements := rapid.Custom(func(t *rapid.T) *T {
		if drawFraction(t, "continue") < threshold {
			return nil
		}
		return new(drawElement(t))
	})
	for {
		element := optionalElements.Draw(t, "element")
		if element == nil {
			return list
		}
		list = append(list, *element)
		threshold = shape.endBelow
	}
}
