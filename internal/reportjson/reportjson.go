// Package reportjson defines the JSON report of a search, and the parts that an audit's report shares.
package reportjson

import (
	"math"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/explain"
	"github.com/txnsim/txnsim/model/config"
)

// Anomaly is one entry of "anomalies".
type Anomaly struct {
	Kind      checker.Kind      `json:"kind"`
	Guarantee checker.Guarantee `json:"guarantee,omitempty"`
	Text      string            `json:"text"`
}

// Counterexample holds the paths and the story of a saved counterexample.
type Counterexample struct {
	File   string   `json:"file,omitempty"`
	Page   string   `json:"page,omitempty"`
	Faults int      `json:"faults"`
	Story  []string `json:"story"`
	// Defect is the name of the defect of Kafka that causes it, if one does.
	Defect        string         `json:"defect,omitempty"`
	DefectDetails *DefectDetails `json:"defect_details,omitempty"`
	// RequiresExtension is set if it does not reproduce with kafka.extension=none.
	RequiresExtension bool `json:"requires_extension,omitempty"`
}

// NewCounterexample returns a counterexample with its story as text.
func NewCounterexample(file, page string, faults int, lines []explain.Line) *Counterexample {
	c := &Counterexample{File: file, Page: page, Faults: faults, Story: []string{}}
	for _, line := range lines {
		c.Story = append(c.Story, line.String())
	}
	return c
}

// SetDefect names the defect that causes the counterexample, if there is one.
func (c *Counterexample) SetDefect(defect *config.Defect, library config.Library) {
	if defect == nil {
		return
	}
	c.Defect = defect.Name
	c.DefectDetails = &DefectDetails{Ticket: defect.Ticket, FixedIn: []string{}, Workaround: defect.SelectWorkaround(library)}
	for _, release := range defect.ListFixedReleases(library) {
		if release.IsReleased() {
			c.DefectDetails.FixedIn = append(c.DefectDetails.FixedIn, release.String())
		} else {
			c.DefectDetails.UnreleasedFixes = append(c.DefectDetails.UnreleasedFixes, release.String())
		}
	}
}

// DefectDetails holds a defect's ticket, fixed releases and workaround for the report's client library.
type DefectDetails struct {
	Ticket          string   `json:"ticket,omitempty"`
	FixedIn         []string `json:"fixed_in"`
	UnreleasedFixes []string `json:"unreleased_fixes,omitempty"`
	Workaround      string   `json:"workaround,omitempty"`
}

// Stats are the totals of all runs.
type Stats struct {
	Events                int64   `json:"events"`
	Records               int64   `json:"records"`
	FailedSends           int64   `json:"failed_sends"`
	UnfinishedRecords     int64   `json:"unfinished_records,omitempty"`
	RecordsNotOwed        int64   `json:"records_not_owed,omitempty"`
	Transactions          int64   `json:"transactions"`
	CommittedTransactions int64   `json:"committed_transactions"`
	FaultsFired           int64   `json:"faults_fired"`
	SimulatedSeconds      float64 `json:"simulated_seconds"`
	WallSeconds           float64 `json:"wall_seconds"`
}

// NewStats converts c and the elapsed wall time to their JSON form.
func NewStats(c engine.Stats, wall time.Duration) Stats {
	return Stats{
		Events: c.Events, Records: c.Records, FailedSends: c.FailedSends, UnfinishedRecords: c.UnfinishedRecords, RecordsNotOwed: c.RecordsNotOwed,
		Transactions: c.Transactions, CommittedTransactions: c.CommittedTransactions, FaultsFired: c.FaultsFired,
		SimulatedSeconds: float64(c.SimulatedMillis) / 1000, WallSeconds: wall.Seconds(),
	}
}

// ConvertToEngineStats is the inverse of NewStats.
func (s Stats) ConvertToEngineStats() engine.Stats {
	return engine.Stats{
		Events: s.Events, Records: s.Records, FailedSends: s.FailedSends, UnfinishedRecords: s.UnfinishedRecords, RecordsNotOwed: s.RecordsNotOwed,
		Transactions: s.Transactions, CommittedTransactions: s.CommittedTransactions, FaultsFired: s.FaultsFired,
		SimulatedMillis: int64(math.Round(s.SimulatedSeconds * 1000)),
	}
}
