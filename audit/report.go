package audit

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/model/config"
)

// Report is the result of an audit. It prints as text with String, and as the
// command line's JSON with encoding/json.
type Report struct {
	// Name identifies the client, if the files have several.
	Name string
	// Parts has a report for each client, if several differ in their settings. Each of Findings is then the most severe among
	// them. The defects, Doubts and the counts cover them all, and the other fields are those of the first with the most severe verdict.
	Parts []*Report

	Verdict  txnsim.Verdict
	Findings []Finding
	// Defects lists the defects of Kafka that violate a guarantee in the audited configuration.
	Defects []DefectFinding
	// UnreachedDefects names the defects that apply to the release and the client, and that no probe triggered.
	UnreachedDefects []string
	// Doubts has the reason for each unknown verdict.
	Doubts      []string
	Interrupted bool

	// KafkaVersion has the patch level, such as "4.4.0".
	KafkaVersion string
	// AcceptedDefects are those of Options.Accept.
	AcceptedDefects []string

	Client      string
	Apps        []string
	Assumptions []string
	// Settings has every setting of the simulation, by its key in a scenario.
	Settings map[string]Setting
	// NonDefaultSettings has each effective setting that is not Kafka's default, or the pattern's.
	NonDefaultSettings txnsim.Settings
	// ApplicationSettings has, for each application of the pattern, the settings that its code overrides on its clients.
	ApplicationSettings map[string]txnsim.Settings
	// Notes are warnings about misleading settings, misspelt keys and obsolete names.
	Notes []string
	// NotModelled names the valid Kafka keys in the files that the simulator does not model.
	NotModelled []string

	Budget   string
	Seed     uint64
	RunsEach int                 // the number of runs for each guarantee
	Reached  map[txnsim.Case]int // the number of runs of the unchanged setup that reached each coverage point
	// FailedSends counts the sends that were not acknowledged in those runs. NoLoss does not cover them.
	FailedSends int64
	// Runs, Digest and Stats cover the probes and the searches for fixes too.
	Runs   int
	Digest uint64
	Stats  txnsim.Stats
	Wall   time.Duration

	library config.Library
}

// DefectFinding is a defect of Kafka that violates guarantees in the audited set-up.
type DefectFinding struct {
	Defect txnsim.Defect
	// Guarantees are those that a run violated, and that held with the defect fixed. The defect may violate others too.
	Guarantees []txnsim.Guarantee
	// Workaround is empty if none is known for this client and application.
	Workaround string
	// Counterexample violates Guarantees[0].
	Counterexample *txnsim.Counterexample
}

// ListDefectsToAccept returns the Options.Accept under which the same audit reports no defect.
func (r *Report) ListDefectsToAccept() []string {
	names := slices.Clone(r.AcceptedDefects)
	for _, finding := range r.Defects {
		names = append(names, finding.Defect.Name)
	}
	return sortDefectNames(names)
}

// Finding is the result for one guarantee.
type Finding struct {
	Guarantee txnsim.Guarantee
	Verdict   txnsim.Verdict
	// Counterexample is nil unless the verdict is violated. It has a Defect only if defects alone violate the guarantee.
	Counterexample *txnsim.Counterexample
	// Fix is nil if the settings cause no violation, or if no candidate change removes it.
	Fix *Fix
	// Defects names the defects that violate the guarantee.
	Defects []string
}

// IsCausedBySettings reports whether the settings or the application violate the guarantee, independently of Kafka's defects.
func (f Finding) IsCausedBySettings() bool {
	return f.Counterexample != nil && f.Counterexample.Defect == nil
}

// Fix is a change under which two full searches, with every defect fixed, found no violation of a guarantee.
type Fix struct {
	// App is a pattern to adopt, if no setting removes the violation.
	App     string   `json:"app,omitempty"`
	Changes []Change `json:"changes"`
	// ExposedDefects names the defects that the changed set-up is exposed to, besides those that are reported or accepted.
	ExposedDefects []string `json:"exposed_defects,omitempty"`
	// UndecidedReason, if not empty, is a behaviour that is not modelled and that can still violate the guarantee.
	UndecidedReason string `json:"undecided_reason,omitempty"`
}

// Change is a new value for one setting.
type Change struct {
	// Key and Value have the syntax of --set.
	Key   string `json:"key"`
	Value string `json:"value"`
	// File is the input file to edit, if any. Line is 0 if the setting must be added.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Text is the assignment in the syntax of File.
	Text string `json:"text,omitempty"`
	// InCode is the equivalent API call, for a client that is configured in code.
	InCode string `json:"in_code,omitempty"`
	// IsOnController is set if the setting belongs to a dedicated controller, and has no effect on a broker.
	IsOnController bool `json:"on_controller,omitempty"`
}

// Status is the origin of a setting's value.
type Status string

// The values of Status.
const (
	Set     Status = "set"
	Default Status = "default"
	Assumed Status = "assumed"
)

// Setting is the effective value of a key, and its origin.
type Setting struct {
	Value string `json:"value"`
	// Source is "file:line" or "--set", or else the status.
	Source string `json:"source"`
	Status Status `json:"status"`

	location source.Location
	isShown  bool
}

// Save writes each counterexample into dir.
func (r *Report) Save(dir string) error {
	for _, part := range r.Parts {
		if err := part.Save(dir); err != nil {
			return err
		}
	}
	var counterexamples []*txnsim.Counterexample
	for _, f := range r.Findings {
		counterexamples = append(counterexamples, f.Counterexample)
	}
	for _, f := range r.Defects {
		counterexamples = append(counterexamples, f.Counterexample)
	}
	for i, c := range counterexamples {
		if c == nil || slices.Contains(counterexamples[:i], c) {
			continue
		}
		if err := c.Save(dir); err != nil {
			return err
		}
	}
	return nil
}
