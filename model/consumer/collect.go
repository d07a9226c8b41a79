package consumer

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// fetchBuffer holds the fetched batches of a partition that Poll has not yet returned.
type fetchBuffer struct {
	batches            []*kafka.Batch
	aborted            []kafka.AbortedTxn
	abortedProducerIDs []int64 // producers whose data is skipped until their next abort marker
	end                checker.End
	isAtEnd            bool // the last response reached the end of the readable log
}

// collectRecords drains up to max.poll.records records from the buffers. advanced can be
// true with no records, when the position moves past markers or aborted data.
func (c *Consumer) collectRecords(start time.Duration) (records []client.Record, advanced bool) {
	c.polledCount = 0
	for c.buffered.Len() > 0 && c.polledCount < c.cfg.MaxPollRecords {
		assigned := *c.buffered.Front()
		advanced = advanced || len(assigned.batches) > 0
		first := len(c.net.Recorder.Ops)
		from := assigned.position
		for len(assigned.batches) > 0 && c.consumeBatch(assigned, assigned.batches[0], start) {
			assigned.batches = assigned.batches[1:]
		}
		if len(assigned.batches) == 0 {
			c.buffered.Pop()
		}
		if c.cfg.AutoOffsetStore && assigned.position != from {
			assigned.stored = assigned.position
			assigned.storedEpoch = assigned.epoch
		}
		if c.node.IsObserved(event.KindRecordsPolled) {
			c.emitRecordsPolled(assigned, c.net.Recorder.Ops[first:])
		}
	}
	records = c.polled
	c.polled = nil
	return records, advanced
}

// countAvailableRecords returns an upper bound on the records that Poll can return now.
func (c *Consumer) countAvailableRecords() (n int) {
	for _, assigned := range c.buffered.Items() {
		for _, b := range assigned.batches {
			n += len(b.Records)
			if n >= c.cfg.MaxPollRecords {
				return c.cfg.MaxPollRecords
			}
		}
	}
	return n
}

// consumeBatch advances the position through b, and returns false if max.poll.records is
// reached before its end.
func (c *Consumer) consumeBatch(assigned *topicPartitionState, b *kafka.Batch, start time.Duration) bool {
	if !assigned.shouldSkipBatch(b) {
		for i := b.FindRecordIndex(assigned.position); i < len(b.Records); i++ {
			if c.polledCount == c.cfg.MaxPollRecords {
				return false
			}
			record := checker.Record{Partition: assigned.id, Value: b.Records[i].ID}
			offset := b.RecordOffset(i)
			if !c.isFinalReader {
				client.FillPolledRecord(c.allocatePolledRecord(), assigned.tp, b, i, client.Origin{Record: record, Reader: c.id})
			}
			c.polledCount++
			assigned.position = offset + 1
			assigned.epoch = b.LeaderEpoch
			c.net.Recorder.RecordRead(c.id, record, offset, start)
		}
	}
	assigned.position = b.EndOffset()
	assigned.epoch = b.LeaderEpoch
	return true
}

func (c *Consumer) allocatePolledRecord() *client.Record {
	if c.polled == nil {
		c.polled = make([]client.Record, 0, c.countAvailableRecords())
	}
	c.polled = c.polled[:c.polledCount+1]
	return &c.polled[c.polledCount]
}

// shouldSkipBatch reports whether b is a marker or aborted data. Under read_committed the
// broker returns aborted batches and the first offset of each aborted transaction, and the
// client filters them.
func (buf *fetchBuffer) shouldSkipBatch(b *kafka.Batch) bool {
	if !b.Transactional {
		return false
	}
	buf.aborted = slices.DeleteFunc(buf.aborted, func(t kafka.AbortedTxn) bool {
		hasStarted := t.FirstOffset < b.EndOffset()
		if hasStarted && !slices.Contains(buf.abortedProducerIDs, t.ProducerID) {
			buf.abortedProducerIDs = append(buf.abortedProducerIDs, t.ProducerID)
		}
		return hasStarted
	})
	i := slices.Index(buf.abortedProducerIDs, b.Producer.ID)
	if i >= 0 && b.Control == kafka.Abort && b.HasMarker() {
		buf.abortedProducerIDs = slices.Delete(buf.abortedProducerIDs, i, i+1)
	}
	return i >= 0 || b.Control != kafka.Data
}

// emitRecordsPolled emits one RecordsPolled event for reads, unless it is empty.
func (c *Consumer) emitRecordsPolled(assigned *topicPartitionState, reads []checker.Op) {
	if len(reads) == 0 {
		return
	}
	ids := make(kafka.RecordIDs, len(reads))
	for i := range reads {
		ids[i] = reads[i].Record.Value
	}
	sim.Emit(c.node, event.RecordsPolled{Records: ids, Partition: assigned.tp, Offset: reads[0].Offset})
}
