package group

import (
	"slices"
	"strconv"

	"github.com/txnsim/txnsim/model/kafka"
)

// Status is a snapshot of one group's in-memory state.
type Status struct {
	ID         kafka.GroupID
	State      string
	Generation int32
	Members    []string
	Committed  []kafka.PartitionOffset
	Pending    []kafka.PartitionOffset // in transactions that have no marker yet
}

// Key implements sim.StateSnapshot.
func (s Status) Key() string { return "group " + string(s.ID) }

// Equal reports whether s and o have the same state, generation, members and offsets.
func (s Status) Equal(o Status) bool {
	return s.State == o.State && s.Generation == o.Generation && slices.Equal(s.Members, o.Members) &&
		slices.Equal(s.Committed, o.Committed) && slices.Equal(s.Pending, o.Pending)
}

// YieldStatuses yields every group that the coordinator has loaded, for a trace.
func (c *Coordinator) YieldStatuses(yield func(Status) bool) {
	for _, s := range c.All {
		for _, g := range s.State.ordered {
			if !yield(g.buildStatus()) {
				return
			}
		}
	}
}

var stateNames = map[classicGroupState]string{empty: "Empty", preparingRebalance: "PreparingRebalance", completingRebalance: "CompletingRebalance", stable: "Stable"}

// buildStatus returns a snapshot of the group under either protocol.
func (g *group) buildStatus() Status {
	s := Status{ID: g.id, State: stateNames[g.state], Generation: g.generation}
	for _, m := range g.members {
		s.Members = append(s.Members, m.id)
	}
	if cg := g.consumers; cg != nil {
		s.State = cg.computeStateName()
		s.Generation = cg.epoch
		for _, m := range cg.members {
			s.Members = append(s.Members, m.id)
		}
	}
	for o := range g.offsets.yieldUnexpired {
		s.Committed = append(s.Committed, *o.PartitionOffset)
	}
	for _, o := range g.offsets.pending {
		s.Pending = append(s.Pending, *o.PartitionOffset)
	}
	return s
}

// computeStateName returns the name of Kafka's ConsumerGroupState for the group.
func (cg *consumerGroup) computeStateName() string {
	switch {
	case len(cg.members) == 0:
		return "Empty"
	case cg.epoch > cg.targetEpoch:
		return "Assigning"
	case cg.isReconciling():
		return "Reconciling"
	default:
		return "Stable"
	}
}

// Summary returns the record's label in the timeline.
func (r *commitRecord) Summary() string {
	if r.expired {
		return "offsets expired"
	}
	return "offsets"
}

// Summary returns the record's label in the timeline.
func (r *consumerRecord) Summary() string { return "epoch " + strconv.Itoa(int(r.epoch)) }

// Summary returns the record's label in the timeline.
func (tombstone) Summary() string { return "group deleted" }

// Summary returns the record's label in the timeline.
func (s *groupMetadataRecord) Summary() string {
	return "generation " + strconv.Itoa(int(s.generation))
}
