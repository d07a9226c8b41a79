package log

import (
	"math"
	"sort"

	"github.com/txnsim/txnsim/model/kafka"
)

// unstableTxn is a transaction that bounds the last stable offset: it is ongoing, or its
// marker is not yet below the high watermark.
type unstableTxn struct{ firstOffset, markerOffset int64 }

// noMarker is the markerOffset of an ongoing transaction.
const noMarker = math.MaxInt64

// abortedTxn is one entry of the aborted-transaction index, which is in marker order.
type abortedTxn struct {
	kafka.AbortedTxn
	markerOffset     int64
	lastStableOffset int64 // every transaction that starts below it has a marker at or below markerOffset
}

// completeTxn records the marker of the transaction that starts at firstOffset, and adds an
// abort to the aborted-transaction index.
func (l *Log) completeTxn(firstOffset int64, marker *kafka.Batch) {
	lastStableOffset := marker.EndOffset()
	for i := range l.unstableTxns {
		if t := &l.unstableTxns[i]; t.firstOffset == firstOffset {
			t.markerOffset = marker.BaseOffset
		} else if t.markerOffset == noMarker {
			lastStableOffset = min(lastStableOffset, t.firstOffset)
		}
	}
	if marker.Control == kafka.Abort {
		aborted := kafka.AbortedTxn{ProducerID: marker.Producer.ID, FirstOffset: firstOffset}
		l.abortedTxns = append(l.abortedTxns, abortedTxn{aborted, marker.BaseOffset, lastStableOffset})
	}
}

// removeStableTxns removes the transactions whose markers are below the high watermark.
func (l *Log) removeStableTxns() {
	remaining := l.unstableTxns[:0]
	for _, t := range l.unstableTxns {
		if t.markerOffset >= min(l.highWatermark, l.endOffset) {
			remaining = append(remaining, t)
		}
	}
	l.unstableTxns = remaining
}

// LastStableOffset returns the exclusive upper bound of the offsets that read_committed
// consumers may read.
func (l *Log) LastStableOffset() int64 {
	if len(l.unstableTxns) > 0 {
		return min(max(l.unstableTxns[0].firstOffset, l.deletion.startOffset), l.highWatermark)
	}
	return l.highWatermark
}

// HasOngoingTxn reports whether any transaction is open in the log.
func (l *Log) HasOngoingTxn() bool {
	for _, t := range l.unstableTxns {
		if t.markerOffset == noMarker {
			return true
		}
	}
	return false
}

// findAbortedTxnIndex returns the index of the first of txns whose marker is at or above offset.
func findAbortedTxnIndex(txns []abortedTxn, offset int64) int {
	return sort.Search(len(txns), func(i int) bool { return txns[i].markerOffset >= offset })
}

// indexInterval is index.interval.bytes.
const indexInterval = 4096

// CollectAbortedTxns returns the aborted transactions that overlap [from, to), and those that
// start up to indexInterval bytes later. Kafka bounds the search by the next entry of its
// sparse offset index, which the model assumes to be a full interval after to.
func (l *Log) CollectAbortedTxns(from, to int64) (aborted []kafka.AbortedTxn) {
	start := findAbortedTxnIndex(l.abortedTxns, from)
	if start == len(l.abortedTxns) {
		return nil
	}
	if following, _ := l.ReadBatches(to, l.endOffset, indexInterval, false); len(following) > 0 {
		to = following[len(following)-1].EndOffset()
	}
	for _, a := range l.abortedTxns[start:] {
		if a.FirstOffset < to {
			aborted = append(aborted, a.AbortedTxn)
		}
		if a.lastStableOffset >= to {
			break
		}
	}
	return aborted
}

// CollectOngoingTxnBatches returns the data batches of the producer's ongoing transaction.
func (l *Log) CollectOngoingTxnBatches(producerID int64) (batches []*kafka.Batch) {
	if i, found := l.findProducer(producerID); found && l.producers[i].txnFirstOffset != kafka.NoOffset {
		for _, b := range l.Batches()[l.findBatchIndex(l.producers[i].txnFirstOffset):] {
			if b.Producer.ID == producerID {
				batches = append(batches, b)
			}
		}
	}
	return batches
}
