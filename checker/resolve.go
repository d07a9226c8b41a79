package checker

import "time"

// txnState is the state of a transaction as inferred from the complete history.
type txnState struct {
	outcome Outcome
	// One send in each state, or none.
	visible, missing, pending opID
	rolledBack                bool // a send is missing, and its offset was not overwritten
	nonEmpty                  bool
	reportedTorn              bool // a TornTransaction anomaly has been reported
}

// resolveOutcomes infers the unknown transaction outcomes from the reads, and from those the
// contents of each log.
func (c *checker) resolveOutcomes() {
	for p := range c.logs {
		c.markOverwrittenEntries(&c.logs[p])
	}
	c.resolveTxns()
	for _, compaction := range c.Compactions {
		c.markCompactedEntries(compaction)
	}
	for p := range c.logs {
		c.resolveLog(&c.logs[p])
	}
}

// markOverwrittenEntries marks the entries that share an offset with a visible entry of another
// record. It also sets maxVisibleOffset, and each record's lastEntry.
func (c *checker) markOverwrittenEntries(log *partitionLog) {
	for rest := log.entries; len(rest) > 0; {
		sameOffset := c.takeEntriesAtSameOffset(rest)
		rest = rest[len(sameOffset):]
		hasVisibleEntry := false
		for _, id := range sameOffset {
			e := &c.entries[id]
			r := &c.records[e.record]
			// Without a final reader, a second copy does not advance maxVisibleOffset.
			if e.visible && (!r.hasVisibleEntry || c.hasFinalRead) {
				r.hasVisibleEntry = true
				log.maxVisibleOffset = e.offset
			}
			r.lastEntry = id
			hasVisibleEntry = hasVisibleEntry || e.visible
		}
		for _, id := range sameOffset {
			c.entries[id].overwritten = hasVisibleEntry && !c.entries[id].visible
		}
	}
}

// isFullyRead reports whether the final reader reached the high watermark of log, and no send can still be appended.
func (c *checker) isFullyRead(log *partitionLog) bool {
	return log.end != nil && log.end.LastStableOffset >= log.end.HighWatermark && len(c.Stalls) == 0 && c.Truncation == nil
}

// isOffsetCovered reports whether a visible record at offset would have been read.
func (c *checker) isOffsetCovered(log *partitionLog, offset int64) bool {
	if c.Truncation != nil {
		// A truncated history may omit reads. Only a final reader starts at the log
		// start offset, so only its reads cover lower offsets.
		return c.hasFinalRead && offset <= log.maxVisibleOffset
	}
	isBelowStableOffset := log.end != nil && offset < log.end.LastStableOffset
	return offset <= log.maxVisibleOffset || isBelowStableOffset || c.isFullyRead(log)
}

// isMissing reports whether r is proven not to be visible, now or later.
func (c *checker) isMissing(r *record) bool {
	if r.visibleRead != none {
		return false
	}
	log := &c.logs[r.Partition]
	if r.entryHead == none {
		return c.isFullyRead(log)
	}
	return c.isOffsetCovered(log, c.entries[r.lastEntry].offset)
}

// resolveTxns classifies each transactional send as visible, missing or pending, and infers
// each Unknown outcome: a visible record proves a commit.
func (c *checker) resolveTxns() {
	for i := range resetSlice(&c.txns, len(c.Txns)+1) {
		c.txns[i] = txnState{visible: none, missing: none, pending: none}
	}
	for i := range c.records {
		r := &c.records[i]
		if r.send == none || c.Ops[r.send].Txn == 0 || c.Ops[r.send].Outcome == Failed {
			continue
		}
		t := &c.txns[c.Ops[r.send].Txn]
		t.nonEmpty = true
		switch {
		case r.visibleRead != none:
			t.visible = r.send
		case c.isMissing(r):
			t.missing = r.send
			t.rolledBack = t.rolledBack || r.entryHead == none || !c.entries[r.lastEntry].overwritten
		default:
			t.pending = r.send
		}
	}
	if !c.hasFinalRead && c.Truncation == nil {
		c.markReorderedSendsMissing()
	}
	for _, i := range c.offsetOps {
		if op := &c.Ops[i]; op.Kind == CommitOffset && op.Outcome == OK {
			c.txns[op.Txn].nonEmpty = true
		}
	}
	c.txns[0].outcome = OK // a call outside any transaction needs no commit
	for i := range c.Txns {
		t := &c.txns[i+1]
		t.outcome = c.Txns[i].Outcome
		if t.outcome != Unknown {
			continue
		}
		switch {
		case t.visible != none:
			t.outcome = OK
		case t.rolledBack && t.pending == none && c.hasFinalRead:
			t.outcome = Failed
		}
	}
}

// markReorderedSendsMissing marks sends without an offset as missing. Once part of a transaction has
// been read, the rest must have lower offsets than any record that is sent later.
func (c *checker) markReorderedSendsMissing() {
	latest := make([]time.Duration, len(c.logs)) // when the last visible record was sent
	for i := range c.records {
		if r := &c.records[i]; r.visibleRead != none && r.send != none {
			latest[r.Partition] = max(latest[r.Partition], c.Ops[r.send].Start)
		}
	}
	for i := range c.records {
		r := &c.records[i]
		if r.entryHead != none || c.Ops[r.send].Outcome == Failed {
			continue
		}
		t := &c.txns[c.Ops[r.send].Txn]
		if t.visible != none && c.Ops[c.getRecord(t.visible).visibleRead].End < latest[r.Partition] {
			t.missing = r.send
		}
	}
}

// resolveOutcome combines the outcome of a call with that of its transaction.
func (c *checker) resolveOutcome(op *Op) Outcome {
	if txn := c.txns[op.Txn].outcome; op.Outcome != Failed && txn != OK {
		return txn
	}
	return op.Outcome
}

// isAborted reports whether r was sent, but must never be visible.
func (c *checker) isAborted(r *record) bool {
	return r.send != none && c.resolveOutcome(&c.Ops[r.send]) == Failed
}

// mustBeDurable reports whether r was acknowledged or read as committed, so that losing it is
// an anomaly.
func (c *checker) mustBeDurable(r *record) bool {
	if r.send == none {
		return false
	}
	send := &c.Ops[r.send]
	wasRead := r.entryHead != none && c.hasFinalRead
	return c.txns[send.Txn].outcome == OK && (send.Outcome == OK || send.Outcome == Unknown && wasRead)
}

// resolveLog determines which entries were appended and which were removed, and numbers the
// offsets that a reader must not skip.
func (c *checker) resolveLog(log *partitionLog) {
	var position int32
	for rest := log.entries; len(rest) > 0; {
		sameOffset := c.takeEntriesAtSameOffset(rest)
		rest = rest[len(sameOffset):]
		required := false
		appendedCount := 0
		for _, id := range sameOffset {
			e := &c.entries[id]
			r := &c.records[e.record]
			e.appended = e.read != none || c.resolveOutcome(&c.Ops[e.ack]) == OK
			e.removed = e.overwritten || !e.visible && c.hasFinalRead && c.isOffsetCovered(log, e.offset)
			if !e.appended {
				continue
			}
			appendedCount++
			if !e.removed && r.firstEntry == none {
				r.firstEntry = id
			}
			wasTruncated := e.removed && (e.overwritten || c.mustBeDurable(r))
			if appendedCount > 1 || wasTruncated {
				log.truncated = true
			}
			if c.hasFinalRead {
				required = required || e.visible && !e.compactable
			} else {
				required = required || !c.isAborted(r) && !e.compactable
			}
		}
		for _, id := range sameOffset {
			c.entries[id].position = position
			c.entries[id].required = required
		}
		if required {
			position++
		}
	}
}

// countRequiredOffsets returns the number of required offsets strictly between a and b.
func countRequiredOffsets(a, b *entry) int32 {
	if a.required {
		return b.position - a.position - 1
	}
	return b.position - a.position
}
