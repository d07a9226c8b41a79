package kafka

import "time"

// BrokerRegistration requests a broker epoch for a new broker incarnation.
type BrokerRegistration struct {
	Broker      BrokerID
	Incarnation uint64
	// PreviousEpoch is the epoch in the clean-shutdown file, or NoEpoch after an unclean shutdown.
	PreviousEpoch int64
	Reply         struct {
		Error Error
		Epoch int64
	}
}

// BrokerHeartbeat renews a broker's lease.
type BrokerHeartbeat struct {
	Broker         BrokerID
	Epoch          int64
	MetadataOffset int64
	WantShutDown   bool
	Reply          struct {
		Error          Error
		Fenced         bool
		ShouldShutDown bool
	}
}

// FetchMetadata models a broker's Fetch of the metadata log. It waits up to MaxWait for an
// image with an offset above Offset.
type FetchMetadata struct {
	Offset  int64
	MaxWait time.Duration
	Reply   struct{ Image *Image }
}

// AlterPartition is a leader's proposal of a new ISR.
type AlterPartition struct {
	TopicPartition
	Broker         BrokerID
	BrokerEpoch    int64
	LeaderEpoch    int32
	PartitionEpoch int32
	ISR            Brokers
	BrokerEpochs   []int64 // of each member of ISR, or NoEpoch (KIP-903)
	// IsRetry is not Kafka's. It is set if an earlier copy may still arrive, and only config.KeepPendingISR reads it.
	IsRetry bool
	Reply   struct {
		Error Error
		State *PartitionState
	}
}

// AllocateProducerIDs requests a block of producer ids for a broker.
type AllocateProducerIDs struct {
	Reply struct{ First, Count int64 }
}

// CreateTopic is one topic of a CreateTopics, which brokers forward to the controller.
type CreateTopic struct {
	Topic             Topic // without its ID
	Partitions        int
	ReplicationFactor int
	Assignment        []Brokers         // if set, overrides Partitions and ReplicationFactor
	Configs           map[string]string // see TopicImage.Configs
	ValidateOnly      bool
	Reply             struct{ Error Error }
}

// CreatePartitions increases a topic's partition count to Count.
type CreatePartitions struct {
	Topic        string
	Count        int
	Assignment   []Brokers // replicas of the new partitions; optional
	ValidateOnly bool
	Reply        struct{ Error Error }
}

// CreateInternalPartition models the CreateTopics that the first FindCoordinator triggers.
// Kafka creates all 50 partitions at once; the model creates each on first use, since the
// others would stay empty.
type CreateInternalPartition struct{ TopicPartition }
