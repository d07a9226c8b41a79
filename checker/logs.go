package checker

import (
	"fmt"

	"github.com/anishathalye/porcupine"
)

// checkLogs checks that each partition behaves as one append-only log.
//
// The offsets determine the only candidate linearization. It is consistent with real time unless a
// record was observed in the log before the send of one at or below it began. One pass
// therefore finds the candidate violations, and porcupine checks only those.
func (c *checker) checkLogs() {
	for p := range c.logs {
		var newest *entry // the entry with the latest send time so far
		for rest := c.logs[p].entries; len(rest) > 0; {
			sameOffset := c.takeEntriesAtSameOffset(rest)
			rest = rest[len(sameOffset):]
			e := c.checkOffsetEntries(sameOffset)
			if e == nil {
				continue
			}
			if newest == nil || c.compareInvocations(c.records[e.record].send, c.records[newest.record].send) > 0 {
				newest = e
			}
			c.checkRealTime(newest, e)
		}
	}
}

// checkOffsetEntries reports phantom, conflicting and vanished records among the entries at
// one offset. It returns the only appended entry if that has a Send and is still in the log,
// and otherwise nil.
func (c *checker) checkOffsetEntries(sameOffset []entryID) *entry {
	var lastAppended, conflicting *entry
	for _, id := range sameOffset {
		e := &c.entries[id]
		if !e.appended {
			continue
		}
		allSends := c.Truncation == nil || c.Truncation.AllSends
		if c.records[e.record].send == none && allSends {
			c.reportAnomaly(PhantomRead, Linearizable, func() string {
				return fmt.Sprintf("%s read %s, which nobody sent", c.getClientName(e.read), c.formatEntry(e))
			}, e.read)
		}
		conflicting = lastAppended
		lastAppended = e
	}
	if lastAppended == nil {
		return nil
	}
	switch {
	case conflicting != nil:
		c.reportAnomaly(InconsistentOffsets, Linearizable, func() string {
			return fmt.Sprintf("one offset held two records: %s was %s, and %s was %s", c.formatEntry(conflicting), c.describeEvidence(conflicting), c.formatEntry(lastAppended), c.describeEvidence(lastAppended))
		}, conflicting.getEvidenceOp(), lastAppended.getEvidenceOp())
	case lastAppended.removed && c.mustBeDurable(&c.records[lastAppended.record]):
		c.reportAnomaly(VanishedRecord, Linearizable, func() string {
			return fmt.Sprintf("%s was %s, but the final reader found nothing committed at that offset", c.formatEntry(lastAppended), c.describeEvidence(lastAppended))
		}, lastAppended.getEvidenceOp())
	case !lastAppended.removed && c.records[lastAppended.record].send != none:
		return lastAppended
	}
	return nil
}

// checkRealTime checks that e was not in the log before lower, at or below it, was sent.
func (c *checker) checkRealTime(lower, e *entry) {
	send := c.records[lower.record].send
	for _, proof := range [...]opID{e.ack, e.read} {
		if proof == none || !c.happensBefore(proof, send) {
			continue
		}
		own := c.records[e.record].send
		if c.happensBefore(proof, own) {
			lower = e
			send = own
		}
		kind := selectValue(lower == e, FutureRead, RealtimeOrder)
		if !c.isAtReportLimit(kind, Linearizable) && c.isAppendLinearizable(send, proof) {
			continue
		}
		if lower == e {
			c.reportAnomaly(FutureRead, Linearizable, func() string {
				return fmt.Sprintf("%s read %s before %s had begun to send it", c.getClientName(proof), c.formatEntry(e), c.getClientName(send))
			}, send, proof)
		} else {
			c.reportAnomaly(RealtimeOrder, Linearizable, func() string {
				return fmt.Sprintf("%s was %s before %s began to send %s, yet lies after it in the log",
					c.formatEntry(e), selectValue(proof == e.ack, "acknowledged to ", "read by ")+c.getClientName(proof), c.getClientName(send), c.formatEntry(lower))
			}, send, proof)
		}
		return
	}
}

// isAppendLinearizable reports whether send can append its record before proof observes it, or
// a later one, in the log.
func (c *checker) isAppendLinearizable(send, proof opID) bool {
	s, p := &c.Ops[send], &c.Ops[proof]
	calls := []call{
		{op: send, client: s.Client, start: s.Start, end: Never, value: 0},
		{op: proof, client: p.Client, start: p.Start, end: p.End, value: 0, read: true},
	}
	remainingSteps := stepBudget(100)
	return remainingSteps.checkLinearizability(0, toPorcupineOps(calls), stepLog) == porcupine.Ok
}

// stepLog is the model of a log. The state is its length, and a call's value a position.
func stepLog(length int64, c *call) []any {
	switch {
	case c.read && c.value < length:
		return []any{length}
	case !c.read && c.value == length:
		return []any{length + 1}
	}
	return nil
}
