package log

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

// deletionState records the deleted prefix of a log. Deleted batches are hidden from clients, but stay in memory
// until ReleaseDeletedBatches, so that the final read can distinguish deletion from loss.
type deletionState struct {
	startOffset int64
	// producerStateStartOffset is the offset below which producer state is discarded.
	producerStateStartOffset int64
}

// StartOffset returns the first offset that clients can read.
func (l *Log) StartOffset() int64 { return min(l.deletion.startOffset, l.endOffset) }

// DeleteRecordsBefore advances the log start offset to offset. neverReplicated means that this
// replica did not have the deleted batches, and so has no producer state from them.
func (l *Log) DeleteRecordsBefore(offset int64, neverReplicated bool) {
	l.deletion.startOffset = max(l.deletion.startOffset, offset)
	if neverReplicated || !l.features.Has(config.KeepProducerState) {
		l.deletion.producerStateStartOffset = offset
		l.removeDeletedProducers()
	}
	l.files.deletions.Append(l.deletion)
	l.files.deletions.Sync()
}

// recoverDeletions restores the last persisted deletion state, bounded by the log end offset.
func (l *Log) recoverDeletions() {
	if entries := l.files.deletions.Entries(); len(entries) > 0 {
		l.deletion = entries[len(entries)-1]
		l.deletion.startOffset = min(l.deletion.startOffset, l.endOffset)
		l.removeDeletedProducers()
	}
}

// removeDeletedProducers removes each producer whose last batch is below
// producerStateStartOffset, and its ongoing transaction.
func (l *Log) removeDeletedProducers() {
	l.producers = slices.DeleteFunc(l.producers, func(p *producerState) bool {
		isDeleted := p.lastAppended != nil && p.lastAppended.EndOffset() <= l.deletion.producerStateStartOffset
		if isDeleted {
			l.unstableTxns = slices.DeleteFunc(l.unstableTxns, func(t unstableTxn) bool { return t.firstOffset == p.txnFirstOffset })
		}
		return isDeleted
	})
}

// ExpireProducers removes each producer that has no ongoing transaction or verification, and
// no write after cutoff. A later retry from that producer is not deduplicated.
func (l *Log) ExpireProducers(cutoff time.Duration) {
	l.producers = slices.DeleteFunc(l.producers, func(p *producerState) bool {
		isActive := p.txnFirstOffset != kafka.NoOffset || p.verification.guard != NoGuard
		return !isActive && p.lastAppended != nil && p.lastAppended.AppendTime <= cutoff
	})
}
