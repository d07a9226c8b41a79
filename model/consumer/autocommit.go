package consumer

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// offsetStore models librdkafka's stored offset and last committed offset. Both are
// discarded when the partition is revoked.
type offsetStore struct {
	stored, committed int64
	storedEpoch       int32
}

// StoreOffsets marks offsets for the next auto commit, like librdkafka's
// rd_kafka_offsets_store. It requires enable.auto.offset.store=false. An unassigned
// partition causes an error, but the other offsets are still stored.
func (c *Consumer) StoreOffsets(offsets ...client.Offset) (err error) {
	c.node.Call("StoreOffsets")
	if c.cfg.AutoOffsetStore {
		return fmt.Errorf("%w: StoreOffsets requires enable.auto.offset.store=false", client.ErrIllegalState)
	}
	for _, o := range offsets {
		if assigned, missing := c.findAssignedState(o.TopicPartition); missing != nil {
			err = missing
		} else {
			assigned.stored = o.Offset
			assigned.storedEpoch = o.LeaderEpoch()
		}
	}
	return err
}

// listCommittableOffsets returns every position, as Java does, or like librdkafka the
// stored offsets that are past the committed ones.
func (c *Consumer) listCommittableOffsets() (offsets []kafka.PartitionOffset) {
	if c.cfg.AutoOffsetStore && !c.cfg.AutoCommitByTimer {
		return c.listConsumedOffsets()
	}
	for _, assigned := range c.assignment {
		if assigned.stored > assigned.committed {
			offsets = append(offsets, kafka.PartitionOffset{TopicPartition: assigned.tp, Offset: assigned.stored, LeaderEpoch: assigned.storedEpoch})
		}
	}
	return offsets
}

func (c *Consumer) updateCommittedOffsets(offsets []kafka.PartitionOffset) {
	for i := range offsets {
		if assigned := c.statesByPartition.Get(offsets[i].TopicPartition); assigned != nil {
			assigned.committed = offsets[i].Offset
		}
	}
}

// startCommitTimer starts librdkafka's auto commit, which commits stored offsets whether or
// not the application has processed their records.
func (g *groupClient) startCommitTimer() {
	if c := g.c; c.cfg.AutoCommit && c.cfg.AutoCommitByTimer && c.cfg.AutoCommitInterval > 0 {
		c.node.Every(c.cfg.AutoCommitInterval, func() {
			if !c.isClosed && g.isStable() {
				g.commitAsync(c.listCommittableOffsets())
			}
		})
	}
}

// maybeAutoCommitAsync models Java's auto commit, which runs inside Poll and commits the
// records that earlier polls returned.
func (g *groupClient) maybeAutoCommitAsync() {
	if c := g.c; c.cfg.AutoCommit && !c.cfg.AutoCommitByTimer && c.checkDue(g.autoCommitAt) {
		g.autoCommitAt = c.node.Now() + max(c.cfg.AutoCommitInterval, minPollDuration)
		g.commitAsync(c.listCommittableOffsets())
	}
}

// maybeAutoCommitSync commits before partitions are revoked, blocking for at most timeout.
// Like Java, it ignores a failure.
func (g *groupClient) maybeAutoCommitSync(task *sim.Task, timeout time.Duration) {
	if c := g.c; c.cfg.AutoCommit {
		_ = g.commitSync(task, c.listCommittableOffsets(), c.node.World().Deadline(timeout), true)
	}
}
