package producer

import (
	"math"
	"slices"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// sequenceState is an idempotent producer's state for one partition: Kafka's
// TxnPartitionEntry.
type sequenceState struct {
	owner                          kafka.Producer
	nextSequence                   int32
	nextSequenceToAck              int32
	ackedEndOffset, logStartOffset int64
	unackedBatches                 []*batch // in sequence order; in flight or queued for a retry
	// isUnresolved is true if a batch has expired and may or may not be in the log.
	isUnresolved         bool
	sequenceAfterExpired int32
	// firstAcceptedSequence is the sequence of a batch that a leader with no producer state
	// accepted ahead of earlier batches.
	firstAcceptedSequence int32
}

// canDrain reports whether b can be sent without violating sequence order.
func (part *partitionQueue) canDrain(b *batch) bool {
	m := &part.p.txn
	switch {
	case !part.p.cfg.Idempotence:
		return true
	case m.producer.ID < 0, m.bumpAfterDrain, m.isTransactional() && part.txnStatus != addedToTxn:
		return false
	case b.sequence >= 0:
		return len(part.unackedBatches) == 0 || part.unackedBatches[0] == b // only one retry may be in flight
	default:
		return !part.isUnresolved && (len(part.unackedBatches) == 0 || part.owner == m.producer)
	}
}

// assignSequence gives b the producer epoch and base sequence for all its attempts.
func (part *partitionQueue) assignSequence(b *batch) {
	if current := part.p.txn.producer; part.owner != current {
		part.startSequencesAtBeginning(current)
	}
	b.producer = part.owner
	b.sequence = part.nextSequence
	part.nextSequence = kafka.AddSequence(part.nextSequence, int32(len(b.records)))
	part.unackedBatches = append(part.unackedBatches, b)
}

// isSequencedBefore reports whether a precedes b in unackedBatches.
func (part *partitionQueue) isSequencedBefore(a, b *batch) bool {
	return slices.Index(part.unackedBatches, a) < slices.Index(part.unackedBatches, b)
}

// startSequencesAtBeginning renumbers the unacknowledged batches from 0 for owner. The
// leader then cannot deduplicate a batch that it has already appended.
func (part *partitionQueue) startSequencesAtBeginning(owner kafka.Producer) {
	part.sequenceState = sequenceState{owner: owner, unackedBatches: part.unackedBatches}
	for _, b := range part.unackedBatches {
		b.producer = owner
		b.sequence = part.nextSequence
		b.isReopened = true
		part.nextSequence += int32(len(b.records))
	}
}

// shouldFailBeforeRenumbering reports whether an enabled fix fails b, which may be in the
// log, instead of resending it under a new epoch.
func (part *partitionQueue) shouldFailBeforeRenumbering(b *batch) bool {
	fixes := part.p.net.Features
	switch {
	case b.partition != part || !b.isDrained:
		return false
	case fixes.Has(config.FailBeforeRenumbering):
		return true
	default:
		// A batch below firstAcceptedSequence is not in the log. Its reordering is a
		// different defect, which this idealised fix must not mask.
		followsExpiry := part.isUnresolved || part.p.txn.bumpAfterDrain
		return fixes.Has(config.FailBatchesAfterExpiry) && followsExpiry && b.sequence >= part.firstAcceptedSequence
	}
}

func (part *partitionQueue) removeUnackedBatch(b *batch) {
	if i := slices.Index(part.unackedBatches, b); i >= 0 {
		part.unackedBatches = slices.Delete(part.unackedBatches, i, i+1)
	}
}

// recordAcknowledgement advances the acknowledged offset and sequence past b, unless b has
// an older producer epoch.
func (part *partitionQueue) recordAcknowledgement(b *batch, baseOffset int64) {
	if b.sequence >= 0 && b.producer == part.owner {
		part.ackedEndOffset = max(part.ackedEndOffset, baseOffset+int64(len(b.records)))
		part.nextSequenceToAck = max(part.nextSequenceToAck, b.computeEndSequence())
		part.removeUnackedBatch(b)
	}
}

// acknowledgeImplicitly is librdkafka's rd_kafka_dr_implicit_ack. It treats the success of
// later as proof that the batches queued for a retry before it are in the log, which is
// false if a leader with no producer state accepted later first.
func (part *partitionQueue) acknowledgeImplicitly(later *batch) {
	for len(part.queue) > 0 && part.queue[0].sequence >= 0 && part.isSequencedBefore(part.queue[0], later) {
		b := part.queue[0]
		part.queue = slices.Delete(part.queue, 0, 1)
		part.removeUnackedBatch(b)
		b.completeBatch(kafka.NoOffset, nil)
	}
}

// isPipelined reports whether an earlier batch is unacknowledged (kafka.Batch.Pipelined). It is
// false in a transaction without ImplicitAck, because reordered batches prevent its commit.
func (b *batch) isPipelined() bool {
	part := b.partition
	if part.p.txn.isTransactional() && !part.p.cfg.ImplicitAck {
		return false
	}
	return len(part.unackedBatches) > 0 && part.unackedBatches[0] != b
}

func (b *batch) computeEndSequence() int32 {
	return kafka.AddSequence(b.sequence, int32(len(b.records)))
}

// canRetry reports whether b is retried after err, and may schedule an epoch bump
// (TransactionManager.canRetry).
func (part *partitionQueue) canRetry(b *batch, err kafka.Error) bool {
	switch err {
	case kafka.OutOfOrderSequenceNumber:
		return part.canRetryOutOfOrder(b)
	case kafka.UnknownProducerID:
		return part.canRetryUnknownProducer(b)
	default:
		return err.IsRetriable()
	}
}

// canRetryUnknownProducer handles UNKNOWN_PRODUCER_ID, which only brokers before KIP-360
// return. If retention has deleted all of a transactional producer's records, its sequences
// restart at 0.
func (part *partitionQueue) canRetryUnknownProducer(b *batch) bool {
	m := &part.p.txn
	switch {
	case b.isReopened:
		return true // the sequences were already reset after this attempt
	case !m.isTransactional():
		m.requestEpochBump(part)
	case part.ackedEndOffset <= part.logStartOffset:
		sim.Emit(part.p.node, event.SequenceReset{Partition: part.tp})
		part.startSequencesAtBeginning(m.producer)
	default:
		return false
	}
	return true
}

// canRetryOutOfOrder handles OUT_OF_ORDER_SEQUENCE_NUMBER. A non-transactional producer
// always retries, so a broker's loss of acknowledged records raises no error.
func (part *partitionQueue) canRetryOutOfOrder(b *batch) bool {
	m := &part.p.txn
	switch {
	case !part.isUnresolved && (b.isReopened || b.sequence != part.nextSequenceToAck):
		return true // the leader has not yet received an earlier batch
	case m.isTransactional():
		return false
	case !part.isUnresolved || b.sequence == part.sequenceAfterExpired:
		m.requestEpochBump(part)
	}
	return true
}

// failBatch fails b permanently with err. adjustSequences means that b is certainly not in
// the log, so its sequence numbers can be reused.
func (part *partitionQueue) failBatch(b *batch, err error, adjustSequences bool) {
	m := &part.p.txn
	index := slices.Index(part.unackedBatches, b)
	part.removeUnackedBatch(b)
	b.completeBatch(kafka.NoOffset, err)
	m.maybeTransitionToErrorState(err)
	switch {
	case index < 0 || !adjustSequences:
		return
	case m.isTransactional():
		count := int32(len(b.records))
		part.nextSequence -= count
		for _, later := range part.unackedBatches[index:] {
			later.sequence -= count
			later.isReopened = true
		}
	default:
		m.requestEpochBump(part)
	}
}

// maybeResolveSequences clears isUnresolved once every batch after the expired one has
// completed. A remaining sequence gap requires an epoch bump or an abort.
func (part *partitionQueue) maybeResolveSequences() {
	if !part.isUnresolved || len(part.unackedBatches) > 0 {
		return
	}
	part.isUnresolved = false
	m := &part.p.txn
	switch {
	case part.nextSequence == part.nextSequenceToAck:
		return // a later batch was acknowledged, so the expired one is in the log
	case m.isTransactional():
		m.isEpochBumpRequired = !m.isV2
		m.transitionToAbortableError(kafka.OutOfOrderSequenceNumber)
	default:
		m.requestEpochBump(part)
	}
}

// requestEpochBump schedules a client-side epoch bump for part. A non-transactional producer
// sends no request for it (KIP-360).
func (m *transactionManager) requestEpochBump(part *partitionQueue) {
	if !slices.Contains(m.partitionsToRewriteSequences, part) {
		m.partitionsToRewriteSequences = append(m.partitionsToRewriteSequences, part)
	}
}

// bumpEpochIfNeeded resolves the sequences of expired batches, and then performs a requested
// client-side epoch bump. At epoch math.MaxInt16 it requests a new producer id instead.
func (m *transactionManager) bumpEpochIfNeeded() {
	if m.hasUnresolvedSequences {
		m.hasUnresolvedSequences = false
		for _, part := range m.p.allPartitions {
			part.maybeResolveSequences()
			m.hasUnresolvedSequences = m.hasUnresolvedSequences || part.isUnresolved
		}
	}
	if m.bumpAfterDrain {
		m.bumpEpochIfDrained()
	}
	if len(m.partitionsToRewriteSequences) == 0 || m.producer.ID < 0 {
		return
	}
	if m.producer.Epoch == math.MaxInt16 {
		m.producer = kafka.NoProducer
		m.state = uninitialized
		return
	}
	m.producer.Epoch++
	for _, part := range m.partitionsToRewriteSequences {
		sim.Emit(m.p.node, event.EpochBumped{Partition: part.tp, Epoch: m.producer.Epoch})
		m.p.failBatches(kafka.OutOfOrderSequenceNumber, part.shouldFailBeforeRenumbering)
		part.startSequencesAtBeginning(m.producer)
	}
	m.bumpAfterDrain = m.bumpAfterDrain && len(m.partitionsToRewriteSequences) < len(m.p.allPartitions)
	m.partitionsToRewriteSequences = nil
}
