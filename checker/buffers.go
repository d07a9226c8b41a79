package checker

import (
	"slices"
	"sync"
	"time"
)

// checkerPool reuses buffers between calls of Check. A search checks thousands of histories a
// second, and allocation would otherwise take a third of that time.
var checkerPool = sync.Pool{New: func() any { return new(checker) }}

// scratch holds reusable buffers. Each user must empty or zero a slice first.
type scratch struct {
	// Buffers of the index.
	counts     []int
	maxValues  []int64
	logCalls   []opID
	logEntries []entryID

	// Buffers of the pipeline.
	effectHeads    []int32 // by recordID: index into inputEffects; 0 ends a list
	inputEffects   []inputEffects
	originals      []recordID // by recordID, plus one: the output that this one repeats
	appliedEffects []int32    // by opID: index into inputEffects, or 0 unless the effect was applied

	// Buffers of the registers.
	registerBuffer []register
	minDeadlines   []time.Duration
	calls          []call
}

// releaseBuffers empties c and returns it to the pool.
func (c *checker) releaseBuffers() {
	clear(c.logs) // they point into the history
	*c = checker{
		scratch: c.scratch, enabledGuarantees: c.enabledGuarantees[:0],
		index: index{
			records: c.records[:0], entries: c.entries[:0], logs: c.logs[:0], links: c.links[:0], txns: c.txns[:0], byValue: c.byValue[:0],
			effects: c.effects[:0], offsetOps: c.offsetOps[:0], inits: c.inits[:0], subscribes: c.subscribes[:0],
		},
	}
	checkerPool.Put(c)
}

// resetSlice sets *s to n zero values and returns it. It reuses the capacity of *s.
func resetSlice[T any](s *[]T, n int) []T {
	*s = slices.Grow((*s)[:0], n)[:n]
	clear(*s)
	return *s
}

// internNames returns, for each item, the index of the first with the same
// name, so that hot loops can compare numbers.
func internNames[T any](items []T, name func(T) string) []int32 {
	firsts := make([]int32, len(items))
	byName := map[string]int32{}
	for i, item := range items {
		first, ok := byName[name(item)]
		if !ok {
			first = int32(i)
			byName[name(item)] = first
		}
		firsts[i] = first
	}
	return firsts
}
