package group

import (
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// unloadQueue holds the writes that were pending when a shard's partition became a
// follower. Kafka's runtime unloads the shard asynchronously, and the replica fetcher
// starts first, so it can truncate those writes and then advance the high watermark
// over the new leader's records. Before the fix for KAFKA-20634 that update is queued
// ahead of the unload, and completes the writes as if they were replicated.
type unloadQueue struct {
	lastWrittenOffset int64
	writes            []deferredWrite
	batches           []*kafka.Batch // the log before truncation, for the trace
}

type deferredWrite struct {
	endOffset int64
	done      func(kafka.Error)
}

// deferWriteUntilUnload keeps a write pending until the runtime unloads s, with the same latency
// as a load. It must be called before the replica fetches from its new leader.
func (c *Coordinator) deferWriteUntilUnload(s *shard, endOffset int64, done func(kafka.Error)) {
	if s.State.unloadQueue == nil {
		s.State.unloadQueue = &unloadQueue{lastWrittenOffset: s.Log().EndOffset(), batches: s.Log().Batches()}
		// A separate random stream keeps the node's other draws identical with and without the fix.
		random := c.Node.World().Rand(fmt.Sprintf("unload of %v at epoch %d", s.ID(), s.Epoch))
		c.Node.After(random.Between(time.Millisecond, 10*time.Millisecond)+c.Node.Disk.Delay(), func() { c.finishUnload(s) })
	}
	queue := s.State.unloadQueue
	queue.writes = append(queue.writes, deferredWrite{endOffset, done})
}

// finishUnload applies the latest high watermark, as Kafka coalesces the updates, and
// fails the remaining writes. The runtime rejects a value above its last written offset.
func (c *Coordinator) finishUnload(s *shard) {
	queue := s.State.unloadQueue
	highWatermark := s.Log().HighWatermark()
	for _, write := range queue.writes {
		if highWatermark < write.endOffset || highWatermark > queue.lastWrittenOffset {
			write.done(kafka.NotCoordinator)
			continue
		}
		if record := findCommitRecord(queue.batches, write.endOffset); record != nil {
			sim.Emit(c.Node, event.OffsetsAcknowledgedByFollower{Offsets: slices.Clone(record.offsets), Group: record.group})
		}
		write.done(kafka.None)
	}
}

// findCommitRecord returns the commit that ends at endOffset, or nil.
func findCommitRecord(batches []*kafka.Batch, endOffset int64) *commitRecord {
	for _, batch := range slices.Backward(batches) {
		if batch.EndOffset() == endOffset {
			record, _ := batch.State.(*commitRecord)
			return record
		}
	}
	return nil
}
