package search

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// applicationKinds are the kinds that interrupt an instance between two of its steps. The number of copies is the weight.
var applicationKinds = []sim.FaultKind{
	sim.Crash, sim.Crash, sim.Crash, sim.Crash, sim.Hold, sim.Hold, sim.Hold, sim.Hold, sim.Twin, sim.Twin,
	sim.Pause, sim.Reset, sim.Restart, kafka.ErrorCodeFault, kafka.ErrorCodeFault,
}

// maxApplicationFaults bounds a schedule of AddApplicationFaults.
const maxApplicationFaults = 6

// AddApplicationFaults returns generator with half of its schedules replaced. Each fault of a replacement
// interrupts an instance just after one of its own requests or calls. It is for a Driver of real
// programs, where the application is under test and a search has hundreds of runs, not millions.
func (p *Profile) AddApplicationFaults(generator *rapid.Generator[Schedule]) *rapid.Generator[Schedule] {
	return rapid.Map(generator, func(schedule Schedule) Schedule {
		g := &swarm{Profile: p, rand: sim.NewRand(schedule.Seed, "application")}
		kinds := slices.DeleteFunc(slices.Clone(applicationKinds), func(kind sim.FaultKind) bool { return !slices.Contains(p.Kinds, kind) })
		triggers := p.listApplicationTriggers()
		if len(kinds) == 0 || len(triggers) == 0 || g.rand.OneIn(2) {
			return schedule
		}
		schedule.Faults = nil
		for range 1 + g.rand.Below(maxApplicationFaults) {
			trigger := chooseOne(&g.rand, triggers)
			trigger.Nth = 1 + g.rand.Below(trigger.Nth)
			schedule.Faults = append(schedule.Faults, g.drawApplicationFault(chooseOne(&g.rand, kinds), trigger))
		}
		return schedule
	})
}

// enableFastForward returns generator with FastForward set in each of its schedules.
func enableFastForward(generator *rapid.Generator[Schedule]) *rapid.Generator[Schedule] {
	return rapid.Map(generator, func(schedule Schedule) Schedule {
		schedule.FastForward = true
		return schedule
	})
}

// listApplicationTriggers returns a trigger on the last occurrence of each recurring request or call of
// each instance. Those that the workload causes are repeated, so that they are drawn more often than heartbeats and polls.
func (p *Profile) listApplicationTriggers() (triggers []sim.Trigger) {
	const workloadWeight = 4
	for _, e := range p.ListTriggerEvents() {
		weight := 1
		if e.IsWorkload {
			weight = workloadWeight
		}
		for _, s := range e.Senders {
			if s.Role == sim.Application && !e.IsReply && !e.IsRecovery && s.Count > 2 {
				triggers = append(triggers, slices.Repeat([]sim.Trigger{{Event: e.Name, From: s.Name, Nth: s.Count}}, weight)...)
			}
		}
	}
	return triggers
}

func (g *swarm) drawApplicationFault(kind sim.FaultKind, trigger sim.Trigger) sim.Fault {
	fault := sim.Fault{Kind: kind, On: &trigger, Target: sim.Sender}
	if !kind.AppliesTo(sim.Application) {
		fault.Target = sim.Receiver
	}
	if kind.HasDuration() {
		fault.For = g.chooseDuration()
	}
	if kind == sim.Hold {
		fault.Target = "" // the request itself
		// The duration is long, so that the request can arrive after its sender has timed out, restarted and retried.
		fault.For = max(fault.For, g.chooseDuration(), g.chooseDuration())
	} else if g.rand.OneIn(3) {
		fault.At = g.chooseShortDelay()
	}
	return fault
}
