package kafka

import (
	"regexp"
	"time"
)

// ListGroups requests the groups of every shard that one coordinator has loaded.
type ListGroups struct {
	States []string // if not empty, only the groups in these states (case-insensitive)
	Types  []string // if not empty, only the groups of these types (case-insensitive)
	Reply  struct {
		Error  Error
		Groups []GroupDescription
	}
}

// The values of GroupDescription.Type.
const (
	ClassicGroupType  = "classic"
	ConsumerGroupType = "consumer"
)

// GroupDescription is a snapshot of a group.
type GroupDescription struct {
	ID           GroupID
	Type         string
	State        string
	ProtocolType string
	// Protocol is the assignor. In a classic group it is empty unless the group is stable.
	Protocol string
	// Epoch and AssignmentEpoch are set for a group of ConsumerGroupType.
	Epoch, AssignmentEpoch int32
	Members                []MemberDescription
}

// MemberDescription is a snapshot of a group member.
type MemberDescription struct {
	ID, InstanceID, ClientID string
	// Metadata and Assignment are set in a stable classic group.
	Metadata, Assignment string
	// The remaining fields are set in a group of ConsumerGroupType.
	Epoch            int32
	Topics           []string
	Assigned, Target Partitions
}

// DescribeGroups requests the state of one classic group.
type DescribeGroups struct {
	Group GroupID
	Reply struct {
		Error Error
		GroupDescription
	}
}

// ConsumerGroupDescribe requests the state of one group of the consumer protocol.
type ConsumerGroupDescribe DescribeGroups

// DeleteGroups deletes one empty group and its offsets.
type DeleteGroups struct {
	Group GroupID
	Reply struct{ Error Error }
}

// DeleteTopics deletes one topic. Brokers forward it to the controller.
type DeleteTopics struct {
	Topic *Topic
	Reply struct{ Error Error }
}

// ListTransactions requests the transactional ids of one coordinator. An empty filter matches all.
type ListTransactions struct {
	States      []string
	ProducerIDs []int64
	MinDuration time.Duration  // since the transaction started; negative for no filter
	IDPattern   *regexp.Regexp // may be nil
	Reply       struct {
		Error         Error
		UnknownStates []string
		Transactions  []TransactionListing
	}
}

// TransactionListing is one entry of the reply to ListTransactions.
type TransactionListing struct {
	ID         TransactionalID
	ProducerID int64
	State      TxnState
}

// DescribeConfigs requests the configuration of one topic or broker.
type DescribeConfigs struct {
	Type         ConfigResourceType
	ResourceName string
	Reply        struct {
		Error   Error
		Configs []ConfigEntry // in order of their names
	}
}

// ConfigResourceType is Kafka's ConfigResource.Type, with its wire values.
type ConfigResourceType int8

// The modelled resource types.
const (
	TopicConfigResource  ConfigResourceType = 2
	BrokerConfigResource ConfigResourceType = 4
)

// ConfigSource is the origin of a configuration value, with its wire values.
type ConfigSource int8

// The modelled configuration sources.
const (
	DynamicTopicConfig ConfigSource = 1
	StaticBrokerConfig ConfigSource = 4
	DefaultConfig      ConfigSource = 5
)

// ConfigEntry is one key of the reply to DescribeConfigs.
type ConfigEntry struct {
	Name, Value string
	Source      ConfigSource
}

// IncrementalAlterConfigs changes the configuration of one topic. Brokers forward it to the controller.
type IncrementalAlterConfigs struct {
	Topic        string
	Changes      []ConfigChange
	ValidateOnly bool
	Reply        struct{ Error Error }
}

// ConfigChange is one operation of IncrementalAlterConfigs.
type ConfigChange struct {
	Operation   ConfigOperation
	Name, Value string
}

// ConfigOperation is Kafka's AlterConfigOp.OpType, with its wire values.
type ConfigOperation int8

// The operations. AppendConfig and SubtractConfig apply to lists.
const (
	SetConfig ConfigOperation = iota
	DeleteConfig
	AppendConfig
	SubtractConfig
)
