package group

import (
	"slices"

	"github.com/txnsim/txnsim/model/assignor"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

type memberState uint8

const (
	reconciled memberState = iota
	unrevoked              // it must revoke partitions before its epoch advances
	unreleased             // it waits for other members to revoke partitions
)

// memberAssignment is a member's current assignment and reconciliation state. Its slices are
// shared with log records and must not be modified.
type memberAssignment struct {
	state                memberState
	epoch, previousEpoch int32
	assigned, revoking   []assignedPartition
}

// assignedPartition is a partition and the member epoch at which it was assigned.
type assignedPartition struct {
	kafka.TopicPartition
	assignmentEpoch int32
}

func (p *memberAssignment) isReconciledTo(epoch int32) bool {
	return p.state == reconciled && p.epoch == epoch
}

func newPartitionSet(partitions []assignedPartition) (set kafka.PartitionMap[bool]) {
	for _, h := range partitions {
		set.Set(h.TopicPartition, true)
	}
	return set
}

// ownsRevokedPartitions reports whether owned overlaps revoking. A nil owned, which the
// heartbeat omitted, counts as an overlap.
func ownsRevokedPartitions(owned kafka.Partitions, revoking []assignedPartition) bool {
	set := newPartitionSet(revoking)
	return owned == nil || slices.ContainsFunc(owned, set.Get)
}

// prefersRangeAssignor reports whether more members request the range assignor than the
// default, uniform.
func (cg *consumerGroup) prefersRangeAssignor() bool {
	rangeMargin := 0
	for _, m := range cg.members {
		switch m.assignor {
		case config.RangeAssignor:
			rangeMargin++
		case config.UniformAssignor:
			rangeMargin--
		}
	}
	return rangeMargin > 0
}

// updateTargetAssignment computes every member's target for the group epoch, unless the
// targets are current or assignAfter has not passed.
func (cg *consumerGroup) updateTargetAssignment() {
	c := cg.g.c
	if cg.targetEpoch == cg.epoch || c.Node.Now() < cg.assignAfter {
		return
	}
	members := make([]assignor.Member, len(cg.members))
	assign := assignor.AssignUniform
	for i, m := range cg.members {
		members[i] = assignor.Member{ID: m.id, InstanceID: m.instanceID, Topics: m.topics, Owned: m.target}
	}
	if cg.prefersRangeAssignor() {
		assign = assignor.AssignRange
	}
	assign(c.broker.Image(), members)
	for i, m := range cg.members {
		if !slices.Equal(m.target, members[i].Assigned) {
			if m.target != nil {
				c.Node.World().Reach(kafka.Rebalance)
			}
			m.target = members[i].Assigned
			cg.markMemberDirty(m)
		}
	}
	cg.targetEpoch = cg.epoch
	if cg.hasFeature(config.BatchedAssignment) {
		cg.assignAfter = c.Node.Now() + c.cfg.Broker.ConsumerAssignmentInterval
	}
}

// reconcileMember models CurrentAssignmentBuilder. A partition is assigned to its new owner
// only after the previous owner has acknowledged its revocation or has been removed.
func (cg *consumerGroup) reconcileMember(m *consumerMember, owned kafka.Partitions) {
	next := memberAssignment{state: unrevoked, epoch: m.epoch, previousEpoch: m.epoch}
	isAwaitingRevocation := m.state == unrevoked && ownsRevokedPartitions(owned, m.revoking)
	var retained kafka.PartitionMap[bool]
	for _, tp := range m.target {
		retained.Set(tp, true)
	}
	if isAwaitingRevocation { // the assignment is unchanged, except for topics that m has unsubscribed from
		retained = newPartitionSet(m.assigned)
		next.revoking = slices.Clone(m.revoking)
	}
	for _, h := range m.assigned {
		if retained.Get(h.TopicPartition) && slices.Contains(m.topics, h.Topic.Name) {
			next.assigned = append(next.assigned, h)
		} else {
			next.revoking = append(next.revoking, h)
		}
	}
	switch {
	case isAwaitingRevocation && len(next.assigned) == len(m.assigned):
		return
	case len(next.revoking) == 0 || !ownsRevokedPartitions(owned, next.revoking):
		cg.advanceToTargetEpoch(m, &next)
	}
	hasEpochChanged := next.epoch != m.epoch || next.previousEpoch != m.previousEpoch
	if next.state != m.state || hasEpochChanged || !slices.Equal(next.assigned, m.assigned) {
		m.memberAssignment = next
		m.resetRevocationTimer()
		cg.markMemberDirty(m)
	}
}

// advanceToTargetEpoch moves next to the target epoch and adds the target partitions that no
// other member owns. m must have nothing left to revoke.
func (cg *consumerGroup) advanceToTargetEpoch(m *consumerMember, next *memberAssignment) {
	next.state = reconciled
	next.epoch = cg.targetEpoch
	next.revoking = nil
	var owners kafka.PartitionMap[*consumerMember]
	for _, other := range cg.members {
		for _, h := range other.assigned {
			owners.Set(h.TopicPartition, other)
		}
		for _, h := range other.revoking {
			if other != m {
				owners.Set(h.TopicPartition, other)
			}
		}
	}
	for _, tp := range m.target {
		owner := owners.Get(tp)
		switch {
		case owner == m || !slices.Contains(m.topics, tp.Topic.Name):
			continue
		case owner != nil:
			next.state = unreleased
		default:
			next.assigned = append(next.assigned, assignedPartition{tp, cg.targetEpoch})
			sim.Emit(cg.g.c.Node, event.PartitionGranted{Partition: tp, Member: m.id, Group: cg.g.id})
		}
	}
}

func (m *consumerMember) resetRevocationTimer() {
	m.revocationTimer.Stop()
	if m.state == unrevoked {
		m.revocationTimer.ScheduleIn(m.rebalanceTimeout)
	}
}
