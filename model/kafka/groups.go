package kafka

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/txnsim/txnsim/sim"
)

// OffsetsExpired is the coverage point for offsets deleted after offsets.retention.minutes.
const OffsetsExpired sim.Case = "offsets-expired"

// NoGeneration is the generation of a consumer that is not in its group.
const NoGeneration = -1

// Member identifies a consumer to its group's coordinator.
type Member struct {
	Group      GroupID
	ID         string
	InstanceID string // of a static member (KIP-345)
	Generation int32  // or the member epoch, in the consumer protocol
}

// GetGroup returns m.Group. It gives the requests that embed a Member a common interface.
func (m *Member) GetGroup() GroupID { return m.Group }

// Protocol is an assignor that a member supports. Metadata is opaque to the coordinator.
type Protocol struct{ Name, Metadata string }

// MemberData is a member's subscription or assignment, opaque to the coordinator.
type MemberData struct{ MemberID, InstanceID, Data string }

// JoinGroup requests membership of the next generation. The response is delayed until the join
// phase completes.
type JoinGroup struct {
	Group             GroupID
	MemberID          string
	InstanceID        string // of a static member (KIP-345)
	ClientID          string
	SessionTimeout    time.Duration
	RebalanceTimeout  time.Duration
	ProtocolType      string
	Protocols         []Protocol
	Topics            []string // the subscription in the protocol metadata, or nil for a non-consumer protocol
	CanSkipAssignment bool     // set for request version 9 or later
	Reply             struct {
		Error      Error
		MemberID   string
		Generation int32
		Protocol   string
		Leader     string
		Members    []MemberData // for the leader only
		// SkipAssignment is set if a static leader must not compute a new assignment (KIP-814).
		SkipAssignment bool
	}
}

// SyncGroup fetches a member's assignment. The leader's request contains the assignments of
// all members.
type SyncGroup struct {
	Member
	Assignments []MemberData
	Reply       struct {
		Error                  Error
		ProtocolType, Protocol string
		Assignment             string
	}
}

// Heartbeat renews a member's session. Its error code signals a rebalance.
type Heartbeat struct {
	Member
	Reply struct{ Error Error }
}

// LeaveGroup removes a member from its group immediately.
type LeaveGroup struct {
	Member
	Reply struct{ Error Error }
}

// The member epochs with which a member joins and leaves in the consumer protocol.
const (
	JoinEpoch        = 0
	LeaveEpoch       = -1
	StaticLeaveEpoch = -2 // the assignment is retained until the member rejoins or its session expires
)

// ConsumerGroupHeartbeat is the only membership request of the consumer protocol (KIP-848).
// Unchanged fields are nil or empty, in both the request and the reply.
type ConsumerGroupHeartbeat struct {
	Member
	RebalanceTimeout time.Duration // negative if unchanged
	Topics           []string
	Assignor         string
	Owned            Partitions
	Reply            struct {
		Error             Error
		MemberID          string
		Epoch             int32
		HeartbeatInterval time.Duration
		Assignment        Partitions
	}
}

// Partitions is a list of partitions, such as a member's assignment.
type Partitions []TopicPartition

// Sort orders p by topic name and partition index.
func (p Partitions) Sort() {
	slices.SortFunc(p, func(a, b TopicPartition) int {
		return cmp.Or(cmp.Compare(a.Topic.Name, b.Topic.Name), cmp.Compare(a.Partition, b.Partition))
	})
}

func (p Partitions) String() string {
	if len(p) == 0 {
		return "no partitions"
	}
	names := make([]string, len(p))
	for i, tp := range p {
		names[i] = tp.String()
	}
	return strings.Join(names, ", ")
}

// PartitionOffset is the next offset that a group should read from a partition.
type PartitionOffset struct {
	TopicPartition
	Offset      int64
	LeaderEpoch int32
	Error       Error // in a reply
	Metadata    string
}

// OffsetCommit stores a group's offsets.
type OffsetCommit struct {
	Tags
	Member
	Offsets []PartitionOffset
	Reply   struct{ Error Error }
}

// TxnOffsetCommit stores offsets that take effect only if the transaction commits.
type TxnOffsetCommit struct {
	Tags
	Member
	TransactionalID TransactionalID
	Producer        Producer
	Origin          WriteOrigin
	// V2 is set for request version 5 or later: no AddOffsetsToTxn precedes it.
	V2      bool
	Offsets []PartitionOffset
	Reply   struct{ Error Error }
}

// OffsetFetch reads a group's offsets into Offsets, or all of them if that is nil.
type OffsetFetch struct {
	Group         GroupID
	MemberID      string // set, with MemberEpoch, by a member of a consumer-protocol group
	MemberEpoch   int32
	RequireStable bool // fail a partition that has a pending offset (KIP-447)
	Offsets       []PartitionOffset
	Reply         struct{ Error Error }
}
