package checker

import (
	"fmt"
	"sort"
)

// checkSendOrder checks that each partition holds each producer's records in
// the order it sent them. A duplicated record is compared by its lowest offset.
func (c *checker) checkSendOrder() {
	type cursor struct {
		log     *partitionLog
		send    opID
		current *entry
	}
	cursors := make([]cursor, len(c.Clients))
	listSkips := c.isEnabled(tolerated)
	for p := range c.logs {
		log := &c.logs[p]
		for _, i := range log.calls {
			op := &c.Ops[i]
			if op.Kind != Send || c.getRecord(i).firstEntry == none {
				continue
			}
			current := &c.entries[c.getRecord(i).firstEntry]
			prev := &cursors[op.Client]
			if prev.log == log {
				isSameTxn := op.Txn != 0 && op.Txn == c.Ops[prev.send].Txn
				isReordered := current.offset < prev.current.offset
				switch {
				case isReordered && (isSameTxn || c.resolveOutcome(op) != Failed && c.resolveOutcome(&c.Ops[prev.send]) != Failed):
					c.reportAnomaly(selectValue(isSameTxn, IntNonmonotonicSend, NonmonotonicSend), Ordered, func() string {
						return fmt.Sprintf("%s sent %s before %s, but the log has them the other way round", c.getClientName(i), c.formatEntry(prev.current), c.formatEntry(current))
					}, prev.send, i, prev.current.read, current.read)
				case listSkips && isSameTxn && countRequiredOffsets(prev.current, current) > 0:
					c.reportAnomaly(IntSendSkip, tolerated, func() string {
						return fmt.Sprintf("other records lie between %s and %s, which %s sent in one transaction", c.formatEntry(prev.current), c.formatEntry(current), c.getClientName(i))
					}, prev.send, i)
				}
			}
			if op.Outcome == OK { // a send that timed out may be appended after its successors
				*prev = cursor{log, i, current}
			}
		}
	}
}

// checkReadOrder checks that between Seeks each consumer reads each record once, in order.
func (c *checker) checkReadOrder() {
	type cursor struct {
		log    *partitionLog
		latest opID // the last read
		kept   opID // the last read that was not rolled back with its transaction
	}
	cursors := make([]cursor, len(c.Clients))
	for p := range c.logs {
		log := &c.logs[p]
		for _, i := range log.calls {
			op := &c.Ops[i]
			if op.Kind == Send {
				continue
			}
			current := &cursors[op.Client]
			if current.log != log || op.Kind == Seek {
				*current = cursor{log, none, none}
			}
			if op.Kind == Seek {
				continue
			}
			if current.latest != none && isSameTxnOrPoll(&c.Ops[current.latest], op) {
				c.checkConsecutiveReads(log, current.latest, i, true)
			} else if current.kept != none {
				c.checkConsecutiveReads(log, current.kept, i, false)
			}
			current.latest = i
			if c.hasSucceeded(op) {
				current.kept = i
			}
		}
	}
}

// isSameTxnOrPoll reports whether two reads of one client belong to one transaction or one
// poll.
func isSameTxnOrPoll(a, b *Op) bool {
	return a.Txn == b.Txn && (a.Txn != 0 || a.Start == b.Start && a.End == b.End)
}

// checkConsecutiveReads checks that next has a higher offset than prev and skips no required
// offset. internal is set if both are in one poll or transaction (Jepsen's int- anomalies).
func (c *checker) checkConsecutiveReads(log *partitionLog, prev, next opID, internal bool) {
	a, b := &c.entries[c.links[prev].entry], &c.entries[c.links[next].entry]
	if b.offset > a.offset && countRequiredOffsets(a, b) == 0 {
		return
	}
	if log.truncated && (a.removed || b.removed) {
		return // a or b was removed by a later log truncation
	}
	g := selectValue(!internal && c.Clients[c.Ops[next].Client].RebalancesUnrecorded, tolerated, Ordered)
	if b.offset <= a.offset {
		c.reportAnomaly(selectValue(internal, IntNonmonotonicPoll, NonmonotonicPoll), g, func() string {
			return fmt.Sprintf("%s read %s and then, without seeking, %s", c.getClientName(next), c.formatEntry(a), selectValue(a == b, "read it again", "went back to "+c.formatEntry(b)))
		}, prev, next)
		return
	}
	skipped := c.findRequiredEntry(log, b.position-countRequiredOffsets(a, b))
	c.reportAnomaly(selectValue(internal, IntPollSkip, PollSkip), g, func() string {
		return fmt.Sprintf("%s went from offset %d to %d without seeking, and so skipped %s", c.getClientName(next), a.offset, b.offset, c.formatEntry(skipped))
	}, prev, next, skipped.getEvidenceOp())
}

// findRequiredEntry returns the entry that has the given position.
func (c *checker) findRequiredEntry(log *partitionLog, position int32) *entry {
	i := sort.Search(len(log.entries), func(i int) bool { return c.entries[log.entries[i]].position > position }) - 1
	for e := &c.entries[log.entries[i]]; !e.appended || e.removed; e = &c.entries[log.entries[i]] {
		i-- // skip the entries that were overwritten at this offset
	}
	return &c.entries[log.entries[i]]
}
