package history

import (
	"time"

	"github.com/txnsim/txnsim/checker"
)

// resetTimeout is the maximum delay between a partition's first assignment and an offset reset that counts
// as part of it. OffsetFetch and ListOffsets take milliseconds in a fault-free run.
const resetTimeout = time.Second

type groupTopic struct {
	group, topic string
}

type groupPartition struct {
	group     string
	partition checker.PartitionID
}

// topicAssignment is a group's first assignment of any partition of a topic.
type topicAssignment struct {
	time           time.Duration
	partitionCount int
}

// partitionAssignment is a group's first assignment of one partition.
type partitionAssignment struct {
	time          time.Duration // the group must process the records sent after it, unless the reset meets resetDeadline
	resetDeadline time.Duration
	hasPosition   bool
}

// assignments holds each group's first assignments, from which History.GroupStarts is derived.
type assignments struct {
	byTopic     map[groupTopic]topicAssignment
	byPartition map[groupPartition]partitionAssignment
}

// RecordAssignment records that a member of group has been assigned a partition, of
// a topic that now has partitionCount. fetchMaxWait is the maximum time that the
// member's ListOffsets is queued behind a Fetch on the same connection.
func (r *Recorder) RecordAssignment(group string, id checker.PartitionID, partitionCount int, fetchMaxWait time.Duration) {
	a, key := &r.assignments, groupPartition{group, id}
	if _, assigned := a.byPartition[key]; assigned {
		return
	}
	if a.byPartition == nil {
		a.byTopic = map[groupTopic]topicAssignment{}
		a.byPartition = map[groupPartition]partitionAssignment{}
	}
	now, partition := r.world.Now(), r.Partitions[id]
	topicKey := groupTopic{group, partition.Topic}
	topic, started := a.byTopic[topicKey]
	if !started {
		topic = topicAssignment{now, partitionCount}
		a.byTopic[topicKey] = topic
	}
	if started && int(partition.Number) >= topic.partitionCount {
		// The partition was added after the group's first assignment, which must process all its records.
		a.byPartition[key] = partitionAssignment{time: topic.time, resetDeadline: topic.time}
		return
	}
	a.byPartition[key] = partitionAssignment{time: now, resetDeadline: now + fetchMaxWait + resetTimeout}
}

// RecordPosition records that a member of group has a position in an assigned
// partition that is not from a reset to latest. If it is the group's first, the
// group must process every record of the partition.
func (r *Recorder) RecordPosition(group string, id checker.PartitionID) {
	r.claimFirstPosition(groupPartition{group, id})
}

// RecordLatestReset records that at resetTime a member of group reset an assigned
// partition to the latest offset. If that is the group's first position in the
// partition, it adds a checker.GroupStart.
func (r *Recorder) RecordLatestReset(group string, id checker.PartitionID, offset int64, resetTime time.Duration) {
	assignment, isFirst := r.claimFirstPosition(groupPartition{group, id})
	if !isFirst {
		return
	}
	start := checker.GroupStart{Group: group, Partition: id, Offset: offset, Time: assignment.time}
	if resetTime <= assignment.resetDeadline {
		start.Time = resetTime
	}
	r.GroupStarts = append(r.GroupStarts, start)
}

func (r *Recorder) claimFirstPosition(key groupPartition) (assignment partitionAssignment, isFirst bool) {
	assignment, assigned := r.assignments.byPartition[key]
	if !assigned || assignment.hasPosition {
		return assignment, false
	}
	assignment.hasPosition = true
	r.assignments.byPartition[key] = assignment
	return assignment, true
}
