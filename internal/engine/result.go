package engine

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/sim"
)

// Verdict is the outcome of a run or a search.
type Verdict string

// The verdicts. OK means that no violation was found, not that none exists.
const (
	OK       Verdict = "ok"
	Violated Verdict = "violated"
	Unknown  Verdict = "unknown"
)

// Anomalies that are not derived from the history. They fail a run regardless of Spec.Expect.
const (
	Panicked        checker.Kind = "panic"
	Spinning        checker.Kind = "spin"
	BrokenInvariant checker.Kind = "invariant"
	DivergentLog    checker.Kind = "divergent-log"
)

// Result is the outcome of one run.
type Result struct {
	Schedule Schedule
	Firings  []sim.Firing // one for each fault
	checker.Result
	Stats   Stats
	Reached map[sim.Case]int
	Digest  uint64
	// Measurements are the values that processes and databases recorded.
	Measurements []app.Measurement

	History *checker.History
	Trace   *sim.Trace // nil unless the run is traced

	// SingleFaultTotal is the number of runs in the search's systematic phase, if this is one of them, and otherwise zero.
	SingleFaultTotal int
	// NewEventClasses has the hashes of the classes of event that no earlier run of the search's block reached.
	NewEventClasses []uint64

	clientSettings []apphost.ClientSetting
}

// Stats counts the work of one run, or of many.
type Stats struct {
	Events                int64
	Records               int64 // acknowledged
	CommittedTransactions int64
	FaultsFired           int64
	SimulatedMillis       int64
	// FailedSends counts the sends that were not acknowledged. NoLoss does not cover them.
	FailedSends int64
	// Transactions counts the started transactions, regardless of outcome.
	Transactions int64
	// UnfinishedRecords counts, in runs where no fault fired, the records that the
	// application tried to write and that were never acknowledged or committed.
	UnfinishedRecords int64
	// RecordsNotOwed counts the records that were written before a group with
	// auto.offset.reset=latest started. With several groups it is the largest count.
	RecordsNotOwed int64
}

// Simulated returns the virtual time that passed. It saturates at 292 years.
func (s Stats) Simulated() time.Duration {
	return time.Duration(min(s.SimulatedMillis, sim.Never.Milliseconds())) * time.Millisecond
}

// Add adds the counts of other to s.
func (s *Stats) Add(other Stats) {
	s.Events += other.Events
	s.Records += other.Records
	s.CommittedTransactions += other.CommittedTransactions
	s.FaultsFired += other.FaultsFired
	s.SimulatedMillis += other.SimulatedMillis
	s.FailedSends += other.FailedSends
	s.RecordsNotOwed += other.RecordsNotOwed
	s.Transactions += other.Transactions
	s.UnfinishedRecords += other.UnfinishedRecords
}

// Verdict returns the outcome over all expected guarantees.
func (r *Result) Verdict() Verdict {
	switch {
	case len(r.Anomalies) > 0:
		return Violated
	case len(r.Undecided) > 0 || r.Stats.UnfinishedRecords > 0:
		return Unknown
	default:
		return OK
	}
}

// Keeps returns the outcome for the expected guarantee g.
func (r *Result) Keeps(g checker.Guarantee) Verdict {
	switch {
	case slices.Contains(r.Violated(), g):
		return Violated
	case slices.Contains(r.Undecided, g) || r.Stats.UnfinishedRecords > 0:
		return Unknown
	default:
		return OK
	}
}

// HasAnomaly reports whether the run has an anomaly of the given kind.
func (r *Result) HasAnomaly(kind checker.Kind) bool {
	return slices.ContainsFunc(r.Anomalies, func(a checker.Anomaly) bool { return a.Kind == kind })
}

// HasSameFirstAnomalyKind reports whether the first anomalies of r and other have the same kind. other must have one.
func (r *Result) HasSameFirstAnomalyKind(other *Result) bool {
	return len(r.Anomalies) > 0 && r.Anomalies[0].Kind == other.Anomalies[0].Kind
}

// VisitClientSettings calls visit for each setting that application code set on a client during the run.
func (r *Result) VisitClientSettings(visit func(application, key, value string)) {
	for _, setting := range r.clientSettings {
		visit(setting.Application, setting.Key, setting.Value)
	}
}
