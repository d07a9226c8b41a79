package broker

import (
	"slices"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// handleProduce validates each batch of r, verifies transactional batches with the coordinator
// if required (KIP-890), and then appends them.
func (s *session) handleProduce(r *kafka.Produce) {
	var v *verification
	for i := range r.Partitions {
		p := &r.Partitions[i]
		p.Reply.BaseOffset = kafka.NoOffset
		p.Reply.Error = s.b.validateProducePartition(r, p)
		isTransactional := p.Batch.Transactional && p.Batch.Producer.ID >= 0
		if p.Reply.Error != kafka.None || !isTransactional || !s.b.requiresVerification(r.V2) {
			continue
		}
		guard, err := s.b.startVerification(p.TopicPartition, p.Batch.Producer, p.Batch.BaseSequence, r.V2)
		p.Reply.Error = err
		if guard != log.NoGuard {
			if v == nil {
				v = s.beginVerification(r, p.Batch.Producer)
			}
			v.addPartition(p.TopicPartition, guard)
		}
	}
	if v == nil {
		s.appendBatches(r, nil)
		return
	}
	v.sendRequest()
}

// beginVerification resets the session's reusable verification for r.
func (s *session) beginVerification(r *kafka.Produce, from kafka.Producer) *verification {
	s.pendingProduce = r
	if s.verification == nil {
		s.verification = s.b.newVerification(func() { s.appendBatches(s.pendingProduce, s.verification) })
	}
	s.verification.resetRequest(r.TransactionalID, from, r.V2, r.Tags)
	return s.verification
}

// validateProducePartition applies the checks that do not depend on the partition's log.
func (b *broker) validateProducePartition(r *kafka.Produce, p *kafka.ProducePartition) kafka.Error {
	switch {
	case p.Topic.IsInternal():
		return kafka.InvalidTopicException
	case b.image.Partition(p.TopicPartition) == nil:
		return kafka.UnknownTopicOrPartition
	case r.Acks < kafka.AcksAll || r.Acks > kafka.AcksLeader:
		return kafka.InvalidRequiredAcks
	case int(p.Batch.Size) > b.cfg.Broker.MessageMaxBytes:
		return kafka.MessageTooLarge
	default:
		return kafka.None
	}
}

// appendBatches appends each valid batch of r, and completes the request according to r.Acks.
// v is nil if no batch needed verification.
func (s *session) appendBatches(r *kafka.Produce, v *verification) {
	s.pendingWriteCount = 1 // released after the loop, so that the reply follows the last append
	failed := false
	for i := range r.Partitions {
		p := &r.Partitions[i]
		guard := s.b.selectDefaultGuard()
		if v != nil && p.Reply.Error == kafka.None {
			guard, p.Reply.Error = v.findPartitionResult(p.TopicPartition)
			p.Reply.Error = mapToProduceError(p.Reply.Error, r.V2)
		}
		if p.Reply.Error == kafka.None {
			s.appendBatch(r, p, guard)
		}
		if p.Reply.Error != kafka.None {
			failed = true
			if s.b.Node.IsObserved(event.KindBatchRejected) {
				sim.Emit(s.b.Node, event.BatchRejected{Records: kafka.CollectRecordIDs(&p.Batch), Partition: p.TopicPartition, Error: p.Reply.Error})
			}
		}
	}
	switch {
	case r.Acks != kafka.AcksNone:
		s.onWriteComplete(kafka.None)
	case failed:
		s.Close() // with acks=0, closing the connection is the only error signal
	default:
		s.SkipReply()
	}
}

// mapToProduceError maps a transient verification error to NOT_ENOUGH_REPLICAS, which every
// producer version retries.
func mapToProduceError(err kafka.Error, v2 bool) kafka.Error {
	isCoordinatorUnavailable := err.RequiresCoordinatorLookup() || err == kafka.CoordinatorLoadInProgress
	if isCoordinatorUnavailable || err == kafka.ConcurrentTransactions && !v2 {
		return kafka.NotEnoughReplicas
	}
	return err
}

// appendBatch appends p.Batch to the leader's log and sets p.Reply. With acks=all it also
// registers a delayed write.
func (s *session) appendBatch(r *kafka.Produce, p *kafka.ProducePartition, guard log.VerificationGuard) {
	node := s.b.Node
	leader, err := s.b.getLeaderReplica(p.TopicPartition, kafka.NoEpoch)
	var stored *kafka.Batch
	if err == kafka.None {
		isUnknownProducer := node.IsObserved(event.KindUnknownProducerAccepted) &&
			p.Batch.BaseSequence > 0 && !leader.hasProducerState(p.Batch.Producer.ID)
		stored, err = leader.Append(&p.Batch, r.Acks, guard)
		err = leader.mapSequenceError(&p.Batch, err)
		if isUnknownProducer && err == kafka.None {
			sim.Emit(node, event.UnknownProducerAccepted{Records: kafka.CollectRecordIDs(stored), Partition: p.TopicPartition, Sequence: stored.BaseSequence})
		}
		p.Reply.LogStartOffset = leader.log.StartOffset()
	}
	p.Reply.Error = err
	if err != kafka.None {
		return
	}
	p.Reply.BaseOffset = stored.BaseOffset
	p.Reply.Overtaking = stored.Overtaking
	if stored != &p.Batch {
		node.World().Reach(kafka.RetryDeduplicated)
		sim.Emit(node, event.BatchDeduplicated{Records: kafka.CollectRecordIDs(&p.Batch), Partition: p.TopicPartition, Offset: stored.BaseOffset})
	} else if node.IsObserved(event.KindBatchAppended) {
		sim.Emit(node, event.BatchAppended{Records: kafka.CollectRecordIDs(stored), Partition: p.TopicPartition, Offset: stored.BaseOffset})
	}
	if r.Acks == kafka.AcksAll {
		s.pendingWriteCount++
		leader.addDelayedWrite(delayedWrite{offset: stored.EndOffset(), deadline: node.Now() + r.Timeout, result: &p.Reply.Error, done: s.onWriteComplete})
	}
}

func (r *replica) hasProducerState(producerID int64) bool {
	return slices.ContainsFunc(r.log.ListActiveProducers(), func(state kafka.ProducerState) bool { return state.ID == producerID })
}
