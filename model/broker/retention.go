package broker

import (
	"time"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// enforceRetention applies retention.ms to each local replica, leader or follower, whose
// cleanup.policy includes delete.
func (b *broker) enforceRetention() {
	for _, r := range b.replicaList {
		retention := b.cfg.Broker.Retention
		if topicRetention := r.tp.Topic.Retention; topicRetention != nil {
			retention = *topicRetention
		}
		if settings := &r.tp.Topic.Cleanup; retention >= 0 && settings.Delete {
			r.deleteRecordsBefore(r.log.FindRetentionOffset(b.Node.Now()-retention, settings), "as retention.ms has passed")
		}
	}
}

func (b *broker) expireProducers() {
	for _, r := range b.replicaList {
		r.log.ExpireProducers(b.Node.Now() - b.cfg.Broker.ProducerIDExpiration)
	}
}

// deleteRecordsBefore advances the log start offset to offset. reason appears in the leader's
// trace event.
func (r *replica) deleteRecordsBefore(offset int64, reason string) {
	if offset <= r.log.StartOffset() {
		return
	}
	r.invalidateFetchSession()
	r.advanceLogStart(offset, false)
	r.b.scheduleCleaning(r.tp.Topic) // the dirty ratio has changed
	if r.isLeader {
		r.b.Node.World().Reach(kafka.RecordsDeleted)
		sim.Emit(r.b.Node, event.RecordsDeleted{Partition: r.tp, Offset: offset, Reason: reason})
		r.notifyDelayedFetches(roleOrLogStartChanged)
	}
}

func (r *replica) advanceLogStart(offset int64, neverReplicated bool) {
	r.log.DeleteRecordsBefore(offset, neverReplicated)
	if r.b.cfg.Broker.ReleasesDeletedBatches {
		r.log.ReleaseDeletedBatches()
	}
}

// applyLeaderLogStart advances the log start offset to the leader's. If fetchOffset is below
// it, Kafka restarts the log there, so producer state is discarded; the model replicates the
// deleted batches only for the final read.
func (r *replica) applyLeaderLogStart(leaderStartOffset, fetchOffset int64) {
	if fetchOffset < leaderStartOffset {
		r.advanceLogStart(leaderStartOffset, true)
	} else {
		r.deleteRecordsBefore(min(leaderStartOffset, r.log.HighWatermark()), "")
	}
}

// computeVisibleStartOffset returns the first offset of r that the client may read. An observer also
// reads deleted records, so that the checker does not report retention as data loss.
func (s *session) computeVisibleStartOffset(r *replica) int64 {
	if s.Peer().Role == sim.Observer {
		return 0
	}
	return r.log.StartOffset()
}

// handleDeleteRecords advances the leader's log start offset, and responds once the followers
// have done so (KIP-107).
func (s *session) handleDeleteRecords(r *kafka.DeleteRecords) {
	leader, err := s.b.getLeaderReplica(r.TopicPartition, kafka.NoEpoch)
	var offset int64
	if err == kafka.None {
		offset, err = leader.resolveDeletionOffset(r.Offset)
	}
	if err != kafka.None {
		r.Reply.Error = err
		r.Reply.LowWatermark = kafka.NoOffset
		s.Reply()
		return
	}
	leader.deleteRecordsBefore(offset, "at a client's request")
	s.awaitDeletion(r, leader, offset, s.b.Node.World().Deadline(r.Timeout))
}

// resolveDeletionOffset validates the offset of a DeleteRecords request, and maps kafka.Latest to the high watermark.
func (r *replica) resolveDeletionOffset(offset int64) (int64, kafka.Error) {
	switch {
	case r.tp.Topic.IsInternal():
		return kafka.NoOffset, kafka.InvalidTopicException
	case r.tp.Topic.Cleanup.Compact && !r.tp.Topic.Cleanup.Delete:
		return kafka.NoOffset, kafka.PolicyViolation
	case offset == kafka.Latest:
		return r.log.HighWatermark(), kafka.None
	case offset < 0 || offset > r.log.HighWatermark():
		return kafka.NoOffset, kafka.OffsetOutOfRange
	default:
		return offset, kafka.None
	}
}

// awaitDeletion responds once the log start offset of every unfenced replica has reached
// offset, or at deadline.
func (s *session) awaitDeletion(r *kafka.DeleteRecords, leader *replica, offset int64, deadline time.Duration) {
	const pollInterval = 50 * time.Millisecond
	r.Reply.LowWatermark = leader.log.StartOffset()
	for _, f := range leader.followers {
		if !s.b.image.Broker(f.id).Fenced {
			r.Reply.LowWatermark = min(r.Reply.LowWatermark, f.startOffset)
		}
	}
	switch {
	case !leader.isLeader:
		r.Reply.Error = kafka.NotLeaderOrFollower
		r.Reply.LowWatermark = kafka.NoOffset
	case r.Reply.LowWatermark >= offset:
		r.Reply.Error = kafka.None
	case s.b.Node.Now() >= deadline:
		r.Reply.Error = kafka.RequestTimedOut
	default:
		s.b.Node.After(pollInterval, func() { s.awaitDeletion(r, leader, offset, deadline) })
		return
	}
	s.Reply()
}
