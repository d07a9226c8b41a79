package log

import (
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// findBatchIndex returns the index of the first batch that ends after offset.
func (l *Log) findBatchIndex(offset int64) int {
	batches := l.Batches()
	// Most reads are in the last 4 batches, so a linear scan of those precedes the binary search.
	for i, b := range slices.Backward(batches) {
		if b.EndOffset() <= offset {
			return i + 1
		}
		if len(batches)-i == 4 {
			return i - len(dropBatchesBelow(batches[:i], offset))
		}
	}
	return 0
}

// ReadBatches returns the batches from the one that contains offset up to limit, and their total
// size. That is at most maxBytes, except that with atLeastOne the first batch is always
// included.
func (l *Log) ReadBatches(offset, limit int64, maxBytes int32, atLeastOne bool) (batches []*kafka.Batch, size int32) {
	if offset >= limit {
		return nil, 0
	}
	return limitBatches(l.Batches()[l.findBatchIndex(offset):], limit, maxBytes, atLeastOne)
}

// limitBatches returns the prefix of batches that ReadBatches may return, and its size.
func limitBatches(batches []*kafka.Batch, limit int64, maxBytes int32, atLeastOne bool) (prefix []*kafka.Batch, size int32) {
	for i, b := range batches {
		exceedsMaxBytes := b.Size > maxBytes-size && (i > 0 || !atLeastOne)
		if b.BaseOffset >= limit || exceedsMaxBytes {
			return batches[:i], size
		}
		size += b.Size
	}
	return batches, size
}

// FindRecordByTimestamp returns the batch and index of the first record whose timestamp is at least
// timestamp. For MaxTimestamp it returns the first record with the highest timestamp.
func (l *Log) FindRecordByTimestamp(timestamp int64) (found *kafka.Batch, index int) {
	for _, b := range l.listCleanedBatches() {
		for i := range b.Records {
			if b.RecordOffset(i) < l.StartOffset() {
				continue
			}
			switch recordTimestamp := b.Records[i].Timestamp; {
			case timestamp != kafka.MaxTimestamp && recordTimestamp >= timestamp:
				return b, i
			case timestamp == kafka.MaxTimestamp && (found == nil || recordTimestamp > found.Records[index].Timestamp):
				found = b
				index = i
			}
		}
	}
	return found, index
}
