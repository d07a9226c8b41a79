package audit

import (
	"fmt"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/sim"
)

// After the first violation, up to extraCandidateCount more within candidateRunLimit runs are shrunk, to find a shorter counterexample.
const (
	extraCandidateCount = 2
	candidateRunLimit   = 100
)

// findShortestCounterexample shrinks the first few runs of v that violate g, and returns the shortest result.
// It prefers one that the settings cause to one that a defect causes.
func (s *searcher) findShortestCounterexample(v *planSearch, g txnsim.Guarantee) *txnsim.Counterexample {
	found := v.violations[g]
	scenario := found.Scenario
	scenario.Expect = []txnsim.Guarantee{g}
	simulator, _ := txnsim.New(scenario)
	options := txnsim.Options{Seed: v.seed, First: found.runIndex, Runs: found.runIndex + 1 + min(candidateRunLimit, s.options.Runs/20)}
	// A counterexample of another guarantee is yielded as nil, so that it counts against the limit.
	candidates := func(yield func(*txnsim.Counterexample) bool) {
		for {
			report := s.runExploration(simulator, options)
			c := report.Counterexample
			if c == nil {
				return
			}
			if c.Anomaly.Guarantee != g {
				c = nil
			}
			if !yield(c) {
				return
			}
			options.First = report.Next
		}
	}
	best := search.SelectBest(candidates, 1+extraCandidateCount, isBetterCounterexample, nil)
	if best == nil {
		return s.shrinkCounterexample(g, simulator, found.Result.Schedule)
	}
	return best
}

// isBetterCounterexample orders counterexamples: non-nil first, then those without a defect, then by computeLength.
func isBetterCounterexample(c, other *txnsim.Counterexample) bool {
	if c == nil || other == nil {
		return c != nil
	}
	if (c.Defect == nil) != (other.Defect == nil) {
		return c.Defect == nil
	}
	return computeLength(c) < computeLength(other)
}

// shrinkCounterexample returns a counterexample of g for a schedule that violates g in simulator.
// It is not shrunk if shrinking loses that violation.
func (s *searcher) shrinkCounterexample(g txnsim.Guarantee, simulator *txnsim.Simulator, schedule txnsim.Schedule) *txnsim.Counterexample {
	simulator = restrictGuarantees(simulator, g)
	c := simulator.Shrink(s.ctx, s.runSchedule(simulator, schedule))
	if c != nil && c.Result.Keeps(g) == txnsim.Violated {
		return c
	}
	return replaySchedule(simulator, schedule)
}

// replaySchedule returns the traced counterexample of schedule, which must have run in simulator before.
func replaySchedule(simulator *txnsim.Simulator, schedule txnsim.Schedule) *txnsim.Counterexample {
	report, err := simulator.Replay(schedule)
	if err != nil {
		panic(fmt.Sprintf("Simulator.Replay rejected a schedule that Simulator.Run accepted: %v", err))
	}
	return report.Counterexample
}

// runSchedule returns an empty result if the schedule names a node that the scenario
// lacks, as a probe's can when --set overrides its workload.
func (s *searcher) runSchedule(simulator *txnsim.Simulator, schedule txnsim.Schedule) *txnsim.Result {
	result, err := simulator.Run(schedule)
	if err != nil {
		return &txnsim.Result{}
	}
	s.runCount++
	s.digest = sim.HashCombine(s.digest, result.Digest)
	s.stats.Add(result.Stats)
	if s.options.Progress != nil {
		s.options.Progress(s.runCount)
	}
	return result
}

// computeLength returns the number of story lines plus 4 for each fault, so that fewer faults are preferred.
func computeLength(c *txnsim.Counterexample) int {
	return 4*len(c.Result.Schedule.Faults) + len(c.Story)
}
