package checker

import (
	"fmt"
	"sort"
)

// checkLoss finds the committed records that are not visible.
func (c *checker) checkLoss() {
	for i := range c.records {
		r := &c.records[i]
		if r.visibleRead != none || !c.mustBeDurable(r) {
			continue
		}
		missing := c.isMissing(r)
		if missing && r.entryHead != none {
			c.reportLostWrite(r)
		}
		switch {
		case c.Truncation != nil, !missing && c.hasFinalRead:
			c.markGuaranteeUndecided(NoLoss)
		case !missing && c.logs[r.Partition].unread:
			c.markGuaranteeUndecided(NoLoss)
			c.reportAnomaly(Unseen, tolerated, func() string {
				return fmt.Sprintf("no reader saw %s, but the closing reads left out %s, so it may well be there", c.formatRecord(r), c.Partitions[r.Partition])
			}, r.send)
		case c.hasSucceeded(&c.Ops[r.send]) && (r.entryHead == none || !c.hasFinalRead):
			c.reportAnomaly(Unseen, NoLoss, func() string {
				return fmt.Sprintf("%s sent %s and took it as delivered, but no reader ever saw it committed", c.getClientName(r.send), c.formatRecord(r))
			}, r.send)
		}
	}
}

// reportLostWrite reports r, with the read that passed its offset as evidence.
func (c *checker) reportLostWrite(r *record) {
	e := &c.entries[r.lastEntry]
	next := c.findNextVisible(&c.logs[r.Partition], e.offset)
	proof := opID(none)
	if next != nil {
		proof = c.records[next.record].visibleRead
	}
	c.reportAnomaly(LostWrite, NoLoss, func() string {
		lost := fmt.Sprintf("%s was %s and then lost", c.formatEntry(e), c.describeEvidence(e))
		switch {
		case next == nil:
			return lost + ": the final reader reached the end of the log without it"
		case next.offset == e.offset:
			return fmt.Sprintf("%s: %s found %s in its place", lost, c.getClientName(proof), c.formatLabel(c.records[next.record].Record))
		}
		return fmt.Sprintf("%s: %s read on to offset %d without seeing it", lost, c.getClientName(proof), next.offset)
	}, r.send, e.getEvidenceOp(), proof)
}

// findNextVisible returns the first visible entry at or after offset, or nil.
func (c *checker) findNextVisible(log *partitionLog, offset int64) *entry {
	if log.visible == nil {
		log.visible = []entryID{}
		for _, id := range log.entries {
			if c.entries[id].visible {
				log.visible = append(log.visible, id)
			}
		}
	}
	i := sort.Search(len(log.visible), func(i int) bool { return c.entries[log.visible[i]].offset >= offset })
	if i == len(log.visible) {
		return nil
	}
	return &c.entries[log.visible[i]]
}
