package producer

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// This file models librdkafka's message timeout for an idempotent producer without
// transactions: rd_kafka_broker_toppar_msgq_scan and rd_kafka_idemp_drain_epoch_bump.
// Records expire individually. The producer then waits for its requests in flight, bumps
// its epoch and renumbers every partition, so a record that is in the log can be sent again.

func (p *Producer) expiresSingleRecords() bool {
	return p.cfg.PerRecordExpiry && p.cfg.Idempotence && !p.txn.isTransactional() && p.txn.producer.ID >= 0
}

// expireRecords fails the records of b that are older than delivery.timeout.ms, of
// which there is at least one. A batch that was never sent fails as a whole.
func (p *Producer) expireRecords(b *batch) {
	p.txn.bumpAfterDrain = true
	cutoff := (p.node.Now() - p.cfg.DeliveryTimeout).Milliseconds()
	count := slices.IndexFunc(b.records, func(r kafka.Record) bool { return r.Timestamp > cutoff })
	if count <= 0 || !b.isDrained {
		b.partition.failBatch(b, client.ErrExpired, false)
		return
	}
	expired := b.records[:count]
	for i := range expired {
		p.net.Recorder.CompleteSend(expired[i].ID, checker.Unknown, kafka.NoOffset)
		b.size -= expired[i].Size()
	}
	if p.node.IsObserved(event.KindBatchFailed) {
		sim.Emit(p.node, event.BatchFailed{Records: kafka.CollectRecordIDs(&kafka.Batch{Records: expired}), Error: client.ErrExpired.Error(), Expired: true})
	}
	b.records = b.records[count:]
	b.expiredCount += count
	b.sequence = kafka.AddSequence(b.sequence, int32(count))
	b.createdAt = time.Duration(b.records[0].Timestamp) * time.Millisecond
	p.changed.Broadcast()
}

// bumpEpochIfDrained requests an epoch bump for every partition, once no incomplete batch is
// in flight.
func (m *transactionManager) bumpEpochIfDrained() {
	for _, part := range m.p.allPartitions {
		isInFlight := func(b *batch) bool { return !slices.Contains(part.queue, b) }
		if slices.ContainsFunc(part.unackedBatches, isInFlight) {
			return
		}
	}
	for _, part := range m.p.allPartitions {
		m.requestEpochBump(part)
	}
}
