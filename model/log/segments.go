package log

import (
	"iter"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
)

// segment is a non-empty range of batches that Kafka would store in one file.
type segment struct {
	endOffset                       int64
	size                            int64 // in bytes
	firstAppendTime, lastAppendTime time.Duration
}

// splitSegments yields the segments from the batch that contains offset to the log end, by the
// rules of LogSegment.shouldRoll. They are derived on demand, so that an append does not maintain them.
func (l *Log) splitSegments(offset int64, settings *kafka.Cleanup) iter.Seq[segment] {
	maxAge := settings.SegmentAge
	if settings.Compact {
		maxAge = min(maxAge, settings.MaxCompactionLag)
	}
	return func(yield func(segment) bool) {
		var s segment
		for _, b := range l.Batches()[l.findBatchIndex(offset):] {
			shouldRoll := s.size+int64(b.Size) > settings.SegmentBytes || b.AppendTime-s.firstAppendTime > maxAge
			if s.size > 0 && shouldRoll {
				if !yield(s) {
					return
				}
				s.size = 0
			}
			if s.size == 0 {
				s = segment{firstAppendTime: b.AppendTime}
			}
			s.size += int64(b.Size)
			s.endOffset = b.EndOffset()
			s.lastAppendTime = b.AppendTime
		}
		if s.size > 0 {
			yield(s)
		}
	}
}

// FindRetentionOffset returns the end offset of the leading segments that are replicated and have no
// append since cutoff, or else the log start offset. The compacted prefix counts as one segment.
func (l *Log) FindRetentionOffset(cutoff time.Duration, settings *kafka.Cleanup) int64 {
	offset := l.StartOffset()
	if offset == l.endOffset || l.Batches()[l.findBatchIndex(offset)].AppendTime >= cutoff {
		return offset
	}
	if cleaned := l.cleaned; offset < cleaned.endOffset {
		batchCount := len(cleaned.batches)
		isRetained := batchCount > 0 && cleaned.batches[batchCount-1].AppendTime >= cutoff
		if isRetained || cleaned.endOffset > l.highWatermark {
			return offset
		}
		offset = cleaned.endOffset
	}
	for s := range l.splitSegments(offset, settings) {
		if s.lastAppendTime >= cutoff || s.endOffset > l.highWatermark {
			break
		}
		offset = s.endOffset
	}
	return offset
}
