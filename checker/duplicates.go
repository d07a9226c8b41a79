package checker

import "fmt"

// checkDuplicates finds the records that a log holds twice.
func (c *checker) checkDuplicates() {
	for i := range c.records {
		r := &c.records[i]
		isPastFinalRead := r.visibleRead == none && c.hasFinalRead && c.mustBeDurable(r) && !c.isMissing(r)
		if isPastFinalRead {
			c.markGuaranteeUndecided(NoDuplicates) // the final read stopped before it, and so before any copy
		}
		duplicate := c.findSecondCopy(r)
		if duplicate != nil {
			first := &c.entries[r.firstEntry]
			c.reportAnomaly(Duplicate, NoDuplicates, func() string {
				return fmt.Sprintf("%s is in the log again at offset %d, though %s sent it once", c.formatEntry(first), duplicate.offset, c.getClientName(r.send))
			}, r.send, first.read, duplicate.read)
		}
	}
}

// findSecondCopy returns an entry of r, other than its first, that is still in the log.
func (c *checker) findSecondCopy(r *record) *entry {
	for id := r.entryHead; id != none; id = c.entries[id].next {
		if e := &c.entries[id]; id != r.firstEntry && e.appended && !e.removed {
			return e
		}
	}
	return nil
}
