package log

import (
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// epochEntry is one entry of the leader epoch cache (KIP-101).
type epochEntry struct {
	epoch  int32
	offset int64
}

// AssignEpochStartOffset records that epoch starts at offset, and removes conflicting entries.
// A leader calls it on election, before its first append.
func (l *Log) AssignEpochStartOffset(epoch int32, offset int64) {
	if l.isInLatestEpoch(epoch, offset) {
		return
	}
	l.truncateEpochsFrom(offset)
	for len(l.epochs) > 0 && l.LatestEpoch() >= epoch {
		l.epochs = l.epochs[:len(l.epochs)-1]
	}
	l.epochs = append(l.epochs, epochEntry{epoch, offset})
}

// isInLatestEpoch reports whether the last entry of the cache is for epoch, and contains offset.
func (l *Log) isInLatestEpoch(epoch int32, offset int64) bool {
	n := len(l.epochs)
	return n > 0 && l.epochs[n-1].epoch == epoch && l.epochs[n-1].offset <= offset
}

// truncateEpochsFrom removes the epoch entries that start at or above offset.
func (l *Log) truncateEpochsFrom(offset int64) {
	for n := len(l.epochs); n > 0 && l.epochs[n-1].offset >= offset; n-- {
		l.epochs = l.epochs[:n-1]
	}
}

// LatestEpoch returns the highest leader epoch in the cache, or NoEpoch.
func (l *Log) LatestEpoch() int32 {
	if len(l.epochs) == 0 {
		return kafka.NoEpoch
	}
	return l.epochs[len(l.epochs)-1].epoch
}

// FindEndOffsetForEpoch returns the highest cached epoch that is at most epoch, with its end
// offset (KIP-279). It returns NoEpoch and NoOffset if epoch exceeds LatestEpoch.
func (l *Log) FindEndOffsetForEpoch(epoch int32) kafka.EpochEnd {
	if epoch == kafka.NoEpoch || epoch > l.LatestEpoch() {
		return kafka.EpochEnd{Epoch: kafka.NoEpoch, EndOffset: kafka.NoOffset}
	}
	end := l.endOffset
	for _, e := range slices.Backward(l.epochs) {
		if e.epoch <= epoch {
			return kafka.EpochEnd{Epoch: e.epoch, EndOffset: end}
		}
		end = e.offset
	}
	return kafka.EpochEnd{Epoch: epoch, EndOffset: end}
}

// FindEpochForOffset returns the leader epoch that contains offset, or NoEpoch.
func (l *Log) FindEpochForOffset(offset int64) int32 {
	for i, e := range slices.Backward(l.epochs) {
		if e.offset <= offset || i == 0 {
			return e.epoch
		}
	}
	return kafka.NoEpoch
}
