package txnsim

import (
	"context"
	"iter"
	"math"
	"time"

	"github.com/txnsim/txnsim/internal/campaign"
)

// DefaultRuns is the run count of a search that sets neither Options.Runs nor Options.For.
const DefaultRuns = 1000

// MaxShards is the maximum number of shards of a campaign.
const MaxShards = campaign.MaxShards

// Shard is number Index of the Count parts of a campaign. The first 1,024 runs are assigned
// round-robin, and later ones in whole blocks. Index 0 equals Index Count, and the zero Shard is the whole campaign.
type Shard = campaign.Shard

// ParseShard parses "I/N".
func ParseShard(s string) (Shard, error) { return campaign.ParseShard(s) }

// MaxRuns is the maximum run count for one seed.
const MaxRuns = math.MaxInt32 - MaxShards

// Options limit a search. If Runs and For are both 0, the run count is Scenario.Runs, or else DefaultRuns.
type Options struct {
	Runs    int // the total across all shards
	For     time.Duration
	Seed    uint64
	Workers int // all cores by default; the result does not depend on it
	Shard   Shard
	// First is the index of the first run to report. Runs still counts from index 0.
	// The earlier runs of its block are executed too, because they determine its schedule.
	First int
	// SkipShrink disables shrinking and tracing, so the counterexample has no Story.
	SkipShrink bool
	// Progress, if set, is called with the report so far after every run, from the
	// calling goroutine. Its JSON can be saved, and later passed to Resume.
	Progress func(*Report)
}

func (o Options) computeRunLimit() int {
	switch {
	case o.Runs > 0:
		return min(o.Runs, MaxRuns)
	case o.For > 0:
		return MaxRuns
	default:
		return DefaultRuns
	}
}

// applyDefaultRuns sets o.Runs to Scenario.Runs if neither o.Runs nor o.For is positive.
func (s *Simulator) applyDefaultRuns(o Options) Options {
	if o.Runs <= 0 && o.For <= 0 {
		o.Runs = s.scenario.Runs
	}
	return o
}

// Explore runs schedules until one violates a guarantee, which it shrinks, or
// until a limit is reached or ctx is canceled. The report covers the completed runs.
func (s *Simulator) Explore(ctx context.Context, o Options) *Report {
	o = s.applyDefaultRuns(o)
	start, report := time.Now(), s.newReport()
	report.Seed, report.Shard, report.Next, report.plannedRuns = o.Seed, o.Shard, o.First, o.computeRunLimit()
	report.Wall = time.Since(start)
	return s.continueSearch(ctx, o, report)
}

func (s *Simulator) continueSearch(ctx context.Context, o Options, report *Report) *Report {
	start := time.Now().Add(-report.Wall)
	searchCtx, stop := context.WithCancel(ctx)
	defer stop()
	if o.For > 0 {
		defer time.AfterFunc(max(o.For-report.Wall, time.Millisecond), stop).Stop()
	}
	var failing *Result
	o.First = report.Next
	for index, result := range s.runCampaign(searchCtx, o) {
		report.addResult(index, result)
		if result.Verdict() == Violated {
			failing = result
			break
		}
		report.Wall = time.Since(start)
		if o.Progress != nil {
			o.Progress(report)
		}
	}
	switch {
	case failing == nil:
		nextIndex := campaign.FindNextIndex(o.Shard, report.Next)
		if s.space.IsGuided(ctx) {
			nextIndex = campaign.FindNextGuidedIndex(o.Shard, report.Next)
		}
		report.Interrupted = ctx.Err() != nil && nextIndex < report.plannedRuns
	case o.SkipShrink:
		report.Counterexample = s.newUntracedCounterexample(failing)
	default:
		report.Counterexample = s.shrinkSearchFailure(ctx, failing, o, report.Next-1)
	}
	report.finalizeVerdict(time.Since(start))
	return report
}

// runCampaign runs the schedules that o selects in parallel, and yields their indexes and results in order.
func (s *Simulator) runCampaign(ctx context.Context, o Options) iter.Seq2[int, *Result] {
	if s.engine.IsRealTime() {
		return s.space.RunInRealTime(ctx, o.Seed, o.computeRunLimit())
	}
	plan := campaign.Plan{First: o.First, End: o.computeRunLimit(), Shard: o.Shard, Workers: o.Workers}
	if s.space.IsGuided(ctx) {
		return campaign.RunGuided(ctx, plan, s.space, o.Seed)
	}
	return campaign.Run(ctx, plan, func(index int) *Result { return s.space.RunAt(o.Seed, index) })
}
