package search

import (
	"math/bits"
	"slices"
	"time"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// drawFault returns a fault of nextKind for the current step, without its trigger. It returns false if there is no target.
func (p *policy) drawFault(step *engine.Step) (policyFault, bool) {
	f := policyFault{Fault: sim.Fault{Kind: p.nextKind}, earliestEnd: sim.Never}
	if f.Kind == sim.Hold {
		p.drawHold(&f, step)
		return f, true
	}
	descriptor := f.Kind.Descriptor()
	if descriptor.Resource != "" {
		topics := p.log.ListTopics()
		if descriptor.Resource != kafka.TopicResource || len(topics) == 0 {
			return f, false
		}
		f.Target = chooseOne(&p.rand, topics)
		return f, true
	}
	target := p.chooseTarget(&descriptor, step)
	if target == nil {
		return f, false
	}
	p.focus.nodeIndexes = append(p.focus.nodeIndexes, target.Index())
	f.Target = formatTarget(target, step)
	f.nodeIndex = int32(target.Index())
	if descriptor.SuspendsProgram || f.Kind == sim.Partition {
		f.staleAfter = p.config.Broker.SessionTimeout
		if target.Role.Base() == sim.Application {
			f.staleAfter = p.config.Consumer.SessionTimeout
		}
	}
	if p.focus.isolatedIndex != engine.NoNode {
		f.Peers = p.listPeers(target, chooseOne(&p.rand, [][]sim.Role{{sim.Server}, {sim.Server}, {sim.Service}, {sim.Server, sim.Service}})...)
		p.setDuration(&f, step.At, p.chooseDuration(target.Role)+p.chooseDuration(target.Role))
		return f, true
	}
	f.At = p.chooseStartDelay(step)
	if descriptor.HasPeers {
		f.Peers = p.choosePeers(target)
	}
	if descriptor.HasDirection && p.rand.OneIn(5) {
		f.Direction = chooseOne(&p.rand, []sim.Direction{sim.Inbound, sim.Outbound})
	}
	if descriptor.HasDelay {
		f.Delay = chooseLogUniform(&p.rand, 20*time.Millisecond, 5*time.Second)
	}
	if descriptor.HasDuration {
		duration := p.chooseDuration(target.Role)
		if !descriptor.StopsProgram && target.Role.Base() == sim.Application { // it has little effect until a timeout expires
			duration = max(duration, p.chooseDuration(target.Role))
		}
		p.setDuration(&f, step.At+f.At, duration)
	}
	return f, true
}

// chooseTarget prefers the nodes of the step and of the focus. It returns nil if no node is a valid target.
func (p *policy) chooseTarget(descriptor *sim.FaultDescriptor, step *engine.Step) *sim.Node {
	nodes := p.log.World().Nodes()
	if p.focus.isSenderForced {
		return nodes[step.From]
	}
	if p.focus.isolatedIndex != engine.NoNode {
		return nodes[p.focus.isolatedIndex]
	}
	applicationWeights := p.computeApplicationWeights()
	index := chooseWeighted(&p.rand, len(nodes), func(i int) int {
		node := nodes[i]
		isEndpoint := i == int(step.From) || i == int(step.To)
		hasName := p.isInitialNode(node) && p.log.World().Node(node.Alias()) == node
		if !slices.Contains(descriptor.Roles, node.Role) || !isEndpoint && !hasName || !node.Up() && !descriptor.HasPeers {
			return 0
		}
		weight := applicationWeights[i]
		switch node.Role {
		case sim.Server:
			weight = maxNodeWeight / 2
		case sim.Service: // a fault on the controller or a database mostly delays the run
			weight = maxNodeWeight / 8
		}
		if isEndpoint {
			weight *= 4
			if node.Role.Base() == sim.Application { // any other application is probably idle
				weight *= 4
			}
		}
		if slices.Contains(p.focus.nodeIndexes, i) {
			weight *= 3
		}
		if p.focus.includesRole(node.Role) {
			weight *= offFocusDivisor * offFocusDivisor
		}
		return weight
	})
	if index < 0 {
		return nil
	}
	return nodes[index]
}

const maxNodeWeight = 64

func (p *policy) addToClassSet(step *engine.Step) {
	for len(p.classSets) <= int(step.From) {
		p.classSets = append(p.classSets, 0)
	}
	p.classSets[step.From] |= 1 << (step.Class % 64)
}

// computeApplicationWeights returns a weight for each node that is an application. It grows with the number of
// classes of step that the node has taken, because a process with more code paths is more likely to have a bug.
func (p *policy) computeApplicationWeights() []int {
	nodes := p.log.World().Nodes()
	weights, maxWeight := make([]int, len(nodes)), 1
	for i, classSet := range p.classSets {
		if nodes[i].Role.Base() != sim.Application {
			continue
		}
		classCount := bits.OnesCount64(classSet)
		weights[i] = classCount * classCount * classCount
		maxWeight = max(maxWeight, weights[i])
	}
	for i := range weights {
		weights[i] = max(maxNodeWeight/16, maxNodeWeight*weights[i]/maxWeight)
	}
	return weights
}

// formatTarget prefers a name that is relative to the trigger, which stays valid when shrinking changes the seed.
func formatTarget(target *sim.Node, step *engine.Step) string {
	switch target.Index() {
	case int(step.From):
		return sim.Sender
	case int(step.To):
		return sim.Receiver
	default:
		return target.Alias()
	}
}

// choosePeers returns nil (every node), one server, or the nodes of some roles. A server
// that is partitioned from another server can become a lagging follower, and one partitioned from the controller is fenced.
func (p *policy) choosePeers(target *sim.Node) []string {
	var roles []sim.Role
	isSinglePeer := false
	switch n := p.rand.Below(10); {
	case n < 1 || n < 5 && target.Role != sim.Server:
		return nil
	case n < 3:
		roles = []sim.Role{sim.Service}
	case n < 5:
		roles = []sim.Role{sim.Server, sim.Service}
	case n < 7:
		roles = []sim.Role{chooseOne(&p.rand, []sim.Role{sim.Server, sim.Server, sim.Server, sim.Application})}
	default:
		roles = []sim.Role{sim.Server}
		isSinglePeer = true
	}
	peers := p.listPeers(target, roles...)
	if isSinglePeer && len(peers) > 0 {
		return []string{chooseOne(&p.rand, peers)}
	}
	return peers
}

func (p *policy) listPeers(target *sim.Node, roles ...sim.Role) (names []string) {
	for _, node := range p.log.World().Nodes()[:p.log.InitialNodeCount] {
		if node.Name != target.Alias() && slices.Contains(roles, node.Role.Base()) {
			names = append(names, node.Name)
		}
	}
	return names
}
