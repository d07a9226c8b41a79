package broker

import (
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// truncatesOnFetch reports whether followers detect divergence from Fetch responses, as
// current Kafka does. If any prerequisite feature is disabled, a follower truncates only at a
// leader change.
func (b *broker) truncatesOnFetch() bool {
	const requiredFeatures = 1<<config.TruncateByLeaderEpoch | 1<<config.EpochInTruncationResponse | 1<<config.LeaderEpochInFetch
	return b.features&requiredFeatures == requiredFeatures
}

// selectRequestLeaderEpoch returns the CurrentLeaderEpoch for a follower's requests, which is
// NoEpoch before KIP-320.
func (r *replica) selectRequestLeaderEpoch() int32 {
	if r.b.features.Has(config.LeaderEpochInFetch) {
		return r.state.LeaderEpoch
	}
	return kafka.NoEpoch
}

// prepareTruncation starts the truncation that follows a leader change. Before KIP-101 a
// follower truncates to its high watermark, which can discard committed records.
func (r *replica) prepareTruncation() {
	if r.b.truncatesOnFetch() {
		return
	}
	if r.b.features.Has(config.TruncateByLeaderEpoch) {
		r.needsTruncation = r.log.EndOffset() > 0
		return
	}
	r.truncateLogTo(r.log.HighWatermark(), event.TruncateToHighWatermark)
}

// sendOffsetForLeaderEpoch requests the end offset of r's latest epoch from the leader
// (KIP-101). The response is ignored if the leader epoch has changed.
func (f *fetcher) sendOffsetForLeaderEpoch(r *replica) {
	epoch := r.state.LeaderEpoch
	request := &kafka.OffsetForLeaderEpoch{TopicPartition: r.tp, CurrentLeaderEpoch: r.selectRequestLeaderEpoch(), LeaderEpoch: r.log.LatestEpoch()}
	f.requestInFlight = true
	f.channel.Call(request, f.b.cfg.Broker.RequestTimeout, func(err kafka.Error) {
		if r.state.LeaderEpoch == epoch {
			r.handleEpochEndOffset(request, err)
		}
		f.requestInFlight = false
		f.maybeSendFetch()
	})
}

// handleEpochEndOffset truncates the log according to an OffsetForLeaderEpoch response. With
// KIP-279, the request is repeated until the leader returns an epoch that this log contains.
func (r *replica) handleEpochEndOffset(request *kafka.OffsetForLeaderEpoch, err kafka.Error) {
	switch end := request.Reply.EpochEnd; {
	case err != kafka.None || request.Reply.Error != kafka.None:
		r.delayNextFetch()
	case end.EndOffset == kafka.NoOffset:
		r.needsTruncation = false
		r.truncateLogTo(r.log.HighWatermark(), event.TruncateToHighWatermark)
	case r.b.features.Has(config.EpochInTruncationResponse):
		hasEpoch := r.log.FindEndOffsetForEpoch(end.Epoch).Epoch == end.Epoch
		r.truncateToEpochEnd(end)
		r.needsTruncation = !hasEpoch && r.log.EndOffset() > 0
	default:
		r.needsTruncation = false
		sim.EmitCause(r.b.Node, event.EpochEndOffsetReceived{Partition: r.tp, LeaderEpoch: request.LeaderEpoch, EndOffset: end.EndOffset})
		r.truncateLogTo(end.EndOffset, event.TruncateToEpochEnd)
	}
}

// truncateToLeaderEndOffset handles OFFSET_OUT_OF_RANGE: it requests the leader's log end
// offset with ListOffsets, and truncates r to it.
func (f *fetcher) truncateToLeaderEndOffset(r *replica) {
	epoch := r.state.LeaderEpoch
	request := &kafka.ListOffsets{TopicPartition: r.tp, CurrentLeaderEpoch: r.selectRequestLeaderEpoch(), Timestamp: kafka.Latest, Follower: true}
	r.delayNextFetch()
	f.channel.Call(request, f.b.cfg.Broker.RequestTimeout, func(err kafka.Error) {
		if err == kafka.None && request.Reply.Error == kafka.None && r.state.LeaderEpoch == epoch {
			r.truncateLogTo(request.Reply.Offset, event.TruncateToLeaderEnd)
			r.nextFetchTime = 0
			f.maybeSendFetch()
		}
	})
}

// truncateToEpochEnd truncates the log to the end of the leader's epoch. If this log lacks
// that epoch, it truncates to the end of an earlier one, and the next request repeats the
// check (KIP-279).
func (r *replica) truncateToEpochEnd(leader kafka.EpochEnd) {
	offset := leader.EndOffset
	if local := r.log.FindEndOffsetForEpoch(leader.Epoch); local.Epoch == leader.Epoch {
		offset = min(offset, local.EndOffset)
	} else if local.EndOffset != kafka.NoOffset {
		offset = local.EndOffset
	}
	r.truncateLogTo(offset, event.TruncateToDivergence)
}

// truncateLogTo removes the batches at or above offset. target identifies the truncation rule in
// the trace.
func (r *replica) truncateLogTo(offset int64, target event.TruncationTarget) {
	r.invalidateFetchSession()
	removed := r.log.TruncateToOffset(offset)
	if len(removed) == 0 {
		return
	}
	r.b.Node.World().Reach(kafka.LogTruncated)
	r.b.Node.EmitSignal("Truncate")
	if r.b.Node.IsObserved(event.KindLogTruncated) {
		sim.Emit(r.b.Node, event.LogTruncated{Records: kafka.CollectRecordIDs(removed...), Partition: r.tp, EndOffset: r.log.EndOffset(), Target: target})
	}
}
