package historyfile

import (
	"slices"
	"strings"

	"github.com/txnsim/txnsim/checker"
)

// builder accumulates a File. Its methods enforce the invariants of checker.History.
type builder struct {
	checker.History
	lines     []int32
	lineCount int
	sendLines map[checker.Record]int // the line of each record's send
}

func newBuilder(text string) builder {
	return builder{lineCount: strings.Count(text, "\n"), sendLines: map[checker.Record]int{}}
}

// addOp appends op, which is from line. It rejects a second send of one record.
func (b *builder) addOp(line int, op checker.Op) error {
	if op.Kind == checker.Send {
		if first, isDuplicate := b.sendLines[op.Record]; isDuplicate {
			return newLineError(line, "duplicate send: line %d has already sent this value to %s, and values must be unique within a partition",
				first, b.Partitions[op.Record.Partition])
		}
		b.sendLines[op.Record] = line
	}
	b.Ops = append(growSliceIfFull(b, line, b.Ops), op)
	b.lines = append(growSliceIfFull(b, line, b.lines), int32(line))
	return nil
}

// growSliceIfFull grows a full slice toward its extrapolated final length. The small increments of
// append would allocate several times that size in total.
func growSliceIfFull[T any](b *builder, line int, s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	n := int64(len(s))
	expected := n * int64(b.lineCount) / int64(line) * 9 / 8
	for expected > 16*n { // too few lines have been read for a reliable estimate
		expected /= 16
	}
	return slices.Grow(s, int(max(expected-n, 1)))
}

// buildFile returns the File, or an error if the history has nothing to check.
func (b *builder) buildFile(lastLine int) (*File, error) {
	isSuccessfulDataOp := func(op checker.Op) bool {
		return op.Outcome == checker.OK && op.Kind != checker.Seek && op.Kind != checker.Subscribe && op.Kind != checker.Init
	}
	isStuck := func(end checker.End) bool { return end.LastStableOffset < end.HighWatermark }
	isEmpty := !slices.ContainsFunc(b.Ops, isSuccessfulDataOp) && !slices.ContainsFunc(b.Ends, isStuck) && len(b.Stalls) == 0
	if isEmpty && b.Truncation == nil {
		return nil, newLineError(lastLine, "the history has no successful send, read, process or offset operation, so there is nothing to check")
	}
	history := b.History
	return &File{&history, b.lines}, nil
}
