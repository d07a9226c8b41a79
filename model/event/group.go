package event

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of the group coordinator.
var (
	KindMemberRemoved                 = sim.NewEventKind("group.member-removed", sim.Notable)
	KindMemberLeft                    = sim.NewEventKind("group.member-left", sim.Notable)
	KindStaticMemberLeft              = sim.NewEventKind("group.static-member-left", sim.Notable)
	KindStaticMemberFenced            = sim.NewEventKind("group.static-member-fenced", sim.Notable)
	KindInstanceIDInUse               = sim.NewEventKind("group.instance-id-in-use", sim.Notable)
	KindPartitionGranted              = sim.NewEventKind("group.partition-granted", sim.Notable)
	KindGroupLoaded                   = sim.NewEventKind("group.loaded", sim.Notable)
	KindOffsetWritten                 = sim.NewEventKind("group.offset-written", sim.Step)
	KindOffsetsRejected               = sim.NewEventKind("group.offsets-rejected", sim.Notable)
	KindOffsetExpired                 = sim.NewEventKind("group.offset-expired", sim.Notable)
	KindPendingOffsetsDropped         = sim.NewEventKind("group.pending-offsets-dropped", sim.Notable)
	KindOffsetsAcknowledgedByFollower = sim.NewEventKind("group.offsets-acknowledged-by-follower", sim.Notable)
)

// MemberRemoved is emitted when the coordinator removes a member after a timeout.
type MemberRemoved struct {
	Member  string
	Group   kafka.GroupID
	Timeout MemberTimeout
}

// Kind implements sim.Event.
func (MemberRemoved) Kind() *sim.EventKind { return KindMemberRemoved }

// Subjects implements sim.Event.
func (e MemberRemoved) Subjects() []subject.Subject {
	return collectSubjects(listMemberSubjects(e.Member), e.Group)
}

// Describe implements sim.Event.
func (e MemberRemoved) Describe() sim.Text {
	return sim.Textf("drops %s from group %v, as %v", e.Member, e.Group, e.Timeout)
}

// MemberLeft is emitted when a member leaves its group.
type MemberLeft struct {
	Member string
	Group  kafka.GroupID
}

// Kind implements sim.Event.
func (MemberLeft) Kind() *sim.EventKind { return KindMemberLeft }

// Subjects implements sim.Event.
func (e MemberLeft) Subjects() []subject.Subject {
	return collectSubjects(listMemberSubjects(e.Member), e.Group)
}

// Describe implements sim.Event.
func (e MemberLeft) Describe() sim.Text {
	return sim.Textf("lets %s leave group %v", e.Member, e.Group)
}

// StaticMemberLeft is emitted when a static member leaves and keeps its assignment.
type StaticMemberLeft struct {
	Member string
	Group  kafka.GroupID
}

// Kind implements sim.Event.
func (StaticMemberLeft) Kind() *sim.EventKind { return KindStaticMemberLeft }

// Subjects implements sim.Event.
func (e StaticMemberLeft) Subjects() []subject.Subject {
	return collectSubjects(listMemberSubjects(e.Member), e.Group)
}

// Describe implements sim.Event.
func (e StaticMemberLeft) Describe() sim.Text {
	return sim.Textf("keeps the place of %s in group %v until its session times out", e.Member, e.Group)
}

// StaticMemberFenced is emitted when a new member replaces the holder of an instance id.
type StaticMemberFenced struct {
	Member string
	Group  kafka.GroupID
}

// Kind implements sim.Event.
func (StaticMemberFenced) Kind() *sim.EventKind { return KindStaticMemberFenced }

// Subjects implements sim.Event.
func (e StaticMemberFenced) Subjects() []subject.Subject {
	return collectSubjects(listMemberSubjects(e.Member), e.Group)
}

// Describe implements sim.Event.
func (e StaticMemberFenced) Describe() sim.Text {
	return sim.Textf("fences %s in group %v, as another member has started with its instance id", e.Member, e.Group)
}

// InstanceIDInUse is emitted when a join fails with UNRELEASED_INSTANCE_ID.
type InstanceIDInUse struct {
	Member, InstanceID string
	Group              kafka.GroupID
}

// Kind implements sim.Event.
func (InstanceIDInUse) Kind() *sim.EventKind { return KindInstanceIDInUse }

// Subjects implements sim.Event.
func (e InstanceIDInUse) Subjects() []subject.Subject {
	return collectSubjects(listMemberSubjects(e.Member), e.Group)
}

// Describe implements sim.Event.
func (e InstanceIDInUse) Describe() sim.Text {
	return sim.Textf("refuses a new member of group %v, as %s still has the instance id %s", e.Group, e.Member, e.InstanceID)
}

// PartitionGranted is emitted when reconciliation assigns a partition to a member (KIP-848).
type PartitionGranted struct {
	Partition kafka.TopicPartition
	Member    string
	Group     kafka.GroupID
}

// Kind implements sim.Event.
func (PartitionGranted) Kind() *sim.EventKind { return KindPartitionGranted }

// Subjects implements sim.Event.
func (e PartitionGranted) Subjects() []subject.Subject {
	return collectSubjects(e.Partition, listMemberSubjects(e.Member), e.Group)
}

// Describe implements sim.Event.
func (e PartitionGranted) Describe() sim.Text {
	return sim.Textf("grants %v to %s in group %v, in its answer to a heartbeat", e.Partition, e.Member, e.Group)
}

// GroupLoaded is emitted when a new coordinator loads a group.
type GroupLoaded struct {
	Group        kafka.GroupID
	Generation   int32
	IsGroupEpoch bool // Generation is a group epoch (KIP-848)
}

// Kind implements sim.Event.
func (GroupLoaded) Kind() *sim.EventKind { return KindGroupLoaded }

// Subjects implements sim.Event.
func (e GroupLoaded) Subjects() []subject.Subject { return collectSubjects(e.Group) }

// Describe implements sim.Event.
func (e GroupLoaded) Describe() sim.Text {
	if e.IsGroupEpoch {
		return sim.Textf("takes over as coordinator of group %v, at epoch %d", e.Group, e.Generation)
	}
	return sim.Textf("takes over as coordinator of group %v, at generation %d", e.Group, e.Generation)
}

// OffsetWritten is emitted when the coordinator accepts a non-transactional commit for one partition.
type OffsetWritten struct {
	Group     kafka.GroupID
	Partition kafka.TopicPartition
	Offset    int64
	Previous  int64 // kafka.NoOffset if there was none
}

// Kind implements sim.Event.
func (OffsetWritten) Kind() *sim.EventKind { return KindOffsetWritten }

// Subjects implements sim.Event.
func (e OffsetWritten) Subjects() []subject.Subject {
	return collectSubjects(Offsets{{TopicPartition: e.Partition, Offset: e.Offset}}, e.Group)
}

// Describe implements sim.Event.
func (e OffsetWritten) Describe() sim.Text {
	text := sim.Textf("stores offset %d of %v for group %v", e.Offset, e.Partition, e.Group)
	if e.Previous <= e.Offset {
		return text
	}
	return sim.Textf("%v, overwriting the newer offset %d", text, e.Previous)
}

// OffsetsRejected is emitted when the coordinator fences a stale member's commit.
type OffsetsRejected struct {
	Member string
	Group  kafka.GroupID
	Error  kafka.Error
}

// Kind implements sim.Event.
func (OffsetsRejected) Kind() *sim.EventKind { return KindOffsetsRejected }

// Subjects implements sim.Event.
func (e OffsetsRejected) Subjects() []subject.Subject {
	return collectSubjects(listMemberSubjects(e.Member), e.Group)
}

// Describe implements sim.Event.
func (e OffsetsRejected) Describe() sim.Text {
	return sim.Textf("refuses the offsets of %s in group %v: %v", e.Member, e.Group, e.Error)
}

// OffsetExpired is emitted when the coordinator deletes a committed offset.
type OffsetExpired struct {
	Group     kafka.GroupID
	Partition kafka.TopicPartition
	Offset    int64
}

// Kind implements sim.Event.
func (OffsetExpired) Kind() *sim.EventKind { return KindOffsetExpired }

// Subjects implements sim.Event.
func (e OffsetExpired) Subjects() []subject.Subject { return collectSubjects(e.Partition, e.Group) }

// Describe implements sim.Event.
func (e OffsetExpired) Describe() sim.Text {
	return sim.Textf("deletes offset %d of %v in group %v, as offsets.retention.minutes has passed", e.Offset, e.Partition, e.Group)
}

// PendingOffsetsDropped is emitted when a failed write removes an acknowledged transactional offset.
type PendingOffsetsDropped struct {
	Offsets Offsets
	Group   kafka.GroupID
}

// Kind implements sim.Event.
func (PendingOffsetsDropped) Kind() *sim.EventKind { return KindPendingOffsetsDropped }

// Subjects implements sim.Event.
func (e PendingOffsetsDropped) Subjects() []subject.Subject {
	return collectSubjects(e.Offsets, e.Group)
}

// Describe implements sim.Event.
func (e PendingOffsetsDropped) Describe() sim.Text {
	return sim.Textf("drops the pending %v in group %v, because another write of that producer's offsets has failed", e.Offsets, e.Group)
}

// OffsetsAcknowledgedByFollower is emitted when a former coordinator completes a pending commit (KAFKA-20634).
type OffsetsAcknowledgedByFollower struct {
	Offsets Offsets
	Group   kafka.GroupID
}

// Kind implements sim.Event.
func (OffsetsAcknowledgedByFollower) Kind() *sim.EventKind { return KindOffsetsAcknowledgedByFollower }

// Subjects implements sim.Event.
func (e OffsetsAcknowledgedByFollower) Subjects() []subject.Subject {
	return collectSubjects(e.Offsets, e.Group)
}

// Describe implements sim.Event.
func (e OffsetsAcknowledgedByFollower) Describe() sim.Text {
	return sim.Textf("acknowledges %v for group %v as a follower, taking the new leader's high watermark for its own", e.Offsets, e.Group)
}
