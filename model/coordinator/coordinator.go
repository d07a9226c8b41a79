// Package coordinator is the runtime common to the transaction and group
// coordinators. Each stores its state in an internal topic, serves the keys that
// map to the partitions that its broker leads, and reloads a partition on election.
package coordinator

import (
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
)

// Partition is the leader replica of an internal topic's partition.
type Partition interface {
	ID() kafka.TopicPartition
	LeaderEpoch() int32
	Log() *log.Log
	// Append writes to the leader's log. AcksAll requires min.insync.replicas members in the ISR.
	Append(b *kafka.Batch, acks kafka.Acks, guard log.VerificationGuard) (*kafka.Batch, kafka.Error)
	// AwaitReplication calls done, possibly synchronously, when the high watermark
	// reaches offset, leadership is lost or the timeout passes.
	AwaitReplication(offset int64, timeout time.Duration, done func(kafka.Error))
}

// recordSize is the approximate size of a batch of coordinator state, in bytes.
const recordSize = 128

// NewBatch returns a batch that contains state and occupies count offsets.
func NewBatch(state kafka.CoordinatorState, count int) kafka.Batch {
	return kafka.Batch{Producer: kafka.NoProducer, BaseSequence: -1, Count: int32(count), Size: recordSize, State: state}
}

// MapToClientError maps the error of a state write to the error that the client receives. The
// write may still be in the log, and take effect at the next load.
func MapToClientError(err kafka.Error) kafka.Error {
	switch err {
	case kafka.NotEnoughReplicas, kafka.NotEnoughReplicasAfterAppend, kafka.RequestTimedOut, kafka.UnknownTopicOrPartition:
		return kafka.CoordinatorNotAvailable
	case kafka.NotLeaderOrFollower:
		return kafka.NotCoordinator
	case kafka.NetworkException:
		return kafka.CoordinatorLoadInProgress
	default:
		return err
	}
}
