package event

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of the database.
var (
	KindRecordInserted         = sim.NewEventKind("database.record-inserted", sim.Step)
	KindRecordsSelected        = sim.NewEventKind("database.records-selected", sim.Step)
	KindRecordMarked           = sim.NewEventKind("database.record-marked", sim.Step)
	KindUncommittedRowsSkipped = sim.NewEventKind("database.uncommitted-rows-skipped", sim.Notable)
	KindLockedRowSkipped       = sim.NewEventKind("database.locked-row-skipped", sim.Step)
	KindRowRead                = sim.NewEventKind("database.row-read", sim.Step)
	KindRowWritten             = sim.NewEventKind("database.row-written", sim.Step)
	KindLockTimedOut           = sim.NewEventKind("database.lock-timed-out", sim.Notable)
	KindDatabaseTxnEnded       = sim.NewEventKind("database.transaction-ended", sim.Step)
	KindDatabaseTxnAborted     = sim.NewEventKind("database.transaction-aborted", sim.Step)
)

// RecordInserted is emitted when a client inserts a record into a table.
type RecordInserted struct {
	Record   int64
	Source   int64 // the record that it was derived from, or 0
	Original int64 // the record that it is a copy of, or 0
	Table    string
}

// Kind implements sim.Event.
func (RecordInserted) Kind() *sim.EventKind { return KindRecordInserted }

// Subjects implements sim.Event.
func (e RecordInserted) Subjects() []subject.Subject {
	return collectSubjects(listLineageSubjects(e.Record, e.Source, e.Original))
}

// Describe implements sim.Event.
func (e RecordInserted) Describe() sim.Text {
	return sim.Textf("inserts %v into table %s", describeLineage(e.Record, e.Source, e.Original), e.Table)
}

// RecordsSelected is emitted when a client's SELECT returns records.
type RecordsSelected struct {
	Records kafka.RecordIDs
	Table   string
}

// Kind implements sim.Event.
func (RecordsSelected) Kind() *sim.EventKind { return KindRecordsSelected }

// Subjects implements sim.Event.
func (e RecordsSelected) Subjects() []subject.Subject { return collectSubjects(e.Records) }

// Describe implements sim.Event.
func (e RecordsSelected) Describe() sim.Text {
	return sim.Textf("reads %v from table %s", e.Records, e.Table)
}

// RecordMarked is emitted when the server sets a record's flag.
type RecordMarked struct {
	Record int64
	Client string
}

// Kind implements sim.Event.
func (RecordMarked) Kind() *sim.EventKind { return KindRecordMarked }

// Subjects implements sim.Event.
func (e RecordMarked) Subjects() []subject.Subject {
	return collectSubjects(kafka.RecordIDs{e.Record}, listNodeSubjects(e.Client))
}

// Describe implements sim.Event.
func (e RecordMarked) Describe() sim.Text {
	return sim.Textf("marks %v for %s", kafka.RecordIDs{e.Record}, e.Client)
}

// UncommittedRowsSkipped is emitted when a SELECT returns a row whose id is above that of an uncommitted row.
type UncommittedRowsSkipped struct {
	Records               kafka.RecordIDs // the uncommitted records
	SkippedID, ReturnedID int64
	Table, Client         string
}

// Kind implements sim.Event.
func (UncommittedRowsSkipped) Kind() *sim.EventKind { return KindUncommittedRowsSkipped }

// Subjects implements sim.Event.
func (e UncommittedRowsSkipped) Subjects() []subject.Subject {
	return collectSubjects(e.Records, listNodeSubjects(e.Client))
}

// Describe implements sim.Event.
func (e UncommittedRowsSkipped) Describe() sim.Text {
	return sim.Textf("shows %s row %d of table %s, but not row %d (%v), which is not yet committed", e.Client, e.ReturnedID, e.Table, e.SkippedID, e.Records)
}

// LockedRowSkipped is emitted when SELECT ... SKIP LOCKED omits a row.
type LockedRowSkipped struct {
	Record int64
	Client string
	Holder string // the client that holds the lock
}

// Kind implements sim.Event.
func (LockedRowSkipped) Kind() *sim.EventKind { return KindLockedRowSkipped }

// Subjects implements sim.Event.
func (e LockedRowSkipped) Subjects() []subject.Subject {
	return collectSubjects(kafka.RecordIDs{e.Record}, listNodeSubjects(e.Client))
}

// Describe implements sim.Event.
func (e LockedRowSkipped) Describe() sim.Text {
	return sim.Textf("skips %v for %s, because %s has locked it", kafka.RecordIDs{e.Record}, e.Client, e.Holder)
}

// RowRead is emitted when a statement locks a keyed row without changing it.
type RowRead struct {
	Key, Value, Client string
}

// Kind implements sim.Event.
func (RowRead) Kind() *sim.EventKind { return KindRowRead }

// Subjects implements sim.Event.
func (e RowRead) Subjects() []subject.Subject {
	return collectSubjects(listRowSubjects(e.Key), listNodeSubjects(e.Client))
}

// Describe implements sim.Event.
func (e RowRead) Describe() sim.Text {
	if e.Value == "" {
		return sim.Textf("finds no row %s for %s", e.Key, e.Client)
	}
	return sim.Textf("returns row %s = %.60q to %s", e.Key, e.Value, e.Client)
}

// RowWritten is emitted when a commit makes a write to a keyed row visible.
type RowWritten struct {
	Key, Value, Previous, Client string
}

// Kind implements sim.Event.
func (RowWritten) Kind() *sim.EventKind { return KindRowWritten }

// Subjects implements sim.Event.
func (e RowWritten) Subjects() []subject.Subject {
	return collectSubjects(listRowSubjects(e.Key), listNodeSubjects(e.Client))
}

// Describe implements sim.Event.
func (e RowWritten) Describe() sim.Text {
	switch {
	case e.Value == "":
		return sim.Textf("deletes row %s for %s", e.Key, e.Client)
	case e.Previous == "":
		return sim.Textf("commits row %s = %.60q for %s", e.Key, e.Value, e.Client)
	default:
		return sim.Textf("commits row %s = %.60q for %s, overwriting %.60q", e.Key, e.Value, e.Client, e.Previous)
	}
}

// LockTimedOut is emitted when a statement times out waiting for a row lock.
type LockTimedOut struct {
	Key, Client  string
	Holder       string // the client that holds the lock
	PreparedName string // set if the holder's transaction is prepared
}

// Kind implements sim.Event.
func (LockTimedOut) Kind() *sim.EventKind { return KindLockTimedOut }

// Subjects implements sim.Event.
func (e LockTimedOut) Subjects() []subject.Subject {
	return collectSubjects(listRowSubjects(e.Key), listNodeSubjects(e.Client), listPreparedSubjects(e.PreparedName))
}

// Describe implements sim.Event.
func (e LockTimedOut) Describe() sim.Text {
	if e.PreparedName != "" {
		return sim.Textf("cannot give %s the row %s, which the prepared transaction %s has locked", e.Client, e.Key, e.PreparedName)
	}
	return sim.Textf("cannot give %s the row %s, which a transaction of %s has locked", e.Client, e.Key, e.Holder)
}

// DatabaseTxnEnded is emitted when a client's statement prepares, commits or rolls back a transaction.
type DatabaseTxnEnded struct {
	Outcome              DatabaseOutcome
	Records              kafka.RecordIDs
	PreparedName, Client string
}

// Kind implements sim.Event.
func (DatabaseTxnEnded) Kind() *sim.EventKind { return KindDatabaseTxnEnded }

// Subjects implements sim.Event.
func (e DatabaseTxnEnded) Subjects() []subject.Subject {
	return collectSubjects(e.Records, listPreparedSubjects(e.PreparedName), listNodeSubjects(e.Client))
}

// Describe implements sim.Event.
func (e DatabaseTxnEnded) Describe() sim.Text {
	if e.PreparedName != "" {
		return sim.Textf("%v %s, with %v, for %s", e.Outcome, e.PreparedName, e.Records, e.Client)
	}
	return sim.Textf("%v %v for %s", e.Outcome, e.Records, e.Client)
}

// DatabaseTxnAborted is emitted when the server rolls back a transaction without a request.
type DatabaseTxnAborted struct {
	Records        kafka.RecordIDs
	Client, Reason string
}

// Kind implements sim.Event.
func (DatabaseTxnAborted) Kind() *sim.EventKind { return KindDatabaseTxnAborted }

// Subjects implements sim.Event.
func (e DatabaseTxnAborted) Subjects() []subject.Subject {
	return collectSubjects(e.Records, listNodeSubjects(e.Client))
}

// Describe implements sim.Event.
func (e DatabaseTxnAborted) Describe() sim.Text {
	return sim.Textf("rolls back %v of %s %s", e.Records, e.Client, e.Reason)
}
