package log

import (
	"slices"
	"sort"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// cleanedPrefix is the cleaner's output, which clients read in place of the batches below endOffset.
// The original batches stay in the log, so that the final read can distinguish compaction from
// loss, and so that replicas that clean at different times remain comparable.
type cleanedPrefix struct {
	batches     []*kafka.Batch
	abortedTxns []abortedTxn // those with a marker below endOffset that the cleaner has kept in the index
	endOffset   int64        // Kafka's cleaner checkpoint
}

// CleanedEndOffset returns the offset below which the log has been compacted.
func (l *Log) CleanedEndOffset() int64 { return l.cleaned.endOffset }

// ReadCleanedBatches is ReadBatches for a client, which reads the compacted log. It also returns
// the aborted transactions for the batches if isolation is ReadCommitted.
func (l *Log) ReadCleanedBatches(offset, limit int64, maxBytes int32, atLeastOne bool, isolation kafka.Isolation) ([]*kafka.Batch, []kafka.AbortedTxn, int32) {
	remaining := dropBatchesBelow(l.cleaned.batches, offset)
	if len(remaining) == 0 {
		return l.ReadOriginalBatches(max(offset, l.cleaned.endOffset), limit, maxBytes, atLeastOne, isolation)
	}
	// As in Kafka, the read ends with the cleaned segment.
	batches, size := limitBatches(remaining, limit, maxBytes, atLeastOne)
	if len(batches) == 0 || isolation != kafka.ReadCommitted {
		return batches, nil, size
	}
	endOffset := l.cleaned.endOffset
	following, _ := limitBatches(remaining[len(batches):], endOffset, indexInterval, false)
	if index := len(batches) + len(following); index < len(remaining) {
		endOffset = remaining[index].BaseOffset // as in CollectAbortedTxns
	}
	var aborted []kafka.AbortedTxn
	for _, a := range l.listCleanedAbortedTxns() {
		if a.markerOffset >= offset && a.FirstOffset < endOffset {
			aborted = append(aborted, a.AbortedTxn)
		}
	}
	return batches, aborted, size
}

// ReadOriginalBatches is ReadCleanedBatches without the effects of compaction.
func (l *Log) ReadOriginalBatches(offset, limit int64, maxBytes int32, atLeastOne bool, isolation kafka.Isolation) ([]*kafka.Batch, []kafka.AbortedTxn, int32) {
	batches, size := l.ReadBatches(offset, limit, maxBytes, atLeastOne)
	if len(batches) == 0 || isolation != kafka.ReadCommitted {
		return batches, nil, size
	}
	return batches, l.CollectAbortedTxns(offset, batches[len(batches)-1].EndOffset()), size
}

// listCleanedBatches returns the batches of the compacted log from its start offset.
func (l *Log) listCleanedBatches() []*kafka.Batch {
	dirty := dropBatchesBelow(l.Batches(), l.findFirstDirtyOffset())
	return slices.Concat(dropBatchesBelow(l.cleaned.batches, l.StartOffset()), dirty)
}

// listCleanedAbortedTxns returns the aborted-transaction index of the compacted log.
func (l *Log) listCleanedAbortedTxns() []abortedTxn {
	return slices.Concat(l.cleaned.abortedTxns, l.abortedTxns[findAbortedTxnIndex(l.abortedTxns, l.cleaned.endOffset):])
}

func (l *Log) findFirstDirtyOffset() int64 { return max(l.cleaned.endOffset, l.StartOffset()) }

// dropBatchesBelow returns the batches that end after offset.
func dropBatchesBelow(batches []*kafka.Batch, offset int64) []*kafka.Batch {
	return batches[sort.Search(len(batches), func(i int) bool { return batches[i].EndOffset() > offset }):]
}

// storeCleanedPrefix installs cleaned and flushes it, as Kafka does before it swaps segments. The file
// is created on first use, because a power loss draws a random number for each file.
func (l *Log) storeCleanedPrefix(cleaned cleanedPrefix) {
	f := l.files
	if f.cleaned == nil {
		f.cleaned = sim.NewFile[*cleanedPrefix](f.disk)
	}
	f.cleaned.Truncate(0)
	f.cleaned.Append(&cleaned)
	f.cleaned.Sync()
	f.batches.SyncPrefix(l.findBatchIndex(cleaned.endOffset))
	l.cleaned = cleaned
}

// recoverCleanedPrefix loads the cleaner's output, and truncates it at the log end offset.
func (l *Log) recoverCleanedPrefix() {
	if l.files.cleaned == nil || len(l.files.cleaned.Entries()) == 0 {
		return
	}
	l.cleaned = *l.files.cleaned.Entries()[0]
	if c := l.cleaned; c.endOffset > l.endOffset {
		l.storeCleanedPrefix(cleanedPrefix{
			batches:     c.batches[:len(c.batches)-len(dropBatchesBelow(c.batches, l.endOffset))],
			abortedTxns: c.abortedTxns[:findAbortedTxnIndex(c.abortedTxns, l.endOffset)],
			endOffset:   l.endOffset,
		})
	}
}
