package kafka

import (
	"time"

	"github.com/txnsim/txnsim/sim"
)

// FindCoordinator requests the coordinator of a group or transactional id.
type FindCoordinator struct {
	Type  CoordinatorType
	Key   string
	Reply struct {
		Error  Error
		Broker BrokerID
	}
}

// ProducerReply returns the producer id and epoch for subsequent requests.
type ProducerReply struct {
	Error    Error
	Producer Producer
}

// InitProducerID requests a producer id, and fences earlier producers with a transactional id.
type InitProducerID struct {
	Tags
	TransactionalID TransactionalID // empty for a producer that is only idempotent
	Timeout         time.Duration
	Expected        Producer // the current id and epoch, to bump it (KIP-360); else NoProducer
	// TwoPhaseCommit disables the timeout, and KeepPrepared prevents the abort of an ongoing transaction (KIP-939).
	TwoPhaseCommit, KeepPrepared bool
	Reply                        ProducerReply
	// OngoingTxnProducer is part of the reply: the producer that wrote the ongoing transaction, or nil.
	OngoingTxnProducer *Producer
}

// AddPartitionsToTxn adds partitions to a transaction. Under protocol v2 partition leaders
// send it. Under v1 the producer sends it, and leaders send it with VerifyOnly (KIP-890).
type AddPartitionsToTxn struct {
	Tags
	TransactionalID TransactionalID
	Producer        Producer
	Ordinal         TxnOrdinal
	VerifyOnly      bool
	Partitions      []PartitionResult
}

// PartitionResult is a partition in a request, with its error code in the reply.
type PartitionResult struct {
	TopicPartition
	Error Error
}

// SetErrors sets the Error of every partition to err.
func SetErrors(partitions []PartitionResult, err Error) {
	for i := range partitions {
		partitions[i].Error = err
	}
}

// AddOffsetsToTxn adds a group's partition of the offsets topic to a transaction.
type AddOffsetsToTxn struct {
	Tags
	TransactionalID TransactionalID
	Producer        Producer
	Ordinal         TxnOrdinal
	Group           GroupID
	Reply           struct{ Error Error }
}

// EndTxn commits or aborts a transaction. It has no transaction identifier, so under protocol
// v1 it applies to the transaction that is ongoing when it arrives.
type EndTxn struct {
	Tags
	TransactionalID TransactionalID
	Producer        Producer
	Ordinal         TxnOrdinal
	Result          Control
	// V2 is set for request version 5 or later: the coordinator bumps the epoch, and returns it in Reply.
	V2    bool
	Reply ProducerReply
}

// WriteTxnMarkers requests that a leader append commit or abort markers.
type WriteTxnMarkers struct{ Markers []TxnMarker }

// TxnMarker is one transaction's part of a WriteTxnMarkers.
type TxnMarker struct {
	Tags
	// Decision is the trace entry of the coordinator's decision. It is not on the wire.
	Decision sim.EntryID

	Producer         Producer
	Ordinal          TxnOrdinal
	Result           Control
	V2               bool
	CoordinatorEpoch int32
	Partitions       []PartitionResult
}

// TxnState is the state of a transactional id at its coordinator.
type TxnState uint8

// The states that are written to the transaction log.
const (
	Empty TxnState = iota
	Ongoing
	PrepareCommit
	PrepareAbort
	CompleteCommit
	CompleteAbort
	Dead // the id has expired
)

func (s TxnState) String() string {
	return [...]string{"Empty", "Ongoing", "PrepareCommit", "PrepareAbort", "CompleteCommit", "CompleteAbort", "Dead"}[s]
}

// DescribeTransactions requests the state of one transactional id.
type DescribeTransactions struct {
	TransactionalID TransactionalID
	Reply           struct {
		Error      Error
		State      TxnState
		Producer   Producer
		Timeout    time.Duration
		Started    time.Duration // negative if no transaction has started
		Partitions []TopicPartition
	}
}
