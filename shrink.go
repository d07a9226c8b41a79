package txnsim

import (
	"context"
	"iter"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/sim"
)

// Shrink returns a counterexample, with its story, for a violated result of Run or Trace. It
// removes faults while the first anomaly's Kind is unchanged. It returns nil if failing has no anomaly.
func (s *Simulator) Shrink(ctx context.Context, failing *Result) *Counterexample {
	if len(failing.Anomalies) == 0 {
		return nil
	}
	noLaterResults := func(func(int, *Result) bool) {}
	return s.minimizeFailure(ctx, failing, noLaterResults)
}

// shrinkSearchFailure is Shrink for the run at index of a search, whose later runs may fail with fewer faults.
func (s *Simulator) shrinkSearchFailure(ctx context.Context, failing *Result, o Options, index int) *Counterexample {
	later := Options{Seed: o.Seed, Workers: o.Workers, First: index + 1, Runs: index + 1 + search.CountExtraRuns(index)}
	return s.minimizeFailure(ctx, failing, s.runCampaign(ctx, later))
}

func (s *Simulator) minimizeFailure(ctx context.Context, failing *Result, laterResults iter.Seq2[int, *Result]) *Counterexample {
	if !s.engine.Driver.IsDeterministic() {
		smallest := search.MinimizeNondeterministic(ctx, s.engine, failing)
		isShrunk := ctx.Err() == nil // before attribution, which ctx does not limit
		c := s.newCounterexample(smallest)
		c.IsShrunk = isShrunk
		return c
	}
	if failing.HasAnomaly(Spinning) { // each further attempt would occupy a core permanently
		return s.newUntracedCounterexample(failing)
	}
	c := s.replayWithTrace(failing, search.FindShortest(ctx, s.engine, failing, laterResults))
	c.IsShrunk = c.Result != failing && ctx.Err() == nil
	return c
}

// replayWithTrace repeats a failing schedule with tracing enabled. If it passes, failing is reported without a story.
func (s *Simulator) replayWithTrace(failing *Result, schedule Schedule) *Counterexample {
	result, err := s.Trace(schedule)
	if err == nil && result.Verdict() == Violated {
		return s.newCounterexample(result)
	}
	c := s.newUntracedCounterexample(failing)
	c.Anomaly.Text += "\nThe run did not repeat. A protocol must not depend on the wall clock, goroutines, the order of a map, or state that outlives Deploy."
	return c
}

func (s *Simulator) newUntracedCounterexample(failing *Result) *Counterexample {
	if failing.History == nil {
		failing.History, failing.Trace = &checker.History{}, &sim.Trace{}
	}
	return &Counterexample{Scenario: s.scenario, Result: failing, Anomaly: failing.Anomalies[0], library: s.engine.Config.Library}
}
