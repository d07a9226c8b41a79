package checker

import "fmt"

// checkDirtyReads finds reads of aborted records, and reads that precede the commit.
func (c *checker) checkDirtyReads() {
	for i := range c.entries {
		e := &c.entries[i]
		r := &c.records[e.record]
		if e.read == none || r.send == none {
			continue
		}
		send := &c.Ops[r.send]
		if c.isAborted(r) {
			read := selectValue(e.visible, r.visibleRead, e.read)
			c.reportAnomaly(AbortedRead, Atomic, func() string {
				return fmt.Sprintf("%s read %s, though %s", c.getClientName(read), c.formatEntry(e), c.describeAbortReason(r.send))
			}, r.send, read)
			continue
		}
		if send.Txn == 0 {
			continue
		}
		read := &c.Ops[e.read]
		txn := &c.txns[send.Txn]
		isReadBeforeCommit := read.End < c.Txns[send.Txn-1].Commit && read.End >= send.Start
		if isReadBeforeCommit && read.Txn != send.Txn {
			c.reportAnomaly(EarlyRead, Atomic, func() string {
				return fmt.Sprintf("%s read %s before %s had asked to commit it", c.getClientName(e.read), c.formatEntry(e), c.getClientName(r.send))
			}, r.send, e.read)
		} else if txn.outcome == Unknown && txn.pending != none && c.hasFinalRead {
			c.markGuaranteeUndecided(Atomic)
		}
	}
	if c.hasReadsInTxns {
		c.checkPrecommittedReads()
	}
}

// checkPrecommittedReads finds transactions that read their own uncommitted records.
func (c *checker) checkPrecommittedReads() {
	for i := range c.Ops {
		op := &c.Ops[i]
		read := opID(i)
		if op.Kind != Read || op.Txn == 0 {
			continue
		}
		send := c.getRecord(read).send
		if send != none && c.Ops[send].Txn == op.Txn {
			c.reportAnomaly(PrecommittedRead, Atomic, func() string {
				return fmt.Sprintf("%s read %s inside the very transaction that sent it", c.getClientName(read), c.formatEntry(&c.entries[c.links[i].entry]))
			}, send, read)
		}
	}
}

// checkTornTransactions finds the transactions of which only a part is visible.
func (c *checker) checkTornTransactions() {
	for id := 1; id < len(c.txns); id++ {
		t := &c.txns[id]
		isPartlyVisible := t.visible != none && t.missing != none
		if t.outcome == Failed && (!c.hasFinalRead || !isPartlyVisible) {
			continue // checkDirtyReads reports any visible record of an aborted transaction
		}
		switch {
		case isPartlyVisible:
			visible, missing := c.getRecord(t.visible), c.getRecord(t.missing)
			c.reportTornTransaction(TxnID(id), func() string {
				return fmt.Sprintf("%s is visible, but %s is not", c.formatRecord(visible), c.formatRecord(missing))
			}, t.visible, t.missing, visible.visibleRead)
		case t.pending != none && c.hasFinalRead && (t.outcome == OK || t.missing != none):
			c.markGuaranteeUndecided(Atomic)
		}
	}
}

// reportTornTransaction reports transaction id at most once.
func (c *checker) reportTornTransaction(id TxnID, formatDetail func() string, ops ...opID) {
	if !c.txns[id].reportedTorn {
		c.txns[id].reportedTorn = true
		c.reportAnomaly(TornTransaction, Atomic, func() string { return c.formatTxn(id) + " is torn: " + formatDetail() }, ops...)
	}
}
