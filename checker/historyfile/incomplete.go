package historyfile

import (
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
)

// describeIncompleteHistory returns why h cannot prove that a guarantee holds, or "".
func describeIncompleteHistory(h *checker.History) string {
	if h.Truncation != nil {
		return h.Truncation.Cause
	}
	isAcknowledged := func(op checker.Op) bool {
		isCommitted := op.Txn == 0 || h.Txns[op.Txn-1].Outcome == checker.OK
		return op.Kind == checker.Send && op.Outcome == checker.OK && isCommitted
	}
	if !slices.ContainsFunc(h.Ops, isAcknowledged) {
		return "it has no acknowledged record, outside a transaction or in a committed one"
	}
	if !hasFinalReader(h) {
		return ""
	}
	hasEnd := make([]bool, len(h.Partitions))
	for _, end := range h.Ends {
		hasEnd[end.Partition] = true
	}
	for i := range h.Ops {
		op := &h.Ops[i]
		if op.Kind == checker.Send && op.Outcome != checker.Failed && !hasEnd[op.Record.Partition] {
			return fmt.Sprintf("the final read has no log-end entry for %s", h.Partitions[op.Record.Partition])
		}
	}
	return ""
}

func describePartialLine(line int) string {
	return fmt.Sprintf("the file ends before line %d is complete", line)
}

func hasFinalReader(h *checker.History) bool {
	return len(h.Ends) > 0 || slices.ContainsFunc(h.Clients, func(c checker.Client) bool { return c.Final })
}

// markUnreadPartitions adds to Unread each partition with no Read or Seek after its last send,
// unless the history has a final reader. A record is evidence of a loss only if a consumer
// tried to read it.
func (r *jsonReader) markUnreadPartitions() {
	if hasFinalReader(&r.History) {
		return
	}
	lastSend := make([]time.Duration, len(r.Partitions))
	lastRead := slices.Repeat([]time.Duration{-1}, len(r.Partitions))
	for i := range r.Ops {
		op := &r.Ops[i]
		id := op.Record.Partition
		switch op.Kind {
		case checker.Send:
			lastSend[id] = max(lastSend[id], op.Start)
		case checker.Read, checker.Seek:
			lastRead[id] = max(lastRead[id], op.End)
		}
	}
	for id := range r.Partitions {
		if lastRead[id] < lastSend[id] {
			r.Unread = append(r.Unread, checker.PartitionID(id))
		}
	}
}
