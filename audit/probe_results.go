package audit

import (
	"maps"
	"slices"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
)

// probeResults holds the defects that are found, and the violations that probes show with every defect fixed.
type probeResults struct {
	byDefect           map[string]*defectResult
	settingsViolations map[txnsim.Guarantee][]probeViolation
	// attempted names the defects that apply, and that have a probe for the audited patterns.
	attempted   []string
	interrupted bool
}

type defectResult struct {
	counterexamples map[txnsim.Guarantee]*txnsim.Counterexample
}

type probeViolation struct {
	target    probeTarget
	simulator *txnsim.Simulator
	schedule  txnsim.Schedule
}

// addDefect records c, a counterexample of g that c.Defect causes.
func (r *probeResults) addDefect(g txnsim.Guarantee, c *txnsim.Counterexample) {
	name := c.Defect.Name
	if r.byDefect[name] == nil {
		r.byDefect[name] = &defectResult{counterexamples: map[txnsim.Guarantee]*txnsim.Counterexample{}}
	}
	r.byDefect[name].counterexamples[g] = c
}

// addSettingsViolation records at most one violation of g for each probe.
func (r *probeResults) addSettingsViolation(g txnsim.Guarantee, violation probeViolation) {
	isSameProbe := func(other probeViolation) bool {
		return other.target.probe.Defect == violation.target.probe.Defect && other.target.pattern == violation.target.pattern
	}
	if !slices.ContainsFunc(r.settingsViolations[g], isSameProbe) {
		r.settingsViolations[g] = append(r.settingsViolations[g], violation)
	}
}

func (r *probeResults) listNames() []string {
	return sortDefectNames(slices.Collect(maps.Keys(r.byDefect)))
}

// listUnreached returns the defects that were probed and not triggered, or nil if the probes were interrupted.
func (r *probeResults) listUnreached() []string {
	if r.interrupted {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.attempted), func(name string) bool { return r.byDefect[name] != nil })
}

// listDefects returns a finding for each triggered defect, in the order of config.Defects.
func (r *probeResults) listDefects() []DefectFinding {
	var findings []DefectFinding
	for _, name := range r.listNames() {
		counterexamples := r.byDefect[name].counterexamples
		guarantees := slices.DeleteFunc(checker.Guarantees(), func(g txnsim.Guarantee) bool { return counterexamples[g] == nil })
		first := counterexamples[guarantees[0]]
		findings = append(findings, DefectFinding{Defect: *first.Defect, Guarantees: guarantees, Workaround: findWorkaround(first), Counterexample: first})
	}
	return findings
}
