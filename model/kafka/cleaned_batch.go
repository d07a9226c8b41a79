package kafka

import (
	"slices"
	"time"
)

// Cleaning describes a batch that the log cleaner has rewritten. The batch retains its offset
// range and its sequence numbers, and has only the remaining Records.
type Cleaning struct {
	OffsetDeltas []int32 // of Records or the marker, from BaseOffset
	// DeleteHorizon is the time from which the batch's tombstones or its marker may be
	// removed (KIP-534), or 0 if it is not set.
	DeleteHorizon time.Duration
	IsEmpty       bool // only the header remains, even of a marker
}

// RecordOffset returns the offset of b.Records[index].
func (b *Batch) RecordOffset(index int) int64 {
	if b.Cleaning != nil {
		return b.BaseOffset + int64(b.Cleaning.OffsetDeltas[index])
	}
	return b.BaseOffset + int64(index)
}

// FindRecordIndex returns the index in b.Records of the first record at or above offset. If there
// is none, the result is at least len(b.Records).
func (b *Batch) FindRecordIndex(offset int64) int {
	index := int(max(offset-b.BaseOffset, 0))
	if b.Cleaning != nil {
		index, _ = slices.BinarySearch(b.Cleaning.OffsetDeltas, int32(index))
	}
	return index
}

// HasMarker reports whether b is a control batch whose record the cleaner has not removed.
func (b *Batch) HasMarker() bool {
	return b.Control != Data && (b.Cleaning == nil || !b.Cleaning.IsEmpty)
}

// DeleteHorizon returns b.Cleaning.DeleteHorizon, or 0 for a batch that was never rewritten.
func (b *Batch) DeleteHorizon() time.Duration {
	if b.Cleaning == nil {
		return 0
	}
	return b.Cleaning.DeleteHorizon
}
