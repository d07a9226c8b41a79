package audit

import (
	"fmt"
	"slices"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/catalog"
)

// lossRule pairs a lossy setting with the guarantees that it can violate.
type lossRule struct {
	catalog.LossySetting
	guarantees []txnsim.Guarantee
}

// recordDeletionGuarantees are those that the deletion of an unread record can violate.
var recordDeletionGuarantees = []txnsim.Guarantee{txnsim.NoLoss, txnsim.Atomic, txnsim.Linearizable}

var lossRules = []lossRule{
	{catalog.RetentionBytes, recordDeletionGuarantees},
	// A group that loses its only commit resets, and auto.offset.reset=latest then skips records.
	{catalog.CommitAcks, []txnsim.Guarantee{txnsim.NoLoss, txnsim.NoDuplicates, txnsim.Ordered, txnsim.Atomic, txnsim.Linearizable}},
}

// lossRisk is a setting in the files that matches a lossRule.
type lossRisk struct {
	setting source.Setting
	rule    lossRule
}

// findLossRisks returns, for each of lossRules, the first effective setting that matches it.
// A value that cannot be resolved matches.
func (s *setup) findLossRisks(settings []source.Setting) []lossRisk {
	var risks []lossRisk
	for _, rule := range lossRules {
		candidates := s.listEffectiveSettings(settings, rule.TopicKey)
		if len(candidates) == 0 {
			candidates = s.listEffectiveSettings(settings, rule.BrokerKey)
		}
		index := slices.IndexFunc(candidates, func(setting source.Setting) bool {
			value, err := setting.ResolveValue()
			return err != nil || rule.IsLossy(value)
		})
		if index >= 0 {
			risks = append(risks, lossRisk{candidates[index], rule})
		}
	}
	return risks
}

// listEffectiveSettings returns the settings of key that no later one overrides. As in
// resolveKey, one in a client's file counts only if no broker or topic is configured.
func (s *setup) listEffectiveSettings(settings []source.Setting, key string) []source.Setting {
	var effective []source.Setting
	for _, setting := range settings {
		isIgnored := setting.IgnoredByComponent && s.configuredRoles&catalog.Servers != 0
		if setting.Key == key && !isIgnored {
			effective = append(slices.DeleteFunc(effective, setting.Overrides), setting)
		}
	}
	return effective
}

// appliesTo reports whether the patterns and the release of p are subject to the risk.
func (risk lossRisk) appliesTo(p *plan) bool {
	if risk.rule.BrokerKey != catalog.CommitAcks.BrokerKey {
		return !slices.Equal(p.apps, []string{twoPhaseCommit})
	}
	// If the release is only assumed, the key suggests that the real one is older than 4.0.
	isKeyRemoved := p.config.Version.Major >= 4 && p.assumed[versionKey] == ""
	return p.usesGroup() && !isKeyRemoved
}

// markLossRisks changes ok to unknown in r for each guarantee that a loss risk affects, and adds the cause to r.Doubts.
func (a *Audit) markLossRisks(r *Report) {
	for _, risk := range a.setup.lossRisks {
		if risk.appliesTo(a.plan) {
			r.markUndecided(risk.rule.guarantees, fmt.Sprintf("%v: %s is not modelled, and %s", risk.setting.Location, risk.setting.Name(), risk.rule.Cause))
		}
	}
}

// markUndecided changes ok to unknown for each of guarantees. It adds reason to r.Doubts if r has one of them that is not violated.
func (r *Report) markUndecided(guarantees []txnsim.Guarantee, reason string) {
	isRelevant := false
	for i, finding := range r.Findings {
		if finding.Verdict != txnsim.Violated && slices.Contains(guarantees, finding.Guarantee) {
			r.Findings[i].Verdict = txnsim.Unknown
			isRelevant = true
		}
	}
	if isRelevant {
		r.Doubts = append(r.Doubts, reason)
	}
}

// usesGroup reports whether a pattern of p has a consumer group.
func (p *plan) usesGroup() bool {
	return slices.ContainsFunc(p.apps, func(app string) bool { return slices.Contains(groupPatterns, app) })
}
