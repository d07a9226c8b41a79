// Package wire exposes a simulated cluster to real clients through Kafka's wire protocol. It only
// translates: the model computes every response.
//
// An [Adapter] takes and returns kmsg values. It runs on the simulation goroutine and is
// deterministic. Package server adds sockets and a real-time clock.
package wire

import (
	"encoding/binary"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Address is the host and port that Metadata advertises for a broker.
type Address struct {
	Host string // if empty, the Host of the requesting Conn
	Port int32
}

// A Tap is called before each request is sent from a client's node, and may change the request's
// record ids. onReply, if not nil, is called when the reply arrives.
type Tap func(from *sim.Node, request sim.Message) (onReply func())

// Adapter translates between Kafka's protocol and one cluster.
type Adapter struct {
	Tap Tap // may be nil

	cluster   *cluster.Cluster
	addresses []Address
	startTime time.Time
	versions  []kmsg.ApiVersionsResponseApiKey
	// zstd is created on first use. kgo's own decoder has a finalizer that is fatal under testing/synctest.
	zstd         *zstd.Decoder
	lastRecordID int64
}

// NewAdapter returns an adapter that advertises one address for each broker, in order of their
// ids. startTime is the wall-clock time of virtual time 0.
func NewAdapter(c *cluster.Cluster, addresses []Address, startTime time.Time) *Adapter {
	return &Adapter{cluster: c, addresses: addresses, startTime: startTime, versions: listAdvertisedVersions(c.Config)}
}

// noTopic is the Topic.ID that a lookup returns for an unknown name or id. Lookups use the
// controller's metadata only to identify the topic: a broker whose own metadata lacks it still
// returns an error.
const noTopic = -1

func (a *Adapter) findTopicByName(name string) *kafka.Topic {
	if t := a.cluster.Image().Topic(name); t != nil {
		return t.Topic
	}
	return &kafka.Topic{ID: noTopic, Name: name}
}

func (a *Adapter) findTopicByID(id [16]byte) *kafka.Topic {
	topics := a.cluster.Image().Topics
	if n := binary.BigEndian.Uint64(id[8:]); n < uint64(len(topics)) && id == encodeTopicID(topics[n].Topic) && !topics[n].IsDeleted() {
		return topics[n].Topic
	}
	return &kafka.Topic{ID: noTopic}
}

// topicIDsSince is the first version of Produce and of Fetch that identifies topics by id.
const topicIDsSince = 13

func (a *Adapter) resolveTopic(version int16, name string, id [16]byte) *kafka.Topic {
	if version >= topicIDsSince {
		return a.findTopicByID(id)
	}
	return a.findTopicByName(name)
}

func encodeTopicID(t *kafka.Topic) (id [16]byte) {
	copy(id[:], "txnsim")
	binary.BigEndian.PutUint64(id[8:], uint64(t.ID))
	return id
}

func (a *Adapter) hasPartition(tp kafka.TopicPartition) bool {
	return a.cluster.Image().Partition(tp) != nil
}

func newTopicPartition(t *kafka.Topic, index int32) kafka.TopicPartition {
	return kafka.TopicPartition{Topic: t, Partition: index}
}

func toDuration(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }

func fromNullableString(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

// groupByTopic groups items by their topic, in order of first appearance.
func groupByTopic[T any](items []T, topic func(T) *kafka.Topic) (groups [][]T) {
	index := map[*kafka.Topic]int{}
	for _, item := range items {
		i, seen := index[topic(item)]
		if !seen {
			i = len(groups)
			groups = append(groups, nil)
			index[topic(item)] = i
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
