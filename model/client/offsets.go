package client

import (
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/kafka"
)

// CommitAttempt is the range of history operations, one for each partition, of one offset
// commit request.
type CommitAttempt struct{ first, end history.OpID }

// InvokeCommit records the start of a commit of offsets. op supplies Client, Reader and Txn.
func (n *Network) InvokeCommit(op checker.Op, offsets []kafka.PartitionOffset) CommitAttempt {
	first := history.OpID(len(n.Recorder.Ops))
	op.Kind = checker.CommitOffset
	for i := range offsets {
		op.Record.Partition = n.Recorder.PartitionID(offsets[i].TopicPartition)
		op.Offset = offsets[i].Offset
		n.Recorder.InvokeOp(op)
	}
	return CommitAttempt{first, first + history.OpID(len(offsets))}
}

// CompleteCommit records the outcome of the attempt c. An error that can follow the append,
// such as NOT_COORDINATOR, leaves the outcome unknown.
func (n *Network) CompleteCommit(c CommitAttempt, err kafka.Error) {
	outcome := checker.Failed
	if err == kafka.None {
		outcome = checker.OK
	} else if err.RequiresCoordinatorLookup() {
		outcome = checker.Unknown
	}
	for id := c.first; id < c.end; id++ {
		n.Recorder.CompleteOp(id, outcome)
	}
}

// ResolveOffsets converts offsets to their request form. It returns
// UNKNOWN_TOPIC_OR_PARTITION for a topic that is not in the metadata or a negative
// partition.
func (n *Network) ResolveOffsets(offsets []Offset) ([]kafka.PartitionOffset, error) {
	resolved := offsetSlab.Slice(n.Node.Arena(), len(offsets))
	for i, o := range offsets {
		t := n.Image.Topic(o.Topic)
		if t == nil || o.Partition < 0 {
			return nil, kafka.UnknownTopicOrPartition
		}
		resolved[i] = kafka.PartitionOffset{TopicPartition: kafka.TopicPartition{Topic: t.Topic, Partition: o.Partition}, Offset: o.Offset, LeaderEpoch: o.LeaderEpoch()}
	}
	return resolved, nil
}

// Offset is the position of the next record to read from a partition.
type Offset struct {
	TopicPartition
	Offset int64
	// epoch is the previous record's leader epoch plus one, so that the zero value means
	// kafka.NoEpoch.
	epoch int32
}

// NewOffset converts an offset from a response.
func NewOffset(o kafka.PartitionOffset) Offset {
	return Offset{TopicPartition{o.Topic.Name, o.Partition}, o.Offset, o.LeaderEpoch + 1}
}

// LeaderEpoch returns the epoch of the record before the offset, or kafka.NoEpoch.
func (o Offset) LeaderEpoch() int32 { return o.epoch - 1 }

// OffsetsAfter returns the offsets to commit after records have been processed.
func OffsetsAfter(records ...Record) []Offset {
	return selectExtremeOffsets(records, 1, func(r *Record) Offset { return Offset{r.TopicPartition(), r.Offset + 1, r.epoch} })
}

// OffsetsOf returns the offsets to seek to in order to poll records again.
func OffsetsOf(records ...Record) []Offset {
	return selectExtremeOffsets(records, -1, func(r *Record) Offset { return Offset{TopicPartition: r.TopicPartition(), Offset: r.Offset} })
}

// selectExtremeOffsets returns each partition's highest offset if direction is 1, and its
// lowest if direction is -1.
func selectExtremeOffsets(records []Record, direction int64, getOffset func(*Record) Offset) (offsets []Offset) {
	for i := range records {
		next := getOffset(&records[i])
		index := len(offsets) - 1 // a poll returns each partition's records together
		if index < 0 || offsets[index].TopicPartition != next.TopicPartition {
			index = slices.IndexFunc(offsets, func(o Offset) bool { return o.TopicPartition == next.TopicPartition })
		}
		if index < 0 {
			offsets = append(offsets, next)
		} else if direction*(next.Offset-offsets[index].Offset) > 0 {
			offsets[index] = next
		}
	}
	return offsets
}

// GroupMetadata identifies the group member on whose behalf a transaction commits offsets
// (KIP-447).
type GroupMetadata struct {
	kafka.Member
	Reader checker.ClientID
}
