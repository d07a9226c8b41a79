package producer

import (
	"fmt"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// PreparedTxn identifies a transaction whose outcome an external coordinator decides. The
// zero value identifies no transaction.
type PreparedTxn struct {
	producer kafka.Producer
	isValid  bool
}

// String returns "producerId:epoch", or "" for the zero value.
func (t PreparedTxn) String() string {
	if !t.isValid {
		return ""
	}
	return fmt.Sprintf("%d:%d", t.producer.ID, t.producer.Epoch)
}

// ParsePreparedTxn parses the output of PreparedTxn.String.
func ParsePreparedTxn(s string) (t PreparedTxn, err error) {
	if s != "" {
		_, err = fmt.Sscanf(s, "%d:%d", &t.producer.ID, &t.producer.Epoch)
		t.isValid = err == nil
	}
	return t, err
}

// PrepareTransaction flushes, and then permits only a commit or an abort (KIP-939). It sends
// no request of its own, and requires transaction.two.phase.commit.enable=true.
func (p *Producer) PrepareTransaction() (PreparedTxn, error) {
	if !p.cfg.TwoPhaseCommit {
		return PreparedTxn{}, fmt.Errorf("%w: PrepareTransaction requires transaction.two.phase.commit.enable=true", client.ErrIllegalState)
	}
	return p.prepareTransaction("PrepareTransaction")
}

// Precommit prepares a transaction without KIP-939, as Flink does: it flushes and returns
// the producer id and epoch. Kafka still aborts the transaction after
// transaction.timeout.ms.
func (p *Producer) Precommit() (PreparedTxn, error) { return p.prepareTransaction("Precommit") }

// prepareTransaction flushes and enters the prepared state on behalf of the API call
// callName.
func (p *Producer) prepareTransaction(callName string) (PreparedTxn, error) {
	m := &p.txn
	p.flushBatches(p.node.Call(callName))
	if err := m.checkCallable(inTransaction); err != nil {
		return PreparedTxn{}, err
	}
	m.state = prepared
	m.prepared = PreparedTxn{m.producer, true}
	p.net.Recorder.RecordPrepare(m.currentTxn, m.producer)
	if p.node.IsObserved(event.KindTxnPrepared) {
		sim.Emit(p.node, event.TxnPrepared{Transaction: int64(m.currentTxn), Records: m.listCurrentRecordIDs()})
	}
	return m.prepared, nil
}

// InitTransactionsKeepPrepared is InitTransactions, but leaves an open
// transaction for CompleteTransaction to end. No release of Kafka supports it:
// it requires kafka.fix.keep-prepared-transaction.
func (p *Producer) InitTransactionsKeepPrepared() error { return p.initTransactions(true) }

// CompleteTransaction commits the prepared transaction if it equals decided, and otherwise
// aborts it. It does nothing if no transaction is prepared. After ErrTimeout, call it again.
func (p *Producer) CompleteTransaction(decided PreparedTxn) error {
	m := &p.txn
	switch {
	case m.pendingCall == commitCall, m.state == prepared && m.prepared == decided:
		return p.CommitTransaction()
	case m.pendingCall == abortCall, m.state == prepared:
		return p.AbortTransaction()
	default:
		return m.checkCallable(ready)
	}
}

// ResumeTransaction gives a new producer the producer id and epoch in t, which Precommit
// returned, so that CommitTransaction ends that transaction. Flink does this by reflection.
func (p *Producer) ResumeTransaction(t PreparedTxn) error {
	p.node.Call("ResumeTransaction")
	m := &p.txn
	if err := m.checkCallable(uninitialized); err != nil {
		return err
	}
	if !t.isValid {
		return fmt.Errorf("%w: ResumeTransaction requires a non-zero PreparedTxn", client.ErrIllegalState)
	}
	m.producer = t.producer
	m.resumePreparedTxn(t)
	return nil
}

// resumePreparedTxn makes t, which another producer prepared, the current transaction.
func (m *transactionManager) resumePreparedTxn(t PreparedTxn) {
	m.state = prepared
	m.prepared = t
	m.isStarted = true
	m.currentTxn = m.p.net.Recorder.ResumeTxn(m.p.id, t.producer)
}
