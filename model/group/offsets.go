package group

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// commitRecord is the log record of committed offsets, or their tombstones.
type commitRecord struct {
	group      kafka.GroupID
	offsets    []kafka.PartitionOffset
	commitTime time.Duration
	expired    bool
	tags       kafka.Tags
}

func (r *commitRecord) CoordinatorKey() string { return string(r.group) }

// commitEntry holds a commitRecord and its batch in one allocation.
type commitEntry struct {
	batch  kafka.Batch
	record commitRecord
}

type offsetStore struct {
	committed  kafka.PartitionMap[*committedOffset]
	partitions []kafka.TopicPartition
	pending    []*committedOffset // transactional commits that await their marker
}

type committedOffset struct {
	*kafka.PartitionOffset
	record        *commitRecord
	producerID    int64
	recordOffset  int64            // the log offset of its record
	appliedOffset int64            // recordOffset, or the offset of the commit marker
	previous      *committedOffset // visible until appliedOffset is below the high watermark
}

// replayBatch applies an offset commit or a transaction marker to memory, during a load or a
// write.
func (c *Coordinator) replayBatch(s *shard, b *kafka.Batch) {
	if r, ok := b.State.(*commitRecord); ok {
		g := c.getOrCreateGroup(s, r.group)
		for i := range r.offsets {
			o := commitSlab.New(c.Node.Arena())
			*o = (committedOffset{PartitionOffset: &r.offsets[i], record: r, producerID: b.Producer.ID, recordOffset: b.BaseOffset})
			if b.Transactional {
				g.offsets.pending = append(g.offsets.pending, o)
			} else {
				g.applyOffset(o, b.BaseOffset)
			}
		}
	}
	if b.Control == kafka.Data {
		return
	}
	for _, g := range s.State.ordered {
		g.offsets.pending = slices.DeleteFunc(g.offsets.pending, func(p *committedOffset) bool {
			if p.producerID == b.Producer.ID && b.Control == kafka.Commit {
				g.applyOffset(p, b.BaseOffset)
			}
			return p.producerID == b.Producer.ID
		})
	}
}

// dropPendingOffsets handles a failed transactional write in the legacy coordinator. Kafka stores
// one pending offset for each producer and partition, so an earlier acknowledged one is dropped
// too, and its commit marker has no effect until the next load. With KeepOffsetsOnRejectedCommit
// only the offsets of the failed write are dropped.
func (g *group) dropPendingOffsets(failed *kafka.Batch) {
	record := failed.State.(*commitRecord)
	if g.c.cfg.Features.Has(config.KeepOffsetsOnRejectedCommit) {
		g.offsets.pending = slices.DeleteFunc(g.offsets.pending, func(p *committedOffset) bool { return p.record == record })
		return
	}
	for _, o := range record.offsets {
		g.offsets.pending = slices.DeleteFunc(g.offsets.pending, func(p *committedOffset) bool {
			isDropped := p.producerID == failed.Producer.ID && p.TopicPartition == o.TopicPartition
			if isDropped && p.record != record {
				sim.Emit(g.c.Node, event.PendingOffsetsDropped{Offsets: event.Offsets{*p.PartitionOffset}, Group: g.id})
			}
			return isDropped
		})
	}
}

// OnMarkerAppended applies a transaction marker that was appended to tp.
// It returns the callback that replaces done for the marker's replication.
func (c *Coordinator) OnMarkerAppended(tp kafka.TopicPartition, marker *kafka.Batch, done func(kafka.Error)) func(kafka.Error) {
	s := c.FindShardByPartition(tp)
	switch {
	case s == nil || !s.Loaded:
		return done // the next load replays the marker
	case c.usesRuntime():
		c.replayBatch(s, marker)
	default:
		return func(err kafka.Error) {
			if err == kafka.None {
				c.replayBatch(s, marker)
			}
			done(err)
		}
	}
	return done
}

// applyOffset makes o the committed offset as of appliedOffset, unless the current one was
// written later in the log.
func (g *group) applyOffset(o *committedOffset, appliedOffset int64) {
	old := g.offsets.committed.Get(o.TopicPartition)
	switch {
	case old == nil:
		g.offsets.partitions = append(g.offsets.partitions, o.TopicPartition)
	case old.recordOffset > o.recordOffset:
		return
	case old.appliedOffset < g.shard.Log().HighWatermark():
		old.previous = nil
	}
	o.appliedOffset = appliedOffset
	o.previous = old
	g.offsets.committed.Set(o.TopicPartition, o)
}

func (o *offsetStore) isPending(tp kafka.TopicPartition) bool {
	return slices.ContainsFunc(o.pending, func(p *committedOffset) bool { return p.TopicPartition == tp })
}

// yieldUnexpired yields the committed offsets that have not expired.
func (o *offsetStore) yieldUnexpired(yield func(*committedOffset) bool) {
	for _, tp := range o.partitions {
		if latest := o.committed.Get(tp); !latest.record.expired && !yield(latest) {
			return
		}
	}
}
