package group

import (
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/coordinator"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
)

// writeBatch appends b, applies it to memory and calls done once it is replicated.
// min.insync.replicas is not checked at the append; below it the wait times out.
func (g *group) writeBatch(b *kafka.Batch, guard log.VerificationGuard, done func(kafka.Error)) {
	g.c.ResumeHeartbeats() // the state has changed even if the append fails
	if !g.c.usesRuntime() {
		g.writeAndApplyBatch(b, guard, done)
		return
	}
	if _, err := g.shard.Append(b, kafka.AcksLeader, guard); err != kafka.None {
		done(coordinator.MapToClientError(err))
		return
	}
	g.c.replayBatch(g.shard, b)
	g.c.awaitPendingWrites(g.shard, done)
}

// writeAndApplyBatch is the write path of the legacy coordinator: b is applied after replication,
// except that transactional offsets become pending immediately.
func (g *group) writeAndApplyBatch(b *kafka.Batch, guard log.VerificationGuard, done func(kafka.Error)) {
	completeWrite := func(err kafka.Error) {
		_, isGroupMetadata := b.State.(*groupMetadataRecord)
		switch {
		case err == kafka.None && !b.Transactional:
			g.c.replayBatch(g.shard, b)
		case err != kafka.None && b.Transactional:
			g.dropPendingOffsets(b)
		case err == kafka.RequestTimedOut && isGroupMetadata:
			err = kafka.RebalanceInProgress
		}
		done(coordinator.MapToClientError(err))
	}
	if _, err := g.shard.Append(b, kafka.AcksAll, guard); err != kafka.None {
		completeWrite(err)
		return
	}
	if b.Transactional {
		g.c.replayBatch(g.shard, b)
	}
	g.shard.AwaitReplication(b.EndOffset(), g.c.cfg.Broker.OffsetsCommitTimeout, completeWrite)
}

// awaitPendingWrites calls done once the log of s is replicated to its current end, so that
// no response exposes unreplicated state.
func (c *Coordinator) awaitPendingWrites(s *shard, done func(kafka.Error)) {
	if l := s.Log(); l.HighWatermark() == l.EndOffset() || !c.usesRuntime() {
		done(kafka.None)
		return
	}
	offset := s.Log().EndOffset()
	s.AwaitReplication(offset, c.cfg.Broker.OffsetsCommitTimeout, func(err kafka.Error) {
		if err == kafka.NotLeaderOrFollower && !c.cfg.Features.Has(config.IgnoreStaleHighWatermark) {
			c.deferWriteUntilUnload(s, offset, done)
			return
		}
		if err == kafka.NotEnoughReplicasAfterAppend {
			err = kafka.None
		}
		done(coordinator.MapToClientError(err))
	})
}
