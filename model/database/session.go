package database

import (
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

const (
	// LockTimeout is the maximum wait of a statement for a row lock. It also resolves deadlocks.
	LockTimeout = 5 * time.Second
	// flushTime is the delay between a commit and its reply.
	flushTime = time.Millisecond
)

// session is the server side of a connection. It has at most one open
// transaction and one statement in progress.
type session struct {
	*Server
	conn    *sim.Conn
	txn     *txn
	current *statement
	timer   *sim.Timer // expires at the lock timeout, or when the flush completes

	awaitedRow    *keyedRow
	lockWaitStart time.Duration
}

func (s *Server) acceptConnection(conn *sim.Conn) sim.Handler {
	n := &session{Server: s, conn: conn}
	n.timer = s.Node.NewTimer(n.handleTimer)
	return n
}

func (*session) Connected() {}

func (n *session) Closed() {
	n.timer.Stop()
	n.endLockWait()
	n.abortOpenTxn("when its connection closes")
}

func (n *session) Receive(m sim.Message, sent time.Duration) {
	st := m.(*statement)
	n.current = st
	age := n.Node.Now() - sent
	endsTxn := commit <= st.kind && st.kind <= rollbackPrepared
	if endsTxn && age > time.Second && n.conn.IsPeerClosed() {
		sim.EmitCause(n.Node, event.LateRequestHandled{Request: event.Request{Name: st.Name()}, Client: n.conn.Peer().Name, Age: age})
	}
	if st.beginsTxn {
		n.abortOpenTxn("when it begins another transaction")
		n.txn = &txn{client: n.conn.Peer().Name}
		n.txns = append(n.txns, n.txn)
	}
	switch {
	case st.kind == mark:
		n.acquireLock(st.getRowRef().row().lock)
	case st.kind >= commitPrepared:
		n.executeAutocommit(st)
	case n.txn == nil:
		st.reply.err = errDisconnected
		n.sendReply()
	case st.kind == insert:
		n.insertRows(st)
	case st.kind == lockUnmarked:
		n.lockUnmarkedRows(st)
	case st.kind == markInTxn:
		n.acquireLock(st.getRowRef().getOrAddLock())
	case st.kind >= commit:
		n.endOpenTxn(st)
	default:
		n.acquireLock(n.getOrAddKeyedRow(st.key))
	}
}

func (n *session) sendReply() { n.conn.Send(n.current) }

func (n *session) abortOpenTxn(reason string) {
	if t := n.txn; t != nil {
		n.txn = nil
		n.abortTxn(t, reason)
	}
}

func (n *session) insertRows(st *statement) {
	t := st.table
	n.txn.historyID = st.txn
	st.reply.firstID = int64(len(t.rows) + 1)
	for _, r := range st.rows {
		r.id = int64(len(t.rows) + 1)
		n.txn.inserted = append(n.txn.inserted, rowRef{t, len(t.rows)})
		t.rows = append(t.rows, r)
	}
	n.sendReply()
}

// acquireLock executes the current statement on r, or queues the session if another transaction holds the lock.
// r is nil for a table's row that has never been locked.
func (n *session) acquireLock(r *keyedRow) {
	if r == nil || r.owner == nil || r.owner == n.txn {
		n.executeOnRow(r)
		return
	}
	n.awaitedRow = r
	n.lockWaitStart = n.Node.Now()
	r.waiters = append(r.waiters, n)
	n.timer.ScheduleIn(LockTimeout)
}

func (n *session) grantLock() {
	r := n.awaitedRow
	n.timer.Stop()
	n.endLockWait()
	n.executeOnRow(r)
}

func (n *session) endLockWait() {
	r := n.awaitedRow
	if r == nil {
		return
	}
	n.awaitedRow = nil
	r.waiters = slices.DeleteFunc(r.waiters, func(other *session) bool { return other == n })
	n.recordDurationSince("lock-wait.seconds", n.lockWaitStart)
}

// handleTimer replies after a flush, or fails the current statement after LockTimeout.
func (n *session) handleTimer() {
	if r := n.awaitedRow; r != nil {
		if r.owner.preparedName != "" {
			n.Node.World().Reach(BlockedByPrepared)
		}
		sim.Emit(n.Node, event.LockTimedOut{Key: r.key, Client: n.conn.Peer().Name, Holder: r.owner.client, PreparedName: r.owner.preparedName})
		n.endLockWait()
		n.abortOpenTxn("after a lock timeout")
		n.current.reply.err = errLockTimeout
	}
	n.sendReply()
}

// takeLock makes the open transaction the owner of r, which no other transaction has locked.
func (n *session) takeLock(r *keyedRow) {
	if len(n.txn.locked) == 0 {
		n.txn.lockedAt = n.Node.Now()
	}
	if r.owner == nil {
		r.owner = n.txn
		r.pendingValue = r.value
		r.isDirty = false
		n.txn.locked = append(n.txn.locked, r)
	}
}

// executeOnRow executes the current statement on r, which no other transaction has locked.
func (n *session) executeOnRow(r *keyedRow) {
	st := n.current
	if st.kind == mark || st.kind == markInTxn {
		n.markRow(r)
		return
	}
	n.takeLock(r)
	st.reply.value = r.pendingValue
	isConditionMet := st.kind != get && r.pendingValue == st.expectedValue
	st.reply.isWritten = st.kind == put || isConditionMet
	if st.reply.isWritten {
		r.pendingValue = st.value
		r.isDirty = true
	} else {
		sim.Emit(n.Node, event.RowRead{Key: r.key, Value: r.pendingValue, Client: n.txn.client})
	}
	n.sendReply()
}

// endOpenTxn executes COMMIT, ROLLBACK or PREPARE TRANSACTION, and replies after flushTime.
func (n *session) endOpenTxn(st *statement) {
	t := n.txn
	n.txn = nil
	switch {
	case st.kind == commit:
		n.emitOutcome(event.DatabaseCommitted, t)
		n.completeTxn(t, committed)
	case st.kind == rollback:
		n.emitOutcome(event.DatabaseRolledBack, t)
		n.completeTxn(t, rolledBack)
	case n.findPrepared(st.key) != nil:
		st.reply.err = fmt.Errorf("%w: the prepared transaction name %q is already in use", ErrRolledBack, st.key)
		n.completeTxn(t, rolledBack)
	default:
		t.preparedName = st.key
		t.preparedAt = n.Node.Now()
		n.emitOutcome(event.DatabasePrepared, t)
	}
	n.timer.ScheduleIn(flushTime)
}

// executeAutocommit executes a statement that is not part of a transaction.
func (n *session) executeAutocommit(st *statement) {
	switch st.kind {
	case commitPrepared:
		n.resolvePrepared(st, committed, event.DatabaseCommitted)
	case rollbackPrepared:
		n.resolvePrepared(st, rolledBack, event.DatabaseRolledBack)
	case listPrepared:
		for _, t := range n.txns {
			if t.preparedName != "" {
				st.reply.names = append(st.reply.names, t.preparedName)
			}
		}
	default:
		st.reply.rows = n.scanTable(st.table, st.id, st.kind == selectUnmarked, n.conn.Peer().Name)
	}
	n.sendReply()
}

// resolvePrepared completes the transaction that is prepared under st.key, if there is one.
func (n *session) resolvePrepared(st *statement, state rowState, outcome event.DatabaseOutcome) {
	t := n.findPrepared(st.key)
	if t == nil {
		return
	}
	n.emitOutcome(outcome, t)
	n.completeTxn(t, state)
	st.reply.txn = t.historyID
}

func (n *session) emitOutcome(outcome event.DatabaseOutcome, t *txn) {
	hasSubjects := len(t.inserted) > 0 || t.preparedName != ""
	if hasSubjects && n.Node.IsObserved(event.KindDatabaseTxnEnded) {
		sim.EmitCause(n.Node, event.DatabaseTxnEnded{
			Outcome: outcome, Records: t.listRecordIDs(), PreparedName: t.preparedName, Client: n.conn.Peer().Name,
		})
	}
}
