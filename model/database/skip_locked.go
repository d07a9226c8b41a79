package database

import (
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// LockUnmarked is Client.Unmarked with LIMIT limit FOR UPDATE SKIP LOCKED. It locks the rows until the transaction
// ends, and omits those that another open or prepared transaction has locked, without waiting.
func (tx *Tx) LockUnmarked(table string, limit int) []client.Record {
	c := tx.client
	task := c.node.Call("LockUnmarked")
	if limit < 1 {
		panic(fmt.Sprintf("LockUnmarked(table=%q, limit=%d): limit must be positive", table, limit))
	}
	st := &statement{kind: lockUnmarked, table: c.mustFindTable(table), limit: limit}
	if !tx.executeStatement(task, st) {
		return nil
	}
	return c.convertSelectedRows(st)
}

// Mark locks a selected row, and sets its flag when the transaction commits.
func (tx *Tx) Mark(r client.Record) {
	task := tx.client.node.Call("Mark")
	tx.executeStatement(task, tx.client.newMarkStatement(markInTxn, r))
}

// getOrAddLock returns the lock of a table's row, which is a keyedRow that is never written.
func (r rowRef) getOrAddLock() *keyedRow {
	locked := r.row()
	if locked.lock == nil {
		locked.lock = &keyedRow{key: fmt.Sprintf("%d of table %s", locked.id, r.table.name)}
	}
	return locked.lock
}

// lockUnmarkedRows executes LockUnmarked. As in PostgreSQL, a transaction sees its own
// inserts and marks, and does not skip its own locks.
func (n *session) lockUnmarkedRows(st *statement) {
	t := st.table
	t.advanceScanStart()
	for index := t.scanStartID; index < len(t.rows) && len(st.reply.rows) < st.limit; index++ {
		ref := rowRef{t, index}
		r := ref.row()
		isVisible := r.state == committed || slices.Contains(n.txn.inserted, ref)
		isMarked := r.isMarked || slices.Contains(n.txn.marked, ref)
		if !isVisible || isMarked {
			continue
		}
		lock := ref.getOrAddLock()
		if lock.owner != nil && lock.owner != n.txn {
			sim.Emit(n.Node, event.LockedRowSkipped{Record: r.record, Client: n.txn.client, Holder: lock.owner.client})
			continue
		}
		n.takeLock(lock)
		st.reply.rows = append(st.reply.rows, *r)
	}
	n.sendReply()
}

// markRow executes the current Mark, once no other transaction holds the row's lock.
func (n *session) markRow(lock *keyedRow) {
	ref := n.current.getRowRef()
	if n.current.kind == markInTxn {
		n.takeLock(lock)
		n.txn.marked = append(n.txn.marked, ref)
		n.sendReply()
		return
	}
	n.setMark(ref, n.conn.Peer().Name)
	n.sendReply()
	if lock != nil && lock.owner == nil {
		lock.grantToFirstWaiter()
	}
}

func (s *Server) setMark(ref rowRef, clientName string) {
	ref.row().isMarked = true
	sim.Emit(s.Node, event.RecordMarked{Record: ref.row().record, Client: clientName})
}
