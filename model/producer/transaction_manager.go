package producer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// txnState is TransactionManager.State.
type txnState uint8

const (
	uninitialized txnState = iota
	initializing
	ready
	inTransaction
	prepared
	committing
	aborting
	abortableError
	fatalError
)

func (s txnState) String() string {
	return [...]string{"uninitialised", "initialising", "between transactions", "in a transaction", "prepared", "committing", "aborting", "in error", "failed"}[s]
}

// partitionTxnStatus is a partition's progress in being added to the open transaction.
type partitionTxnStatus uint8

const (
	notInTxn partitionTxnStatus = iota
	addPending
	addInFlight
	addedToTxn
)

// transactionManager models Kafka's TransactionManager, which a non-transactional idempotent
// producer also uses.
type transactionManager struct {
	endRequestedEntry sim.EntryID // the TxnEndRequested entry, which is the cause of each EndTxn

	p               *Producer
	transactionalID kafka.TransactionalID
	isV2            bool
	state           txnState
	err             error
	producer        kafka.Producer

	currentTxn       checker.TxnID
	partitions       []*partitionQueue
	unaddedCount     int // partitions that are addPending or addInFlight
	pendingOffsets   []*offsetCommit
	latestOffsetsTxn kafka.AddedTxn // partitionQueue.latestTxn for __consumer_offsets
	isStarted        bool           // the coordinator may have state for the transaction
	isCommitSent     bool
	// hasSendOutsideTxn is set once a send has been rejected because no transaction accepted records.
	hasSendOutsideTxn bool
	// prepared identifies the prepared transaction, which another producer may commit.
	prepared     PreparedTxn
	keepPrepared bool

	pendingCall   string
	pendingResult callResult
	initOp        history.OpID

	// After a batch fails, the broker's sequence state is unknown until an epoch bump (KIP-360).
	isEpochBumpRequired, bumpAfterEnd bool
	bumpAfterDrain                    bool // a record expired; sending is blocked until the epoch bump
	partitionsToRewriteSequences      []*partitionQueue
	hasUnresolvedSequences            bool

	coordinator, groupCoordinator *client.Coordinator
	inFlightRequest               sim.Message // nil if there is none
	requestCoordinator            *client.Coordinator
	retryAt                       time.Duration
	retry                         sim.Retry // uses the sender's timer
	onResponse                    rpc.Callback
}

func (m *transactionManager) initState(p *Producer) {
	*m = transactionManager{p: p, transactionalID: kafka.TransactionalID(p.cfg.TransactionalID), producer: kafka.NoProducer}
	m.onResponse = m.handleResponse
	if m.isTransactional() {
		m.isV2 = p.cfg.TransactionV2
		m.coordinator = m.newCoordinator(kafka.TransactionCoordinator, string(m.transactionalID))
	}
}

func (m *transactionManager) newCoordinator(coordinatorType kafka.CoordinatorType, key string) *client.Coordinator {
	return m.p.net.NewCoordinator(coordinatorType, key, func(bool) { m.p.runSender() })
}

func (m *transactionManager) isTransactional() bool { return m.transactionalID != "" }

func (m *transactionManager) isCompleting() bool { return m.state == committing || m.state == aborting }

// computeOrdinal returns the open transaction's ordinal. The history numbers transactions in the order in which they begin.
func (m *transactionManager) computeOrdinal() kafka.TxnOrdinal {
	if m.isV2 {
		return 0
	}
	return kafka.TxnOrdinal(m.currentTxn)
}

// maybeAddPartition adds part to the open transaction. Under v1 it schedules
// AddPartitionsToTxn; under v2 the partition leader sends that request (KIP-890).
func (m *transactionManager) maybeAddPartition(part *partitionQueue) {
	if !m.isTransactional() || part.txnStatus != notInTxn {
		return
	}
	m.partitions = append(m.partitions, part)
	if m.isV2 {
		part.txnStatus = addedToTxn
		m.isStarted = true
	} else {
		part.txnStatus = addPending
		m.unaddedCount++
		m.p.senderTimer.ScheduleIn(0)
	}
}

// removePartitions removes from the transaction the partitions whose status is at most
// maxStatus.
func (m *transactionManager) removePartitions(maxStatus partitionTxnStatus) {
	m.partitions = slices.DeleteFunc(m.partitions, func(part *partitionQueue) bool {
		if part.txnStatus > maxStatus {
			return false
		}
		if part.txnStatus != addedToTxn {
			m.unaddedCount--
		}
		part.txnStatus = notInTxn
		return true
	})
}

// maybeTransitionToErrorState handles a send that failed with err. Fencing is fatal, and any
// other error makes an open transaction abortable.
func (m *transactionManager) maybeTransitionToErrorState(err error) {
	switch {
	case errors.Is(err, kafka.ProducerFenced), errors.Is(err, kafka.InvalidProducerIDMapping):
		m.transitionToFatalError(err)
	case m.isTransactional():
		if !m.isV2 && !m.isCompleting() {
			m.isEpochBumpRequired = true
		}
		m.transitionToAbortableError(err)
	}
}

// transitionToAbortableError makes every call but AbortTransaction fail with cause. It has
// no effect unless a transaction is open or committing.
func (m *transactionManager) transitionToAbortableError(cause error) {
	if m.state != inTransaction && m.state != committing {
		return
	}
	if errors.Is(cause, client.ErrTimeout) {
		cause = errors.New(cause.Error()) // unwrap: ErrTimeout would mean that the commit must be repeated
	}
	if !m.isCommitSent && m.prepared == (PreparedTxn{}) {
		m.p.net.Recorder.RecordCommitNotSent(m.currentTxn)
	}
	m.enterErrorState(abortableError, fmt.Errorf("%w: %w", client.ErrAbortable, cause))
	m.removePartitions(addInFlight)
}

// transitionToFatalError makes every later call fail with cause. The first cause is
// retained.
func (m *transactionManager) transitionToFatalError(cause error) {
	if m.state == fatalError {
		return
	}
	if errors.Is(cause, kafka.ProducerFenced) {
		m.p.node.World().Reach(kafka.ZombieFenced)
	}
	m.enterErrorState(fatalError, fmt.Errorf("%w: %w", client.ErrFatal, cause))
}

// enterErrorState enters state s and fails the pending call and offset commits with err.
func (m *transactionManager) enterErrorState(s txnState, err error) {
	m.state = s
	m.err = err
	for _, c := range m.pendingOffsets {
		c.callResult = callResult{true, err}
	}
	m.pendingOffsets = nil
	m.completePendingCall(err)
	m.p.senderTimer.ScheduleIn(0)
}

// completePendingCall sets err as the result of the pending call, unless it already has one.
func (m *transactionManager) completePendingCall(err error) {
	if !m.pendingResult.isDone {
		m.pendingResult = callResult{true, err}
	}
	m.p.changed.Broadcast()
}

// completeTransaction resets the state after a commit or abort, with or without an EndTxn.
// If an epoch bump is required, the call stays pending until InitProducerId completes.
func (m *transactionManager) completeTransaction() {
	m.p.net.Recorder.RecordTxnEnd(m.currentTxn, m.state == committing)
	if m.p.node.IsObserved(event.KindTxnEnded) {
		sim.Emit(m.p.node, event.TxnEnded{Transaction: int64(m.currentTxn), Commit: m.state == committing, Records: m.listCurrentRecordIDs()})
	}
	m.removePartitions(addedToTxn)
	m.currentTxn = 0
	m.isStarted = false
	m.isCommitSent = false
	m.prepared = PreparedTxn{}
	m.state = ready
	if m.bumpAfterEnd {
		m.state = initializing
	} else {
		m.completePendingCall(nil)
	}
	m.isEpochBumpRequired = false
	m.bumpAfterEnd = false
}
