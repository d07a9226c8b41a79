package log

import (
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// ReleaseDeletedBatches frees the batches below the log start offset. It retains the headers from
// which rebuildState recovers the leader epochs, the producer state and the log end offset.
func (l *Log) ReleaseDeletedBatches() {
	startOffset := l.StartOffset()
	deleted := l.Batches()[:l.findBatchIndex(startOffset)]
	var headers []*kafka.Batch
	for i, b := range deleted {
		startsEpoch := i == 0 || b.LeaderEpoch != deleted[i-1].LeaderEpoch
		if startsEpoch || i == len(deleted)-1 || l.isLatestOfProducer(b) {
			headers = append(headers, copyBatchHeader(b))
		}
	}
	l.batches.ReplacePrefix(len(deleted), headers)
	l.abortedTxns = slices.DeleteFunc(l.abortedTxns, func(t abortedTxn) bool { return t.markerOffset < startOffset })

	releaseRecords := func(b **kafka.Batch) {
		if *b != nil && (*b).Records != nil && (*b).EndOffset() <= startOffset {
			*b = copyBatchHeader(*b)
		}
	}
	for _, p := range l.producers {
		releaseRecords(&p.lastAppended)
		for i := range p.recentBatches {
			releaseRecords(&p.recentBatches[i])
		}
	}
}

// isLatestOfProducer reports whether b is the last data batch or the last marker of an active producer.
func (l *Log) isLatestOfProducer(b *kafka.Batch) bool {
	index, isActive := l.findProducer(b.Producer.ID)
	if !isActive {
		return false
	}
	p := l.producers[index]
	hasOffset := func(latest *kafka.Batch) bool { return latest != nil && latest.BaseOffset == b.BaseOffset }
	return hasOffset(p.lastBatch()) || hasOffset(p.lastAppended)
}
