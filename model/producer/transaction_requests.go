package producer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

var errAborted = errors.New("its transaction is being aborted")

// offsetCommit is one call of SendOffsetsToTransaction.
type offsetCommit struct {
	group   client.GroupMetadata
	offsets []kafka.PartitionOffset
	isAdded bool // the group's offsets partition is in the transaction
	attempt client.CommitAttempt
	callResult
}

func isUndrained(b *batch) bool { return !b.isDrained }

// maybeSendTransactionalRequest sends the next coordinator request. It returns true if the
// sender must not drain: a request is in flight or pending, or the state is fatalError.
func (m *transactionManager) maybeSendTransactionalRequest() bool {
	p := m.p
	m.bumpEpochIfNeeded()
	switch {
	case m.state == fatalError:
		p.failBatches(m.err, func(*batch) bool { return true })
		return true
	case m.inFlightRequest != nil:
		return true
	case m.state == abortableError:
		p.failBatches(m.err, isUndrained)
		return false
	case m.state == aborting:
		p.failBatches(errAborted, isUndrained)
	case m.state == uninitialized && !m.isTransactional():
		m.state = initializing
	}
	canEndTxn := m.isCompleting() && p.incompleteCount == 0
	hasPendingRequest := m.state == initializing || m.unaddedCount > 0 || len(m.pendingOffsets) > 0 || canEndTxn || p.extension.hasPendingRequest()
	switch {
	case !hasPendingRequest:
		return false
	case p.node.Now() < m.retryAt:
		p.senderTimer.Stop()
		m.retry.ScheduleBy(m.retryAt, p.cfg.RetryBackoff)
	case m.state == initializing:
		m.sendRequest(m.coordinator, m.buildInitProducerID)
	case p.extension.hasPendingRequest():
		m.sendRequest(m.coordinator, p.extension.buildCustomRequest)
	case m.unaddedCount > 0:
		m.sendRequest(m.coordinator, m.buildAddPartitionsToTxn)
	case len(m.pendingOffsets) > 0:
		m.sendOffsets(m.pendingOffsets[0])
	case m.isStarted:
		m.sendRequest(m.coordinator, m.buildEndTxn)
	default:
		m.completeTransaction() // the coordinator has no state for it, so no EndTxn is needed
		return m.maybeSendTransactionalRequest()
	}
	return true
}

// sendRequest builds and sends a request if coordinator is known, and otherwise starts its
// lookup. A nil coordinator selects the least loaded broker.
func (m *transactionManager) sendRequest(coordinator *client.Coordinator, build func() sim.Message) {
	net := m.p.net
	m.requestCoordinator = coordinator
	switch {
	case coordinator == nil:
		m.setInFlightRequest(build())
		net.SelectLeastLoadedChannel().Call(m.inFlightRequest, m.p.cfg.RequestTimeout, m.onResponse)
	case coordinator.EnsureBrokerKnown():
		m.setInFlightRequest(build())
		net.GetOrCreateChannel(coordinator.Broker).Call(m.inFlightRequest, m.p.cfg.RequestTimeout, m.onResponse)
	}
}

// setInFlightRequest stores request, and lets the extension set its fields.
func (m *transactionManager) setInFlightRequest(request sim.Message) {
	m.inFlightRequest = request
	if e := m.p.extension; e != nil {
		e.hooks.PrepareRequest(&e.Producer, request.(extension.Request))
	}
}

// buildInitProducerID includes the current producer id and epoch, if any, so that the
// coordinator bumps that epoch (KIP-360).
func (m *transactionManager) buildInitProducerID() sim.Message {
	r := new(kafka.InitProducerID)
	r.TransactionalID = m.transactionalID
	r.Timeout = m.p.cfg.TransactionTimeout
	r.Expected = m.producer
	r.TwoPhaseCommit = m.p.cfg.TwoPhaseCommit
	r.KeepPrepared = m.keepPrepared && m.producer.ID < 0
	return r
}

// buildAddPartitionsToTxn returns a request for the unadded partitions, and marks them
// addInFlight.
func (m *transactionManager) buildAddPartitionsToTxn() sim.Message {
	r := &kafka.AddPartitionsToTxn{TransactionalID: m.transactionalID, Producer: m.producer, Ordinal: m.computeOrdinal(), Partitions: make([]kafka.PartitionResult, 0, m.unaddedCount)}
	for _, part := range m.partitions {
		if part.txnStatus != addedToTxn {
			part.txnStatus = addInFlight
			part.latestTxn = kafka.AddedTxn{Producer: m.producer, Ordinal: r.Ordinal}
			r.Partitions = append(r.Partitions, kafka.PartitionResult{TopicPartition: part.tp})
		}
	}
	return r
}

// sendOffsets sends the next request for c: AddOffsetsToTxn if it is still required, and
// otherwise TxnOffsetCommit.
func (m *transactionManager) sendOffsets(c *offsetCommit) {
	if !c.isAdded {
		m.sendRequest(m.coordinator, func() sim.Message {
			m.latestOffsetsTxn = kafka.AddedTxn{Producer: m.producer, Ordinal: m.computeOrdinal()}
			return &kafka.AddOffsetsToTxn{TransactionalID: m.transactionalID, Producer: m.producer, Ordinal: m.computeOrdinal(), Group: c.group.Group}
		})
		return
	}
	if key := string(c.group.Group); m.groupCoordinator == nil || m.groupCoordinator.Key != key {
		m.groupCoordinator = m.newCoordinator(kafka.GroupCoordinator, key)
	}
	m.sendRequest(m.groupCoordinator, func() sim.Message {
		c.attempt = m.p.net.InvokeCommit(checker.Op{Client: m.p.id, Txn: m.currentTxn, Reader: c.group.Reader}, c.offsets)
		r := txnOffsetCommitSlab.New(m.p.node.Arena())
		r.Member = c.group.Member
		r.TransactionalID = m.transactionalID
		r.Producer = m.producer
		r.V2 = m.isV2
		r.Offsets = c.offsets
		r.Origin = kafka.WriteOrigin{Ordinal: m.computeOrdinal(), Latest: &m.latestOffsetsTxn}
		return r
	})
}

// buildEndTxn returns the EndTxn for the commit or abort in progress.
func (m *transactionManager) buildEndTxn() sim.Message {
	m.p.node.SetCause(m.endRequestedEntry)
	r := endTxnSlab.New(m.p.node.Arena())
	r.TransactionalID = m.transactionalID
	r.Producer = m.producer
	r.Result = kafka.Abort
	r.V2 = m.isV2
	r.Ordinal = m.computeOrdinal()
	if m.state == committing {
		r.Result = kafka.Commit
		m.isCommitSent = true
	}
	return r
}

// handleResponse completes the in-flight request. callErr is the transport error, or
// kafka.None.
func (m *transactionManager) handleResponse(callErr kafka.Error) {
	request := m.inFlightRequest
	var err kafka.Error
	switch {
	case callErr != kafka.None:
		err = callErr
	case m.p.extension != nil:
		err = m.p.extension.handleCoordinatorResponse(request.(extension.Request))
	default:
		err = request.(kafka.Request).ReplyError()
	}
	m.inFlightRequest = nil
	if _, ok := request.(*kafka.TxnOffsetCommit); ok && len(m.pendingOffsets) > 0 {
		m.p.net.CompleteCommit(m.pendingOffsets[0].attempt, err)
	}
	if m.state != fatalError {
		switch {
		case err == kafka.None:
			m.handleSuccess(request)
		case err.IsRetriable():
			m.scheduleRetry(request, err)
		default:
			m.handleNonRetriableError(err)
		}
	}
	if callErr == kafka.None {
		m.p.runSender()
	}
}

// addPartitionsRetryBackoff is short because the previous transaction's markers are usually
// written within milliseconds (KAFKA-5482).
const addPartitionsRetryBackoff = 20 * time.Millisecond

// scheduleRetry sets the backoff after the retriable error err. Retries are unlimited;
// max.block.ms bounds only the application's call.
func (m *transactionManager) scheduleRetry(request sim.Message, err kafka.Error) {
	backoff := m.p.cfg.RetryBackoff
	switch request.(type) {
	case *kafka.AddPartitionsToTxn:
		if err == kafka.ConcurrentTransactions && m.unaddedCount == len(m.partitions) {
			backoff = min(backoff, addPartitionsRetryBackoff)
		}
	case *kafka.EndTxn:
		if m.isCommitSent && err.RequiresCoordinatorLookup() {
			m.p.node.World().Reach(kafka.CommitOutcomeUnknown)
		}
	}
	m.retryAt = m.p.node.Now() + backoff
	m.retry.Timer = m.p.senderTimer
	m.retry.RecordFailure()
	if err.RequiresCoordinatorLookup() && m.requestCoordinator != nil {
		m.requestCoordinator.MarkBrokerUnknown()
	}
}

// handleSuccess applies the successful response to request.
func (m *transactionManager) handleSuccess(request sim.Message) {
	switch r := request.(type) {
	case *kafka.InitProducerID:
		if m.isTransactional() && m.producer.ID < 0 {
			m.p.net.Recorder.CompleteOp(m.initOp, checker.OK)
		}
		m.producer = r.Reply.Producer
		m.state = ready
		if m.isTransactional() && m.p.node.IsObserved(event.KindProducerInitialized) {
			sim.Emit(m.p.node, event.ProducerInitialized{TransactionalID: m.transactionalID, Epoch: m.producer.Epoch})
		}
		if r.OngoingTxnProducer != nil {
			m.resumePreparedTxn(PreparedTxn{*r.OngoingTxnProducer, true})
		}
		m.completePendingCall(nil)
	case *kafka.AddPartitionsToTxn:
		m.isStarted = true
		for _, part := range m.partitions {
			if part.txnStatus == addInFlight {
				part.txnStatus = addedToTxn
				m.unaddedCount--
			}
		}
	case *kafka.AddOffsetsToTxn:
		m.isStarted = true
		if len(m.pendingOffsets) > 0 {
			m.pendingOffsets[0].isAdded = true
		}
	case *kafka.TxnOffsetCommit:
		if len(m.pendingOffsets) > 0 {
			m.pendingOffsets[0].isDone = true
			m.pendingOffsets = slices.Delete(m.pendingOffsets, 0, 1)
			m.p.changed.Broadcast()
		}
	case *kafka.EndTxn:
		if r.V2 {
			m.producer = r.Reply.Producer
		}
		m.completeTransaction()
	}
}

// handleNonRetriableError classifies err as abortable or fatal.
func (m *transactionManager) handleNonRetriableError(err kafka.Error) {
	var cause error = err
	switch err {
	case kafka.InvalidProducerEpoch:
		m.transitionToFatalError(kafka.ProducerFenced)
	case kafka.UnknownMemberID, kafka.IllegalGeneration, kafka.GroupIDNotFound, kafka.StaleMemberEpoch:
		cause = fmt.Errorf("%w: %w", client.ErrCommitFailed, err)
		fallthrough
	case kafka.TransactionAbortable, kafka.FencedInstanceID:
		if m.state == aborting && len(m.pendingOffsets) > 0 {
			m.pendingOffsets = m.pendingOffsets[1:] // the abort discards these offsets
			return
		}
		m.transitionToAbortableError(cause)
		if m.state != abortableError {
			m.transitionToFatalError(cause)
		}
	default:
		m.transitionToFatalError(err)
	}
}
