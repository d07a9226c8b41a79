package historyfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
)

// history.edn has no end marker, but Jepsen's Kafka workload always ends with final
// reads: processes assign every key with :seek-to-beginning?, and poll until they
// reach the log end or time out. A file without them is truncated.

// finalRead is one process's polls after an assign with :seek-to-beginning?. It
// is final only if no send begins after start.
type finalRead struct {
	start         time.Duration
	positions     map[checker.PartitionID]int64 // one past the highest offset polled
	hasPolled     bool
	lastPollEmpty bool
}

// nextOperation matches the start of a line that holds a top-level operation.
var nextOperation = regexp.MustCompile(`[\r\n] ?[{#]`)

// isPartialOperation reports whether err is from the file ending inside its last
// operation, which is rest. A missing quote or bracket also reads to the end of
// the file, but through further operations.
func isPartialOperation(err error, rest string) bool {
	parseError, ok := errors.AsType[*Error](err)
	return ok && parseError.Err.Error() == unexpectedEOFMessage && !nextOperation.MatchString(rest)
}

// recordTruncation records the first cause. Lines are in event order, so every send that began
// before the truncation has its :invoke.
func (r *jepsenReader) recordTruncation(cause string) {
	if r.Truncation == nil {
		r.Truncation = &checker.Truncation{Cause: cause, AllSends: true}
	}
}

// trackOffsets updates end offsets and final read positions from ops, which are of one
// successful operation of p.
func (r *jepsenReader) trackOffsets(p *process, ops []checker.Op, hasPoll bool) {
	read := p.finalRead
	if read != nil && hasPoll {
		read.hasPolled = true
		read.lastPollEmpty = true
	}
	for i := range ops {
		op := &ops[i]
		id := op.Record.Partition
		r.keyStates[id].endOffset = max(r.keyStates[id].endOffset, op.Offset+1)
		if read != nil && op.Kind == checker.Read {
			read.positions[id] = max(read.positions[id], op.Offset+1)
			read.lastPollEmpty = false
		}
	}
}

// detectTruncation marks the history as truncated at a line boundary if its final reads are
// absent or incomplete.
func (r *jepsenReader) detectTruncation() {
	reads := slices.DeleteFunc(r.finalReads, func(read *finalRead) bool { return read.start < r.lastSend })
	cause := r.describeUnfinishedReads(reads)
	var last *process
	for _, p := range r.processes {
		if p.pending.line != 0 && (last == nil || p.pending.at > last.pending.at) {
			last = p
		}
	}
	// An operation that hung before final reads that finished does not indicate truncation.
	isPending := last != nil && (cause != "" || last.pending.at > reads[0].start)
	if isPending {
		pending := fmt.Sprintf("the %s that %s invoked on line %d is still pending", last.pending.f, r.Clients[last.client].Name, last.pending.line)
		if cause != "" {
			pending += ", and " + cause
		}
		cause = pending
	}
	if cause != "" {
		r.recordTruncation(cause)
	}
}

// describeUnfinishedReads returns "" if, for each key that reads cover, one of
// them has reached the key's highest offset or has ended with an empty poll.
func (r *jepsenReader) describeUnfinishedReads(reads []*finalRead) string {
	if len(reads) == 0 {
		return "there are no final reads (an :assign with :seek-to-beginning? after the last send, and then polls)"
	}
	if !slices.ContainsFunc(reads, func(read *finalRead) bool { return read.hasPolled }) {
		return "no poll of the final reads has succeeded"
	}
	assigned := make([]bool, len(r.keyStates))
	finished := make([]bool, len(r.keyStates))
	for _, read := range reads {
		for id, position := range read.positions {
			assigned[id] = true
			finished[id] = finished[id] || read.lastPollEmpty || position >= r.keyStates[id].endOffset
		}
	}
	for id := range r.keyStates {
		if assigned[id] && !finished[id] {
			return fmt.Sprintf("the final reads of %s have neither reached offset %d nor ended with an empty poll", r.Partitions[id], r.keyStates[id].endOffset-1)
		}
	}
	return ""
}
