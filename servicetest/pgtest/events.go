package pgtest

import (
	"strings"
	"time"

	"github.com/txnsim/txnsim/internal/realclient"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

var (
	kindRowCommitted          = sim.NewEventKind("postgres.row-committed", sim.Step)
	kindRowsDeleted           = sim.NewEventKind("postgres.rows-deleted", sim.Step)
	kindInputRowWritten       = sim.NewEventKind("postgres.input-row-written", sim.Step)
	kindLockAwaited           = sim.NewEventKind("postgres.lock-awaited", sim.Notable)
	kindStatementFailed       = sim.NewEventKind("postgres.statement-failed", sim.Notable)
	kindSessionEnded          = sim.NewEventKind("postgres.session-ended", sim.Notable)
	kindTransactionRolledBack = sim.NewEventKind("postgres.transaction-rolled-back", sim.Notable)
)

// rowCommitted is emitted when a commit makes an effect visible.
type rowCommitted struct {
	row           realclient.InsertedRow
	table, client string
}

func (rowCommitted) Kind() *sim.EventKind { return kindRowCommitted }

func (e rowCommitted) Subjects() []subject.Subject {
	return append(kafka.RecordIDs{e.row.Record, e.row.Source}.Subjects(), subject.Node(e.client))
}

func (e rowCommitted) Describe() sim.Text {
	return sim.Textf("commits %v, made from %v, to table %s for %s", kafka.RecordIDs{e.row.Record}, kafka.RecordIDs{e.row.Source}, e.table, e.client)
}

// rowsDeleted is emitted when a commit removes effects.
type rowsDeleted struct {
	records       kafka.RecordIDs
	table, client string
}

func (rowsDeleted) Kind() *sim.EventKind { return kindRowsDeleted }

func (e rowsDeleted) Subjects() []subject.Subject {
	return append(e.records.Subjects(), subject.Node(e.client))
}

func (e rowsDeleted) Describe() sim.Text {
	return sim.Textf("deletes %v from table %s for %s", e.records, e.table, e.client)
}

// inputRowWritten is the RowWritten of a Watch that is keyed by input.
type inputRowWritten struct {
	event.RowWritten
	input int64 // the value in the history
}

func (inputRowWritten) Kind() *sim.EventKind { return kindInputRowWritten }

func (e inputRowWritten) Subjects() []subject.Subject {
	return append(e.RowWritten.Subjects(), subject.Record(e.input))
}

func (e inputRowWritten) Describe() sim.Text {
	if e.Value == "" {
		return sim.Textf("commits the deletion of row %s, made from %v, for %s", e.Key, kafka.RecordIDs{e.input}, e.Client)
	}
	return sim.Textf("commits row %s = %.60q, made from %v, for %s", e.Key, e.Value, kafka.RecordIDs{e.input}, e.Client)
}

// lockAwaited is emitted when a statement begins to wait for a lock.
type lockAwaited struct{ statement, client, holder string }

func (lockAwaited) Kind() *sim.EventKind { return kindLockAwaited }

func (e lockAwaited) Subjects() []subject.Subject {
	return []subject.Subject{subject.Node(e.client), subject.Node(e.holder)}
}

func (e lockAwaited) Describe() sim.Text {
	return sim.Textf("blocks the %s of %s on a lock that %s holds", e.statement, e.client, e.holder)
}

// statementFailed is emitted when the server responds with an error.
type statementFailed struct{ statement, client, code, message string }

func (statementFailed) Kind() *sim.EventKind { return kindStatementFailed }

func (e statementFailed) Subjects() []subject.Subject {
	return []subject.Subject{subject.Node(e.client)}
}

func (e statementFailed) Describe() sim.Text {
	return sim.Textf("fails the %s of %s: %.160s (SQLSTATE %s)", e.statement, e.client, e.message, e.code)
}

// transactionRolledBack is emitted when a session ends inside a transaction block.
type transactionRolledBack struct{ client string }

func (transactionRolledBack) Kind() *sim.EventKind { return kindTransactionRolledBack }

func (e transactionRolledBack) Subjects() []subject.Subject {
	return []subject.Subject{subject.Node(e.client)}
}

func (e transactionRolledBack) Describe() sim.Text {
	return sim.Textf("rolls back the open transaction of %s, whose connection has closed", e.client)
}

// sessionEnded is emitted when a session that has committed a write ends. Its client may not have received the response to that commit.
type sessionEnded struct {
	client, sql string
	commitTime  time.Duration
}

func (sessionEnded) Kind() *sim.EventKind { return kindSessionEnded }

func (e sessionEnded) Subjects() []subject.Subject { return []subject.Subject{subject.Node(e.client)} }

func (e sessionEnded) Describe() sim.Text {
	sql := strings.Join(strings.Fields(e.sql), " ")
	return sim.Textf("ends a session of %s, whose last write was %.60q, committed at %.3fs", e.client, sql, e.commitTime.Seconds())
}
