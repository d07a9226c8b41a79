package txn

import (
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// validateKeepPrepared checks an InitProducerId that requests to keep the ongoing transaction (KIP-939).
func (c *Coordinator) validateKeepPrepared(r *kafka.InitProducerID) kafka.Error {
	features := c.cfg.Features
	switch {
	case !features.Has(config.KeepPreparedTransaction):
		return kafka.UnsupportedVersion
	case !features.Has(config.DualProducerIdentity):
		return kafka.None
	case r.Expected.ID >= 0:
		return kafka.InvalidRequest
	case !features.Has(config.TransactionV2):
		return kafka.UnsupportedVersion
	default:
		return kafka.None
	}
}

// keepPreparedTxn gives the new producer the next epoch without aborting the ongoing transaction, so
// that it can complete that transaction. If the epoch is exhausted, it allocates a new producer id.
func (c *Coordinator) keepPreparedTxn(t *transaction, r *kafka.InitProducerID, respond func(kafka.Error, kafka.Producer)) {
	next := t.record
	next.hasDualIdentity = c.cfg.Features.Has(config.DualProducerIdentity)
	if next.ongoingTxnProducer == nil {
		next.ongoingTxnProducer = new(t.producer)
	}
	next.producer.Epoch++
	var err kafka.Error
	switch {
	case next.hasDualIdentity && r.TwoPhaseCommit != (t.timeout == noTimeout):
		err = kafka.InvalidTxnState // the kept timeout would also apply to the new producer's transactions
	case next.hasDualIdentity && isEpochExhausted(t.producer.Epoch):
		next.producer.Epoch = 0
		next.producer.ID, err = c.allocateProducerID()
	case isEpochExhausted(t.producer.Epoch):
		c.abortOngoingTxn(t, respond)
		return
	}
	if err != kafka.None {
		respond(err, kafka.NoProducer)
		return
	}
	sim.Emit(c.Node, event.TxnKeptByInit{TransactionalID: t.id})
	c.writeTransition(t, r, next, func(err kafka.Error) {
		r.OngoingTxnProducer = next.ongoingTxnProducer
		respond(err, t.producer)
	})
}

// computeWriterIdentity returns the producer id and epoch under which the partitions store the
// transaction. Markers, verification and DescribeTransactions use it. It differs from r.producer,
// which clients must use, only for a kept transaction.
func (r *record) computeWriterIdentity() kafka.Producer {
	if !r.hasDualIdentity {
		return r.producer
	}
	writer := *r.ongoingTxnProducer
	if r.isPreparing() {
		writer.Epoch++
	}
	return writer
}
