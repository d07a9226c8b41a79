package group

import (
	"cmp"
	"slices"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// HandleConsumerGroupHeartbeat processes a join, leave or heartbeat, and calls reply when
// r.Reply is set.
func (c *Coordinator) HandleConsumerGroupHeartbeat(r *kafka.ConsumerGroupHeartbeat, reply func()) {
	cg, err := c.findConsumerGroup(r)
	if err == kafka.None {
		if r.Generation < kafka.JoinEpoch {
			err = cg.handleLeave(r)
		} else {
			err = cg.handleHeartbeat(r)
		}
	}
	r.Reply.Error = err
	if err != kafka.None {
		reply()
		return
	}
	cg.writeChanges(c.newPendingResponse(&r.Reply.Error, reply).done)
}

// findConsumerGroup validates r and returns its group. A join creates the group or converts
// an empty one.
func (c *Coordinator) findConsumerGroup(r *kafka.ConsumerGroupHeartbeat) (*consumerGroup, kafka.Error) {
	isJoin := r.Generation == kafka.JoinEpoch
	notFoundErr := kafka.GroupIDNotFound
	lacksID := r.Group == "" || r.ID == "" && !isJoin || r.Generation == kafka.StaticLeaveEpoch && r.InstanceID == ""
	isInvalidJoin := isJoin && (r.RebalanceTimeout < 0 || r.Topics == nil || r.Owned == nil || len(r.Owned) > 0)
	switch {
	case !c.cfg.HasConsumerProtocol():
		return nil, kafka.UnsupportedVersion
	case lacksID, isInvalidJoin, r.Generation < kafka.StaticLeaveEpoch:
		return nil, kafka.InvalidRequest
	case r.Assignor != "" && r.Assignor != config.UniformAssignor && r.Assignor != config.RangeAssignor:
		return nil, kafka.UnsupportedAssignor
	case isJoin:
		notFoundErr = kafka.None
	}
	g, err := c.findGroup(r.Group, notFoundErr)
	switch {
	case err != kafka.None:
		return nil, err
	case g.consumers != nil || isJoin && g.isEmpty():
		return g.convertToConsumerGroup(), kafka.None
	default:
		return nil, kafka.GroupIDNotFound
	}
}

// validateMember looks a member up by its instance id if from has one, and otherwise by its
// member id.
func (cg *consumerGroup) validateMember(from kafka.Member) (*consumerMember, kafka.Error) {
	m := cg.findMember(from.ID)
	if from.InstanceID != "" {
		m = cg.findStaticMember(from.InstanceID)
	}
	switch {
	case m == nil:
		return nil, kafka.UnknownMemberID
	case m.id != from.ID:
		return nil, kafka.FencedInstanceID
	default:
		return m, kafka.None
	}
}

// handleLeave removes a member. At StaticLeaveEpoch the member instead retains its
// assignment until its session expires.
func (cg *consumerGroup) handleLeave(r *kafka.ConsumerGroupHeartbeat) kafka.Error {
	m, err := cg.validateMember(r.Member)
	if err != kafka.None {
		return err
	}
	r.Reply.MemberID = r.ID
	r.Reply.Epoch = r.Generation
	if r.Generation == kafka.LeaveEpoch {
		sim.Emit(cg.g.c.Node, event.MemberLeft{Member: m.id, Group: cg.g.id})
		cg.removeMember(m)
		return kafka.None
	}
	sim.Emit(cg.g.c.Node, event.StaticMemberLeft{Member: m.id, Group: cg.g.id})
	m.epoch = kafka.StaticLeaveEpoch
	m.revoking = nil
	m.assigned = slices.Clone(m.assigned)
	for i := range m.assigned {
		m.assigned[i].assignmentEpoch = 0
	}
	m.revocationTimer.Stop()
	cg.markMemberDirty(m)
	return kafka.None
}

// getOrCreateMember returns the member for a heartbeat at JoinEpoch. Unlike in the classic
// protocol, a static member cannot replace one that has not left.
func (cg *consumerGroup) getOrCreateMember(r *kafka.ConsumerGroupHeartbeat) (*consumerMember, kafka.Error) {
	id := r.ID
	if id == "" { // before KIP-1082 the coordinator generated the member id
		id = cg.g.c.newMemberID("member")
	}
	m := cg.findMember(id)
	if r.InstanceID != "" {
		if old := cg.findStaticMember(r.InstanceID); old != nil {
			if old.epoch != kafka.StaticLeaveEpoch || m != nil && m != old {
				sim.Emit(cg.g.c.Node, event.InstanceIDInUse{Member: old.id, InstanceID: old.instanceID, Group: cg.g.id})
				return nil, kafka.UnreleasedInstanceID
			}
			m = old
			cg.removedMemberIDs = append(cg.removedMemberIDs, old.id)
			m.id = id
			m.epoch = kafka.JoinEpoch
			m.previousEpoch = kafka.JoinEpoch
		}
	}
	if m == nil {
		m = cg.addMember(id)
	} else if !cg.hasFeature(config.RejoinAtEpochZero) && !m.isEpochValid(r) {
		return nil, kafka.FencedMemberEpoch
	}
	m.instanceID = cmp.Or(r.InstanceID, m.instanceID)
	cg.markMemberDirty(m)
	return m, kafka.None
}

// isEpochValid accepts the current member epoch. It also accepts the previous one, since a
// response can be lost, if r.Owned is a subset of the assignment.
func (m *consumerMember) isEpochValid(r *kafka.ConsumerGroupHeartbeat) bool {
	if r.Generation == m.epoch {
		return true
	}
	assigned := newPartitionSet(m.assigned)
	isUnassigned := func(tp kafka.TopicPartition) bool { return !assigned.Get(tp) }
	isPreviousEpoch := r.Generation < m.epoch && r.Generation == m.previousEpoch
	return isPreviousEpoch && r.Owned != nil && !slices.ContainsFunc(r.Owned, isUnassigned)
}

// handleHeartbeat updates the member's subscription, reconciles its assignment and fills in
// r.Reply.
func (cg *consumerGroup) handleHeartbeat(r *kafka.ConsumerGroupHeartbeat) (err kafka.Error) {
	var m *consumerMember
	if r.Generation == kafka.JoinEpoch {
		m, err = cg.getOrCreateMember(r)
	} else {
		m, err = cg.validateMember(r.Member)
		if err == kafka.None && !m.isEpochValid(r) {
			err = kafka.FencedMemberEpoch
		}
	}
	if err != kafka.None {
		return err
	}
	resubscribed := cg.updateMember(m, r)
	cg.updateTargetAssignment()
	before := m.assigned
	if resubscribed || !m.isReconciledTo(cg.targetEpoch) {
		cg.reconcileMember(m, r.Owned)
	}
	cfg := &cg.g.c.cfg.Broker
	m.sessionTimer.ScheduleIn(cfg.ConsumerSessionTimeout)
	r.Reply.MemberID = m.id
	r.Reply.Epoch = m.epoch
	r.Reply.HeartbeatInterval = cfg.ConsumerHeartbeatInterval
	// After an error a member sends a full request, whose response includes the assignment.
	isFullRequest := r.RebalanceTimeout >= 0 && r.Topics != nil && r.Owned != nil
	if isFullRequest || !slices.Equal(before, m.assigned) || cg.g.c.cfg.Features.Has(config.AssignmentInEveryHeartbeat) {
		r.Reply.Assignment = make(kafka.Partitions, len(m.assigned))
		for i, h := range m.assigned {
			r.Reply.Assignment[i] = h.TopicPartition
		}
	}
	return kafka.None
}

// updateMember applies the fields of r to m, and increments the group epoch if the
// subscription, the preferred assignor or the topic metadata has changed.
func (cg *consumerGroup) updateMember(m *consumerMember, r *kafka.ConsumerGroupHeartbeat) (resubscribed bool) {
	if r.RebalanceTimeout >= 0 && r.RebalanceTimeout != m.rebalanceTimeout {
		m.rebalanceTimeout = r.RebalanceTimeout
		cg.markMemberDirty(m)
	}
	if r.Topics != nil {
		topics := slices.Compact(slices.Sorted(slices.Values(r.Topics)))
		resubscribed = !slices.Equal(topics, m.topics)
		if resubscribed {
			m.topics = topics
			cg.markMemberDirty(m)
		}
	}
	needsEpochBump := resubscribed
	if r.Assignor != "" && r.Assignor != m.assignor {
		before := cg.prefersRangeAssignor()
		m.assignor = r.Assignor
		cg.markMemberDirty(m)
		needsEpochBump = needsEpochBump || cg.prefersRangeAssignor() != before
	}
	if image := cg.g.c.broker.Image(); needsEpochBump || image != cg.lastImage {
		before := cg.topicsHash
		cg.lastImage = image
		cg.topicsHash = cg.hashTopics()
		needsEpochBump = needsEpochBump || cg.topicsHash != before
	}
	if needsEpochBump {
		cg.epoch++
	}
	return resubscribed
}
