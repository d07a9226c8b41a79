package database

import (
	"slices"

	"github.com/txnsim/txnsim/sim"
)

// TableRow is a snapshot of a row of a table, for the trace.
type TableRow struct {
	Table                     string
	ID, Record                int64
	IsCommitted, IsRolledBack bool
}

// Key implements sim.StateSnapshot.
func (r TableRow) Key() string { return "table " + r.Table }

// RowLock is a snapshot of the lock on a keyed row, for the trace.
type RowLock struct {
	RowKey       string
	Holder       string // the client whose transaction holds the lock, or "" after its release
	PreparedName string // set if that transaction is prepared
	IsDirty      bool   // that transaction has written PendingValue
	PendingValue string
}

// Key implements sim.StateSnapshot.
func (l RowLock) Key() string { return "lock " + l.RowKey }

// SummarizeMessage implements sim.Inspector.
func (*program) SummarizeMessage(m sim.Message, reply bool) sim.MessageSummary {
	return m.(*statement).Summarize(reply)
}

// WatchState implements sim.Inspector. Committed values and marks need no snapshot, because they have events.
func (p *program) WatchState(emit func(sim.StateSnapshot)) func() {
	tracker := &stateTracker{server: (*Server)(p), emit: emit, rowCounts: map[*table]int{}}
	return func() {
		tracker.emitRowChanges()
		tracker.emitLockChanges()
	}
}

// stateTracker holds the emitted state that can still change.
type stateTracker struct {
	server          *Server
	emit            func(sim.StateSnapshot)
	rowCounts       map[*table]int
	uncommittedRows []rowRef
	locks           []RowLock
}

// emitRowChanges emits the rows that were inserted, committed or rolled back since the last call.
func (t *stateTracker) emitRowChanges() {
	changed := t.uncommittedRows
	previousCount := len(changed)
	for _, table := range t.server.tables {
		for index := t.rowCounts[table]; index < len(table.rows); index++ {
			changed = append(changed, rowRef{table, index})
		}
		t.rowCounts[table] = len(table.rows)
	}
	t.uncommittedRows = nil
	for i, ref := range changed {
		r := ref.row()
		if r.state == uncommitted {
			t.uncommittedRows = append(t.uncommittedRows, ref)
		}
		if r.state != uncommitted || i >= previousCount {
			t.emit(TableRow{ref.table.name, r.id, r.record, r.state == committed, r.state == rolledBack})
		}
	}
}

// emitLockChanges emits the locks that were released, acquired or written under since the last call.
func (t *stateTracker) emitLockChanges() {
	var locks []RowLock
	for _, owner := range t.server.txns {
		for _, r := range owner.locked {
			locks = append(locks, RowLock{r.key, owner.client, owner.preparedName, r.isDirty, r.pendingValue})
		}
	}
	for _, previous := range t.locks {
		if !slices.ContainsFunc(locks, func(l RowLock) bool { return l.RowKey == previous.RowKey }) {
			t.emit(RowLock{RowKey: previous.RowKey})
		}
	}
	for _, lock := range locks {
		if !slices.Contains(t.locks, lock) {
			t.emit(lock)
		}
	}
	t.locks = locks
}
