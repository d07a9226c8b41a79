package audit

import (
	"maps"
	"slices"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// findVerifiedFix returns the fix for a violation that the settings cause, with the defects that it exposes. It is nil if none was found.
func (s *searcher) findVerifiedFix(g txnsim.Guarantee, violation *txnsim.Counterexample) *Fix {
	// If the violation disappears with every defect fixed, any change would be accepted as a fix.
	withoutDefects := violation.Scenario
	withoutDefects.Accept = slices.Concat(withoutDefects.Accept, listApplicableDefects(s.plan))
	simulator, err := txnsim.New(withoutDefects)
	isReproduced := err == nil && s.runSchedule(simulator, violation.Result.Schedule).Keeps(g) == txnsim.Violated
	if !isReproduced && s.verifyChanges(g, s.setup.apps, nil) {
		return nil
	}
	s.allowsUndecidedFix = false
	fix := s.searchFix(g)
	if fix == nil { // the searches are cached, so no run is repeated
		s.allowsUndecidedFix = true
		fix = s.searchFix(g)
	}
	if fix != nil {
		fix.ExposedDefects = s.findExposedDefects(fix)
		fix.UndecidedReason = findLimitReason(s.setup.listLimits(s.rebuildPlan(s.listFixedApps(fix), fix.toSettings(), nil)), g)
	}
	return fix
}

// listFixedApps returns the audited patterns, with that of fix in place of the one that it replaces.
func (s *searcher) listFixedApps(fix *Fix) []string {
	apps := slices.Clone(s.setup.apps)
	for i, app := range apps {
		if fix.App != "" && fallbackPatterns[app] == fix.App {
			apps[i] = fix.App
		}
	}
	return apps
}

// findExposedDefects returns the defects that the probes reach with fix, and that are not reported without it.
func (s *searcher) findExposedDefects(fix *Fix) []string {
	p := s.rebuildPlan(s.listFixedApps(fix), fix.toSettings(), s.probed.listNames())
	exposed, isCached := s.exposures[p.String()]
	if !isCached {
		exposed = s.probeDefects(p, false).listNames()
		s.exposures[p.String()] = exposed
	}
	return exposed
}

func (f *Fix) toSettings() config.Settings {
	changes := config.Settings{}
	for _, c := range f.Changes {
		changes[c.Key] = c.Value
	}
	return changes
}

// searchFix returns a minimal set of changes that satisfies g, under the user's pattern
// if possible, and otherwise under its fallback pattern. It returns nil if none was found.
func (s *searcher) searchFix(g txnsim.Guarantee) *Fix {
	changes := s.setup.listCandidateChanges(s.plan)
	apps := s.setup.apps
	chosen, ok := s.findMinimalFix(g, apps, changes)
	if ok {
		return s.setup.formatFix(chosen, "")
	}
	resets := s.setup.listResets(s.plan, changes)
	if len(resets) > 0 && s.verifyChanges(g, apps, slices.Concat(changes, resets)) {
		for _, reset := range resets {
			all := append([]settingChange{reset}, changes...)
			if s.verifyChanges(g, apps, all) {
				return s.setup.formatFix(s.minimizeChanges(g, apps, all), "")
			}
		}
		return s.setup.formatFix(s.minimizeChanges(g, apps, slices.Concat(resets, changes)), "")
	}
	for i, app := range apps {
		other := fallbackPatterns[app]
		if !slices.Contains(Apps(), other) {
			continue
		}
		changed := slices.Replace(slices.Clone(apps), i, i+1, other)
		if s.verifyChanges(g, changed, nil) {
			return s.setup.formatFix(nil, other)
		}
		chosen, ok = s.findMinimalFix(g, changed, changes)
		if ok {
			return s.setup.formatFix(chosen, other)
		}
	}
	return nil
}

// findMinimalFix returns a minimal subset of changes that satisfies g, and whether there is one.
// It tries single changes first, since the search of an ineffective change ends early.
func (s *searcher) findMinimalFix(g txnsim.Guarantee, apps []string, changes []settingChange) ([]settingChange, bool) {
	singles := changes
	if (g == txnsim.Ordered || g == txnsim.NoDuplicates) && s.setup.canLimitInFlight(s.plan) {
		singles = append(slices.Clone(changes), settingChange{clients.InFlight, "1"})
	}
	for _, change := range singles {
		if s.verifyChanges(g, apps, []settingChange{change}) {
			return []settingChange{change}, true
		}
	}
	if len(changes) < 2 || !s.verifyChanges(g, apps, changes) {
		return nil, false
	}
	return s.minimizeChanges(g, apps, changes), true
}

// minimizeChanges removes each change that g does not need, the most disruptive first.
func (s *searcher) minimizeChanges(g txnsim.Guarantee, apps []string, changes []settingChange) []settingChange {
	for i := len(changes) - 1; i >= 0 && len(changes) > 1; i-- {
		rest := slices.Delete(slices.Clone(changes), i, i+1)
		if s.verifyChanges(g, apps, rest) {
			changes = rest
		}
	}
	return changes
}

// verifyChanges reports whether g holds with changes applied and every defect fixed. It
// searches again with a second seed, whose schedules did not influence the choice of changes.
func (s *searcher) verifyChanges(g txnsim.Guarantee, apps []string, changes []settingChange) bool {
	settings := config.Settings{}
	for _, change := range changes {
		settings[change.key] = change.value
	}
	p, err := s.setup.buildPlan(apps, settings, s.expect, s.options.Accept)
	if err != nil || !slices.Contains(p.listGuarantees(), g) {
		return false
	}
	if !s.allowsUndecidedFix && findLimitReason(s.setup.client.ListLimits(p.settings, s.setup.simulatedRoles), g) != "" {
		return false
	}
	p = s.rebuildPlan(apps, settings, listApplicableDefects(p))
	confirmationSeed := sim.HashCombine(s.options.Seed, 1) >> 11
	return s.passesFailedProbes(p, g) &&
		s.getOrCreateSearch(p, s.options.Seed).computeVerdict(g) == txnsim.OK &&
		s.getOrCreateSearch(p, confirmationSeed).computeVerdict(g) == txnsim.OK
}

// convertToScenarioFix returns the settings that replay's --fixed applies to scenario,
// including the values that the client derives from fix.
func (a *Audit) convertToScenarioFix(fix *Fix, scenario txnsim.Scenario) config.Settings {
	if fix == nil || fix.App != "" {
		return nil
	}
	changes := fix.toSettings()
	fixed, _ := a.setup.buildPlan(a.setup.apps, changes, a.expect, a.options.Accept) // verifyChanges has validated changes
	before, after := a.setup.computeEffectiveValues(a.plan), a.setup.computeEffectiveValues(fixed)
	for key := range scenario.Settings {
		if after[key] != before[key] && key != intervalKey {
			changes[key] = after[key]
		}
	}
	maps.DeleteFunc(changes, func(key, _ string) bool { return strings.HasPrefix(key, "app.") && scenario.Settings[key] == "" })
	return changes
}
