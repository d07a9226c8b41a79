package checker

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/anishathalye/porcupine"
)

// The stepBudget of checkOffsets is baseSteps, plus stepsPerCall for each offset operation.
const (
	baseSteps    = 200_000
	stepsPerCall = 100
)

// register holds the calls on one group's offset in one partition, in order of invocation.
type register struct {
	commits []opID
	fetches []opID
}

// checkOffsets checks the committed offsets: each as a linearizable register,
// and against the records of the transactions that wrote it.
func (c *checker) checkOffsets() {
	remainingSteps := baseSteps + stepsPerCall*stepBudget(len(c.offsetOps))
	for _, r := range c.buildRegisters() {
		if c.lacksFinalFetch(r) {
			c.markGuaranteeUndecided(Linearizable)
			if slices.ContainsFunc(r.commits, func(i opID) bool { return c.Ops[i].Txn != 0 }) {
				c.markGuaranteeUndecided(Atomic)
			}
		}
		if len(r.fetches) == 0 {
			continue
		}
		if c.isEnabled(Atomic) {
			writers := c.indexOffsetWriters(r)
			c.checkOffsetsAhead(r, writers)
			c.checkOffsetsBehind(r, writers)
		}
		if c.isEnabled(Linearizable) {
			c.checkRegister(r, &remainingSteps)
		}
	}
}

// lacksFinalFetch reports whether r has commits and its group has a final reader,
// which has no successful fetch of r.
func (c *checker) lacksFinalFetch(r register) bool {
	for _, i := range slices.Backward(r.fetches) {
		if c.Clients[c.Ops[i].Client].Final {
			return false
		}
	}
	if len(r.commits) == 0 {
		return false
	}
	group := c.Clients[c.Ops[r.commits[0]].Reader].Group
	return group != "" && slices.ContainsFunc(c.Clients, func(client Client) bool { return client.Final && client.Group == group })
}

// buildRegisters groups the commits and the successful fetches by group and partition.
func (c *checker) buildRegisters() []register {
	if len(c.offsetOps) == 0 {
		return nil
	}
	groups := internNames(c.Clients, func(c Client) string { return c.Group })
	registers := c.registerBuffer[:0]
	ids := map[uint64]int{}
	for _, i := range c.offsetOps {
		op := &c.Ops[i]
		key := uint64(groups[op.Reader])<<32 | uint64(op.Record.Partition)
		id, ok := ids[key]
		if !ok {
			id = len(registers)
			ids[key] = id
			registers = slices.Grow(registers, 1)[:id+1]
			registers[id] = register{registers[id].commits[:0], registers[id].fetches[:0]}
		}
		r := &registers[id]
		if op.Kind == CommitOffset {
			r.commits = append(r.commits, i)
		} else if op.Outcome == OK {
			r.fetches = append(r.fetches, i)
		}
	}
	c.registerBuffer = registers
	return registers
}

// getCommitDeadline returns the time by which a commit has taken effect, or Never.
func (c *checker) getCommitDeadline(commit *Op) time.Duration {
	switch {
	case !c.hasSucceeded(commit):
		return Never
	case commit.Txn != 0:
		return max(commit.End, c.Txns[commit.Txn-1].End)
	}
	return commit.End
}

// checkRegister splits the calls into segments after each call that overlaps no other, where the register has
// a single possible value. Only a segment with a fetch and an overlap needs porcupine.
func (c *checker) checkRegister(r register, remainingSteps *stepBudget) {
	calls := c.listRegisterCalls(r)
	ops := toPorcupineOps(calls)
	value := int64(NoOffset) // of the register before the segment
	from := opID(none)       // the call that established value
	first := 0
	lastReturn := int64(-1)
	hasFetch := false
	for i := range calls {
		current := &calls[i]
		overlapsNext := i+1 < len(ops) && ops[i].Return >= ops[i+1].Call
		isIsolated := lastReturn < ops[i].Call && !overlapsNext && !current.optional
		lastReturn = max(lastReturn, ops[i].Return)
		hasFetch = hasFetch || current.read
		if !isIsolated && i+1 < len(calls) {
			continue
		}
		segment := calls[first : i+1]
		verdict := porcupine.Ok
		switch {
		case hasFetch && len(segment) > 1:
			verdict = remainingSteps.checkLinearizability(value, ops[first:i+1], stepRegister)
		case hasFetch && current.value != value:
			verdict = porcupine.Illegal
		}
		switch verdict {
		case porcupine.Unknown:
			c.markGuaranteeUndecided(Linearizable)
		case porcupine.Illegal:
			c.reportStaleOffset(value, from, segment, remainingSteps)
		}
		value = current.value
		from = current.op
		first = i + 1
		hasFetch = false
	}
}

// reportStaleOffset reports the first fetch that makes segment non-linearizable, found by
// binary search. value is the register's value before segment, established by the op from.
func (c *checker) reportStaleOffset(value int64, from opID, segment []call, remainingSteps *stepBudget) {
	if c.isAtReportLimit(StaleOffset, Linearizable) {
		c.reportAnomaly(StaleOffset, Linearizable, nil)
		return
	}
	var fetches []int
	for i := range segment {
		if segment[i].read {
			fetches = append(fetches, i)
		}
	}
	staleIndex := fetches[sort.Search(len(fetches)-1, func(k int) bool {
		var calls []call
		for i, x := range segment {
			if !x.read || i <= fetches[k] {
				calls = append(calls, x)
			}
		}
		return remainingSteps.checkLinearizability(value, toPorcupineOps(calls), stepRegister) == porcupine.Illegal
	})]
	const contextCallCount = 8 // calls on either side
	proof := []opID{from}
	for _, x := range segment[max(0, staleIndex-contextCallCount):min(len(segment), staleIndex+contextCallCount)] {
		proof = append(proof, x.op)
	}
	c.reportAnomaly(StaleOffset, Linearizable, func() string {
		found := c.describeFetch(segment[staleIndex].op)
		if len(segment) == 1 && from != none {
			return fmt.Sprintf("%s, though %s had %s offset %d", found, c.getClientName(from), selectValue(c.Ops[from].Kind == FetchOffset, "fetched", "committed"), value)
		}
		return found + ", which no order of the commits explains"
	}, proof...)
}

// listRegisterCalls returns the fetches, and the commits that any fetch can have observed, in
// order of invocation.
func (c *checker) listRegisterCalls(r register) []call {
	lastSeen := make(map[int64]time.Duration, len(r.fetches))
	for _, i := range r.fetches {
		lastSeen[c.Ops[i].Offset] = max(lastSeen[c.Ops[i].Offset], c.Ops[i].End)
	}
	// minDeadlines[k] is the earliest deadline among commits[k:].
	minDeadlines := resetSlice(&c.minDeadlines, len(r.commits)+1)
	minDeadlines[len(r.commits)] = Never
	for k := len(r.commits) - 1; k >= 0; k-- {
		minDeadlines[k] = min(minDeadlines[k+1], c.getCommitDeadline(&c.Ops[r.commits[k]]))
	}
	calls := c.calls[:0]
	added := 0     // count of the fetches that are in calls
	nextFetch := 0 // index of the first fetch that had not ended when this commit began
	addFetches := func(before opID) {
		for ; added < len(r.fetches) && (before == none || c.compareInvocations(r.fetches[added], before) < 0); added++ {
			op := &c.Ops[r.fetches[added]]
			calls = append(calls, call{op: r.fetches[added], client: op.Client, start: op.Start, end: op.End, value: op.Offset, read: true})
		}
	}
	for k, i := range r.commits {
		op := &c.Ops[i]
		for nextFetch < len(r.fetches) && c.Ops[r.fetches[nextFetch]].End < op.Start {
			nextFetch++
		}
		if nextFetch == len(r.fetches) {
			break
		}
		if op.Outcome == Failed || op.Txn != 0 && c.Txns[op.Txn-1].Outcome == Failed {
			continue
		}
		write := call{op: i, client: op.Client, start: op.Start, end: c.getCommitDeadline(op), value: op.Offset}
		if write.end == Never {
			// The commit is relevant only until the last fetch that returned its offset.
			seen, ok := lastSeen[op.Offset]
			if !ok || seen < op.Start {
				continue
			}
			write.end = seen
			write.optional = true
		}
		later := r.commits[k+1:]
		after := k + 1 + sort.Search(len(later), func(j int) bool { return c.Ops[later[j]].Start > write.end })
		if minDeadlines[after] < c.Ops[r.fetches[nextFetch]].Start {
			continue // overwritten before the next fetch
		}
		addFetches(i)
		calls = append(calls, write)
	}
	addFetches(none)
	c.calls = calls
	return calls
}

// stepRegister is the model of a register.
func stepRegister(value int64, c *call) []any {
	switch {
	case c.read && c.value != value:
		return nil
	case c.optional:
		return []any{value, c.value}
	}
	return []any{c.value}
}
