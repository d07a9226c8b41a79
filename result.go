package txnsim

import (
	"github.com/txnsim/txnsim/internal/engine"
)

// Verdict is the outcome of a run or a search.
type Verdict = engine.Verdict

// The verdicts. OK means that no violation was found, which is evidence and not proof.
const (
	OK       = engine.OK
	Violated = engine.Violated
	Unknown  = engine.Unknown
)

// Anomalies that are not derived from the history. They fail a run regardless of Scenario.Expect.
const (
	Panicked        = engine.Panicked
	Spinning        = engine.Spinning
	BrokenInvariant = engine.BrokenInvariant
	DivergentLog    = engine.DivergentLog
)

// Result is the outcome of one run. Its method Verdict covers all expected guarantees, and
// Keeps covers one. It embeds [checker.Result], which has the Anomalies, and has these fields:
//
//	Schedule     Schedule
//	Firings      []sim.Firing // one for each fault
//	Stats        Stats
//	Reached      map[Case]int
//	Digest       uint64
//	Measurements []app.Measurement
//	History      *checker.History
//	Trace        *sim.Trace // only from Simulator.Trace
type Result = engine.Result

// Stats counts the work of one run or of many: Events, acknowledged Records, FailedSends,
// UnfinishedRecords, RecordsNotOwed, Transactions, CommittedTransactions, FaultsFired and
// SimulatedMillis. Its method Add accumulates, and Simulated returns the virtual time.
type Stats = engine.Stats
