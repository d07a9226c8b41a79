package txn

import (
	"slices"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

// AddPartitions handles AddPartitionsToTxn, and calls reply when its errors are set.
func (c *Coordinator) AddPartitions(r *kafka.AddPartitionsToTxn, reply func()) {
	if r.VerifyOnly {
		c.verifyPartitions(r)
		reply()
		return
	}
	// If any partition is unknown, none is added.
	hasUnknownPartition := false
	kafka.SetErrors(r.Partitions, kafka.OperationNotAttempted)
	for i, p := range r.Partitions {
		if !c.partitionExists(p.TopicPartition) {
			r.Partitions[i].Error = kafka.UnknownTopicOrPartition
			hasUnknownPartition = true
		}
	}
	if hasUnknownPartition {
		reply()
		return
	}
	c.addPartitionsToTxn(r, r.TransactionalID, r.Producer, r.Ordinal, r.Partitions, reply)
}

// partitionExists reports whether tp is in range for its topic, which includes internal
// partitions that the model has not created yet.
func (c *Coordinator) partitionExists(tp kafka.TopicPartition) bool {
	topics := c.Image().Topics
	return uint(tp.Topic.ID) < uint(len(topics)) && uint(tp.Partition) < uint(len(topics[tp.Topic.ID].Partitions))
}

// AddOffsets handles AddOffsetsToTxn, which adds the group's __consumer_offsets partition to
// the transaction.
func (c *Coordinator) AddOffsets(r *kafka.AddOffsetsToTxn, reply func()) {
	tp := c.Image().ComputeCoordinatorPartition(kafka.GroupCoordinator, string(r.Group))
	partitions := []kafka.PartitionResult{{TopicPartition: tp}}
	c.addPartitionsToTxn(r, r.TransactionalID, r.Producer, r.Ordinal, partitions, func() {
		r.Reply.Error = partitions[0].Error
		reply()
	})
}

// addPartitionsToTxn adds partitions to the transaction of id, starting one if necessary. It
// sets the same error on every partition, and then calls reply.
func (c *Coordinator) addPartitionsToTxn(r extension.Request, id kafka.TransactionalID, from kafka.Producer, ordinal kafka.TxnOrdinal, partitions []kafka.PartitionResult, reply func()) {
	t, err := c.findTransaction(id)
	if err == kafka.None {
		// Under v2 the producer may already have the id or epoch of the pending transition.
		checksPendingFirst := c.cfg.Features.Has(config.PendingBeforeIdentity) || c.cfg.Features.Has(config.TransactionV2)
		err = t.validateAddPartitions(from)
		if t.hasDualIdentity {
			err = kafka.ProducerFenced // a kept transaction can only be completed
		}
		if t.hasPendingTransition && (checksPendingFirst || err == kafka.None) {
			err = kafka.ConcurrentTransactions
		}
		if c.cfg.Extension != nil && !t.hasPendingTransition {
			err = c.cfg.Extension.ValidateAddPartitions(c.exportTransaction(t), r, err)
		}
	}
	if err == kafka.None && t.state == kafka.Ongoing && ordinal > t.ordinal {
		// A late request opened this transaction. The logged record is updated too, since
		// an additional write would change the timing of the run.
		t.ordinal = ordinal
		t.loggedRecord.ordinal = ordinal
	}
	isNew := func(p kafka.PartitionResult) bool { return !slices.Contains(t.partitions, p.TopicPartition) }
	isAlreadyAdded := err == kafka.None && t.state == kafka.Ongoing && !slices.ContainsFunc(partitions, isNew)
	if err != kafka.None || isAlreadyAdded {
		kafka.SetErrors(partitions, err)
		reply()
		return
	}
	next := t.record
	next.partitions = partitionSlab.Slice(c.Node.Arena(), len(t.partitions)+len(partitions))[:len(t.partitions)]
	copy(next.partitions, t.partitions)
	for _, p := range partitions {
		if !slices.Contains(next.partitions, p.TopicPartition) {
			next.partitions = append(next.partitions, p.TopicPartition)
		}
	}
	if t.state != kafka.Ongoing {
		// The protocol has no begin request: the first partition starts the transaction and its timeout.
		next.state = kafka.Ongoing
		next.startTime = c.Node.Now()
		next.ordinal = ordinal
	}
	t.addedPartitions = partitions
	t.replyToAdd = reply
	c.writeTransition(t, r, next, t.onPartitionsAdded)
}

func (t *transaction) finishAddPartitions(err kafka.Error) {
	kafka.SetErrors(t.addedPartitions, err)
	t.replyToAdd()
}

// validateAddPartitions checks the producer id and epoch, and that t is not in a Prepare
// state.
func (t *transaction) validateAddPartitions(from kafka.Producer) kafka.Error {
	writer := t.computeWriterIdentity()
	switch {
	case from.ID != writer.ID:
		return kafka.InvalidProducerIDMapping
	case from.Epoch != writer.Epoch:
		return kafka.ProducerFenced
	case t.isPreparing():
		return kafka.ConcurrentTransactions
	default:
		return kafka.None
	}
}

// verifyPartitions checks that each partition of r is in the transaction (KIP-890). It ignores
// a pending transition, because no marker is sent before that is applied.
func (c *Coordinator) verifyPartitions(r *kafka.AddPartitionsToTxn) {
	t, err := c.findTransaction(r.TransactionalID)
	if err == kafka.None {
		err = t.validateAddPartitions(r.Producer)
		if c.cfg.Extension != nil {
			err = c.cfg.Extension.ValidateAddPartitions(c.exportTransaction(t), r, err)
		}
	}
	kafka.SetErrors(r.Partitions, err)
	for i, p := range r.Partitions {
		if err == kafka.None && !slices.Contains(t.partitions, p.TopicPartition) {
			r.Partitions[i].Error = kafka.TransactionAbortable
		}
	}
}
