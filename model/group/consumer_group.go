package group

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/coordinator"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// consumerGroup models Kafka's ConsumerGroup (KIP-848). A membership or subscription change
// increments the group epoch; each member then reconciles to its new target assignment
// independently.
type consumerGroup struct {
	g *group
	groupEpochs
	members   []*consumerMember
	lastImage *kafka.Image

	// The changes since the last write.
	savedEpochs      groupEpochs
	dirtyMembers     []*consumerMember
	removedMemberIDs []string
}

type groupEpochs struct {
	epoch       int32
	targetEpoch int32
	topicsHash  uint64
	assignAfter time.Duration // the earliest time of the next target assignment
}

type consumerInfo struct {
	id, instanceID   string
	topics           []string
	assignor         string
	rebalanceTimeout time.Duration
	target           kafka.Partitions
	memberAssignment
}

type consumerMember struct {
	consumerInfo
	isDirty                       bool
	sessionTimer, revocationTimer *sim.Timer
}

// consumerRecord is the log record of one change to a consumer group.
type consumerRecord struct {
	group kafka.GroupID
	groupEpochs
	removedMemberIDs []string
	members          []consumerInfo
}

func (r *consumerRecord) CoordinatorKey() string { return string(r.group) }

func (cg *consumerGroup) hasFeature(feature config.Feature) bool {
	return cg.g.c.cfg.Features.Has(feature)
}

func (g *group) isEmpty() bool {
	return g.state == empty && (g.consumers == nil || len(g.consumers.members) == 0)
}

// convertToConsumerGroup switches an empty group to the consumer protocol and retains its
// offsets. Online migration is not modelled, as with
// group.consumer.migration.policy=disabled.
func (g *group) convertToConsumerGroup() *consumerGroup {
	if g.consumers == nil {
		g.consumers = &consumerGroup{g: g}
		g.generationInfo = generationInfo{}
		if g.consumers.hasFeature(config.BatchedAssignment) {
			g.consumers.epoch = 1
			g.consumers.targetEpoch = 1 // a member needs an epoch while it waits for a target
		}
	}
	return g.consumers
}

// tryConvertToClassic switches an empty consumer group to the classic protocol, and reports
// whether the group is now classic.
func (g *group) tryConvertToClassic() bool {
	if g.consumers != nil && g.isEmpty() {
		g.consumers = nil
		g.writeMetadata(func(kafka.Error) {})
	}
	return g.consumers == nil
}

func (cg *consumerGroup) findMember(id string) *consumerMember {
	for _, m := range cg.members {
		if m.id == id {
			return m
		}
	}
	return nil
}

func (cg *consumerGroup) findStaticMember(instanceID string) *consumerMember {
	for _, m := range cg.members {
		if m.instanceID == instanceID {
			return m
		}
	}
	return nil
}

func (cg *consumerGroup) isSubscribedTo(topic string) bool {
	return slices.ContainsFunc(cg.members, func(m *consumerMember) bool { return slices.Contains(m.topics, topic) })
}

func (cg *consumerGroup) isReconciling() bool {
	return slices.ContainsFunc(cg.members, func(m *consumerMember) bool { return !m.isReconciledTo(cg.epoch) })
}

// addMember creates the member id, which is removed if its session or revocation timer
// fires.
func (cg *consumerGroup) addMember(id string) *consumerMember {
	m := &consumerMember{consumerInfo: consumerInfo{id: id, memberAssignment: memberAssignment{previousEpoch: -1}}}
	expire := func(timeout event.MemberTimeout) {
		sim.Emit(cg.g.c.Node, event.MemberRemoved{Member: m.id, Group: cg.g.id, Timeout: timeout})
		cg.removeMember(m)
		cg.writeChanges(func(kafka.Error) {})
	}
	m.sessionTimer = cg.g.newTimer(func() { expire(event.SessionTimeout) })
	m.revocationTimer = cg.g.newTimer(func() { expire(event.RevocationTimeout) })
	cg.members = append(cg.members, m)
	return m
}

// removeMember removes m and increments the group epoch.
func (cg *consumerGroup) removeMember(m *consumerMember) {
	m.sessionTimer.Stop()
	m.revocationTimer.Stop()
	cg.members = slices.DeleteFunc(cg.members, func(other *consumerMember) bool { return other == m })
	cg.removedMemberIDs = append(cg.removedMemberIDs, m.id)
	cg.topicsHash = cg.hashTopics()
	cg.epoch++
	if len(cg.members) == 0 {
		cg.targetEpoch = cg.epoch
		cg.assignAfter = 0
	}
}

// hashTopics returns a hash of the subscribed topics' IDs and partition counts.
func (cg *consumerGroup) hashTopics() (hash uint64) {
	for _, t := range cg.g.c.broker.Image().Topics {
		if cg.isSubscribedTo(t.Name) {
			hash = sim.HashCombine(sim.HashCombine(hash, uint64(t.ID)), uint64(len(t.Partitions)))
		}
	}
	return hash
}

// markMemberDirty includes m in the next record that writeChanges appends.
func (cg *consumerGroup) markMemberDirty(m *consumerMember) {
	if !m.isDirty {
		m.isDirty = true
		cg.dirtyMembers = append(cg.dirtyMembers, m)
	}
}

// writeChanges appends the changes since the last write, and calls done once the log is
// replicated to its end.
func (cg *consumerGroup) writeChanges(done func(kafka.Error)) {
	if cg.groupEpochs == cg.savedEpochs && len(cg.dirtyMembers) == 0 {
		cg.g.c.awaitPendingWrites(cg.g.shard, done)
		return
	}
	r := &consumerRecord{group: cg.g.id, groupEpochs: cg.groupEpochs, removedMemberIDs: cg.removedMemberIDs}
	for _, m := range cg.dirtyMembers {
		m.isDirty = false
		r.members = append(r.members, m.consumerInfo)
	}
	cg.savedEpochs = cg.groupEpochs
	cg.dirtyMembers = cg.dirtyMembers[:0]
	cg.removedMemberIDs = nil
	cg.g.writeBatch(new(coordinator.NewBatch(r, 1)), log.Unverified, done)
}

// replayRecord applies r during a load.
func (cg *consumerGroup) replayRecord(r *consumerRecord) {
	cg.groupEpochs = r.groupEpochs
	cg.savedEpochs = r.groupEpochs
	cg.members = slices.DeleteFunc(cg.members, func(m *consumerMember) bool { return slices.Contains(r.removedMemberIDs, m.id) })
	for _, info := range r.members {
		m := cg.findMember(info.id)
		if m == nil {
			m = cg.addMember(info.id)
		}
		m.consumerInfo = info
	}
}

// restartTimers restarts every member's session and revocation timeouts after a load.
func (cg *consumerGroup) restartTimers() {
	for _, m := range cg.members {
		m.sessionTimer.ScheduleIn(cg.g.c.cfg.Broker.ConsumerSessionTimeout)
		m.resetRevocationTimer()
	}
}

// validateOffsetCommit checks the member epoch of from. Kafka does not check partition
// ownership at the current epoch. With KIP-1251 an older epoch is valid for partitions that
// the member has owned since that epoch.
func (cg *consumerGroup) validateOffsetCommit(from kafka.Member, offsets []kafka.PartitionOffset) kafka.Error {
	m := cg.findMember(from.ID)
	switch {
	case m == nil:
		return kafka.UnknownMemberID
	case from.Generation == m.epoch:
		return kafka.None
	case from.Generation > m.epoch || !cg.hasFeature(config.AssignmentEpochs):
		return kafka.StaleMemberEpoch
	}
	var ownedAtEpoch kafka.PartitionMap[bool]
	for _, h := range slices.Concat(m.assigned, m.revoking) {
		ownedAtEpoch.Set(h.TopicPartition, h.assignmentEpoch <= from.Generation)
	}
	if slices.ContainsFunc(offsets, func(o kafka.PartitionOffset) bool { return !ownedAtEpoch.Get(o.TopicPartition) }) {
		return kafka.StaleMemberEpoch
	}
	return kafka.None
}

// validateOffsetFetch checks the member epoch, unless id is empty.
func (cg *consumerGroup) validateOffsetFetch(id string, epoch int32) kafka.Error {
	m := cg.findMember(id)
	switch {
	case id == "":
		return kafka.None
	case m == nil:
		return kafka.UnknownMemberID
	case m.epoch != epoch:
		return kafka.StaleMemberEpoch
	default:
		return kafka.None
	}
}
