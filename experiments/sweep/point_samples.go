package sweep

import (
	"fmt"
	"math"
	"slices"

	"github.com/txnsim/txnsim/plots"
)

// pointSamples accumulates the runs of one point. Its fields are exported for encoding/gob.
type pointSamples struct {
	Runs      int
	Fired     []bool      // by fault of a fixed schedule: whether it fired in any run
	Samples   [][]float64 // by measure, until the point is finished
	Hits      []int       // by measure: the number of non-zero samples
	Undecided []int
	Estimates []plots.Point
	Counted   []int // by measure: the number of samples in the estimate
}

func newPointSamples(p *point) *pointSamples {
	n := len(p.grid.Measures)
	return &pointSamples{Fired: make([]bool, len(p.schedule)), Samples: make([][]float64, n), Hits: make([]int, n), Undecided: make([]int, n)}
}

func (s *pointSamples) isFinished() bool { return s.Estimates != nil }

// hasEarlyTermination reports whether the grid's points finish after requiredHitCount non-zero samples.
func (g *Grid) hasEarlyTermination() bool {
	return !slices.ContainsFunc(g.Measures, func(m Measure) bool { return m.Estimator != RunsToFirst })
}

// addObservation records the next run, and computes the estimates if the point needs no more runs.
func (s *pointSamples) addObservation(p *point, o observation) error {
	s.Runs++
	for i := range s.Fired {
		s.Fired[i] = s.Fired[i] || o.firings[i].Fired
	}
	hasEnoughSamples := p.grid.hasEarlyTermination()
	for i, v := range o.values {
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			s.Samples[i] = append(s.Samples[i], v)
			if v != 0 {
				s.Hits[i]++
			}
		}
		if o.undecided[i] {
			s.Undecided[i]++
		}
		hasEnoughSamples = hasEnoughSamples && s.Hits[i] >= requiredHitCount
	}
	if !hasEnoughSamples && s.Runs < p.grid.resolveRunCount() {
		return nil
	}
	if i := slices.Index(s.Fired, false); i >= 0 {
		return fmt.Errorf("fault %d of the schedule, a %s, fired in none of the %d runs: check its trigger and time, and whether it requires faults: harsh", i+1, p.schedule[i].Kind, s.Runs)
	}
	for i, m := range p.grid.Measures {
		s.Estimates = append(s.Estimates, m.Estimator.computeEstimate(s.Samples[i], s.Hits[i]))
		s.Counted = append(s.Counted, len(s.Samples[i]))
	}
	s.Samples = nil
	return nil
}
