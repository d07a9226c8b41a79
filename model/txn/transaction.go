package txn

import (
	"math"
	"time"

	"github.com/txnsim/txnsim/model/coordinator"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// record is the state of a transactional id, and the value of one log entry (Kafka's
// TxnTransitMetadata).
type record struct {
	id                 kafka.TransactionalID
	producer           kafka.Producer
	previousProducerID int64 // the producer id before the latest transition
	nextProducerID     int64 // replaces the producer id when a transaction at the maximum epoch completes
	lastEpoch          int16 // identifies the retry of an epoch bump (KIP-360); Kafka does not persist it
	state              kafka.TxnState
	v2                 bool
	ordinal            kafka.TxnOrdinal // of the latest transaction that added a partition; Kafka has no such field
	timeout            time.Duration
	startTime          time.Duration
	lastUpdateTime     time.Duration
	ongoingTxnProducer *kafka.Producer // the writer of the ongoing transaction, if InitProducerId kept it (KIP-939)
	hasDualIdentity    bool            // the transaction was kept under config.DualProducerIdentity
	partitions         []kafka.TopicPartition
	tags               kafka.Tags
}

func (r *record) CoordinatorKey() string { return string(r.id) }

func (r *record) isPreparing() bool {
	return r.state == kafka.PrepareCommit || r.state == kafka.PrepareAbort
}

func (r *record) computeTxnResult() kafka.Control {
	if r.state == kafka.PrepareCommit || r.state == kafka.CompleteCommit {
		return kafka.Commit
	}
	return kafka.Abort
}

// buildCompletedRecord returns the CompleteCommit or CompleteAbort record that follows r.
func (r *record) buildCompletedRecord() record {
	next := *r
	next.state = kafka.CompleteAbort
	next.partitions = nil
	next.nextProducerID = -1
	next.ongoingTxnProducer = nil
	next.hasDualIdentity = false
	if r.computeTxnResult() == kafka.Commit {
		next.state = kafka.CompleteCommit
	}
	if r.v2 && r.nextProducerID >= 0 {
		next.producer = kafka.Producer{ID: r.nextProducerID}
	}
	return next
}

// isEpochExhausted reports whether epoch cannot be bumped. The maximum value is reserved for
// fencing.
func isEpochExhausted(epoch int16) bool { return epoch >= math.MaxInt16-1 }

// transaction is the in-memory state of a transactional id (Kafka's TransactionMetadata).
type transaction struct {
	record
	c                       *Coordinator
	shard                   *shard
	loggedRecord            *record // the log's copy of record
	hasPendingTransition    bool    // a transition or the markers are being written
	hasFailedEpochFence     bool    // the epoch was bumped in memory, but the abort is not complete
	pendingMarkerPartitions []kafka.TopicPartition
	decision                sim.EntryID // the latest TxnDecided entry

	// The pending transition, and its caller's callback.
	pendingRecord *record
	onTransition  func(kafka.Error)
	// The arguments of finishAddPartitions and finishPrepare.
	addedPartitions []kafka.PartitionResult
	replyToAdd      func()
	onDecided       func(kafka.Error)
	// Method values are bound once, as a closure for each transition would be a significant cost.
	onReplicated, onPartitionsAdded, onPrepared, onCompleted func(kafka.Error)
}

// isInProgress reports whether t is ongoing, in a Prepare state, or has a pending transition.
func (t *transaction) isInProgress() bool {
	return t.hasPendingTransition || t.state == kafka.Ongoing || t.isPreparing()
}

// logEntry is a record with the batch that carries it, in one allocation.
type logEntry struct {
	record
	batch kafka.Batch
}

// writeTransition appends next to the log, applies it to t once it is replicated, and then
// calls done. request is nil for a transition that the coordinator initiates.
func (c *Coordinator) writeTransition(t *transaction, request extension.Request, next record, done func(kafka.Error)) {
	if c.cfg.Extension != nil {
		next, done = c.applyNextStateHook(t, request, next, done)
	}
	e := entrySlab.New(c.Node.Arena())
	e.record = next
	e.previousProducerID = t.producer.ID
	e.lastUpdateTime = c.Node.Now()
	e.batch = coordinator.NewBatch(&e.record, 1)
	t.hasPendingTransition = true
	t.pendingRecord = &e.record
	t.onTransition = done
	if _, err := t.shard.Append(&e.batch, kafka.AcksAll, log.Unverified); err != kafka.None {
		t.onReplicated(err)
		return
	}
	t.shard.AwaitReplication(e.batch.EndOffset(), next.timeout, t.onReplicated)
}

// finishTransition applies the pending record if the write succeeded and the shard has not
// resigned.
func (t *transaction) finishTransition(err kafka.Error) {
	t.hasPendingTransition = false
	switch {
	case err != kafka.None:
		t.onTransition(coordinator.MapToClientError(err))
	case t.shard.Resigned:
		t.onTransition(kafka.NotCoordinator)
	default:
		t.record = *t.pendingRecord
		t.loggedRecord = t.pendingRecord
		t.onTransition(kafka.None)
	}
}
