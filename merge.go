package txnsim

import (
	"context"
	"fmt"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/campaign"
	"github.com/txnsim/txnsim/internal/reportjson"
	"github.com/txnsim/txnsim/internal/scenariofile"
	"github.com/txnsim/txnsim/internal/yamlfile"
)

// mergeShard adds the totals of a saved report to r.
func (r *Report) mergeShard(s *campaign.SavedReport) {
	r.Runs += s.Runs
	r.Digest += s.DigestValue
	r.Next = max(r.Next, s.Campaign.Next)
	r.Wall = max(r.Wall, time.Duration(s.Stats.WallSeconds*float64(time.Second)))
	r.Stats.Add(s.Stats.ConvertToEngineStats())
	r.mergeCoverage(&s.Report)
	for application, settings := range s.ApplicationSettings {
		for key, value := range settings {
			r.addApplicationSetting(application, key, value)
		}
	}
	for c, n := range s.Reached {
		r.Reached[c] += n
	}
	if c := s.Campaign; c.Undecided > 0 {
		if r.undecidedRunCount == 0 || c.FirstUndecided < r.firstUndecidedRun {
			r.firstUndecidedRun = c.FirstUndecided
		}
		r.undecidedRunCount += c.Undecided
		for g, v := range s.Guarantees {
			if v == Unknown {
				r.Guarantees[g] = Unknown
			}
		}
	}
}

// Resume continues Explore from the JSON report at path. The report must have the same
// scenario, seed, shard, run limit and txnsim version.
func (s *Simulator) Resume(ctx context.Context, o Options, path string) (*Report, error) {
	o = s.applyDefaultRuns(o)
	expected := &reportjson.Campaign{Version: s.buildID(), Scenario: encodeScenario(s.scenario, nil), Planned: o.computeRunLimit()}
	from, err := campaign.ReadCheckpoint(path, o.Seed, o.Shard, expected)
	if err != nil {
		return nil, err
	}
	report := s.newReport()
	report.Seed, report.Shard, report.plannedRuns, report.buildID = o.Seed, o.Shard, o.computeRunLimit(), s.buildID()
	report.mergeShard(from)
	return s.continueSearch(ctx, o, report), nil
}

// Merge combines the JSON reports at paths, one for each shard of a campaign. If no shard
// found a violation, the result equals the report of the unsharded campaign. Otherwise it has the
// unsharded campaign's counterexample, and counts the runs of all shards. customProtocols is as in Load.
func Merge(paths []string, customProtocols ...app.Protocol) (*Report, error) {
	shards, err := campaign.ReadShards(paths)
	if err != nil {
		return nil, err
	}
	first, failing := shards[0], campaign.FindFirstViolation(shards)
	text := first.Campaign.Scenario
	if failing != nil {
		text = failing.Campaign.Counterexample
	}
	doc, err := yamlfile.Parse("the scenario in "+first.Path, []byte(text))
	if err != nil {
		return nil, err
	}
	decoded, err := scenariofile.Decode(first.Scenario, doc, customProtocols)
	if err != nil {
		return nil, err
	}
	decoded.MigrateFormat() // a report's scenario was simulated as its format implied, with or without a schedule
	file := newFile(decoded)
	simulator, err := New(file.Scenario)
	if err != nil {
		return nil, err
	}
	report := simulator.newReport()
	report.Seed, report.plannedRuns, report.buildID = first.Seed, first.Campaign.Planned, first.Campaign.Version
	for _, s := range shards {
		report.mergeShard(s)
	}
	if failing != nil {
		replayed, err := file.Replay(file.Scenario)
		if err != nil {
			return nil, err
		}
		report.Counterexample = replayed.Counterexample
		report.Next = failing.Campaign.Next
		if report.Counterexample == nil {
			return nil, fmt.Errorf("the counterexample in %s does not reproduce in txnsim version %s: merge with version %s", failing.Path, Version(), failing.Campaign.Version)
		}
	}
	report.finalizeVerdict(report.Wall)
	return report, nil
}
