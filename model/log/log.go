// Package log is one replica's log of a partition, with the state that Kafka derives
// from it: leader epochs, producer state, the last stable offset and the index
// of aborted transactions.
package log

import (
	"slices"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Log is the in-memory state of an open replica. Only its Files survive a restart.
type Log struct {
	endOffset     int64
	highWatermark int64
	deletion      deletionState
	batches       *sim.File[*kafka.Batch] // files.batches
	unstableTxns  []unstableTxn           // sorted by first offset
	epochs        []epochEntry
	producers     []*producerState // sorted by id
	// inline is the initial storage of those slices, which every append reads.
	inline struct {
		epochs       [1]epochEntry
		producers    [4]*producerState
		unstableTxns [2]unstableTxn
	}

	// Validator, if set, can override the validation of each append as leader.
	Validator   Validator
	features    config.FeatureSet
	lastGuard   VerificationGuard // the most recently issued guard
	files       *Files
	abortedTxns []abortedTxn
	cleaned     cleanedPrefix
}

// Open recovers a log from files. Producer state is loaded from a snapshot at the log end
// offset, which Kafka writes at a clean shutdown and after recovery from an unclean one.
func Open(files *Files, features config.FeatureSet) *Log {
	l := logSlab.New(files.arena)
	l.files = files
	l.batches = files.batches
	l.features = features
	l.highWatermark = files.highWatermark
	l.rebuildState()
	l.reloadSnapshot()
	return l
}

// CheckpointHighWatermark persists the high watermark.
func (l *Log) CheckpointHighWatermark() { l.files.highWatermark = l.highWatermark }

// Batches returns every batch, including those below StartOffset and those that compaction removed.
func (l *Log) Batches() []*kafka.Batch { return l.batches.Entries() }

// EndOffset returns the log end offset, which is assigned to the next record.
func (l *Log) EndOffset() int64 { return l.endOffset }

// HighWatermark returns the offset below which every in-sync replica has the same records.
func (l *Log) HighWatermark() int64 { return l.highWatermark }

// SetHighWatermark sets the high watermark to offset, bounded by the log end offset.
func (l *Log) SetHighWatermark(offset int64) {
	l.highWatermark = min(offset, l.endOffset)
	if len(l.unstableTxns) > 0 {
		l.removeStableTxns()
	}
}

// AppendAsFollower appends a batch that the leader has already validated and assigned offsets.
func (l *Log) AppendAsFollower(b *kafka.Batch) {
	l.batches.Append(b)
	l.applyBatch(b)
}

// applyBatch updates the log end offset, the leader epoch cache and the producer state for b.
func (l *Log) applyBatch(b *kafka.Batch) {
	l.endOffset = b.EndOffset()
	if !l.isInLatestEpoch(b.LeaderEpoch, b.BaseOffset) {
		l.AssignEpochStartOffset(b.LeaderEpoch, b.BaseOffset)
	}
	if b.Producer.ID >= 0 {
		l.updateProducerState(b)
	}
}

// TruncateToOffset removes and returns every batch that contains an offset at or above offset.
func (l *Log) TruncateToOffset(offset int64) []*kafka.Batch {
	retainedCount := l.findBatchIndex(offset)
	removed := l.Batches()[retainedCount:]
	if len(removed) == 0 {
		l.truncateEpochsFrom(l.endOffset)
		return nil
	}
	l.batches.Truncate(retainedCount)
	l.rebuildState()
	return removed
}

// rebuildState replays every batch to rebuild the in-memory state. Kafka starts from the
// newest snapshot instead, so the replay applies a snapshot's data loss at each snapshot
// offset.
func (l *Log) rebuildState() {
	l.endOffset = 0
	l.epochs = l.inline.epochs[:0]
	l.producers = l.inline.producers[:0]
	l.unstableTxns = l.inline.unstableTxns[:0]
	l.abortedTxns = nil
	snapshots := l.files.snapshotOffsets
	for _, b := range l.Batches() {
		l.applyBatch(b)
		l.removeStableTxns()
		if slices.Contains(snapshots, l.endOffset) {
			l.reloadSnapshot()
		}
	}
	l.recoverDeletions()
	l.recoverCleanedPrefix()
	l.files.snapshotOffsets = append(slices.DeleteFunc(snapshots, func(s int64) bool { return s >= l.endOffset }), l.endOffset)
	l.SetHighWatermark(l.highWatermark)
	l.files.highWatermark = min(l.files.highWatermark, l.endOffset)
}

// reloadSnapshot retains only the last batch of each producer, as Kafka's snapshot does.
// Retries of earlier batches are then not detected as duplicates.
func (l *Log) reloadSnapshot() {
	if l.features.Has(config.SnapshotAllBatches) {
		return
	}
	for _, p := range l.producers {
		p.retainLastBatch()
	}
}
