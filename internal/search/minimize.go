package search

import (
	"context"
	"iter"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

// MinimizeSchedule shrinks the schedule of failing on a deterministic engine. It preserves the kind of
// the first anomaly, and stops at a busy-looping run, which occupies a core permanently.
func MinimizeSchedule(ctx context.Context, e *engine.Engine, failing *engine.Result) Schedule {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	trial := func(candidate Schedule) (bool, []sim.Firing) {
		result := e.RunPooled(candidate)
		if result.HasAnomaly(engine.Spinning) {
			cancel()
		}
		return result.HasSameFirstAnomalyKind(failing), result.Firings
	}
	schedule := ShrinkSchedule(ctx, failing.Schedule, trial)
	for Environments.IsEnabled(ctx) {
		smaller, isReduced := shrinkEnvironment(ctx, e, schedule, trial)
		if !isReduced {
			break
		}
		schedule = ShrinkSchedule(ctx, smaller, trial)
	}
	return schedule
}

// MinimizeNondeterministic runs each candidate up to e.AttemptCount times, and returns the last run that failed.
func MinimizeNondeterministic(ctx context.Context, e *engine.Engine, failing *engine.Result) *engine.Result {
	isInitialSchedule := true
	ShrinkSchedule(ctx, failing.Schedule, func(candidate Schedule) (bool, []sim.Firing) {
		if isInitialSchedule { // which is known to fail
			isInitialSchedule = false
			return true, failing.Firings
		}
		for range e.AttemptCount() {
			result := e.RunPooled(candidate)
			if result.HasSameFirstAnomalyKind(failing) {
				failing = result
				return true, result.Firings
			}
		}
		return false, nil
	})
	return failing
}

// SelectBest returns the best of the first limit candidates, or the zero value if there is none.
// It stops as soon as the best one satisfies isSufficient, which may be nil. Candidates are
// computed lazily, because each one costs a search and a shrink.
func SelectBest[T any](candidates iter.Seq[T], limit int, isBetter func(candidate, best T) bool, isSufficient func(T) bool) T {
	var best T
	count := 0
	for candidate := range candidates {
		if count == 0 || isBetter(candidate, best) {
			best = candidate
		}
		count++
		if count == limit || isSufficient != nil && isSufficient(best) {
			break
		}
	}
	return best
}

// FindShortest minimizes failing. The result is only a local minimum, so if it exceeds maxReadableFaults,
// those of laterResults with the same first anomaly kind are minimized too.
func FindShortest(ctx context.Context, e *engine.Engine, failing *engine.Result, laterResults iter.Seq2[int, *engine.Result]) Schedule {
	const maxCandidates, maxReadableFaults = 5, 3
	candidates := func(yield func(Schedule) bool) {
		if !yield(MinimizeSchedule(ctx, e, failing)) {
			return
		}
		for _, result := range laterResults {
			if result.HasSameFirstAnomalyKind(failing) && !yield(MinimizeSchedule(ctx, e, result)) {
				return
			}
		}
	}
	isShorter := func(candidate, best Schedule) bool { return len(candidate.Faults) < len(best.Faults) }
	isReadable := func(schedule Schedule) bool { return len(schedule.Faults) <= maxReadableFaults }
	return SelectBest(candidates, maxCandidates, isShorter, isReadable)
}

// CountExtraRuns returns how many later runs to give FindShortest for a failure at index.
func CountExtraRuns(index int) int {
	const minRuns, maxRuns = 400, 2000
	return min(max(minRuns, 3*index), maxRuns)
}
