package log

import (
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// FindCleanableOffset returns the offset up to which the log is due for compaction at now, like Kafka's
// LogCleanerManager. If it is not due, isDue is false, and retryTime is the first time at which
// that can change without an append, or sim.Never.
func (l *Log) FindCleanableOffset(now time.Duration, settings *kafka.Cleanup) (offset int64, isDue bool, retryTime time.Duration) {
	retryTime = sim.Never
	if l.highWatermark < l.endOffset {
		retryTime = now // replication will advance the last stable offset
	}
	var dirtyBytes, cleanBytes int64
	maxLagDeadline := sim.Never
	for s := range l.splitSegments(l.findFirstDirtyOffset(), settings) {
		isActive := s.endOffset == l.endOffset
		if isActive || s.endOffset > l.LastStableOffset() {
			break
		}
		if minLagDeadline := s.lastAppendTime + settings.MinCompactionLag; minLagDeadline > now {
			retryTime = min(retryTime, minLagDeadline)
			break
		}
		if settings.MaxCompactionLag < kafka.MaxCleanupDuration {
			maxLagDeadline = min(maxLagDeadline, s.firstAppendTime+settings.MaxCompactionLag)
		}
		dirtyBytes += s.size
		offset = s.endOffset
	}
	for _, b := range dropBatchesBelow(l.cleaned.batches, l.StartOffset()) {
		cleanBytes += int64(b.Size)
	}
	exceedsRatio := float64(dirtyBytes) > settings.MinCleanableRatio*float64(cleanBytes+dirtyBytes)
	return offset, exceedsRatio || maxLagDeadline <= now, min(retryTime, maxLagDeadline)
}

// cleaner is one pass of Kafka's Cleaner over a log.
type cleaner struct {
	log                *Log
	now, deleteHorizon time.Duration
	output             cleanedPrefix
	latestOffsets      map[string]int64       // by key, among the records that are not aborted
	abortedTxns        map[int64][]abortedTxn // by producer id, in marker order
	hasTxnData         map[int64]bool         // by producer id: the pass has read data that precedes the next marker
	removedRecords     kafka.RecordIDs
}

// CompactBefore compacts the log below endOffset, and returns the ids of the records that it removed.
//
// It removes aborted records, and records whose key has a later one. A tombstone, or a marker whose
// transaction has no batch left, gets a delete horizon, and a pass after that time removes it. So
// a marker and its entry in the aborted-transaction index are always removed after the data.
func (l *Log) CompactBefore(endOffset int64, now, deleteRetention time.Duration) kafka.RecordIDs {
	c := cleaner{
		log: l, now: now, deleteHorizon: now + deleteRetention, output: cleanedPrefix{endOffset: endOffset},
		latestOffsets: map[string]int64{}, abortedTxns: map[int64][]abortedTxn{}, hasTxnData: map[int64]bool{},
	}
	for _, a := range l.listCleanedAbortedTxns() {
		c.abortedTxns[a.ProducerID] = append(c.abortedTxns[a.ProducerID], a)
	}
	batches := l.listCleanedBatches()
	batches = batches[:len(batches)-len(dropBatchesBelow(batches, endOffset))]
	c.buildOffsetMap(batches)
	for _, b := range batches {
		var cleaned *kafka.Batch
		if b.Control == kafka.Data {
			cleaned = c.cleanDataBatch(b)
		} else {
			cleaned = c.cleanControlBatch(b)
		}
		isEmpty := len(cleaned.Records) == 0 && !cleaned.HasMarker()
		if !isEmpty || c.shouldRetainEmptyBatch(b) {
			c.output.batches = append(c.output.batches, cleaned)
		}
	}
	l.storeCleanedPrefix(c.output)
	return c.removedRecords
}

func (c *cleaner) buildOffsetMap(batches []*kafka.Batch) {
	for _, b := range batches {
		if _, isAborted := c.findAbortedTxn(b); isAborted {
			continue
		}
		for i := range b.Records {
			if r := &b.Records[i]; !r.NullKey {
				c.latestOffsets[r.Key] = b.RecordOffset(i)
			}
		}
	}
}

// findAbortedTxn returns the aborted transaction that contains b as its data or its marker.
func (c *cleaner) findAbortedTxn(b *kafka.Batch) (abortedTxn, bool) {
	txns := c.abortedTxns[b.Producer.ID]
	index := findAbortedTxnIndex(txns, b.BaseOffset)
	if !b.Transactional || index == len(txns) || txns[index].FirstOffset > b.BaseOffset {
		return abortedTxn{}, false
	}
	return txns[index], true
}

// cleanDataBatch returns b, or a copy with the records that remain.
func (c *cleaner) cleanDataBatch(b *kafka.Batch) *kafka.Batch {
	if b.Transactional {
		c.hasTxnData[b.Producer.ID] = true
	}
	_, isAborted := c.findAbortedTxn(b)
	cleaned := copyBatchHeader(b)
	for i, r := range b.Records {
		offset := b.RecordOffset(i)
		isExpiredTombstone := r.NullValue && c.hasHorizonPassed(b)
		if isAborted || r.NullKey || offset < c.latestOffsets[r.Key] || isExpiredTombstone {
			c.removedRecords = append(c.removedRecords, r.ID)
			continue
		}
		cleaned.Records = append(cleaned.Records, r)
		cleaned.Size += int32(r.Size())
		cleaned.Cleaning.OffsetDeltas = append(cleaned.Cleaning.OffsetDeltas, int32(offset-b.BaseOffset))
		cleaned.Cleaning.IsEmpty = false
		cleaned.Cleaning.DeleteHorizon = max(cleaned.Cleaning.DeleteHorizon, b.DeleteHorizon())
		if r.NullValue && b.DeleteHorizon() == 0 {
			cleaned.Cleaning.DeleteHorizon = c.deleteHorizon
		}
	}
	if len(cleaned.Records) == len(b.Records) && cleaned.DeleteHorizon() == b.DeleteHorizon() {
		return b
	}
	return cleaned
}

// cleanControlBatch returns b, or a copy that has a delete horizon or is empty.
func (c *cleaner) cleanControlBatch(b *kafka.Batch) *kafka.Batch {
	if !b.HasMarker() {
		return b
	}
	hasData := c.hasTxnData[b.Producer.ID]
	delete(c.hasTxnData, b.Producer.ID)
	switch {
	case hasData:
		if aborted, isAborted := c.findAbortedTxn(b); isAborted {
			c.output.abortedTxns = append(c.output.abortedTxns, aborted)
		}
		return b
	case c.hasHorizonPassed(b):
		return copyBatchHeader(b)
	case b.DeleteHorizon() == 0:
		cleaned := *b
		cleaned.Cleaning = &kafka.Cleaning{OffsetDeltas: []int32{0}, DeleteHorizon: c.deleteHorizon}
		return &cleaned
	default:
		return b
	}
}

func (c *cleaner) hasHorizonPassed(b *kafka.Batch) bool {
	return b.DeleteHorizon() != 0 && b.DeleteHorizon() <= c.now
}

// copyBatchHeader returns an empty batch with the offsets, producer and sequence numbers of b.
func copyBatchHeader(b *kafka.Batch) *kafka.Batch {
	header := *b
	header.Records = nil
	header.Encoded = nil
	header.Size = kafka.BatchOverhead
	header.Cleaning = &kafka.Cleaning{IsEmpty: true}
	return &header
}

// shouldRetainEmptyBatch reports whether the header of b has an active producer's last sequence number or
// epoch, or an offset that readers need in order to reach the end of the log.
func (c *cleaner) shouldRetainEmptyBatch(b *kafka.Batch) bool {
	l := c.log
	if index, isActive := l.findProducer(b.Producer.ID); isActive {
		p := l.producers[index]
		lastData := p.lastBatch()
		isLastData := lastData != nil && lastData.BaseOffset == b.BaseOffset
		isLastEpoch := lastData == nil && b.Control != kafka.Data && b.Producer.Epoch == p.Epoch
		if isLastData || isLastEpoch {
			return true
		}
	}
	if l.features.Has(config.RetainBatchAtHighWatermark) {
		return b.EndOffset() == l.highWatermark
	}
	return l.features.Has(config.RetainLastCleanedBatch) && b.EndOffset() == c.output.endOffset
}
