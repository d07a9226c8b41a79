package search

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

// Limits on the schedules of an engine.RealTimeDriver, whose wall time is proportional to their virtual time.
const (
	maxRealTimeFaults  = 3
	maxRealTimeTimeout = time.Minute
)

// RunInRealTime yields up to runCount runs of an engine.RealTimeDriver. The first has no faults and is
// the only trial run. The next have one fault each from listInitialFaults, and the rest are
// independent draws. It stops when ctx ends or the Driver returns an error.
func (s *Space) RunInRealTime(ctx context.Context, seed uint64, runCount int) iter.Seq2[int, *engine.Result] {
	return func(yield func(int, *engine.Result) bool) {
		requests := s.Engine.Driver.(engine.RealTimeDriver).ListTriggerRequests()
		run, err := s.Engine.RunInRealTime(Schedule{Seed: seed})
		s.profileOnce.Do(func() { s.buildRealTimeProfile(run, requests) })
		initialFaults := s.profile.listInitialFaults(requests)
		for index := 0; err == nil && yield(index, run.Result); index++ {
			if index+1 >= runCount || len(s.profile.Kinds) == 0 || ctx.Err() != nil {
				return
			}
			schedule := s.drawRealTimeSchedule(seed, index)
			if index < len(initialFaults) {
				schedule.Faults = []sim.Fault{initialFaults[index]}
			}
			run, err = s.Engine.RunInRealTime(schedule)
		}
	}
}

// drawRealTimeSchedule is ScheduleAt with at most maxRealTimeFaults faults. Their triggers match
// any sender, because the leaders and the assignment differ from those of the trial run.
func (s *Space) drawRealTimeSchedule(seed uint64, index int) Schedule {
	schedule := s.ScheduleAt(seed, index)
	schedule.Faults = schedule.Faults[:min(len(schedule.Faults), maxRealTimeFaults)]
	for _, fault := range schedule.Faults {
		if fault.On != nil {
			fault.On.From = ""
		}
	}
	return schedule
}

// buildRealTimeProfile replaces buildProfile. It observes only the named requests and their responses.
func (s *Space) buildRealTimeProfile(run engine.RealTimeRun, requests []string) {
	p := &s.profile
	s.baseline = run.Baseline
	s.generator = p.AddApplicationFaults(p.Generator())
	p.Kinds = s.Engine.Config.Faults.Kinds
	p.WorkloadDuration = run.Baseline.WorkloadDuration
	p.Timeouts = slices.DeleteFunc(slices.Clone(run.Baseline.Timeouts), func(timeout time.Duration) bool { return timeout > maxRealTimeTimeout })
	for _, signal := range run.Signals {
		if slices.Contains(requests, signal.Event) {
			p.ObserveSignal(signal, PhaseActive)
		}
	}
}

// listInitialFaults returns a crash and then a zombie at an early response to each of the first two
// requests that the profile has observed. They interrupt an instance between a write and its commit.
func (p *Profile) listInitialFaults(requests []string) (faults []sim.Fault) {
	const maxTriggerCount, maxOccurrence = 2, 3
	var triggers []*sim.Trigger
	for _, request := range requests {
		index := slices.IndexFunc(p.events, func(e event) bool { return e.name == request && e.reply })
		if index >= 0 && len(triggers) < maxTriggerCount {
			triggers = append(triggers, &sim.Trigger{Event: request, Reply: true, Nth: min(p.events[index].senders[0].count, maxOccurrence)})
		}
	}
	crash := sim.Fault{Kind: sim.Crash, Target: sim.Receiver, For: time.Second}
	zombie := sim.Fault{Kind: sim.Twin, Target: sim.Receiver, For: maxRealTimeTimeout + maxRealTimeTimeout/4}
	for _, fault := range []sim.Fault{crash, zombie} {
		for _, trigger := range triggers {
			fault.On = trigger
			faults = append(faults, fault)
		}
	}
	return slices.DeleteFunc(faults, func(fault sim.Fault) bool { return !slices.Contains(p.Kinds, fault.Kind) })
}
