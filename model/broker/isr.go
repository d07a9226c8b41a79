package broker

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// minTimestamp is a timestamp whose age exceeds any replica.lag.time.max.ms.
const minTimestamp = -time.Duration(1 << 62)

// follower is the leader's state for a remote replica (Kafka's ReplicaState). endOffset is the
// offset of that replica's latest Fetch.
type follower struct {
	id               kafka.BrokerID
	isInISR          bool // in the committed ISR
	brokerEpoch      int64
	startOffset      int64
	endOffset        int64
	lastCaughtUpTime time.Duration
	// The time of the follower's last Fetch, and the leader's log end offset at that time.
	lastFetchTime            time.Duration
	lastFetchLeaderEndOffset int64
	// idleSource is non-nil while the partition is idle in a fetch session. The timestamps
	// above are then stale, but the follower is at the log end offset and so in sync.
	idleSource *fetchSource
}

// resetFollowers initialises the follower states for a new leader epoch. ISR members start as
// caught up, so each has replica.lag.time.max.ms to send a Fetch.
func (r *replica) resetFollowers(keepsOffsets bool) {
	if !keepsOffsets {
		r.followers = r.followers[:0]
		for _, id := range r.state.Replicas {
			if id != r.b.ID {
				r.followers = append(r.followers, follower{id: id, brokerEpoch: kafka.NoEpoch, endOffset: kafka.NoOffset})
			}
		}
	}
	for i := range r.followers {
		f := &r.followers[i]
		f.lastCaughtUpTime = minTimestamp
		f.lastFetchTime = minTimestamp
		f.lastFetchLeaderEndOffset = r.log.EndOffset()
		f.isInISR = r.state.ISR.Has(f.id)
		if f.isInISR {
			f.lastCaughtUpTime = r.b.Node.Now()
		}
	}
}

func (r *replica) findFollower(id kafka.BrokerID) *follower {
	for i := range r.followers {
		if r.followers[i].id == id {
			return &r.followers[i]
		}
	}
	return nil
}

// updateFollowerFetchState records that follower f has replicated every record below
// p.Offset, which may expand the ISR and advance the high watermark. It rejects a stale
// brokerEpoch (KIP-903).
func (r *replica) updateFollowerFetchState(f *follower, brokerEpoch int64, p *kafka.FetchPartition) kafka.Error {
	if f == nil {
		return kafka.NotLeaderOrFollower
	}
	if brokerEpoch != kafka.NoEpoch && brokerEpoch < r.b.image.Broker(f.id).Epoch {
		return kafka.NotLeaderOrFollower
	}
	f.markDirty() // the partition may be idle in the session of an older connection
	now := r.b.Node.Now()
	offset := p.Offset
	end := r.log.EndOffset()
	if offset >= end {
		f.lastCaughtUpTime = now
	} else if offset >= f.lastFetchLeaderEndOffset {
		f.lastCaughtUpTime = max(f.lastCaughtUpTime, f.lastFetchTime)
	}
	advanced := offset != f.endOffset
	f.startOffset = p.LogStartOffset
	f.brokerEpoch = brokerEpoch
	f.endOffset = offset
	f.lastFetchTime = now
	f.lastFetchLeaderEndOffset = end
	canExpandISR := !f.isInISR && r.proposedISR == nil
	if canExpandISR && offset >= r.computeMinOffsetToJoinISR() && r.isISREligible(f) {
		r.proposeISR(r.state.ISR.With(f.id))
	}
	if advanced {
		r.maybeIncrementHighWatermark()
	}
	return kafka.None
}

// computeMinOffsetToJoinISR returns the offset that a follower must reach to join the ISR. A new
// leader's high watermark may be stale, so the start offset of its epoch is a second lower
// bound.
func (r *replica) computeMinOffsetToJoinISR() int64 {
	if r.b.features.Has(config.EpochStartBeforeISRJoin) {
		return max(r.log.HighWatermark(), r.epochStartOffset)
	}
	return r.log.HighWatermark()
}

// isISREligible reports whether f has fetched, and its broker is active with the broker epoch
// of that Fetch (KIP-841, KIP-903).
func (r *replica) isISREligible(f *follower) bool {
	registration := r.b.image.Broker(f.id)
	isEpochCurrent := f.brokerEpoch == kafka.NoEpoch || f.brokerEpoch == registration.Epoch
	return registration.IsActive() && f.endOffset != kafka.NoOffset && isEpochCurrent
}

// isCaughtUp reports whether f is at the log end offset, or was within
// replica.lag.time.max.ms.
func (r *replica) isCaughtUp(f *follower) bool {
	return f.endOffset == r.log.EndOffset() || r.b.Node.Now()-f.lastCaughtUpTime <= r.b.cfg.Broker.ReplicaLagTimeMax
}

// computeEffectiveMinISR is Kafka's Partition.effectiveMinIsr. In releases without it, a partition
// with fewer replicas than min.insync.replicas rejects every acks=all write.
func (r *replica) computeEffectiveMinISR() int {
	if r.b.features.Has(config.CapMinISRAtReplicaCount) {
		return r.state.MinISR()
	}
	return r.tp.Topic.MinInsyncReplicas
}

// selectMaximalISR returns the union of the committed ISR and the proposed one (KIP-497).
func (r *replica) selectMaximalISR() kafka.Brokers {
	if len(r.proposedISR) > len(r.state.ISR) {
		return r.proposedISR
	}
	return r.state.ISR
}

// maybeIncrementHighWatermark raises the high watermark to the lowest log end offset in the
// maximal ISR. With KIP-966 it does not advance while the ISR is below min.insync.replicas.
func (r *replica) maybeIncrementHighWatermark() {
	minEndOffset := r.log.EndOffset()
	for i := range r.followers {
		// A caught-up follower outside the ISR also bounds the high watermark. Otherwise it might never reach the high watermark and join.
		f := &r.followers[i]
		if f.endOffset >= minEndOffset {
			continue
		}
		if f.isInISR || r.proposedISR.Has(f.id) || r.isCaughtUp(f) && r.isISREligible(f) {
			minEndOffset = f.endOffset
		}
	}
	if minEndOffset > r.log.HighWatermark() && !r.isHighWatermarkHeld() {
		r.setHighWatermark(minEndOffset)
		r.completeDelayedWrites()
	}
}

func (r *replica) isHighWatermarkHeld() bool {
	return len(r.state.ISR) < r.computeEffectiveMinISR() && r.b.features.Has(config.HoldHighWatermarkUnderMinISR)
}

// setHighWatermark updates the log's high watermark, and notifies the delayed fetches that it
// affects.
func (r *replica) setHighWatermark(offset int64) {
	oldHighWatermark, oldStableOffset := r.log.HighWatermark(), r.log.LastStableOffset()
	r.log.SetHighWatermark(offset)
	if r.isLeader {
		r.b.Node.World().ResumeRetries()
		r.emitOffsetAdvances(oldHighWatermark, oldStableOffset)
	}
	if len(r.fetchWatchers) == 0 {
		return
	}
	switch {
	case r.log.LastStableOffset() != oldStableOffset:
		r.notifyDelayedFetches(lastStableOffsetAdvanced)
	case r.log.HighWatermark() != oldHighWatermark:
		r.notifyDelayedFetches(highWatermarkAdvanced)
	}
}

// emitOffsetAdvances traces an advance of the high watermark, and one of the last stable
// offset if a transaction had kept that below the high watermark.
func (r *replica) emitOffsetAdvances(oldHighWatermark, oldStableOffset int64) {
	node := r.b.Node
	if node.IsObserved(event.KindHighWatermarkAdvanced) && r.log.HighWatermark() > oldHighWatermark {
		sim.Emit(node, event.HighWatermarkAdvanced{Partition: r.tp, Offset: r.log.HighWatermark()})
	}
	wasUnblocked := oldStableOffset < oldHighWatermark && r.log.LastStableOffset() > oldStableOffset
	if wasUnblocked && node.IsObserved(event.KindLastStableOffsetAdvanced) {
		sim.Emit(node, event.LastStableOffsetAdvanced{Partition: r.tp, Offset: r.log.LastStableOffset()})
	}
}

// maybeShrinkISR proposes an ISR without the followers that are not caught up, unless a
// proposal is pending.
func (r *replica) maybeShrinkISR() {
	if !r.isLeader || r.proposedISR != nil {
		return
	}
	isr := r.state.ISR
	for i := range r.followers {
		if f := &r.followers[i]; !r.isCaughtUp(f) {
			isr = isr.Without(f.id)
		}
	}
	if len(isr) < len(r.state.ISR) {
		r.proposeISR(isr)
	}
}

func (r *replica) hasLaggingISRMember() bool {
	isLagging := func(f follower) bool { return f.endOffset != r.log.EndOffset() && f.isInISR }
	return r.isLeader && slices.ContainsFunc(r.followers, isLagging)
}

// proposeISR sends isr to the controller in an AlterPartition request. Only the controller
// commits an ISR change (KIP-497).
func (r *replica) proposeISR(isr kafka.Brokers) {
	r.proposedISR = slices.Clone(isr)
	request := kafka.AlterPartition{
		TopicPartition: r.tp, Broker: r.b.ID, BrokerEpoch: r.b.epoch,
		LeaderEpoch: r.state.LeaderEpoch, PartitionEpoch: r.state.PartitionEpoch, ISR: r.proposedISR,
	}
	for _, id := range isr {
		epoch := r.b.epoch
		if f := r.findFollower(id); f != nil {
			epoch = f.brokerEpoch
		}
		request.BrokerEpochs = append(request.BrokerEpochs, epoch)
	}
	r.submitAlterPartition(request)
}

// maybeDiscardProposedISR clears the pending proposal before a state with partitionEpoch is
// applied. A higher epoch invalidates the proposal's request. Kafka's Partition.makeLeader also
// clears it at an equal epoch, which the controller still accepts (forgotten-isr-expansion).
func (r *replica) maybeDiscardProposedISR(partitionEpoch int32) {
	isRequestValid := r.proposedISR != nil && partitionEpoch == r.state.PartitionEpoch
	if isRequestValid && r.b.features.Has(config.KeepPendingISR) {
		return
	}
	if isRequestValid && len(r.proposedISR) > len(r.state.ISR) {
		sim.Emit(r.b.Node, event.ISRExpansionDiscarded{Partition: r.tp, ProposedISR: r.proposedISR})
	}
	r.proposedISR = nil
}

// submitAlterPartition sends request, and retries it after a connection error for as long as
// it is the pending proposal.
func (r *replica) submitAlterPartition(request kafka.AlterPartition) {
	attempt := request
	r.b.callController(&attempt, func(err kafka.Error) {
		isPending := r.proposedISR != nil && &r.proposedISR[0] == &request.ISR[0]
		if !isPending {
			return // a metadata update has superseded the proposal
		}
		// Any reply that is not handled here leaves the proposal pending until the next
		// metadata update, because an earlier attempt may have been committed.
		switch {
		case err != kafka.None:
			request.IsRetry = true
			r.submitAlterPartition(request)
		case attempt.Reply.Error == kafka.IneligibleReplica:
			if request.IsRetry && !r.b.features.Has(config.KeepPendingISR) {
				sim.Emit(r.b.Node, event.ISRExpansionDiscarded{Partition: r.tp, ProposedISR: r.proposedISR, RetryError: attempt.Reply.Error})
			}
			r.proposedISR = nil
		case attempt.Reply.Error == kafka.None && attempt.Reply.State.LeaderEpoch == r.state.LeaderEpoch:
			r.proposedISR = nil
			r.applyPartitionState(attempt.Reply.State)
		}
	})
}
