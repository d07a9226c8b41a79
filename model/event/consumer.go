package event

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of the consumer.
var (
	KindRecordsPolled        = sim.NewEventKind("consumer.records-polled", sim.Step)
	KindPositionSet          = sim.NewEventKind("consumer.position-set", sim.Step)
	KindOffsetOutOfRange     = sim.NewEventKind("consumer.offset-out-of-range", sim.Notable)
	KindTruncationDetected   = sim.NewEventKind("consumer.truncation-detected", sim.Notable)
	KindOffsetCommitSent     = sim.NewEventKind("consumer.commit-sent", sim.Step)
	KindOffsetCommitFailed   = sim.NewEventKind("consumer.commit-failed", sim.Step)
	KindPartitionsAssigned   = sim.NewEventKind("consumer.partitions-assigned", sim.Notable)
	KindPartitionsRevoked    = sim.NewEventKind("consumer.partitions-revoked", sim.Notable)
	KindPartitionsLost       = sim.NewEventKind("consumer.partitions-lost", sim.Notable)
	KindPartitionsWithheld   = sim.NewEventKind("consumer.partitions-withheld", sim.Notable)
	KindPollIntervalExceeded = sim.NewEventKind("consumer.poll-interval-exceeded", sim.Notable)
	KindHeartbeatRejected    = sim.NewEventKind("consumer.heartbeat-rejected", sim.Notable)
)

// RecordsPolled is emitted when a poll returns records of one partition.
type RecordsPolled struct {
	Records   kafka.RecordIDs
	Partition kafka.TopicPartition
	Offset    int64
	Fetched   bool // observed as a fetch, because a real client's polls are not visible
}

// Kind implements sim.Event.
func (RecordsPolled) Kind() *sim.EventKind { return KindRecordsPolled }

// Subjects implements sim.Event.
func (e RecordsPolled) Subjects() []subject.Subject { return collectSubjects(e.Records, e.Partition) }

// Describe implements sim.Event.
func (e RecordsPolled) Describe() sim.Text {
	if e.Fetched {
		return sim.Textf("fetches %v from %v at offset %d", e.Records, e.Partition, e.Offset)
	}
	return sim.Textf("polls %v from %v at offset %d", e.Records, e.Partition, e.Offset)
}

// PositionSet is emitted when a consumer seeks, or initializes its position.
type PositionSet struct {
	Partition kafka.TopicPartition
	Offset    int64
	Origin    PositionOrigin
}

// Kind implements sim.Event.
func (PositionSet) Kind() *sim.EventKind { return KindPositionSet }

// Subjects implements sim.Event.
func (e PositionSet) Subjects() []subject.Subject { return collectSubjects(e.buildOffsets()) }

// Describe implements sim.Event.
func (e PositionSet) Describe() sim.Text {
	switch e.Origin {
	case PositionCommitted:
		return sim.Textf("starts from the committed %v", e.buildOffsets())
	case PositionEarliest:
		return sim.Textf("starts from the beginning, at %v", e.buildOffsets())
	case PositionLatest:
		return sim.Textf("follows auto.offset.reset=latest to %v", e.buildOffsets())
	case PositionFetched:
		return sim.Textf("is told to resume at %v", e.buildOffsets())
	case PositionMissing:
		return sim.Textf("is told that its group has no offset for %v", e.Partition)
	default:
		return sim.Textf("seeks to %v", e.buildOffsets())
	}
}

// OffsetOutOfRange is emitted when a fetch fails with OFFSET_OUT_OF_RANGE.
type OffsetOutOfRange struct {
	Partition kafka.TopicPartition
	Offset    int64
}

// Kind implements sim.Event.
func (OffsetOutOfRange) Kind() *sim.EventKind { return KindOffsetOutOfRange }

// Subjects implements sim.Event.
func (e OffsetOutOfRange) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e OffsetOutOfRange) Describe() sim.Text {
	return sim.Textf("finds offset %d of %v out of range", e.Offset, e.Partition)
}

// TruncationDetected is emitted when a consumer rewinds to the end of a truncated log (KIP-320).
type TruncationDetected struct {
	Partition kafka.TopicPartition
	From, To  int64
}

// Kind implements sim.Event.
func (TruncationDetected) Kind() *sim.EventKind { return KindTruncationDetected }

// Subjects implements sim.Event.
func (e TruncationDetected) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e TruncationDetected) Describe() sim.Text {
	return sim.Textf("finds that %v was truncated, and goes back from offset %d to %d", e.Partition, e.From, e.To)
}

// OffsetCommitSent is emitted when a consumer sends an OffsetCommit.
type OffsetCommitSent struct {
	Offsets Offsets
}

// Kind implements sim.Event.
func (OffsetCommitSent) Kind() *sim.EventKind { return KindOffsetCommitSent }

// Subjects implements sim.Event.
func (e OffsetCommitSent) Subjects() []subject.Subject { return collectSubjects(e.Offsets) }

// Describe implements sim.Event.
func (e OffsetCommitSent) Describe() sim.Text {
	return sim.Textf("commits %v", e.Offsets)
}

// OffsetCommitFailed is emitted when an OffsetCommit returns an error.
type OffsetCommitFailed struct {
	Offsets Offsets
	Error   kafka.Error
}

// Kind implements sim.Event.
func (OffsetCommitFailed) Kind() *sim.EventKind { return KindOffsetCommitFailed }

// Subjects implements sim.Event.
func (e OffsetCommitFailed) Subjects() []subject.Subject { return collectSubjects(e.Offsets) }

// Describe implements sim.Event.
func (e OffsetCommitFailed) Describe() sim.Text {
	return sim.Textf("gets %v for its commit of %v", e.Error, e.Offsets)
}

// PartitionsAssigned is emitted when a consumer accepts newly assigned partitions.
type PartitionsAssigned struct {
	Partitions    kafka.Partitions
	Group         kafka.GroupID
	Generation    int32
	IsMemberEpoch bool // Generation is a member epoch (KIP-848)
}

// Kind implements sim.Event.
func (PartitionsAssigned) Kind() *sim.EventKind { return KindPartitionsAssigned }

// Subjects implements sim.Event.
func (e PartitionsAssigned) Subjects() []subject.Subject {
	return collectSubjects(listPartitionSubjects(e.Partitions), e.Group)
}

// Describe implements sim.Event.
func (e PartitionsAssigned) Describe() sim.Text {
	if e.IsMemberEpoch {
		return sim.Textf("is given %v at epoch %d of group %v", e.Partitions, e.Generation, e.Group)
	}
	return sim.Textf("is given %v in generation %d of group %v", e.Partitions, e.Generation, e.Group)
}

// PartitionsRevoked is emitted when a consumer revokes partitions.
type PartitionsRevoked struct {
	Partitions kafka.Partitions
	Group      kafka.GroupID
}

// Kind implements sim.Event.
func (PartitionsRevoked) Kind() *sim.EventKind { return KindPartitionsRevoked }

// Subjects implements sim.Event.
func (e PartitionsRevoked) Subjects() []subject.Subject {
	return collectSubjects(listPartitionSubjects(e.Partitions), e.Group)
}

// Describe implements sim.Event.
func (e PartitionsRevoked) Describe() sim.Text {
	return sim.Textf("gives up %v in group %v", e.Partitions, e.Group)
}

// PartitionsLost is emitted when a consumer detects that it no longer owns its partitions.
type PartitionsLost struct {
	Partitions kafka.Partitions
	Group      kafka.GroupID
}

// Kind implements sim.Event.
func (PartitionsLost) Kind() *sim.EventKind { return KindPartitionsLost }

// Subjects implements sim.Event.
func (e PartitionsLost) Subjects() []subject.Subject {
	return collectSubjects(listPartitionSubjects(e.Partitions), e.Group)
}

// Describe implements sim.Event.
func (e PartitionsLost) Describe() sim.Text {
	return sim.Textf("learns that it has lost %v in group %v", e.Partitions, e.Group)
}

// PartitionsWithheld is emitted when a cooperative assignor leaves partitions unassigned for one round.
type PartitionsWithheld struct {
	Partitions kafka.Partitions
	Group      kafka.GroupID
}

// Kind implements sim.Event.
func (PartitionsWithheld) Kind() *sim.EventKind { return KindPartitionsWithheld }

// Subjects implements sim.Event.
func (e PartitionsWithheld) Subjects() []subject.Subject {
	return collectSubjects(listPartitionSubjects(e.Partitions), e.Group)
}

// Describe implements sim.Event.
func (e PartitionsWithheld) Describe() sim.Text {
	return sim.Textf("withholds %v in group %v, until its owner has let go and joined again", e.Partitions, e.Group)
}

// PollIntervalExceeded is emitted when a consumer leaves its group after max.poll.interval.ms.
type PollIntervalExceeded struct {
	Group kafka.GroupID
}

// Kind implements sim.Event.
func (PollIntervalExceeded) Kind() *sim.EventKind { return KindPollIntervalExceeded }

// Subjects implements sim.Event.
func (e PollIntervalExceeded) Subjects() []subject.Subject { return collectSubjects(e.Group) }

// Describe implements sim.Event.
func (e PollIntervalExceeded) Describe() sim.Text {
	return sim.Textf("leaves group %v, as it has not polled for max.poll.interval.ms", e.Group)
}

// HeartbeatRejected is emitted when a heartbeat response fences the consumer.
type HeartbeatRejected struct {
	Group kafka.GroupID
	Error kafka.Error
}

// Kind implements sim.Event.
func (HeartbeatRejected) Kind() *sim.EventKind { return KindHeartbeatRejected }

// Subjects implements sim.Event.
func (e HeartbeatRejected) Subjects() []subject.Subject { return collectSubjects(e.Group) }

// Describe implements sim.Event.
func (e HeartbeatRejected) Describe() sim.Text {
	return sim.Textf("gets %v from group %v, and must join it again", e.Error, e.Group)
}
