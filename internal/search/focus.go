package search

import (
	"slices"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

// focus biases one run toward some kinds of fault and some nodes, which makes its faults
// more likely to interact (swarm testing).
type focus struct {
	kinds       []sim.FaultKind
	kindWeights []int
	// role is sim.Application or sim.Server, or sim.Observer for no preference.
	role sim.Role
	// nodeIndexes lists the nodes that the run's rare state or its earlier faults involve.
	nodeIndexes []int
	// isSenderForced makes the node that takes a step the target of a fault at that step.
	isSenderForced bool
	// isolatedIndex, unless it is engine.NoNode, is the server that the next fault partitions from the other servers or the controller.
	isolatedIndex int32
}

// offFocusDivisor is how much less likely a kind, role or node is if it is outside the focus.
const offFocusDivisor = 8

func drawFocus(r *sim.Rand, e *engine.Engine, role sim.Role) focus {
	kinds := e.Config.Faults.Kinds
	f := focus{kinds: kinds, role: role, isolatedIndex: engine.NoNode}
	for _, kind := range kinds {
		descriptor := kind.Descriptor()
		weight := max(1, descriptor.Weight)
		if r.OneIn(2) {
			weight *= offFocusDivisor
		}
		isTarget := func(node engine.Node) bool {
			return node.Role.Base() == role && slices.Contains(descriptor.Roles, node.Role)
		}
		if role == sim.Observer || slices.ContainsFunc(e.Topology.Nodes, isTarget) {
			weight *= offFocusDivisor * offFocusDivisor
		}
		f.kindWeights = append(f.kindWeights, weight)
	}
	return f
}

func chooseRole(r *sim.Rand) sim.Role {
	return chooseOne(r, []sim.Role{sim.Application, sim.Server, sim.Observer})
}

func (f *focus) chooseKind(r *sim.Rand) sim.FaultKind {
	return f.kinds[chooseWeighted(r, len(f.kinds), func(i int) int { return f.kindWeights[i] })]
}

func (f *focus) includesRole(role sim.Role) bool {
	return f.role == sim.Observer || (f.role == sim.Application) == (role.Base() == sim.Application)
}

// includesStep counts a message between an application and a server as the application's. A focus on
// applications also includes a server's notable events, after which a fault on an application can matter.
func (f *focus) includesStep(step *engine.Step) bool {
	if f.role == sim.Application {
		return step.IsApplication || step.IsNotable()
	}
	return f.role == sim.Observer || !step.IsApplication
}

// chooseWeighted returns an index below count with a probability proportional to its weight, or -1 if all weights are zero.
func chooseWeighted(r *sim.Rand, count int, getWeight func(index int) int) int {
	chosen, totalWeight := -1, 0
	for i := range count {
		weight := getWeight(i)
		totalWeight += weight
		if weight > 0 && r.Below(totalWeight) < weight {
			chosen = i
		}
	}
	return chosen
}
