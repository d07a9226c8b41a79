// Package audit checks whether an application's configuration files allow lost,
// duplicated or reordered records, or non-atomic transactions.
//
// It parses the files, applies defaults to the omitted settings, and searches fault
// schedules. Every verdict and every fix comes from that search. The report is a
// deterministic function of the files and the options.
package audit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/source"
)

// DefaultRuns is the default of Options.Runs, the number of schedules that are run for each guarantee.
const DefaultRuns = 3000

// Options supplement or override the files. With the zero value, everything is inferred from the files.
type Options struct {
	// App names a built-in scenario whose pattern the application follows.
	App string
	// Client is one of Clients.
	Client string
	// Profiles are the active profiles of Spring Boot, Quarkus or Micronaut.
	Profiles []string
	// Topic is the name of the topic to audit, if the files have several.
	Topic string
	// Select, if not empty, restricts the audit to the clients whose name contains it, ignoring case.
	Select string
	// Cluster, if not nil, has the settings of a live cluster. They override those of the files.
	Cluster *Cluster
	// Set overrides the files, with the keys of a scenario.
	Set txnsim.Settings
	// Expect lists the guarantees to check. If it is empty, all that apply are checked.
	Expect []txnsim.Guarantee

	// Accept names defects of Kafka that are simulated as fixed. The report lists them.
	Accept []string

	Runs    int
	Seed    uint64
	Workers int // all cores by default; the report does not depend on it
	// Progress, if not nil, is called with the total number of completed runs.
	Progress func(runs int)
}

// Clients returns the valid values of Options.Client.
func Clients() []string { return clients.ListNames() }

// Audit is a parsed and validated configuration.
type Audit struct {
	options Options
	setup   *setup
	plan    *plan
	expect  []txnsim.Guarantee

	// name identifies the client, if the files have several.
	name string
	// parts has an audit for each client, if the files have several that differ. The other fields are then unset.
	parts []*Audit
}

// Load parses files, and returns an error for a configuration that Kafka or the client
// would reject. Neither errors nor reports contain secrets from the files.
func Load(files []string, o Options) (*Audit, error) {
	input, err := source.Read(files, o.Profiles, o.Cluster.getSnapshot())
	if err != nil {
		return nil, err
	}
	o.Runs = cmp.Or(o.Runs, DefaultRuns)
	o.Accept, err = txnsim.ParseDefects(o.Accept...)
	if err != nil {
		return nil, err
	}
	parts, err := loadParts(input, o)
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return &Audit{options: o, parts: parts}, nil
}

// newAudit validates one client of input: application, or if that is nil, the client of input.Settings.
func newAudit(input *source.Input, application *source.Application, o Options) (a *Audit, err error) {
	a = &Audit{options: o}
	a.setup, err = newSetup(input, application, o)
	if err != nil {
		return nil, err
	}
	if len(o.Expect) > 0 {
		a.expect, err = txnsim.ParseGuarantees(o.Expect...)
		if err != nil {
			return nil, err
		}
	}
	a.plan, err = a.setup.buildPlan(a.setup.apps, nil, a.expect, o.Accept)
	if err != nil {
		return nil, a.setup.wrapWithLocation(err)
	}
	return a, nil
}

// Describe returns the report without a search, and so without verdicts.
func (a *Audit) Describe() *Report {
	if a.parts != nil {
		return a.mergeReports((*Audit).Describe)
	}
	s := a.setup
	return &Report{
		Name:               a.name,
		Verdict:            txnsim.Unknown,
		KafkaVersion:       a.plan.config.Version.String(),
		Client:             s.client.Name,
		AcceptedDefects:    append([]string{}, a.options.Accept...),
		Apps:               s.apps,
		Seed:               a.options.Seed,
		Budget:             a.plan.simulators[0].Budget(),
		Assumptions:        s.listAssumptions(a.plan),
		Settings:           s.describeSettings(a.plan),
		NonDefaultSettings: a.plan.nonDefault,
		Notes:              slices.Concat(s.notes, s.listConfigWarnings(a.plan)),
		NotModelled:        slices.Sorted(slices.Values(s.unmodelled)),
		library:            a.plan.config.Library,
	}
}

// Run probes for each defect of Kafka that applies, searches for a violation of each
// guarantee that the settings cause, and then for a fix for each violation. If ctx is
// cancelled, the undecided guarantees are reported as unknown.
func (a *Audit) Run(ctx context.Context) *Report {
	if a.parts != nil {
		return a.runParts(ctx)
	}
	start := time.Now()
	r := a.Describe()
	s := &searcher{Audit: a, ctx: ctx, searches: map[string]*planSearch{}, exposures: map[string][]string{}}
	s.probed = s.probeDefects(a.plan, true)
	s.probeSettings()
	base, counterexamples := s.searchSettings()
	r.Defects = s.probed.listDefects()
	r.UnreachedDefects = s.probed.listUnreached()
	r.Doubts = base.undecidedReasons
	r.Reached = base.coverageCounts
	r.FailedSends = base.failedSends
	r.ApplicationSettings = base.applicationSettings

	for _, g := range a.plan.listGuarantees() {
		f := Finding{Guarantee: g, Verdict: base.computeVerdict(g), Counterexample: counterexamples[g]}
		if f.Counterexample != nil {
			f.Fix = s.findVerifiedFix(g, f.Counterexample)
			f.Counterexample.Scenario.Fix = a.convertToScenarioFix(f.Fix, f.Counterexample.Scenario)
		}
		for _, defect := range r.Defects {
			if slices.Contains(defect.Guarantees, g) {
				f.Defects = append(f.Defects, defect.Defect.Name)
				f.Counterexample = cmp.Or(f.Counterexample, s.probed.byDefect[defect.Defect.Name].counterexamples[g])
			}
		}
		if f.Counterexample != nil {
			f.Verdict = txnsim.Violated
		}
		r.Findings = append(r.Findings, f)
	}
	s.addModelLimitNotes(r)
	a.markLossRisks(r)
	a.markFranzResetRisk(r)
	a.markLimits(r)
	r.aggregateVerdict(s.probed.interrupted)
	r.RunsEach = a.options.Runs
	r.Interrupted = ctx.Err() != nil
	r.Runs = s.runCount
	r.Digest = s.digest
	r.Stats = s.stats
	r.Wall = time.Since(start)
	return r
}

// aggregateVerdict sets r.Verdict from r.Findings. If hasSkippedProbes is set, every ok becomes unknown.
func (r *Report) aggregateVerdict(hasSkippedProbes bool) {
	r.Verdict = txnsim.OK
	for i := range r.Findings {
		f := &r.Findings[i]
		if hasSkippedProbes && f.Verdict == txnsim.OK {
			f.Verdict = txnsim.Unknown
		}
		if f.Verdict != txnsim.OK && r.Verdict != txnsim.Violated {
			r.Verdict = f.Verdict
		}
	}
}
