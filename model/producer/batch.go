package producer

import (
	"errors"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// batch models ProducerBatch.
type batch struct {
	partition      *partitionQueue
	records        []kafka.Record
	size           int
	allocatedBytes int
	createdAt      time.Duration

	failedAttempts int // the number of failed Produce attempts
	isDrained      bool
	retryAt        time.Duration
	leaderEpoch    int32 // the partition's leader epoch at the last attempt

	producer   kafka.Producer
	sequence   int32 // negative until the first drain
	isReopened bool  // its sequence was reset after its last attempt

	expiredCount int // records that expired and were removed from the front

	isDone     bool
	baseOffset int64
	err        error
}

func (b *batch) collectRecordIDs() kafka.RecordIDs {
	return kafka.CollectRecordIDs(&kafka.Batch{Records: b.records})
}

// completeBatch sets the result of b, records it in the history and releases its buffer
// memory.
func (b *batch) completeBatch(baseOffset int64, err error) {
	p := b.partition.p
	b.isDone = true
	b.baseOffset = baseOffset
	b.err = err
	outcome := checker.OK
	if err != nil {
		outcome = checker.Failed
		if b.isDrained { // some attempt may have reached the log
			outcome = checker.Unknown
		}
		b.partition.queue = slices.DeleteFunc(b.partition.queue, func(other *batch) bool { return other == b })
	}
	for i := range b.records {
		offset := baseOffset
		if offset >= 0 {
			offset += int64(i)
		}
		p.net.Recorder.CompleteSend(b.records[i].ID, outcome, offset)
	}
	switch {
	case err != nil && p.node.IsObserved(event.KindBatchFailed):
		sim.Emit(p.node, event.BatchFailed{Records: b.collectRecordIDs(), Error: err.Error(), Expired: errors.Is(err, client.ErrExpired)})
	case err == nil && p.node.IsObserved(event.KindBatchAcknowledged):
		sim.Emit(p.node, event.BatchAcknowledged{Records: b.collectRecordIDs(), Offset: baseOffset})
	}
	p.allocatedBytes -= b.allocatedBytes
	p.incompleteCount--
	// A caller blocked in a commit or abort is woken when the transaction ends instead.
	if !p.txn.isCompleting() {
		p.changed.Broadcast()
	}
}
