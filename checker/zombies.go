package checker

import (
	"fmt"
	"sort"
)

// findFencingInits maps each Init to the Init that is proven to have fenced it: of those with the
// same transactional id that began after it ended, the first to return.
func (c *checker) findFencingInits(initsByTxnID map[string][]opID) map[opID]opID {
	fencingInits := map[opID]opID{}
	for _, inits := range initsByTxnID {
		firstToReturn := make([]opID, len(inits)) // element i is for inits[i:]
		for i := len(inits) - 1; i >= 0; i-- {
			firstToReturn[i] = inits[i]
			if i+1 < len(inits) && c.Ops[firstToReturn[i+1]].End < c.Ops[inits[i]].End {
				firstToReturn[i] = firstToReturn[i+1]
			}
		}
		for _, fenced := range inits {
			next := sort.Search(len(inits), func(i int) bool { return c.Ops[inits[i]].Start > c.Ops[fenced].End })
			if next < len(inits) {
				fencingInits[fenced] = firstToReturn[next]
			}
		}
	}
	return fencingInits
}

// checkZombieCommits finds commits by producers that a successor had already fenced.
func (c *checker) checkZombieCommits() {
	if len(c.inits) < 2 {
		return
	}
	initsByClient := make([][]opID, len(c.Clients))
	initsByTxnID := map[string][]opID{}
	for _, i := range c.inits {
		op := &c.Ops[i]
		id := c.Clients[op.Client].TransactionalID
		if op.Outcome == OK && id != "" {
			initsByClient[op.Client] = append(initsByClient[op.Client], i)
			initsByTxnID[id] = append(initsByTxnID[id], i)
		}
	}
	fencingInits := c.findFencingInits(initsByTxnID)
	if len(fencingInits) == 0 {
		return
	}
	for i := range c.Txns {
		txn := &c.Txns[i]
		t := &c.txns[i+1]
		inits := initsByClient[txn.Client]
		n := sort.Search(len(inits), func(i int) bool { return c.Ops[inits[i]].Start > txn.Commit })
		if t.outcome != OK || !t.nonEmpty || txn.Prepared || n == 0 {
			continue
		}
		fencingInit, ok := fencingInits[inits[n-1]]
		if ok && c.Ops[fencingInit].End < txn.Commit {
			c.reportAnomaly(ZombieCommit, Atomic, func() string {
				return fmt.Sprintf("%s committed, though %s had already taken over the transactional id %q",
					c.formatTxn(TxnID(i+1)), c.getClientName(fencingInit), c.Clients[txn.Client].TransactionalID)
			}, inits[n-1], fencingInit, t.visible)
		}
	}
}
