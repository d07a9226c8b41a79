package audit

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/directed"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// probeTarget is a probe, and the pattern that runs its schedules.
type probeTarget struct {
	probe   directed.Probe
	pattern string
	// app is the audited pattern that pattern substitutes for.
	app string
}

// selectProbePattern returns the pattern that runs a probe of protocol for the audited pattern app.
// It is empty if app does not use the Kafka feature that the probe tests.
func (s *setup) selectProbePattern(p *plan, app, protocol string) string {
	switch {
	case app == protocol:
		return app
	case protocol == transactions && slices.Contains([]string{transform, dualWrite, kafka2PC, checkpointSink}, app), protocol == transactions && p.isExactlyOnce():
		return transactions
	case protocol == consume && slices.Contains([]string{idempotentConsumer, outbox, saga}, app):
		// It has the nodes, the topic and the group of consume, and deduplicates as these patterns do.
		return idempotentConsumer
	case protocol == produce && slices.Contains([]string{consume, idempotentConsumer, outbox, saga, streamProcessor, sourceConnector}, app) && s.hasPlainProducer(p):
		return produce
	}
	return ""
}

// listProbeTargets returns the probes of defect that apply to any of p.apps.
func (s *setup) listProbeTargets(p *plan, defect string) []probeTarget {
	var targets []probeTarget
	for _, probe := range directed.ListProbes(defect) {
		// If several patterns share a probe, it runs only for the first.
		index := slices.IndexFunc(p.apps, func(app string) bool { return s.selectProbePattern(p, app, probe.Protocol) != "" })
		if index >= 0 {
			app := p.apps[index]
			targets = append(targets, probeTarget{probe, s.selectProbePattern(p, app, probe.Protocol), app})
		}
	}
	return targets
}

// probeRun is a probe with the user's settings and its own workload.
type probeRun struct {
	target   probeTarget
	scenario txnsim.Scenario
	config   *config.Config
	// control has every defect fixed.
	control *txnsim.Simulator
}

// prepareProbe combines target with the settings of p. It returns nil if they are incompatible, or if no guarantee is left to check.
func (s *searcher) prepareProbe(p *plan, target probeTarget) *probeRun {
	scenario := p.buildScenario(target.pattern, s.expect)
	audited := p.buildScenario(target.app, s.expect).Expect
	// The consumers of these patterns remove the duplicates in a topic.
	isDeduplicated := target.pattern == produce && slices.Contains([]string{idempotentConsumer, outbox, saga}, target.app)
	scenario.Expect = slices.DeleteFunc(checker.Guarantees(), func(g txnsim.Guarantee) bool {
		return !slices.Contains(audited, g) || isDeduplicated && g == txnsim.NoDuplicates
	})
	// librdkafka has no max.poll.records. The audit's value of 1 models its poll call, and
	// this defect's probe needs the several records that its consume call returns.
	const pollRecordsKey = "consumer.max.poll.records"
	if target.probe.Defect == "rejoin-revives-zombie" && p.given[pollRecordsKey] == "" {
		delete(scenario.Settings, pollRecordsKey)
	}
	cfg, err := config.Parse(scenario.Settings, scenario.Protocol.Params...)
	if err != nil || len(scenario.Expect) == 0 {
		return nil
	}
	for key, value := range target.probe.Workload(cfg) {
		given, isGiven := p.given[key]
		if key == brokersKey && isGiven {
			requiredBrokers, _ := strconv.Atoi(value)
			givenBrokers, _ := strconv.Atoi(given)
			if requiredBrokers > givenBrokers {
				return nil
			}
			isGiven = cfg.Brokers == givenBrokers
		}
		if !isGiven {
			scenario.Settings[key] = value
		}
	}
	cfg, err = config.Parse(scenario.Settings, scenario.Protocol.Params...)
	if err != nil {
		return nil
	}
	scenario.Accept = slices.Concat(p.accepted, listApplicableDefects(p))
	control, err := txnsim.New(removeDefectFlags(scenario))
	if err != nil {
		return nil
	}
	return &probeRun{target: target, scenario: scenario, config: cfg, control: control}
}

// removeDefectFlags returns scenario without the settings that would override the feature flag of an accepted defect.
func removeDefectFlags(scenario txnsim.Scenario) txnsim.Scenario {
	scenario.Settings = maps.Clone(scenario.Settings)
	for _, defect := range config.Defects() {
		if slices.Contains(scenario.Accept, defect.Name) {
			key, _ := defect.PrimaryFixSetting()
			delete(scenario.Settings, key)
		}
	}
	return scenario
}

// generateSchedules yields the schedule of each attempt that has only the kinds of fault that
// the user allows. The seeds are constants, so that no result depends on Options.Seed.
func (s *searcher) generateSchedules(run *probeRun) iter.Seq[txnsim.Schedule] {
	isForbidden := func(fault sim.Fault) bool { return !slices.Contains(run.config.Faults.Kinds, fault.Kind) }
	return func(yield func(txnsim.Schedule) bool) {
		for attempt := range uint64(run.target.probe.MaxAttempts) {
			if s.ctx.Err() != nil {
				return
			}
			schedule := run.target.probe.Schedule(run.config, attempt)
			if len(schedule.Faults) == 0 || slices.ContainsFunc(schedule.Faults, isForbidden) {
				continue
			}
			if !yield(schedule) {
				return
			}
		}
	}
}

// probeDefects runs the probes of each defect that applies in p. Unless needsExplanations is set,
// it records one guarantee for each defect, and a counterexample that has only its Defect.
func (s *searcher) probeDefects(p *plan, needsExplanations bool) *probeResults {
	results := &probeResults{byDefect: map[string]*defectResult{}, settingsViolations: map[txnsim.Guarantee][]probeViolation{}}
	for _, name := range listApplicableDefects(p) {
		if slices.Contains(p.accepted, name) {
			continue
		}
		targets := slices.DeleteFunc(s.setup.listProbeTargets(p, name), func(target probeTarget) bool {
			return slices.Contains(s.setup.listExcludedDefects(p, p.buildScenario(target.pattern, nil)), name)
		})
		if len(targets) > 0 {
			results.attempted = append(results.attempted, name)
		}
		for _, target := range targets {
			if needsExplanations || results.byDefect[name] == nil {
				s.runDefectProbe(p, target, results, needsExplanations)
			}
		}
	}
	results.interrupted = s.ctx.Err() != nil
	return results
}

// extraAttempts is the number of attempts after the first that triggers a defect, since they may violate other guarantees.
const extraAttempts = 24

// sharedAttempts is the number of attempts that are repeated with the other defects present.
const sharedAttempts = 4

// runDefectProbe runs one probe with the other defects fixed. If that does not trigger the defect it
// makes a few attempts with them present, since one defect's fix can remove a precondition of another.
func (s *searcher) runDefectProbe(p *plan, target probeTarget, results *probeResults, needsExplanations bool) {
	run := s.prepareProbe(p, target)
	if run == nil {
		return
	}
	name := target.probe.Defect
	if results.byDefect[name] != nil && run.config.Brokers > p.config.Brokers {
		return // the defect does not need the extra broker
	}
	others := slices.DeleteFunc(slices.Clone(run.scenario.Accept), func(other string) bool { return other == name })
	s.attemptProbe(run, run.newSimulator(others), run.control, results, needsExplanations)

	neverPresent := slices.Concat(p.accepted, s.setup.listExcludedDefects(p, run.scenario))
	if results.byDefect[name] == nil {
		run.target.probe.MaxAttempts = min(target.probe.MaxAttempts, sharedAttempts)
		s.attemptProbe(run, run.newSimulator(neverPresent), run.newSimulator(append(neverPresent, name)), results, needsExplanations)
	}
}

// newSimulator returns a simulator of the probe in which only fixedDefects are fixed.
func (run *probeRun) newSimulator(fixedDefects []string) *txnsim.Simulator {
	scenario := run.scenario
	scenario.Accept = fixedDefects
	simulator, err := txnsim.New(removeDefectFlags(scenario))
	if err != nil {
		panic(fmt.Sprintf("txnsim.New failed with fixedDefects=%v, though it succeeded with every defect fixed: %v", fixedDefects, err))
	}
	return simulator
}

// attemptProbe runs the probe's schedules until one violates a guarantee in simulator and
// not in fixed, which differs only in the feature flag of the probe's defect.
func (s *searcher) attemptProbe(run *probeRun, simulator, fixed *txnsim.Simulator, results *probeResults, needsExplanations bool) {
	target := run.target
	name := target.probe.Defect
	var violatedBySettings []txnsim.Guarantee
	remainingAttempts := extraAttempts
	for schedule := range s.generateSchedules(run) {
		var fixedResult *txnsim.Result
		for _, g := range s.runSchedule(simulator, schedule).Violated() {
			found := results.byDefect[name]
			isDone := found != nil && (!needsExplanations || found.counterexamples[g] != nil)
			if isDone || slices.Contains(violatedBySettings, g) {
				continue
			}
			if fixedResult == nil {
				fixedResult = s.runSchedule(fixed, schedule)
			}
			if fixedResult.Keeps(g) == txnsim.Violated {
				if fixed == run.control {
					violatedBySettings = append(violatedBySettings, g)
					results.addSettingsViolation(g, probeViolation{target, fixed, schedule})
				}
				continue
			}
			c := s.attributeViolation(g, simulator, schedule, needsExplanations)
			if c == nil {
				// FindDefect reproduced the anomaly under another seed, with every defect fixed.
				violatedBySettings = append(violatedBySettings, g)
				results.addSettingsViolation(g, probeViolation{target, simulator, schedule})
				continue
			}
			if c.Defect.Name == name || results.byDefect[c.Defect.Name] == nil {
				results.addDefect(g, c)
			}
		}
		found := results.byDefect[name]
		if found == nil {
			continue
		}
		remainingAttempts--
		if !needsExplanations || remainingAttempts < 0 || len(found.counterexamples) == len(run.scenario.Expect) {
			return
		}
	}
}

// attributeViolation returns a counterexample of g that has a Defect, or nil if no defect causes the violation.
func (s *searcher) attributeViolation(g txnsim.Guarantee, simulator *txnsim.Simulator, schedule txnsim.Schedule, needsExplanation bool) *txnsim.Counterexample {
	simulator = restrictGuarantees(simulator, g)
	var c *txnsim.Counterexample
	if needsExplanation {
		c = s.shrinkCounterexample(g, simulator, schedule)
		if c.Defect == nil { // the shrunk schedule may fail for another reason
			c = replaySchedule(simulator, schedule)
		}
	} else {
		c = &txnsim.Counterexample{Defect: simulator.FindDefect(s.runSchedule(simulator, schedule))}
	}
	if c.Defect == nil {
		return nil
	}
	return c
}
