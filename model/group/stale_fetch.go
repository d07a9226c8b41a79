package group

import (
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// wrapWithLeadershipCheck wraps reply so that a response which a later coordinator has made
// stale becomes NOT_COORDINATOR. This is ConfirmLeadershipOnOffsetFetch, an idealised
// fix: it reads the other brokers' logs directly, and so changes no other response.
func (c *Coordinator) wrapWithLeadershipCheck(s *shard, r *kafka.OffsetFetch, reply func()) func() {
	return func() {
		isSuperseded := func(batches []*kafka.Batch) bool { return hasNewerCommit(batches, s.Epoch, r) }
		if r.Reply.Error == kafka.None && slices.ContainsFunc(c.broker.ReadPeerLogs(s.ID()), isSuperseded) {
			r.Reply.Error = kafka.NotCoordinator
		}
		reply()
	}
}

// hasNewerCommit reports whether batches has a commit from after coordinatorEpoch that
// contradicts the response in r. An undecided commit counts only for a stable fetch.
func hasNewerCommit(batches []*kafka.Batch, coordinatorEpoch int32, r *kafka.OffsetFetch) bool {
	nextMarkers := map[int64]*kafka.Batch{} // by producer id
	for _, batch := range slices.Backward(batches) {
		if batch.Control != kafka.Data {
			nextMarkers[batch.Producer.ID] = batch
			continue
		}
		record, isCommit := batch.State.(*commitRecord)
		if !isCommit || record.group != r.Group {
			continue
		}
		appliedBy := batch
		takesEffect := !batch.Transactional || r.RequireStable
		if marker := nextMarkers[batch.Producer.ID]; marker != nil {
			appliedBy = marker
			takesEffect = marker.Control == kafka.Commit
		}
		if takesEffect && appliedBy.LeaderEpoch > coordinatorEpoch && record.contradictsFetch(r.Offsets) {
			return true
		}
	}
	return false
}

func (r *commitRecord) contradictsFetch(fetched []kafka.PartitionOffset) bool {
	for _, committed := range r.offsets {
		for _, o := range fetched {
			if o.Error == kafka.None && o.TopicPartition == committed.TopicPartition && o.Offset != committed.Offset {
				return true
			}
		}
	}
	return false
}
