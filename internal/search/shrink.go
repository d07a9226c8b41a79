package search

import (
	"context"
	"slices"
	"time"

	"github.com/txnsim/txnsim/sim"
)

// Trial runs a schedule. It reports whether the failure reproduced, and the
// outcome of each fault.
type Trial func(Schedule) (fails bool, firings []sim.Firing)

// variantCount is the number of variants tried for a smaller schedule. Removing a fault shifts the
// timing and the counts of events, so the others may reproduce only under another seed or at an earlier occurrence.
const variantCount = 24

// ShrinkSchedule returns a failing schedule from which no single fault can be removed,
// with its faults simplified where possible. If ctx ends, it returns the
// smallest so far.
func ShrinkSchedule(ctx context.Context, failing Schedule, trial Trial) Schedule {
	s := &shrinker{ctx: ctx, trial: trial, best: failing}
	_, s.firings = trial(failing)
	if s.firings == nil {
		return failing
	}
	for s.removeFaults(0) || s.simplifyFaults() || len(s.best.Faults) > 1 && s.removeFaults(variantCount) {
		continue
	}
	return s.best
}

type shrinker struct {
	ctx     context.Context
	trial   Trial
	best    Schedule
	firings []sim.Firing
}

func (s *shrinker) trySchedule(seed uint64, faults []sim.Fault) bool {
	if s.ctx.Err() != nil {
		return false
	}
	candidate := s.best
	candidate.Seed = seed
	candidate.Faults = faults
	fails, firings := s.trial(candidate)
	if fails {
		s.best = candidate
		s.firings = firings
	}
	return fails
}

func (s *shrinker) removeFaults(variantCount int) (removed bool) {
	var fired []sim.Fault
	for i, f := range s.best.Faults {
		if s.firings[i].Fired {
			fired = append(fired, f)
		}
	}
	removed = len(fired) < len(s.best.Faults) && s.trySchedule(s.best.Seed, fired)
	for i := range slices.Backward(s.best.Faults) {
		remaining := slices.Delete(slices.Clone(s.best.Faults), i, i+1)
		isRemoved := s.trySchedule(s.best.Seed, remaining)
		for n := 0; n < variantCount && !isRemoved; n++ {
			isRemoved = s.trySchedule(drawVariant(s.best.Seed, remaining, n))
		}
		removed = removed || isRemoved
	}
	return removed
}

// drawVariant returns variant n of a schedule: it has another seed, triggers that match earlier, or both.
func drawVariant(seed uint64, faults []sim.Fault, n int) (uint64, []sim.Fault) {
	r := sim.NewRand(seed+uint64(n), "variant")
	if n%3 != 1 {
		seed += uint64(n + 1)
	}
	if n%3 == 0 {
		return seed, faults
	}
	drawEarlier := func(trigger *sim.Trigger) *sim.Trigger {
		if trigger == nil || trigger.Nth <= 1 || r.OneIn(2) {
			return trigger
		}
		earlier := *trigger
		earlier.Nth -= 1 + r.Below(1+r.Below(trigger.Nth-1))
		return &earlier
	}
	faults = slices.Clone(faults)
	for i := range faults {
		faults[i].On = drawEarlier(faults[i].On)
		faults[i].EndOn = drawEarlier(faults[i].EndOn)
	}
	return seed, faults
}

// simplifyFaults tries each simplification on each fault. No simplification undoes
// another, so repeated calls terminate.
func (s *shrinker) simplifyFaults() (simplified bool) {
	for i := range s.best.Faults {
		if s.trySimplification(i, removeUntil) {
			simplified = true
		}
		for s.trySimplification(i, useSimplerKind) {
			simplified = true
		}
		for s.trySimplification(i, triggerFirstOccurrence) || s.trySimplification(i, halveOccurrence) {
			simplified = true
		}
		for _, simplify := range fieldSimplifications {
			if s.trySimplification(i, simplify) {
				simplified = true
			}
		}
	}
	return simplified
}

func (s *shrinker) trySimplification(index int, simplify simplification) bool {
	f := s.best.Faults[index]
	if !simplify(&f, s.firings[index]) || f.Validate() != nil {
		return false
	}
	faults := slices.Clone(s.best.Faults)
	faults[index] = f
	return s.trySchedule(s.best.Seed, faults)
}

// simplification modifies a fault, and reports whether it changed.
type simplification func(*sim.Fault, sim.Firing) bool

func removeUntil(f *sim.Fault, _ sim.Firing) bool { return setField(&f.Until, nil) }

func useSimplerKind(f *sim.Fault, _ sim.Firing) bool {
	simplerKind := f.Kind.Descriptor().SimplerKind
	return simplerKind != "" && setField(&f.Kind, simplerKind)
}

// triggerFirstOccurrence and halveOccurrence lower On.Nth, so that a smaller workload can trigger the fault.
func triggerFirstOccurrence(f *sim.Fault, _ sim.Firing) bool {
	return f.On != nil && lowerOccurrence(f, 1)
}

func halveOccurrence(f *sim.Fault, _ sim.Firing) bool {
	return f.On != nil && lowerOccurrence(f, (f.On.Nth+1)/2)
}

func lowerOccurrence(f *sim.Fault, nth int) bool {
	if nth >= f.On.Nth {
		return false
	}
	f.On = new(*f.On)
	f.On.Nth = nth
	return true
}

var fieldSimplifications = []simplification{
	// A duration is easier to read than a second trigger.
	func(f *sim.Fault, firing sim.Firing) bool {
		f.For = (firing.End - firing.At).Truncate(100*time.Millisecond) + 100*time.Millisecond
		return firing.End > 0 && setField(&f.EndOn, nil)
	},
	func(f *sim.Fault, _ sim.Firing) bool { return setField(&f.Direction, sim.BothWays) },
	func(f *sim.Fault, _ sim.Firing) bool {
		hadPeers := f.Peers != nil
		f.Peers = nil
		return hadPeers
	},
	func(f *sim.Fault, _ sim.Firing) bool {
		if f.On == nil || f.On.After == 0 {
			return false
		}
		f.On = new(*f.On)
		f.On.After = 0
		return true
	},
	// An absolute time is easier to read than a long delay after a trigger.
	func(f *sim.Fault, firing sim.Firing) bool {
		hasRelativeTarget := f.Target == sim.Sender || f.Target == sim.Receiver
		if f.On == nil || f.At < time.Second || !firing.Fired || hasRelativeTarget {
			return false
		}
		f.On = nil
		f.At = firing.At
		return true
	},
	func(f *sim.Fault, _ sim.Firing) bool { return f.On != nil && setField(&f.At, 0) },
	func(f *sim.Fault, _ sim.Firing) bool { return f.For > time.Second && setField(&f.For, time.Second) },
	func(f *sim.Fault, _ sim.Firing) bool {
		return f.For > 4*time.Second && setField(&f.For, (f.For/2).Truncate(time.Second))
	},
	func(f *sim.Fault, _ sim.Firing) bool {
		return f.For > time.Second && setField(&f.For, f.For.Round(time.Second))
	},
	func(f *sim.Fault, _ sim.Firing) bool {
		return f.On == nil && setField(&f.At, f.At.Round(10*time.Millisecond))
	},
}

func setField[T comparable](field *T, value T) (changed bool) {
	changed = *field != value
	*field = value
	return changed
}
