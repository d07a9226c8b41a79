package realclient

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/model/kafka"
)

// The wire does not show a client's reset policy, nor, in the classic protocol,
// its assignment. A member fetches a partition's committed offset as soon as it is
// assigned it, and has reset to latest if it then fetches from the latest offset
// that it listed.

type processPartition struct {
	process   *apphost.Process
	partition kafka.TopicPartition
}

// latestOffset is a response to a ListOffsets for the latest offset.
type latestOffset struct {
	offset int64
	time   time.Duration
}

func (r *recorder) recordAssignments(m *kafka.OffsetFetch) {
	image := r.cluster.Image()
	for _, o := range m.Offsets {
		if image.Partition(o.TopicPartition) == nil || !slices.Contains(r.Inputs, o.Topic.Name) {
			continue
		}
		// franz-go sends Fetch on a separate connection, so no Fetch delays a ListOffsets.
		r.history.RecordAssignment(string(m.Group), r.history.PartitionID(o.TopicPartition), len(image.Topic(o.Topic.Name).Partitions), 0)
	}
}

func (r *recorder) recordListOffsets(p *apphost.Process, m *kafka.ListOffsets) {
	if m.Timestamp == kafka.Latest && m.Reply.Error == kafka.None {
		r.latestOffsets[processPartition{p, m.TopicPartition}] = latestOffset{m.Reply.Offset, p.Now()}
	}
}

func (r *recorder) recordPositions(p *apphost.Process, m *kafka.Fetch) {
	group := r.history.Clients[r.reader].Group
	for i := range m.Partitions {
		part := &m.Partitions[i]
		if r.cluster.Image().Partition(part.TopicPartition) == nil || !slices.Contains(r.Inputs, part.Topic.Name) {
			continue
		}
		id := r.history.PartitionID(part.TopicPartition)
		latest, isListed := r.latestOffsets[processPartition{p, part.TopicPartition}]
		if isListed && latest.offset == part.Offset {
			r.history.RecordLatestReset(group, id, latest.offset, latest.time)
		} else {
			r.history.RecordPosition(group, id)
		}
	}
}
