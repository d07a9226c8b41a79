// Package database models a relational database on the simulated network, with the semantics of
// PostgreSQL's read committed isolation level.
//
// It stores two kinds of data. A table is a list of records, whose ids are allocated at insert and
// so can become visible out of order; the history treats it as a partition. A keyed row holds
// application state, such as an offset, and is locked by any transaction that reads or writes it.
package database

import (
	"errors"
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// The errors of a failed call. Compare them with errors.Is.
var (
	// ErrRolledBack means that the transaction definitely did not commit.
	ErrRolledBack = errors.New("the database transaction was rolled back")
	// ErrNoAnswer means that the outcome is unknown: the call may have taken effect, or may do so later.
	ErrNoAnswer = errors.New("no response from the database")
)

var (
	errLockTimeout  = fmt.Errorf("%w: lock wait exceeded LockTimeout=%v", ErrRolledBack, LockTimeout)
	errDisconnected = fmt.Errorf("%w: its connection was lost", ErrRolledBack)
	errEnded        = errors.New("the database transaction has already ended")
)

// The coverage points of the database.
const (
	CommitOutcomeUnknown sim.Case = "database-commit-unknown"
	BlockedByPrepared    sim.Case = "blocked-by-prepared-transaction"
)

// statementKind is the type of a statement. Triggers and traces identify it by its SQL keywords.
type statementKind uint8

const (
	insert statementKind = iota
	get
	put
	create
	swap
	lockUnmarked
	markInTxn
	commit
	rollback
	prepare

	// The remaining kinds execute outside a transaction.
	commitPrepared
	rollbackPrepared
	listPrepared
	selectAfter
	selectUnmarked
	mark
)

var sqlKeywords = [...]string{
	insert: "INSERT", get: "SELECT FOR UPDATE", put: "UPDATE", create: "INSERT ON CONFLICT", swap: "UPDATE WHERE",
	lockUnmarked: "SELECT SKIP LOCKED", markInTxn: "UPDATE",
	commit: "COMMIT", rollback: "ROLLBACK", prepare: "PREPARE TRANSACTION",
	commitPrepared: "COMMIT PREPARED", rollbackPrepared: "ROLLBACK PREPARED", listPrepared: "XA RECOVER",
	selectAfter: "SELECT", selectUnmarked: "SELECT", mark: "UPDATE",
}

// statement is a request, which also holds its reply.
type statement struct {
	kind      statementKind
	beginsTxn bool
	table     *table
	rows      []row
	id        int64
	limit     int
	// key is also the name of a prepared transaction.
	key, expectedValue, value string
	// txn is the transaction's id in the history, which a different client needs to resolve it once prepared.
	txn checker.TxnID

	reply struct {
		err       error
		isWritten bool
		value     string
		firstID   int64
		rows      []row
		names     []string
		txn       checker.TxnID
	}
}

func (s *statement) Name() string { return sqlKeywords[s.kind] }

// getRowRef returns the row that a Mark statement targets.
func (s *statement) getRowRef() rowRef { return rowRef{s.table, int(s.id - 1)} }

// Summarize implements sim.Summarizer.
func (s *statement) Summarize(reply bool) sim.MessageSummary {
	summary := sim.MessageSummary{Subjects: collectRecordIDs(slices.Concat(s.rows, s.reply.rows)).Subjects()}
	switch {
	case reply:
		summary.Err = s.reply.err
	case len(s.rows) > 0:
		summary.Detail = sim.Textf("%v into %s", collectRecordIDs(s.rows), s.table.name)
	case s.table != nil:
		summary.Detail = sim.Textf("%s", s.table.name)
	case s.key != "":
		summary.Detail = sim.Textf("%s", s.key)
	}
	return summary
}

// row is one record of a table.
type row struct {
	id         int64
	key, value string
	headers    []kafka.Header
	record     int64 // its value in the history
	state      rowState
	isMarked   bool
	lock       *keyedRow // nil until a transaction locks the row
}

type rowState uint8

const (
	uncommitted rowState = iota
	committed
	rolledBack
)

func collectRecordIDs(rows []row) kafka.RecordIDs {
	ids := make(kafka.RecordIDs, len(rows))
	for i := range rows {
		ids[i] = rows[i].record
	}
	return ids
}
