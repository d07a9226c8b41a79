package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/sim"
)

// ownClientName names the client that the files configure outside any log or framework.
const ownClientName = "other clients"

// loadParts returns an audit for each client of input that o.Select matches.
func loadParts(input *source.Input, o Options) (parts []*Audit, err error) {
	applications := slices.Clone(input.Applications)
	if len(applications) == 0 || input.HasOwnClient() {
		applications = append(applications, nil)
	}
	var allNames []string
	for _, application := range applications {
		name, names, selected := ownClientName, ownClientName, input
		if application != nil {
			name = fmt.Sprintf("%s (%v)", application.FormatName(), application.Location)
			names = fmt.Sprint(application.Names, application.Location)
			selected = input.SelectApplication(application)
		}
		allNames = append(allNames, name)
		if !strings.Contains(strings.ToLower(names), strings.ToLower(o.Select)) {
			continue
		}
		part, err := newAudit(selected, application, o)
		if err != nil && len(applications) > 1 {
			return nil, fmt.Errorf("%w\n  That is for %s, one of %d clients: --select audits only some", err, name, len(applications))
		}
		if err != nil {
			return nil, err
		}
		if len(applications) > 1 {
			part.name = name
			part.setup.clientReason = cmp.Or(part.setup.application.Framework, part.setup.clientReason) // the name has the location
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return nil, fmt.Errorf("--select %q matches none of the clients: %s", o.Select, strings.Join(allNames, "; "))
	}
	return parts, nil
}

// runParts runs each of a.parts sequentially, and merges their reports.
func (a *Audit) runParts(ctx context.Context) *Report {
	completedRuns := 0
	return a.mergeReports(func(part *Audit) *Report {
		if a.options.Progress != nil {
			part.options.Progress = func(runs int) { a.options.Progress(completedRuns + runs) }
		}
		report := part.Run(ctx)
		completedRuns += report.Runs
		return report
	})
}

// compareSeverity orders verdicts: ok, unknown, violated.
func compareSeverity(a, b txnsim.Verdict) int {
	order := []txnsim.Verdict{txnsim.OK, txnsim.Unknown, txnsim.Violated}
	return cmp.Compare(slices.Index(order, a), slices.Index(order, b))
}

// mergeReports returns a report whose Parts are the results of buildReport for each of a.parts. See Report.Parts for its other fields.
func (a *Audit) mergeReports(buildReport func(*Audit) *Report) *Report {
	var parts []*Report
	for _, part := range a.parts {
		parts = append(parts, buildReport(part))
	}
	merged := *slices.MaxFunc(parts, func(x, y *Report) int { return compareSeverity(x.Verdict, y.Verdict) })
	merged.Parts = parts
	merged.Findings, merged.Defects, merged.Doubts = nil, nil, nil
	merged.Runs, merged.Digest, merged.Stats, merged.Wall, merged.FailedSends = 0, 0, txnsim.Stats{}, 0, 0
	var findings []Finding
	var unreached []string
	for _, part := range parts {
		findings = append(findings, part.Findings...)
		unreached = append(unreached, part.UnreachedDefects...)
		for _, defect := range part.Defects {
			if !slices.ContainsFunc(merged.Defects, func(other DefectFinding) bool { return other.Defect.Name == defect.Defect.Name }) {
				merged.Defects = append(merged.Defects, defect)
			}
		}
		for _, reason := range part.Doubts {
			merged.Doubts = append(merged.Doubts, part.Name+": "+reason)
		}
		merged.Interrupted = merged.Interrupted || part.Interrupted
		merged.Runs += part.Runs
		merged.Digest = sim.HashCombine(merged.Digest, part.Digest)
		merged.Stats.Add(part.Stats)
		merged.Wall += part.Wall
		merged.FailedSends += part.FailedSends
	}
	reported := merged.ListDefectsToAccept()
	merged.UnreachedDefects = slices.DeleteFunc(sortDefectNames(unreached), func(name string) bool { return slices.Contains(reported, name) })
	for _, g := range checker.Guarantees() {
		candidates := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Guarantee != g })
		if len(candidates) > 0 {
			merged.Findings = append(merged.Findings, slices.MaxFunc(candidates, func(x, y Finding) int { return compareSeverity(x.Verdict, y.Verdict) }))
		}
	}
	return &merged
}
