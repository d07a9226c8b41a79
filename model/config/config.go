// Package config holds the settings of a simulation under Kafka's own keys,
// with Kafka's defaults and validation rules, and the table of features
// by release.
package config

import (
	"time"

	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Settings maps keys, such as "producer.acks", to values in their text form.
type Settings map[string]string

// Config is a complete, validated configuration. It is immutable, because runs share it.
type Config struct {
	Version  Version
	Library  Library
	Features FeatureSet
	Brokers  int
	Broker   Broker
	Topic    Topic
	Producer Producer
	Consumer Consumer
	Workload Workload
	Faults   Faults
	App      Settings // a protocol's own parameters, by their full keys

	// Extension changes the protocol. It is nil for unmodified Kafka.
	Extension *extension.Extension

	// EphemeralStorage gives a broker's disk the lifetime of its pod: a restart or a power
	// loss erases it, and it persists only across a process crash.
	EphemeralStorage bool

	explicitSettings, clientSettings Settings // Kafka treats an explicit setting differently from a default
}

// Broker holds the settings of brokers and the controller.
type Broker struct {
	DefaultReplicationFactor int
	NumPartitions            int
	AutoCreateTopics         bool
	MinInsyncReplicas        int
	UncleanLeaderElection    bool
	RequestTimeout           time.Duration
	MessageMaxBytes          int

	ReplicaLagTimeMax       time.Duration
	ReplicaFetchWaitMax     time.Duration
	ReplicaFetchMinBytes    int
	ReplicaFetchBackoff     time.Duration
	HighWatermarkCheckpoint time.Duration
	HeartbeatInterval       time.Duration
	SessionTimeout          time.Duration
	AutoLeaderRebalance     bool
	LeaderImbalanceSeconds  int

	TxnPartitions             int
	TxnReplicationFactor      int
	TxnMinISR                 int
	TxnMaxTimeout             time.Duration
	TxnTimeoutCheckInterval   time.Duration
	TxnVerification           bool
	AddPartitionsBackoff      time.Duration
	AddPartitionsTimeout      time.Duration
	TxnTwoPhaseCommit         bool
	TxnIDExpiration           time.Duration
	TxnIDExpirationCheck      time.Duration
	ProducerIDExpiration      time.Duration
	ProducerIDExpirationCheck time.Duration

	Retention      time.Duration // negative for unlimited
	RetentionCheck time.Duration
	// ReleasesDeletedBatches has no key. A long-running cluster sets it; a checked run must not, as its final read needs them.
	ReleasesDeletedBatches bool
	Cleanup                kafka.Cleanup
	CleanerBackoff         time.Duration

	Groups
}

// Topic holds the settings of a protocol's topics. They default to the broker's.
type Topic struct {
	ReplicationFactor     int
	MinInsyncReplicas     int
	UncleanLeaderElection bool
	Retention             time.Duration
	Cleanup               kafka.Cleanup
}

// Client holds the settings that producers and consumers share.
type Client struct {
	RequestTimeout      time.Duration
	RetryBackoff        time.Duration
	RetryBackoffMax     time.Duration
	ReconnectBackoff    time.Duration
	ReconnectBackoffMax time.Duration
	MetadataMaxAge      time.Duration
}

// Producer holds a producer's settings.
type Producer struct {
	Client
	Acks               kafka.Acks
	Idempotence        bool
	Retries            int
	MaxInFlight        int
	Linger             time.Duration
	BatchSize          int
	BufferMemory       int
	MaxRequestSize     int
	DeliveryTimeout    time.Duration
	MaxBlock           time.Duration
	TransactionalID    string
	TransactionTimeout time.Duration
	TwoPhaseCommit     bool
	// TransactionV2 is set if both the brokers and the client library support protocol v2.
	TransactionV2 bool
	// ImplicitAck is Library.ImplicitAck.
	ImplicitAck bool
	// PerRecordExpiry is Library.PerRecordExpiry.
	PerRecordExpiry bool
	// Extension is Config.Extension.
	Extension *extension.Extension
}

// Workload holds the workload.* settings: record count, client counts and send rate.
type Workload struct {
	Records               int
	RecordsPerTransaction int
	Producers             int
	Consumers             int
	Partitions            int
	Keys                  int           // 0 leaves records without keys
	Interval              time.Duration // a producer's mean interval between batches
	CallDelay             time.Duration // the time that an application thread takes before each call
	ProcessingTime        time.Duration // the time that a producer takes between two records of a batch
	// StallTimeout is the maximum duration without progress after every fault has ended.
	// Zero derives it from the configured timeouts.
	StallTimeout time.Duration
}

// Faults is the parsed faults setting: the fault kinds that a search may inject.
type Faults struct {
	Name  string // the normalized value of the setting
	Kinds []sim.FaultKind
	// Harsh disables the fault budget, which allows data loss on only one broker at a time.
	Harsh bool
}

// IsSet reports whether the user set key.
func (c *Config) IsSet(key string) bool {
	_, isSetInScenario := c.explicitSettings[key]
	_, isSetOnClient := c.clientSettings[key]
	return isSetInScenario || isSetOnClient
}
