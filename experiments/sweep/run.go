package sweep

import (
	"cmp"
	"context"
	"slices"

	"github.com/txnsim/txnsim/internal/campaign"
)

// Options control how a sweep is run. Its results do not depend on them.
type Options struct {
	Workers int // all cores by default
	// Checkpoint names a file in which completed runs are saved, every few seconds
	// and at the end. If it exists, Run resumes from it. Remove it once the
	// results are saved, because a change to a protocol's or a measure's code does not invalidate it.
	Checkpoint string
	// Progress, if set, is called with the number of completed runs, out of Sweep.Size. Calls never overlap.
	Progress func(runs int)
}

// runner holds the state of one call of Sweep.Run.
type runner struct {
	Options
	points        []*point
	checkpoint    *checkpoint // has the samples of points[i] at index i
	completedRuns int
}

// Run executes the runs of every point. It validates all points first.
func (s *Sweep) Run(ctx context.Context, o Options) (*Results, error) {
	points, err := s.buildPoints()
	if err != nil {
		return nil, err
	}
	r := &runner{Options: o, points: points, checkpoint: openCheckpoint(o.Checkpoint, points)}
	for i, p := range points {
		r.reportProgress(r.checkpoint.Samples[i].countCompletedRuns(p))
	}
	isUnfinished := func(samples *pointSamples) bool { return !samples.isFinished() }
	for ctx.Err() == nil && slices.ContainsFunc(r.checkpoint.Samples, isUnfinished) {
		if err := r.runUnfinishedPoints(ctx); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(r.checkpoint.saveCheckpoint(), ctx.Err()); err != nil {
		return nil, err
	}
	return newResults(s, points, r.checkpoint.Samples)
}

// countCompletedRuns includes the runs that a finished point did not need.
func (samples *pointSamples) countCompletedRuns(p *point) int {
	if samples.isFinished() {
		return p.grid.resolveRunCount()
	}
	return samples.Runs
}

// reportProgress adds addedRuns to the total and calls Options.Progress.
func (r *runner) reportProgress(addedRuns int) {
	r.completedRuns += addedRuns
	if r.Progress != nil {
		r.Progress(r.completedRuns)
	}
}

// runUnfinishedPoints executes the remaining runs of all points as one campaign, so that workers do
// not idle between points. It returns when a point finishes early, to drop that point's other runs.
func (r *runner) runUnfinishedPoints(ctx context.Context) error {
	// Point i has the campaign's indexes from endIndexes[i-1] up to endIndexes[i].
	endIndexes := make([]int, len(r.points))
	total := 0
	for i, p := range r.points {
		total += p.grid.resolveRunCount() - r.checkpoint.Samples[i].countCompletedRuns(p)
		endIndexes[i] = total
	}
	type output struct {
		pointIndex  int
		observation observation
		err         error
	}
	runAtIndex := func(index int) output {
		i, _ := slices.BinarySearch(endIndexes, index+1)
		p := r.points[i]
		o, err := p.measureRun(p.grid.resolveRunCount() - (endIndexes[i] - index))
		return output{pointIndex: i, observation: o, err: err}
	}
	for _, out := range campaign.Run(ctx, campaign.Plan{End: total, Workers: r.Workers}, runAtIndex) {
		p := r.points[out.pointIndex]
		samples := r.checkpoint.Samples[out.pointIndex]
		if out.err != nil {
			return p.wrapWithLocation(out.err)
		}
		runsBefore := samples.Runs
		if err := samples.addObservation(p, out.observation); err != nil {
			return p.wrapWithLocation(err)
		}
		r.reportProgress(samples.countCompletedRuns(p) - runsBefore)
		if err := r.checkpoint.saveCheckpointIfDue(); err != nil {
			return err
		}
		if samples.isFinished() && samples.Runs < p.grid.resolveRunCount() {
			break
		}
	}
	return nil
}
