package producer

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/fifo"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// accumulator holds the batches that are not yet complete.
type accumulator struct {
	partitions         kafka.PartitionMap[*partitionQueue]
	allPartitions      []*partitionQueue
	queuedPartitions   []*partitionQueue  // partitions with a batch to send
	batchesByAge       fifo.Queue[*batch] // oldest first; may include completed batches
	freeRequests       []*inFlightProduce // completed requests, for reuse
	incompleteCount    int
	allocatedBytes     int
	blockedCallerCount int // callers blocked on a flush or on buffer memory
}

// computeAllocation returns the bytes to reserve for a new batch whose first record has size
// bytes.
func (p *Producer) computeAllocation(size int) int {
	return min(max(p.cfg.BatchSize, kafka.BatchOverhead+size), p.cfg.BufferMemory)
}

// awaitMemory blocks until bytes of buffer.memory are free, and returns false if deadline
// passes first. While it blocks, batches are sent without waiting for linger.ms.
func (p *Producer) awaitMemory(task *sim.Task, bytes int, deadline time.Duration) bool {
	hasFreeMemory := func() bool { return bytes <= p.cfg.BufferMemory-p.allocatedBytes }
	if hasFreeMemory() {
		return true
	}
	p.blockedCallerCount++
	defer func() { p.blockedCallerCount-- }()
	p.runSender()
	return p.changed.WaitUntil(task, deadline, hasFreeMemory)
}

// partitionQueue holds the unsent batches and the idempotence and transaction state of one
// partition.
type partitionQueue struct {
	p        *Producer
	tp       kafka.TopicPartition
	id       checker.PartitionID
	queue    []*batch
	isQueued bool // whether it is in accumulator.queuedPartitions
	isMuted  bool // a batch is in flight and max.in.flight is 1
	sequenceState
	txnStatus       partitionTxnStatus
	latestTxn       kafka.AddedTxn
	lastRecordCount int // the initial capacity of the next batch
}

func (p *Producer) getOrCreateQueue(tp kafka.TopicPartition) *partitionQueue {
	part := p.partitions.Get(tp)
	if part == nil {
		part = &partitionQueue{p: p, tp: tp, id: p.net.Recorder.PartitionID(tp), sequenceState: sequenceState{owner: kafka.NoProducer}}
		p.partitions.Set(tp, part)
		p.allPartitions = append(p.allPartitions, part)
	}
	return part
}

// findOpenBatch returns the last queued batch if it is undrained and has size bytes free, or
// nil.
func (part *partitionQueue) findOpenBatch(size int) *batch {
	if n := len(part.queue); n > 0 {
		if b := part.queue[n-1]; !b.isDrained && b.size+size <= b.allocatedBytes {
			return b
		}
	}
	return nil
}

// appendRecord adds r, of size bytes, to the open batch. If there is none, it allocates one
// and schedules the sender.
func (part *partitionQueue) appendRecord(r kafka.Record, size int) Delivery {
	p := part.p
	b := part.findOpenBatch(size)
	if b == nil {
		b = batchSlab.New(p.node.Arena())
		*b = batch{partition: part, size: kafka.BatchOverhead, allocatedBytes: p.computeAllocation(size), createdAt: p.node.Now(), producer: kafka.NoProducer, sequence: -1}
		p.allocatedBytes += b.allocatedBytes
		p.incompleteCount++
		p.batchesByAge.Push(b)
		part.enqueueBatch(len(part.queue), b)
		if len(part.queue) > 1 {
			p.senderTimer.ScheduleIn(0) // the previous batch is full
		} else {
			p.senderTimer.ScheduleBy(b.createdAt + p.cfg.Linger)
		}
	}
	if len(b.records) == cap(b.records) {
		b.records = recordSlab.Grow(p.node.Arena(), b.records, max(part.lastRecordCount, 2))
	}
	b.records = append(b.records, r)
	b.size += size
	return Delivery{b, len(b.records) - 1}
}

// enqueueBatch inserts b into the queue at index.
func (part *partitionQueue) enqueueBatch(index int, b *batch) {
	part.queue = slices.Insert(part.queue, index, b)
	if !part.isQueued {
		part.isQueued = true
		part.p.queuedPartitions = append(part.p.queuedPartitions, part)
	}
}

// reenqueueBatch queues b for a retry. A batch with a sequence number is inserted in
// sequence order. Any other is inserted at the front, which can reorder it with an earlier
// failed batch.
func (part *partitionQueue) reenqueueBatch(b *batch) {
	index := 0
	for b.sequence >= 0 && index < len(part.queue) {
		queued := part.queue[index]
		if queued.sequence < 0 || !part.isSequencedBefore(queued, b) {
			break
		}
		index++
	}
	b.failedAttempts++
	b.retryAt = part.p.net.ComputeNextRetryTime(b.failedAttempts)
	part.enqueueBatch(index, b)
}

// failBatches fails with err each incomplete batch for which match returns true.
func (p *Producer) failBatches(err error, match func(*batch) bool) {
	for _, b := range p.batchesByAge.Items() {
		if !b.isDone && match(b) {
			b.partition.removeUnackedBatch(b)
			b.completeBatch(kafka.NoOffset, err)
		}
	}
}
