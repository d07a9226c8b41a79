package consumer

import (
	"fmt"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Listener is a ConsumerRebalanceListener. Any of its functions may be nil. An
// eager rebalance revokes every partition, and the others only those that move.
type Listener struct {
	// Assigned receives the newly assigned partitions, which may be none.
	Assigned func([]client.TopicPartition)
	// Revoked is called before the partitions are reassigned, and can still commit their
	// offsets.
	Revoked func([]client.TopicPartition)
	// Lost replaces Revoked when the partitions may already have been reassigned.
	Lost func([]client.TopicPartition)
}

// FallibleListener is a Listener whose callbacks can fail, as Java's do by throwing. Poll returns
// the first error, wrapped; Close and Unsubscribe discard it.
//
// Lost partitions are dropped despite an error, and so are revoked ones under the classic protocol.
// Under the consumer protocol (KIP-848) those stay assigned, and the next Poll calls Revoked again.
// After an error from Assigned the partitions stay assigned, and the next Poll calls Assigned with none.
type FallibleListener struct {
	Assigned, Revoked, Lost func([]client.TopicPartition) error
}

func (l *FallibleListener) hasCallbacks() bool {
	return l.Assigned != nil || l.Revoked != nil || l.Lost != nil
}

func (c *Consumer) hasListener() bool {
	l := &c.Listener
	return l.Assigned != nil || l.Revoked != nil || l.Lost != nil || c.FallibleListener.hasCallbacks()
}

// resolveListener returns the callbacks in effect.
func (c *Consumer) resolveListener() FallibleListener {
	l := c.FallibleListener
	if !l.hasCallbacks() {
		l = FallibleListener{Assigned: adaptCallback(c.Listener.Assigned), Revoked: adaptCallback(c.Listener.Revoked), Lost: adaptCallback(c.Listener.Lost)}
	}
	if l.Lost == nil {
		l.Lost = l.Revoked
	}
	return l
}

func adaptCallback(callback func([]client.TopicPartition)) func([]client.TopicPartition) error {
	if callback == nil {
		return nil
	}
	return func(partitions []client.TopicPartition) error {
		callback(partitions)
		return nil
	}
}

// invokeCallback calls callback unless it is nil, and keeps the first error in listenerErr.
func (g *groupClient) invokeCallback(name string, callback func([]client.TopicPartition) error, partitions []*topicPartitionState) {
	if callback == nil {
		return
	}
	err := callback(toClientPartitions(partitions))
	if err != nil && g.listenerErr == nil {
		g.listenerErr = fmt.Errorf("the rebalance callback %s failed: %w", name, err)
	}
}

func toPartitions(assignment []*topicPartitionState) kafka.Partitions {
	partitions := make(kafka.Partitions, len(assignment))
	for i, assigned := range assignment {
		partitions[i] = assigned.tp
	}
	return partitions
}

// splitAssignment divides the assignment into the partitions that are not in retainedPartitions
// and those that are.
func (c *Consumer) splitAssignment(retainedPartitions kafka.Partitions) (revoked []*topicPartitionState, retained kafka.Partitions) {
	var isRetained kafka.PartitionMap[bool]
	for _, tp := range retainedPartitions {
		isRetained.Set(tp, true)
	}
	for _, assigned := range c.assignment {
		if isRetained.Get(assigned.tp) {
			retained = append(retained, assigned.tp)
		} else {
			revoked = append(revoked, assigned)
		}
	}
	return revoked, retained
}

// revokePartitions revokes the partitions that are not in retainedPartitions, and reports whether
// it revoked any.
func (g *groupClient) revokePartitions(retainedPartitions kafka.Partitions) bool {
	c := g.c
	revoked, retained := c.splitAssignment(retainedPartitions)
	if revoked == nil {
		return false
	}
	g.invokeCallback("Revoked", c.resolveListener().Revoked, revoked)
	if g.listenerErr != nil && c.cfg.ConsumerProtocol {
		return false
	}
	if c.node.IsObserved(event.KindPartitionsRevoked) {
		sim.Emit(c.node, event.PartitionsRevoked{Partitions: toPartitions(revoked), Group: g.member.Group})
	}
	c.setAssignment(retained)
	return true
}

// dropLostPartitions clears the assignment after calling Listener.Lost, or Listener.Revoked
// if Lost is nil.
func (g *groupClient) dropLostPartitions() {
	c := g.c
	if len(c.assignment) == 0 {
		return
	}
	if c.node.IsObserved(event.KindPartitionsLost) {
		sim.Emit(c.node, event.PartitionsLost{Partitions: toPartitions(c.assignment), Group: g.member.Group})
	}
	g.invokeCallback("Lost", c.resolveListener().Lost, c.assignment)
	c.setAssignment(nil)
}

// applyAssignment replaces the assignment with partitions and calls Listener.Assigned.
// isMemberEpoch is true under KIP-848.
func (g *groupClient) applyAssignment(partitions kafka.Partitions, isMemberEpoch bool) {
	c := g.c
	g.autoCommitAt = c.node.Now() + c.cfg.AutoCommitInterval
	added := c.setAssignment(partitions)
	if c.node.IsObserved(event.KindPartitionsAssigned) && (added != nil || len(partitions) == 0) {
		sim.Emit(c.node, event.PartitionsAssigned{
			Partitions: toPartitions(added), Group: g.member.Group, Generation: g.member.Generation, IsMemberEpoch: isMemberEpoch,
		})
	}
	g.invokeCallback("Assigned", c.resolveListener().Assigned, added)
}
