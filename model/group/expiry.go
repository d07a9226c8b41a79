package group

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/coordinator"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// tombstone is the log record of a group's deletion.
type tombstone kafka.GroupID

func (t tombstone) CoordinatorKey() string { return string(t) }

func (gs *shardState) deleteGroup(id kafka.GroupID) {
	delete(gs.byID, id)
	gs.ordered = slices.DeleteFunc(slices.Clone(gs.ordered), func(g *group) bool { return g.id == id })
}

// scheduleExpiry expires the offsets of s every offsets.retention.check.interval.ms.
func (c *Coordinator) scheduleExpiry(s *shard) {
	var timer *sim.Timer
	timer = c.Node.NewTimer(func() {
		if s.Resigned {
			return
		}
		timer.ScheduleIn(c.cfg.Broker.OffsetsRetentionCheck)
		// Without the coordinator runtime, unreplicated commits are not yet in memory.
		if c.usesRuntime() || s.Log().HighWatermark() == s.Log().EndOffset() {
			for _, g := range s.State.ordered {
				g.expireOffsets()
			}
		}
	})
	timer.ScheduleIn(c.cfg.Broker.OffsetsRetentionCheck)
}

// expireOffsets deletes the offsets older than offsets.retention.minutes (KIP-211), and then
// the group if it has no members and no offsets.
func (g *group) expireOffsets() {
	now := g.c.Node.Now()
	retainedCount := len(g.offsets.pending)
	var expired []kafka.PartitionOffset
	for o := range g.offsets.yieldUnexpired {
		since, isExpirable := g.findRetentionStart(o)
		isExpired := isExpirable && now-since >= g.c.cfg.Broker.OffsetsRetention()
		if !isExpired || g.c.usesRuntime() && g.offsets.isPending(o.TopicPartition) {
			retainedCount++
			continue
		}
		g.c.Node.World().Reach(kafka.OffsetsExpired)
		sim.Emit(g.c.Node, event.OffsetExpired{Group: g.id, Partition: o.TopicPartition, Offset: o.Offset})
		expired = append(expired, kafka.PartitionOffset{TopicPartition: o.TopicPartition, Offset: kafka.NoOffset, LeaderEpoch: kafka.NoEpoch})
	}
	if expired != nil {
		g.writeRecordAsync(&commitRecord{group: g.id, offsets: expired, expired: true}, len(expired))
	}
	if retainedCount == 0 && g.isEmpty() {
		g.writeRecordAsync(tombstone(g.id), 1)
		g.shard.State.deleteGroup(g.id)
	}
}

// writeRecordAsync writes r as a batch of count records and ignores the result.
func (g *group) writeRecordAsync(r kafka.CoordinatorState, count int) {
	g.writeBatch(new(coordinator.NewBatch(r, count)), log.Unverified, func(kafka.Error) {})
}

// findRetentionStart returns the start of o's retention period. isExpirable is false while a
// member subscribes to its topic, or during a rebalance.
func (g *group) findRetentionStart(o *committedOffset) (since time.Duration, isExpirable bool) {
	topic := o.Topic.Name
	switch {
	case g.consumers != nil:
		return o.record.commitTime, !g.consumers.isSubscribedTo(topic)
	case g.protocolType == "": // its consumers use manual assignment
		return o.record.commitTime, true
	case g.state == empty:
		return g.emptySince, true
	default:
		isSubscriber := func(m *member) bool { return m.topics == nil || slices.Contains(m.topics, topic) }
		return o.record.commitTime, g.state == stable && !slices.ContainsFunc(g.members, isSubscriber)
	}
}
