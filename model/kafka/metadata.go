package kafka

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/txnsim/txnsim/subject"
)

// BrokerID identifies a broker. IDs start at 1.
type BrokerID int32

// NoBroker is the leader of an offline partition, and the replica id of a consumer's Fetch.
const NoBroker BrokerID = -1

func (b BrokerID) String() string {
	if b == NoBroker {
		return "no broker"
	}
	return "broker-" + strconv.Itoa(int(b))
}

// Brokers is an immutable ordered set of brokers.
type Brokers []BrokerID

// Has reports whether b is in the set.
func (s Brokers) Has(b BrokerID) bool { return slices.Contains(s, b) }

// With returns the set with b added at the end.
func (s Brokers) With(b BrokerID) Brokers {
	if s.Has(b) {
		return s
	}
	return append(slices.Clip(s), b)
}

// Without returns the set with b removed.
func (s Brokers) Without(b BrokerID) Brokers {
	if i := slices.Index(s, b); i >= 0 {
		return slices.Concat(s[:i], s[i+1:])
	}
	return s
}

func (s Brokers) String() string {
	ids := make([]string, len(s))
	for i, b := range s {
		ids[i] = strconv.Itoa(int(b))
	}
	return "{" + strings.Join(ids, ",") + "}"
}

// The internal topics.
const (
	OffsetsTopic     = "__consumer_offsets"
	TransactionTopic = "__transaction_state"
)

// Topic is a topic's identity and configuration. The controller allocates one
// value per topic, so pointer equality is equivalent to topic id equality.
type Topic struct {
	ID                    int // dense from 0, or negative for a topic that does not exist
	Name                  string
	MinInsyncReplicas     int
	UncleanLeaderElection bool
	// Retention is retention.ms: negative for unlimited, and nil for the broker default.
	Retention *time.Duration
	Cleanup   Cleanup // zero for an internal topic, which the model never cleans
}

// IsInternal reports whether the topic holds a coordinator's state.
func (t *Topic) IsInternal() bool { return t.Name == OffsetsTopic || t.Name == TransactionTopic }

// TopicPartition identifies a partition.
type TopicPartition struct {
	Topic     *Topic
	Partition int32
}

func (tp TopicPartition) String() string {
	return tp.Topic.Name + "-" + strconv.Itoa(int(tp.Partition))
}

// Subjects implements subject.Source.
func (tp TopicPartition) Subjects() []subject.Subject {
	return []subject.Subject{subject.Partition(tp.String())}
}

// PartitionMap maps partitions to values without hashing. Its zero value is empty.
type PartitionMap[T any] struct{ topics [][]T }

// Get returns the value of tp, or the zero value.
func (m *PartitionMap[T]) Get(tp TopicPartition) (v T) {
	if id := tp.Topic.ID; uint(id) < uint(len(m.topics)) && uint(tp.Partition) < uint(len(m.topics[id])) {
		return m.topics[id][tp.Partition]
	}
	return v
}

// Set stores the value of a partition that exists.
func (m *PartitionMap[T]) Set(tp TopicPartition, v T) {
	m.topics = growToIndex(m.topics, tp.Topic.ID)
	partitions := growToIndex(m.topics[tp.Topic.ID], int(tp.Partition))
	partitions[tp.Partition] = v
	m.topics[tp.Topic.ID] = partitions
}

// growToIndex extends s so that index is in range.
func growToIndex[T any](s []T, index int) []T {
	if index >= cap(s) {
		s = slices.Grow(s, max(index+1-len(s), 4))
	}
	return s[:max(len(s), index+1)]
}

// Image is the cluster's metadata as of one offset of the controller's log.
// Images are immutable, and share unchanged slices and partition states.
type Image struct {
	Offset  int64
	Brokers []Registration // broker n is Brokers[n-1]
	Topics  []TopicImage   // indexed by Topic.ID
}

// Registration is a broker's registration state in the metadata.
type Registration struct {
	Epoch        int64
	Fenced       bool
	ShuttingDown bool
}

// IsActive reports whether the broker may lead or join an ISR.
func (r Registration) IsActive() bool { return !r.Fenced && !r.ShuttingDown }

// TopicImage is a topic with its partitions. A partition of an internal topic
// is nil until some group or transactional id maps to it.
type TopicImage struct {
	*Topic
	Partitions []*PartitionState
	// Configs holds the keys that a client has set on the topic, including keys that are not modelled.
	Configs map[string]string
}

// IsDeleted reports whether the topic has been deleted. Its entry remains, because IDs are indexes.
func (t *TopicImage) IsDeleted() bool { return len(t.Partitions) == 0 }

// PartitionState is a partition's replica assignment, leader, ISR and epochs.
type PartitionState struct {
	TopicPartition
	Replicas        Brokers
	ISR             Brokers
	ELR             Brokers // eligible leader replicas (KIP-966)
	Leader          BrokerID
	LastKnownLeader BrokerID
	LeaderEpoch     int32
	PartitionEpoch  int32
}

// MinISR returns the effective min.insync.replicas.
func (p *PartitionState) MinISR() int { return min(p.Topic.MinInsyncReplicas, len(p.Replicas)) }

// Broker returns the registration of b.
func (im *Image) Broker(b BrokerID) Registration { return im.Brokers[b-1] }

// Topic returns the topic of that name, or nil.
func (im *Image) Topic(name string) *TopicImage {
	for i := range im.Topics {
		if im.Topics[i].Name == name && !im.Topics[i].IsDeleted() {
			return &im.Topics[i]
		}
	}
	return nil
}

// Partition returns the state of tp, or nil.
func (im *Image) Partition(tp TopicPartition) *PartitionState {
	if id := tp.Topic.ID; uint(id) < uint(len(im.Topics)) && uint(tp.Partition) < uint(len(im.Topics[id].Partitions)) {
		return im.Topics[id].Partitions[tp.Partition]
	}
	return nil
}

// Partitions yields the state of every partition.
func (im *Image) Partitions(yield func(*PartitionState) bool) {
	for _, t := range im.Topics {
		for _, p := range t.Partitions {
			if p != nil && !yield(p) {
				return
			}
		}
	}
}

// Leader returns the leader of tp, or NoBroker.
func (im *Image) Leader(tp TopicPartition) BrokerID {
	if p := im.Partition(tp); p != nil {
		return p.Leader
	}
	return NoBroker
}

// CoordinatorType is the key type of FindCoordinator, with its wire values.
type CoordinatorType int8

// The coordinator types.
const (
	GroupCoordinator CoordinatorType = iota
	TransactionCoordinator
)

// ComputeCoordinatorPartition returns the partition whose leader coordinates key. The
// internal topics are the first two of every image.
func (im *Image) ComputeCoordinatorPartition(kind CoordinatorType, key string) TopicPartition {
	t := &im.Topics[kind]
	return TopicPartition{t.Topic, computeJavaAbs(computeJavaHashCode(key)) % int32(len(t.Partitions))}
}

// computeJavaHashCode is Java's String.hashCode, which is defined over UTF-16 code units.
func computeJavaHashCode(s string) (h int32) {
	for _, r := range s {
		if r > math.MaxUint16 {
			high, low := utf16.EncodeRune(r)
			h = 31*h + high
			r = low
		}
		h = 31*h + r
	}
	return h
}

// computeJavaAbs is Kafka's Utils.abs, which maps the smallest int to 0.
func computeJavaAbs(n int32) int32 { return max(n, -n, 0) }
