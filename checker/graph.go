package checker

import "slices"

// dependency is a bit set of edge types between transactions, named as in Adya's thesis.
type dependency uint8

const (
	ww       dependency = 1 << iota // wrote the next record of a log
	wr                              // read its record
	realtime                        // began after it ended
)

type edge struct {
	from, to       int32
	earlier, later opID
	edgeType       dependency
}

// graph is a directed graph in two flat slices, as it can have millions of nodes.
type graph struct {
	edges []edge  // by from
	first []int32 // node n's edges are edges[first[n]:first[n+1]]

	// Buffers that every call of findComponents reuses.
	lowLinks, stack []int32
	path            []dfsFrame
}

// dfsFrame is one level of the depth-first search: a node, its next edge and its preorder
// number.
type dfsFrame struct{ node, edge, number int32 }

// newGraph calls forEachEdge twice: to count the edges of each node, and then to store them.
func newGraph(nodeCount int, forEachEdge func(add func(edge))) *graph {
	next := make([]int32, nodeCount+2)
	forEachEdge(func(e edge) { next[e.from+2]++ })
	for n := range nodeCount {
		next[n+2] += next[n+1]
	}
	g := &graph{
		edges: make([]edge, next[nodeCount+1]), first: next[:nodeCount+1],
		lowLinks: make([]int32, nodeCount), stack: make([]int32, 0, nodeCount), path: make([]dfsFrame, 0, nodeCount),
	}
	forEachEdge(func(e edge) {
		g.edges[next[e.from+1]] = e
		next[e.from+1]++
	})
	return g
}

// findComponents labels each node with its strongly connected component, by
// Tarjan's algorithm without recursion.
func (g *graph) findComponents(edgeTypes dependency) []int32 {
	nodeCount := len(g.first) - 1
	component := make([]int32, nodeCount)
	lowLinks := g.lowLinks
	stack := g.stack
	path := g.path
	clear(lowLinks)
	const finished = 1<<31 - 1
	var visited int32
	visitNode := func(n int32) {
		visited++
		lowLinks[n] = visited
		path = append(path, dfsFrame{n, g.first[n], visited})
		stack = append(stack, n)
	}
	for root := range int32(nodeCount) {
		if lowLinks[root] == 0 {
			visitNode(root)
		}
		for len(path) > 0 {
			f := &path[len(path)-1]
			if f.edge < g.first[f.node+1] {
				e := &g.edges[f.edge]
				if e.edgeType&edgeTypes != 0 {
					if lowLinks[e.to] == 0 {
						visitNode(e.to)
						continue // this edge is examined again once e.to is finished
					}
					lowLinks[f.node] = min(lowLinks[f.node], lowLinks[e.to])
				}
				f.edge++
				continue
			}
			for lowLinks[f.node] == f.number {
				n := stack[len(stack)-1]
				stack = stack[:len(stack)-1]
				component[n] = f.node
				lowLinks[n] = finished
			}
			path = path[:len(path)-1]
		}
	}
	return component
}

// findShortestCycle returns a shortest cycle that starts with an edge inside a component.
func (g *graph) findShortestCycle(start *edge, edgeTypes dependency, component []int32) []*edge {
	incomingEdges := map[int32]*edge{start.to: start}
	for queue := []int32{start.to}; incomingEdges[start.from] == nil; queue = queue[1:] {
		for i := g.first[queue[0]]; i < g.first[queue[0]+1]; i++ {
			e := &g.edges[i]
			isUsable := e.edgeType&edgeTypes != 0 && component[e.to] == component[e.from]
			if isUsable && incomingEdges[e.to] == nil {
				incomingEdges[e.to] = e
				queue = append(queue, e.to)
			}
		}
	}
	cycle := []*edge{incomingEdges[start.from]}
	for cycle[len(cycle)-1] != start {
		cycle = append(cycle, incomingEdges[cycle[len(cycle)-1].from])
	}
	slices.Reverse(cycle)
	return cycle
}
