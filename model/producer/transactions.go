package producer

import (
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// InitTransactions obtains a producer id, fences earlier producers with the same
// transactional id, and completes any transaction that they left open.
func (p *Producer) InitTransactions() error { return p.initTransactions(false) }

func (p *Producer) initTransactions(keepPrepared bool) error {
	m := &p.txn
	return m.runTransition(initCall, func() error {
		if err := m.requireState(uninitialized); err != nil {
			return err
		}
		m.keepPrepared = keepPrepared
		m.state = initializing
		m.initOp = p.net.Recorder.InvokeOp(checker.Op{Kind: checker.Init, Client: p.id})
		return nil
	})
}

// BeginTransaction opens a transaction and sends no request. transaction.timeout.ms runs
// from the first write.
func (p *Producer) BeginTransaction() error {
	p.node.Call("BeginTransaction")
	m := &p.txn
	if err := m.checkCallable(ready); err != nil {
		return err
	}
	if m.hasSendOutsideTxn {
		p.node.World().Reach(kafka.SendOutsideTransaction)
	}
	m.state = inTransaction
	m.currentTxn = p.net.Recorder.BeginTxn(p.id)
	if p.extension != nil {
		p.extension.hooks.BeginTransaction(&p.extension.Producer)
	}
	if p.extension.hasPendingRequest() {
		p.senderTimer.ScheduleIn(0)
	}
	return nil
}

// SendOffsetsToTransaction commits a consumer's offsets if the transaction commits.
func (p *Producer) SendOffsetsToTransaction(offsets []client.Offset, group client.GroupMetadata) error {
	task, deadline := p.beginCall("SendOffsetsToTransaction")
	m := &p.txn
	if err := m.checkCallable(inTransaction); err != nil || len(offsets) == 0 {
		return err
	}
	for _, o := range offsets {
		p.net.AwaitTopic(task, &p.changed, o.Topic, 0, deadline)
	}
	resolved, err := p.net.ResolveOffsets(offsets)
	if err != nil {
		return err
	}
	if p.node.IsObserved(event.KindTxnOffsetsAdded) {
		sim.Emit(p.node, event.TxnOffsetsAdded{Offsets: slices.Clone(resolved), Transaction: int64(m.currentTxn), Group: group.Group})
	}
	if !p.net.Features.Has(config.MemberInTxnOffsetCommit) {
		group.Member = kafka.Member{Group: group.Group, Generation: kafka.NoGeneration}
	}
	c := offsetCommitSlab.New(p.node.Arena())
	c.group = group
	c.offsets = resolved
	c.isAdded = m.isV2
	m.pendingOffsets = append(m.pendingOffsets, c)
	m.isStarted = m.isStarted || m.isV2
	return m.awaitResult(task, deadline, &c.callResult)
}

// CommitTransaction flushes and commits. After ErrTimeout the outcome is unknown and the
// producer continues to retry: call it again, or Close.
func (p *Producer) CommitTransaction() error {
	m := &p.txn
	err := m.runTransition(commitCall, func() error {
		if err := m.requireState(inTransaction); err != nil && m.state != prepared {
			return err
		}
		m.state = committing
		p.net.Recorder.RecordCommitCall(m.currentTxn)
		m.emitEndRequested()
		return nil
	})
	if err != nil && m.isCommitSent {
		p.node.World().Reach(kafka.CommitOutcomeUnknown)
	}
	return err
}

// AbortTransaction aborts the open transaction. It does not reset any consumer's position.
func (p *Producer) AbortTransaction() error {
	m := &p.txn
	return m.runTransition(abortCall, func() error {
		isVoluntary := m.err == nil
		err := m.beginAbort()
		if err == nil && isVoluntary {
			p.net.Recorder.RecordVoluntaryAbort(m.currentTxn)
		}
		return err
	})
}

// beginAbort enters the aborting state, which is valid from inTransaction, prepared and
// abortableError.
func (m *transactionManager) beginAbort() error {
	if m.state != abortableError && m.state != prepared {
		if err := m.requireState(inTransaction); err != nil {
			return err
		}
	}
	m.state = aborting
	m.err = nil
	m.bumpAfterEnd = m.isEpochBumpRequired
	m.removePartitions(addPending)
	m.emitEndRequested()
	return nil
}

func (m *transactionManager) emitEndRequested() {
	if m.p.node.IsObserved(event.KindTxnEndRequested) {
		m.endRequestedEntry = sim.Emit(m.p.node, event.TxnEndRequested{Transaction: int64(m.currentTxn), Commit: m.state == committing, Records: m.listCurrentRecordIDs()})
	}
}

func (m *transactionManager) listCurrentRecordIDs() kafka.RecordIDs {
	return m.p.net.Recorder.TxnRecordIDs(m.currentTxn)
}

// The calls that must be repeated after a timeout.
const (
	initCall   = "InitTransactions"
	commitCall = "CommitTransaction"
	abortCall  = "AbortTransaction"
)

// callResult is the outcome of a call that the sender completes asynchronously.
type callResult struct {
	isDone bool
	err    error
}

// runTransition calls begin and blocks until the transition completes. If the same callName
// timed out earlier, it waits for that result instead
// (TransactionManager.handleCachedTransactionRequestResult).
func (m *transactionManager) runTransition(callName string, begin func() error) error {
	task, deadline := m.p.beginCall(callName)
	if m.pendingCall != callName {
		if err := m.checkNoPendingCall(); err != nil {
			return err
		}
		if err := begin(); err != nil {
			return err
		}
		m.pendingCall = callName
		m.pendingResult = callResult{}
	}
	err := m.awaitResult(task, deadline, &m.pendingResult)
	if m.pendingResult.isDone {
		m.pendingCall = ""
	}
	if err != nil && m.p.node.IsObserved(event.KindTxnCallFailed) {
		sim.Emit(m.p.node, event.TxnCallFailed{Call: callName, TransactionalID: m.transactionalID, Error: err.Error()})
	}
	return err
}

// awaitResult runs the sender and blocks task until r is done or deadline passes.
func (m *transactionManager) awaitResult(task *sim.Task, deadline time.Duration, r *callResult) error {
	m.p.runSender()
	if !m.p.changed.WaitUntil(task, deadline, func() bool { return r.isDone }) {
		return fmt.Errorf("%w after max.block.ms=%d", client.ErrTimeout, m.p.cfg.MaxBlock.Milliseconds())
	}
	return r.err
}

// checkCallable returns an error unless no call is pending and the state is expected.
func (m *transactionManager) checkCallable(expected txnState) error {
	if err := m.checkNoPendingCall(); err != nil {
		return err
	}
	return m.requireState(expected)
}

// checkNoPendingCall returns ErrIllegalState if the producer is closed or not transactional,
// or if a timed-out call must be repeated first.
func (m *transactionManager) checkNoPendingCall() error {
	switch {
	case m.p.isClosed:
		return fmt.Errorf("%w: the producer is closed", client.ErrIllegalState)
	case !m.isTransactional():
		return fmt.Errorf("%w: the producer has no transactional.id", client.ErrIllegalState)
	case m.pendingCall != "":
		return fmt.Errorf("%w: %s has timed out, and must be called again", client.ErrIllegalState, m.pendingCall)
	}
	return nil
}

// requireState returns the producer's stored error, or else ErrIllegalState if the state is
// not expected.
func (m *transactionManager) requireState(expected txnState) error {
	if m.err == nil && m.state != expected {
		return fmt.Errorf("%w: the producer's state is %q, expected %q", client.ErrIllegalState, m.state, expected)
	}
	return m.err
}

func (m *transactionManager) checkCanSend() error {
	if !m.isTransactional() && !m.p.isClosed {
		return m.err
	}
	err := m.checkCallable(inTransaction)
	if err != nil && m.err == nil && m.state != prepared {
		m.hasSendOutsideTxn = true
	}
	return err
}

// endTransactionOnClose waits until deadline for a commit or abort in progress, and aborts
// any other transaction that is not prepared.
func (m *transactionManager) endTransactionOnClose(task *sim.Task, deadline time.Duration) {
	for m.currentTxn != 0 && m.state != fatalError && m.state != prepared {
		if !m.isCompleting() && m.beginAbort() != nil {
			return
		}
		m.p.runSender()
		if !m.p.changed.WaitUntil(task, deadline, func() bool { return !m.isCompleting() }) {
			return
		}
	}
}
