package kafka

import "time"

// Acks is the producer's acks setting: the replicas that must store a write before it is acknowledged.
type Acks int16

// The values of acks.
const (
	AcksAll    Acks = -1
	AcksNone   Acks = 0
	AcksLeader Acks = 1
)

// Isolation is a consumer's isolation.level.
type Isolation int8

// The isolation levels.
const (
	ReadUncommitted Isolation = iota
	ReadCommitted
)

// Sentinel values for an absent offset or leader epoch.
const (
	NoOffset = -1
	NoEpoch  = -1
)

// APIVersions is the first request on a real client's connection. The response is constant, so
// the model only determines whether the broker responds.
type APIVersions struct{}

// Metadata requests a broker's metadata image.
type Metadata struct {
	Reply struct{ Image *Image }
}

// Produce appends one batch to each of Partitions.
type Produce struct {
	Tags
	TransactionalID TransactionalID
	Acks            Acks
	// V2 is set for request version 12 or later: the leader adds the partitions to the transaction.
	V2         bool
	Timeout    time.Duration
	Partitions []ProducePartition
}

// ProducePartition is one partition's part of a Produce.
type ProducePartition struct {
	TopicPartition
	Batch Batch
	Reply struct {
		Error          Error
		BaseOffset     int64
		LogStartOffset int64
		Overtaking     bool // Batch.Overtaking of the stored batch
	}
}

// Fetch reads partitions, for a consumer or for a follower.
type Fetch struct {
	Replica      BrokerID // NoBroker for a consumer
	ReplicaEpoch int64
	Isolation    Isolation
	MaxWait      time.Duration
	MinBytes     int32
	MaxBytes     int32
	Partitions   []FetchPartition
	// Incremental continues a follower's fetch session (KIP-227): the partitions are
	// those of the previous Fetch, and only its response has advanced their offsets.
	Incremental bool
	// ResponseIndexes lists the indexes of the partitions in the response. An incremental
	// response omits unchanged partitions, whose Reply keeps its previous value.
	ResponseIndexes []int32
}

// FetchPartition is one partition's part of a Fetch.
type FetchPartition struct {
	TopicPartition
	Offset             int64
	CurrentLeaderEpoch int32
	LastFetchedEpoch   int32
	LogStartOffset     int64 // of a follower
	MaxBytes           int32
	Reply              FetchPartitionReply
}

// FetchPartitionReply is one partition's part of a Fetch response.
type FetchPartitionReply struct {
	Error            Error
	Diverged         bool     // the fetcher's log is not a prefix of the leader's
	Diverging        EpochEnd // the truncation point, if Diverged is set
	HighWatermark    int64
	LastStableOffset int64
	LogStartOffset   int64
	Batches          []*Batch
	Aborted          []AbortedTxn
}

// EpochEnd is a leader epoch and its end offset in a log.
type EpochEnd struct {
	Epoch     int32
	EndOffset int64
}

// The special timestamps of ListOffsets.
const (
	Latest       = -1
	Earliest     = -2
	MaxTimestamp = -3 // the record with the latest timestamp (KIP-734)
)

// ListOffsets requests the offset for a timestamp, or a partition's earliest or latest offset.
type ListOffsets struct {
	TopicPartition
	Isolation          Isolation
	CurrentLeaderEpoch int32
	Timestamp          int64
	Follower           bool // the client is a follower, so the reply is the log end offset
	Reply              struct {
		Error       Error
		LeaderEpoch int32
		Offset      int64
		Timestamp   int64 // of the record found by time; otherwise -1
	}
}

// OffsetForLeaderEpoch requests the end offset of a leader epoch, to detect truncation
// (KIP-320).
type OffsetForLeaderEpoch struct {
	TopicPartition
	CurrentLeaderEpoch int32
	LeaderEpoch        int32
	// Position is the offset that a modelled consumer validates, and otherwise 0. Kafka's request
	// has no such field: only config.ConfirmLeadershipOnTruncation reads it.
	Position int64
	Reply    struct {
		Error Error
		EpochEnd
	}
}

// DeleteRecords advances the log start offset to Offset, or to the high watermark if Offset is
// Latest.
type DeleteRecords struct {
	TopicPartition
	Offset  int64
	Timeout time.Duration
	Reply   struct {
		Error        Error
		LowWatermark int64
	}
}

// DescribeProducers requests the producer state of a partition.
type DescribeProducers struct {
	TopicPartition
	Reply struct {
		Error     Error
		Producers []ProducerState
	}
}

// ProducerState is a partition's state for one producer id.
type ProducerState struct {
	Producer
	LastSequence     int32
	CoordinatorEpoch int32
	TxnStartOffset   int64 // NoOffset with no transaction open
}
