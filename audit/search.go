package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// searcher executes the runs of one audit, and caches each search so that none is repeated.
type searcher struct {
	*Audit
	ctx      context.Context
	searches map[string]*planSearch
	// probed has the probe results for the unchanged setup.
	probed *probeResults
	// exposures caches, by plan, the defects that the probes trigger in a changed setup.
	exposures map[string][]string

	// allowsUndecidedFix lets verifyChanges accept changes under which a limit of the client leaves the guarantee undecided.
	allowsUndecidedFix bool

	runCount int
	digest   uint64
	stats    txnsim.Stats
}

// runExploration calls simulator.Explore with the audit's workers, and adds the report to the audit's totals.
func (s *searcher) runExploration(simulator *txnsim.Simulator, o txnsim.Options) *txnsim.Report {
	o.Workers = s.options.Workers
	if progress := s.options.Progress; progress != nil {
		o.Progress = func(r *txnsim.Report) { progress(s.runCount + r.Runs) }
	}
	r := simulator.Explore(s.ctx, o)
	s.runCount += r.Runs
	s.digest = sim.HashCombine(s.digest, r.Digest)
	s.stats.Add(r.Stats)
	return r
}

// planSearch is a lazy search of one plan for all its guarantees at once. A violated
// guarantee is no longer checked, and the search continues for the others.
type planSearch struct {
	*searcher
	seed             uint64
	profiles         []*profileSearch
	violations       map[txnsim.Guarantee]violation
	isUndecided      map[txnsim.Guarantee]bool
	undecidedReasons []string
	coverageCounts   map[txnsim.Case]int

	failedSends         int64
	applicationSettings map[string]txnsim.Settings
}

// profileSearch is the search of one pattern under one fault profile. Its remaining run indexes are [nextRun, endRun).
type profileSearch struct {
	simulator         *txnsim.Simulator
	pendingGuarantees []txnsim.Guarantee
	nextRun, endRun   int
}

// violation is a counterexample and the index of the run that found it.
type violation struct {
	*txnsim.Counterexample
	runIndex int
}

// getOrCreateSearch returns the cached search of p with seed. Options.Runs is divided evenly among p.simulators.
func (s *searcher) getOrCreateSearch(p *plan, seed uint64) *planSearch {
	key := fmt.Sprint(p, seed)
	if s.searches[key] == nil {
		v := &planSearch{searcher: s, seed: seed, violations: map[txnsim.Guarantee]violation{}, isUndecided: map[txnsim.Guarantee]bool{}, coverageCounts: map[txnsim.Case]int{}}
		v.applicationSettings = map[string]txnsim.Settings{}
		for i, simulator := range p.simulators {
			runCount := (s.options.Runs + len(p.simulators) - 1 - i) / len(p.simulators)
			v.profiles = append(v.profiles, &profileSearch{simulator: simulator, pendingGuarantees: simulator.Scenario().Expect, endRun: runCount})
		}
		s.searches[key] = v
	}
	return s.searches[key]
}

// searchSettings returns the search of the setup with the reported defects fixed, and a
// counterexample for each guarantee that the settings or the application violate.
//
// A violation that a defect causes is recorded in s.probed, and the search starts again with
// that defect fixed. The last search is therefore that of an audit which accepts them all.
func (s *searcher) searchSettings() (*planSearch, map[txnsim.Guarantee]*txnsim.Counterexample) {
restart:
	for {
		p := s.rebuildPlan(s.setup.apps, nil, s.probed.listNames())
		base := s.getOrCreateSearch(p, s.options.Seed)
		counterexamples := map[txnsim.Guarantee]*txnsim.Counterexample{}
		for _, g := range p.listGuarantees() {
			if base.computeVerdict(g) != txnsim.Violated {
				continue
			}
			c := s.findShortestCounterexample(base, g)
			if c.Defect != nil && s.probed.byDefect[c.Defect.Name] == nil {
				s.probed.addDefect(g, c)
				continue restart
			}
			counterexamples[g] = c
		}
		for _, g := range p.listGuarantees() {
			violations := s.probed.settingsViolations[g]
			if counterexamples[g] == nil && len(violations) > 0 {
				counterexamples[g] = s.shrinkCounterexample(g, violations[0].simulator, violations[0].schedule)
			}
		}
		return base, counterexamples
	}
}

// rebuildPlan returns a plan that has been validated before, with fixedDefects accepted too.
func (s *searcher) rebuildPlan(apps []string, changes config.Settings, fixedDefects []string) *plan {
	p, err := s.setup.buildPlan(apps, changes, s.expect, slices.Concat(s.options.Accept, fixedDefects))
	if err != nil {
		panic(fmt.Sprintf("buildPlan failed with fixedDefects=%v, though it succeeded without them: %v", fixedDefects, err))
	}
	return p
}

// computeVerdict continues the search until g is violated or every run is complete.
func (v *planSearch) computeVerdict(g txnsim.Guarantee) txnsim.Verdict {
	// Alternate between the profiles, so that one with no violation does not delay one with an early violation.
	for _, runLimit := range []int{50, 300, v.options.Runs} {
		for _, p := range v.profiles {
			limit := min(runLimit, p.endRun)
			for p.nextRun < limit && slices.Contains(p.pendingGuarantees, g) && v.violations[g].Counterexample == nil {
				v.runProfile(p, limit)
			}
		}
	}
	switch {
	case v.violations[g].Counterexample != nil:
		return txnsim.Violated
	case v.isUndecided[g]:
		return txnsim.Unknown
	default:
		return txnsim.OK
	}
}

// runProfile runs p up to the run index limit, or to its next violation, and records the results.
func (v *planSearch) runProfile(p *profileSearch, limit int) {
	p.pendingGuarantees = slices.DeleteFunc(slices.Clone(p.pendingGuarantees), func(g txnsim.Guarantee) bool { return v.violations[g].Counterexample != nil })
	r := v.runExploration(restrictGuarantees(p.simulator, p.pendingGuarantees...), txnsim.Options{Seed: v.seed, First: p.nextRun, Runs: limit, SkipShrink: true})
	p.nextRun = r.Next
	v.failedSends += r.Stats.FailedSends
	for name, settings := range r.Setup.ApplicationSettings {
		v.applicationSettings[name] = v.applicationSettings[name].With(settings)
	}
	for c, n := range r.Reached {
		v.coverageCounts[c] += n
	}
	for _, reason := range r.Doubts {
		reason = r.Scenario.Name + ": " + reason
		if !slices.Contains(v.undecidedReasons, reason) {
			v.undecidedReasons = append(v.undecidedReasons, reason)
		}
	}
	c := r.Counterexample
	// A simulator failure or an interruption leaves the remaining guarantees undecided.
	isAborted := r.Interrupted || c != nil && len(c.Result.Violated()) == 0
	if isAborted && c != nil {
		v.undecidedReasons = append(v.undecidedReasons, fmt.Sprintf("%s: run %d ended in %s: %s", r.Scenario.Name, r.Next, c.Anomaly.Kind, c.Anomaly.Text))
	}
	p.pendingGuarantees = slices.DeleteFunc(p.pendingGuarantees, func(g txnsim.Guarantee) bool {
		violated := r.Guarantees[g] == txnsim.Violated
		if violated {
			v.violations[g] = violation{c, r.Next - 1}
		}
		v.isUndecided[g] = v.isUndecided[g] || isAborted || r.Guarantees[g] == txnsim.Unknown
		return violated || isAborted
	})
}

// restrictGuarantees returns a simulator of the same scenario that checks only expect.
func restrictGuarantees(simulator *txnsim.Simulator, expect ...txnsim.Guarantee) *txnsim.Simulator {
	scenario := simulator.Scenario()
	if !slices.Equal(scenario.Expect, expect) {
		scenario.Expect = expect
		simulator, _ = txnsim.New(scenario) // the scenario is already validated
	}
	return simulator
}
