package database

import (
	"errors"
	"fmt"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// Tx is a transaction. After a statement fails, later statements are no-ops that
// return zero values, and Commit or Prepare returns the error. Use the values that
// a transaction has read only after that call succeeds.
type Tx struct {
	client    *Client
	isBegun   bool // a statement has been sent to the server
	historyID checker.TxnID
	err       error
}

// Begin returns a new transaction. It sends no request: the first statement opens the transaction on the server.
func (c *Client) Begin() *Tx {
	c.node.Task() // panics outside a task of this node
	if c.openTx != nil && c.openTx.err == nil {
		panic("Begin: the connection already has an open transaction; call Commit, Prepare or Rollback first")
	}
	c.openTx = &Tx{client: c}
	return c.openTx
}

// Transact runs body in a transaction, and commits it.
func (c *Client) Transact(body func(*Tx)) error {
	tx := c.Begin()
	body(tx)
	return tx.Commit()
}

// executeStatement sends st unless an earlier statement has failed, and reports whether it succeeded.
func (tx *Tx) executeStatement(task *sim.Task, st *statement) bool {
	if tx.err != nil {
		return false
	}
	st.beginsTxn = !tx.isBegun
	tx.isBegun = true
	tx.err = tx.client.executeStatement(task, st)
	if errors.Is(tx.err, ErrNoAnswer) && st.kind < commit {
		tx.err = errDisconnected // no COMMIT will follow
	}
	return tx.err == nil
}

// Insert adds records to a table. A row derived from a polled record counts as that record's effect.
func (tx *Tx) Insert(table string, records ...client.Record) {
	task := tx.client.node.Call("Insert")
	tx.insertRecords(task, tx.client.mustFindTable(table), records)
}

// Process records that the transaction's writes, such as an increment of a keyed row, are the effect of
// polled records. It inserts them into the table "DATABASE/effects", from whose final contents the
// checker determines whether a commit with an unknown outcome took effect.
func (tx *Tx) Process(records ...client.Record) {
	task := tx.client.node.Call("Process")
	for _, r := range records {
		if r.Origin.Record.Value == 0 {
			panic(fmt.Sprintf("Tx.Process: the record must come from a poll or a query, but the record with Topic=%q has no Origin", r.Topic))
		}
	}
	server := tx.client.server
	tx.insertRecords(task, server.getOrAddTable(server.Node.Name+"/effects"), records)
}

func (tx *Tx) insertRecords(task *sim.Task, t *table, records []client.Record) {
	c := tx.client
	recorder := c.server.recorder
	task.Idle = false
	if tx.err != nil || len(records) == 0 {
		return
	}
	if tx.historyID == 0 {
		tx.historyID = recorder.BeginTxn(c.id)
	}
	st := &statement{kind: insert, table: t, txn: tx.historyID, rows: make([]row, len(records))}
	for i := range records {
		r := &records[i]
		send := checker.Op{Client: c.id, Txn: tx.historyID, Record: checker.Record{Partition: t.partition}}
		id, originalID := client.RecordSend(recorder, send, r)
		st.rows[i] = row{key: r.Key, value: r.Value, headers: r.Headers, record: id}
		sim.Emit(c.node, event.RecordInserted{Record: id, Source: r.Origin.Record.Value, Original: originalID, Table: t.name})
	}
	if tx.executeStatement(task, st) {
		for i := range st.rows {
			recorder.CompleteSend(st.rows[i].record, checker.OK, st.reply.firstID+int64(i))
		}
	}
}

// Get locks a keyed row and returns its value, which is empty if there is none.
func (tx *Tx) Get(key string) string {
	st := &statement{kind: get, key: key}
	if tx.executeStatement(tx.client.node.Call("Get"), st) {
		return st.reply.value
	}
	return ""
}

// Put locks a keyed row and sets it. An empty value deletes it.
func (tx *Tx) Put(key, value string) {
	tx.executeStatement(tx.client.node.Call("Put"), &statement{kind: put, key: key, value: value})
}

// Create is Put for a unique key: it reports false, and changes nothing, if the
// row exists. It blocks while another transaction holds the lock on key.
func (tx *Tx) Create(key, value string) (created bool) {
	st := &statement{kind: create, key: key, value: value}
	return tx.executeStatement(tx.client.node.Call("Create"), st) && st.reply.isWritten
}

// Swap is a conditional Put: it sets the row only if its value equals old.
func (tx *Tx) Swap(key, old, value string) (swapped bool) {
	st := &statement{kind: swap, key: key, expectedValue: old, value: value}
	return tx.executeStatement(tx.client.node.Call("Swap"), st) && st.reply.isWritten
}

// Commit commits the transaction. After ErrNoAnswer the outcome is unknown, and the
// commit may still be in flight: acquire one of its row locks to wait for the outcome.
func (tx *Tx) Commit() error {
	return tx.executeEnd(tx.client.node.Call("Commit"), &statement{kind: commit})
}

// Prepare is the first phase of a two-phase commit. The transaction retains its locks,
// across crashes and without a timeout, until a client commits or rolls it back by name.
func (tx *Tx) Prepare(name string) error {
	return tx.executeEnd(tx.client.node.Call("Prepare"), &statement{kind: prepare, key: requirePreparedName(name)})
}

// Rollback rolls back the transaction, unless it has been committed or prepared.
func (tx *Tx) Rollback() {
	if tx.err == nil && tx.historyID != 0 {
		tx.client.server.recorder.RecordVoluntaryAbort(tx.historyID)
	}
	task := tx.client.node.Call("Rollback")
	if tx.isBegun {
		tx.executeStatement(task, &statement{kind: rollback})
	}
	tx.err = errEnded
}

// executeEnd executes COMMIT or PREPARE TRANSACTION, and records the outcome in the history.
func (tx *Tx) executeEnd(task *sim.Task, st *statement) error {
	c := tx.client
	recorder := c.server.recorder
	if tx.err == nil && tx.historyID != 0 {
		recorder.RecordCommitCall(tx.historyID)
	}
	if tx.err == nil && (tx.isBegun || st.kind == prepare) {
		tx.executeStatement(task, st)
	}
	err := tx.err
	tx.err = errEnded
	isInHistory := tx.historyID != 0
	switch {
	case errors.Is(err, ErrNoAnswer):
		c.node.World().Reach(CommitOutcomeUnknown)
	case isInHistory && errors.Is(err, ErrRolledBack):
		recorder.RecordCommitNotSent(tx.historyID)
	case isInHistory && err == nil && st.kind == commit:
		recorder.RecordTxnEnd(tx.historyID, true)
	}
	return err
}
