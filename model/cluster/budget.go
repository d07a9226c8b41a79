package cluster

import (
	"slices"

	"github.com/txnsim/txnsim/model/broker"
	"github.com/txnsim/txnsim/sim"
)

// faultBudget limits faults to Kafka's documented fault tolerance for three replicas and
// min.insync.replicas=2: while a broker recovers from data loss, no other broker fails
// (KIP-966). A crash without data loss is also excluded then, because the controller cannot
// distinguish it from a power loss, and so removes that replica from the ISR and ELR. Any
// number of brokers may be down if they lose no data.
type faultBudget struct {
	cluster    *Cluster
	recovering []recovery
}

// recovery is a broker's recovery state. Its values are ordered by severity.
type recovery uint8

const (
	healthy recovery = iota
	recoveringFromCrash
	recoveringFromDataLoss
)

func (b *faultBudget) allowFault(kind sim.FaultKind, target *sim.Node) bool {
	targetIndex := slices.Index(b.cluster.Brokers, target)
	if targetIndex < 0 {
		return true
	}
	severity := recoveringFromCrash
	if kind.Descriptor().LosesData {
		severity = recoveringFromDataLoss
	}
	for i, h := range b.cluster.hosts {
		if b.recovering[i] != healthy && b.cluster.isInSync(h) {
			b.recovering[i] = healthy
		}
		isOtherRecovering := i != targetIndex && b.recovering[i] != healthy
		if isOtherRecovering && max(b.recovering[i], severity) == recoveringFromDataLoss {
			return false
		}
	}
	b.recovering[targetIndex] = max(b.recovering[targetIndex], severity)
	return true
}

// isInSync reports whether a broker is serving, and in the ISR of all its partitions.
func (c *Cluster) isInSync(h *broker.Host) bool {
	if !h.IsServing() {
		return false
	}
	for p := range c.Image().Partitions {
		if p.Replicas.Has(h.ID) && !p.ISR.Has(h.ID) {
			return false
		}
	}
	return true
}
