package checker

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"
)

// checkCycles finds dependency cycles between transactions. Kafka does not isolate writes, so
// only a cycle of write-read edges violates a guarantee.
func (c *checker) checkCycles() {
	includeTolerated := c.isEnabled(tolerated)
	if !c.hasReadsInTxns && !includeTolerated {
		return
	}
	g := c.buildDependencyGraph(includeTolerated)
	byReads := g.findComponents(wr)
	c.reportCycles(g, G1c, Atomic, wr, wr, byReads, nil)
	if !includeTolerated {
		return
	}
	byWrites := g.findComponents(ww)
	byBoth := g.findComponents(ww | wr)
	c.reportCycles(g, G1c, tolerated, wr, ww|wr, byBoth, byReads)
	c.reportCycles(g, G0, tolerated, ww, ww, byWrites, nil)
	c.reportCycles(g, G1cRealtime, tolerated, wr, ww|wr|realtime, g.findComponents(ww|wr|realtime), byBoth)
	c.reportCycles(g, G0Realtime, tolerated, ww, ww|realtime, g.findComponents(ww|realtime), byWrites)
}

// reportCycles reports one cycle for each component that has an edge of type requiredType. It
// skips the edges inside a component of narrower, whose cycles are already reported.
func (c *checker) reportCycles(g *graph, kind Kind, guarantee Guarantee, requiredType, edgeTypes dependency, component, narrower []int32) {
	done := make([]bool, len(component))
	for i := range g.edges {
		e := &g.edges[i]
		if e.edgeType != requiredType || component[e.from] != component[e.to] {
			continue
		}
		isInNarrowerCycle := narrower != nil && narrower[e.from] == narrower[e.to]
		if isInNarrowerCycle || done[component[e.from]] {
			continue
		}
		done[component[e.from]] = true
		var cycle []*edge
		var proof []opID
		if !c.isAtReportLimit(kind, guarantee) {
			cycle = g.findShortestCycle(e, edgeTypes, component)
			for _, e := range cycle {
				proof = append(proof, e.earlier, e.later)
			}
		}
		c.reportAnomaly(kind, guarantee, func() string { return c.formatCycle(cycle) }, proof...)
	}
}

// formatCycle describes the first maxStepCount data dependencies of cycle.
func (c *checker) formatCycle(cycle []*edge) string {
	const maxStepCount = 6
	var steps []string
	for _, e := range cycle {
		if e.edgeType == realtime {
			continue
		}
		if len(steps) == maxStepCount {
			steps = append(steps, "and so on")
			break
		}
		first, second := c.getRecord(e.earlier), c.getRecord(e.later)
		if e.edgeType == wr {
			steps = append(steps, fmt.Sprintf("%s read %s from %s", c.getClientName(e.later), c.formatRecord(first), c.getClientName(e.earlier)))
		} else {
			steps = append(steps, fmt.Sprintf("%s wrote %s after %s of %s", c.getClientName(e.later), c.formatRecord(second), c.formatLabel(first.Record), c.getClientName(e.earlier)))
		}
	}
	hasRealtimeEdge := slices.ContainsFunc(cycle, func(e *edge) bool { return e.edgeType == realtime })
	return "no serial order of the calls " + selectValue(hasRealtimeEdge, "that respects the clock ", "") + "explains this: " + strings.Join(steps, "; ")
}

// span is a node of the graph: a transaction, or a send or poll outside any.
type span struct {
	start, end time.Duration // end is Never unless it succeeded
	writes     bool
}

// buildSpans returns a span for each transaction and, if includeTolerated, for each other send
// and poll. nodes maps each op to its span, or to none.
func (c *checker) buildSpans(includeTolerated bool) (spans []span, nodes []int32) {
	spans = make([]span, len(c.Txns), len(c.Txns)+len(c.records))
	nodes = make([]int32, len(c.Ops))
	for i, t := range c.Txns {
		spans[i] = span{start: t.Begin, end: selectValue(t.Outcome == OK, t.End, Never)}
	}
	for i := range c.Ops {
		op := &c.Ops[i]
		needsOwnSpan := includeTolerated && op.Txn == 0 && (op.Kind == Send || op.Kind == Read)
		switch {
		case !needsOwnSpan:
			nodes[i] = int32(op.Txn - 1) // none outside a transaction
		case i > 0 && areReadsOfOnePoll(&c.Ops[i-1], op):
			nodes[i] = nodes[i-1]
		default:
			nodes[i] = int32(len(spans))
			spans = append(spans, span{start: op.Start, end: selectValue(c.links[i].entry != none, op.End, Never)})
		}
		if op.Kind == Send && nodes[i] != none {
			spans[nodes[i]].writes = true
		}
	}
	return spans, nodes
}

// areReadsOfOnePoll reports whether one poll returned both a and b, which is in no transaction.
func areReadsOfOnePoll(a, b *Op) bool {
	return a.Kind == Read && b.Kind == Read && a.Client == b.Client && isSameTxnOrPoll(a, b)
}

// buildDependencyGraph returns the graph of wr edges, with ww and realtime edges too if
// includeTolerated.
func (c *checker) buildDependencyGraph(includeTolerated bool) *graph {
	spans, nodes := c.buildSpans(includeTolerated)
	// One node for the end time of each span, linked in time order, encodes the O(n²)
	// real-time edges in O(n).
	ended := make([]int32, 0, len(spans))
	for n, s := range spans {
		if includeTolerated && s.end != Never {
			ended = append(ended, int32(n))
		}
	}
	slices.SortFunc(ended, func(a, b int32) int { return cmp.Or(cmp.Compare(spans[a].end, spans[b].end), int(a-b)) })
	getEndTimeNode := func(k int) int32 { return int32(len(spans) + k) }

	return newGraph(len(spans)+len(ended), func(add func(edge)) {
		addDependency := func(edgeType dependency, earlier, later opID) {
			if earlier == none || later == none {
				return
			}
			from, to := nodes[earlier], nodes[later]
			if from == to || from == none || to == none {
				return
			}
			// A read-only span has only real-time edges out of it, so an edge into it is
			// redundant if a real-time edge already implies it.
			if spans[to].writes || spans[from].end >= spans[to].start {
				add(edge{from, to, earlier, later, edgeType})
			}
		}
		for i := range opID(len(c.Ops)) {
			if c.Ops[i].Kind == Read {
				addDependency(wr, c.getRecord(i).send, i)
			}
		}
		if !includeTolerated {
			return
		}
		for p := range c.logs {
			prev := opID(none)
			for _, id := range c.logs[p].entries {
				if r := &c.records[c.entries[id].record]; r.firstEntry == id {
					addDependency(ww, prev, r.send)
					prev = r.send
				}
			}
		}
		for k, n := range ended {
			add(edge{n, getEndTimeNode(k), none, none, realtime})
			if k > 0 {
				add(edge{getEndTimeNode(k - 1), getEndTimeNode(k), none, none, realtime})
			}
		}
		for n, s := range spans {
			k := sort.Search(len(ended), func(k int) bool { return spans[ended[k]].end >= s.start })
			if k > 0 {
				add(edge{getEndTimeNode(k - 1), int32(n), none, none, realtime})
			}
		}
	})
}
