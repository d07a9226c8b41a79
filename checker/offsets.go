package checker

import (
	"fmt"
	"sort"
	"time"
)

// offsetWriters summarises the commits that wrote one value of a register.
type offsetWriters struct {
	first, second opID          // the earliest two that can have taken effect
	deadline      time.Duration // the latest time by which any of them took effect
	aborted       opID          // the earliest in an aborted transaction
}

// indexOffsetWriters returns the commits of each offset that was fetched from r.
func (c *checker) indexOffsetWriters(r register) map[int64]offsetWriters {
	writers := make(map[int64]offsetWriters, len(r.fetches))
	for _, i := range r.fetches {
		writers[c.Ops[i].Offset] = offsetWriters{none, none, -1, none}
	}
	for _, i := range r.commits {
		op := &c.Ops[i]
		o, fetched := writers[op.Offset]
		if !fetched {
			continue
		}
		switch {
		case c.resolveOutcome(op) != Failed:
			o.deadline = max(o.deadline, c.getCommitDeadline(op))
			if o.first == none {
				o.first = i
			} else if o.second == none {
				o.second = i
			}
		case c.txns[op.Txn].outcome == Failed && o.aborted == none:
			o.aborted = i
		}
		writers[op.Offset] = o
	}
	return writers
}

// checkOffsetsAhead finds offsets that were committed without their transaction, or its records.
func (c *checker) checkOffsetsAhead(r register, writers map[int64]offsetWriters) {
	for _, fetch := range r.fetches {
		o := writers[c.Ops[fetch].Offset]
		mayPrecedeFetch := func(commit opID) bool { return commit != none && !c.happensBefore(fetch, commit) }
		commit := selectValue(mayPrecedeFetch(o.first), o.first, o.aborted)
		if mayPrecedeFetch(o.second) || !mayPrecedeFetch(commit) {
			continue
		}
		id := c.Ops[commit].Txn
		if id == 0 {
			continue
		}
		t := &c.txns[id]
		switch {
		case c.Txns[id-1].Outcome == Failed:
			c.reportAnomaly(AbortedRead, Atomic, func() string {
				return fmt.Sprintf("%s, though %s", c.describeFetch(fetch), c.describeAbortReason(commit))
			}, commit, fetch)
		case t.missing != none:
			c.reportTornTransaction(id, func() string {
				return fmt.Sprintf("its offsets were committed (%s), but %s is not visible", c.describeFetch(fetch), c.formatRecord(c.getRecord(t.missing)))
			}, commit, t.missing, fetch)
		}
	}
}

// checkOffsetsBehind finds transactions whose records were committed without their offsets.
// Only the final fetch proves that: an earlier one may be a stale coordinator's response.
func (c *checker) checkOffsetsBehind(r register, writers map[int64]offsetWriters) {
	last := len(r.fetches) - 1
	hasFinalFetch := c.Clients[c.Ops[r.fetches[last]].Client].Final && len(c.Stalls) == 0
	for _, i := range r.commits {
		commit := &c.Ops[i]
		t := &c.txns[commit.Txn]
		if commit.Outcome != OK || t.outcome != OK || t.visible == none {
			continue
		}
		// The commit was decided when it returned or when its record was first read, whichever is earlier.
		decidedAt := min(c.getCommitDeadline(commit), c.Ops[c.getRecord(t.visible).visibleRead].End)
		next := sort.Search(len(r.fetches), func(k int) bool { return c.Ops[r.fetches[k]].Start > decidedAt })
		if next > last && !hasFinalFetch {
			continue
		}
		fetch := r.fetches[min(next, last)]
		// If another fetch returned this commit's offset, the earlier fetch is a stale read, not a torn transaction.
		own, seen := writers[commit.Offset]
		if seen && own.first == i && own.second == none {
			continue
		}
		if !isOlderThanCommit(c.Ops[fetch].Offset, commit, writers) {
			continue
		}
		if !hasFinalFetch || !isOlderThanCommit(c.Ops[r.fetches[last]].Offset, commit, writers) {
			c.markGuaranteeUndecided(Atomic)
			continue
		}
		c.reportTornTransaction(commit.Txn, func() string {
			return fmt.Sprintf("%s is visible, but its offset %d was not committed (%s)", c.formatRecord(c.getRecord(t.visible)), commit.Offset, c.describeFetch(fetch))
		}, t.visible, i, fetch)
	}
}

// isOlderThanCommit reports whether a fetched offset is the initial value, or was
// written only by commits that took effect before commit began.
func isOlderThanCommit(offset int64, commit *Op, writers map[int64]offsetWriters) bool {
	w := writers[offset]
	return w.deadline < commit.Start && (w.first != none || offset == NoOffset)
}

func (c *checker) describeFetch(i opID) string {
	return c.getClientName(i) + " fetched " + c.formatOffset(&c.Ops[i])
}
