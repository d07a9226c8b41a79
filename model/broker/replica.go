package broker

import (
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// replica is the broker's local state for one partition (Kafka's Partition class).
type replica struct {
	b     *broker
	tp    kafka.TopicPartition
	log   *log.Log
	state *kafka.PartitionState

	// Leader state.
	isLeader           bool
	epochStartOffset   int64
	followers          []follower
	proposedISR        kafka.Brokers // the ISR of the pending AlterPartition, or nil
	delayedWrites      []delayedWrite
	isCompletingWrites bool
	writeTimeoutTimer  *sim.Timer
	fetchWatchers      []*session // sessions that may have a delayed Fetch on this partition
	// inline is the initial storage of those slices.
	inline struct {
		fetchWatchers [4]*session
		followers     [2]follower
		delayedWrites [2]delayedWrite
	}

	// Follower state.
	fetcher         *fetcher
	fetcherIndex    int // in fetcher.replicas
	nextFetchTime   time.Duration
	needsTruncation bool // OffsetForLeaderEpoch must precede the next Fetch
}

func newReplica(b *broker, tp kafka.TopicPartition, l *log.Log) *replica {
	r := replicaSlab.New(b.Node.Arena())
	r.b = b
	r.tp = tp
	r.log = l
	r.followers = r.inline.followers[:0]
	r.delayedWrites = r.inline.delayedWrites[:0]
	r.fetchWatchers = r.inline.fetchWatchers[:0]
	if b.cfg.Extension != nil {
		l.Validator = (*leaderHooks)(r)
	}
	r.writeTimeoutTimer = b.Node.NewTimer(r.completeDelayedWrites)
	return r
}

// applyPartitionState applies p, from a metadata image or an AlterPartition response, unless
// it is older than the current state.
func (r *replica) applyPartitionState(p *kafka.PartitionState) {
	old := r.state
	if old != nil && p.PartitionEpoch < old.PartitionEpoch {
		return // an AlterPartition response was newer than this metadata image
	}
	r.maybeDiscardProposedISR(p.PartitionEpoch)
	r.state = p
	r.markFollowersDirty()
	for i := range r.followers {
		r.followers[i].isInISR = p.ISR.Has(r.followers[i].id)
	}
	if old == nil || p.LeaderEpoch != old.LeaderEpoch {
		r.changeRole(old != nil && p.LeaderEpoch > old.LeaderEpoch+1)
	}
	if !r.isLeader {
		return
	}
	if old != nil && len(p.ISR) > len(old.ISR) {
		r.b.Node.EmitSignal("ExpandIsr")
	}
	if old != nil && len(p.ISR) < len(old.ISR) {
		r.b.Node.EmitSignal("ShrinkIsr")
	}
	r.maybeIncrementHighWatermark()
}

// changeRole makes r the leader or a follower for a new leader epoch, notifies the coordinator
// of an internal partition, and re-evaluates delayed requests. hasEpochGap is set if r has missed a leader epoch.
func (r *replica) changeRole(hasEpochGap bool) {
	b, wasLeader := r.b, r.isLeader
	r.isLeader = r.state.Leader == b.ID
	r.assignFetcher(r.state.Leader)
	if r.isLeader {
		// A new leader does not truncate, and starts from the high watermark that it had as a follower.
		r.epochStartOffset = r.log.EndOffset()
		r.log.AssignEpochStartOffset(r.state.LeaderEpoch, r.epochStartOffset)
		// Kafka keeps the offsets, though the leader of a missed epoch may have made the followers truncate (stale-follower-offset).
		discardsOffsets := hasEpochGap && b.features.Has(config.ResetFollowersOnEpochGap)
		r.resetFollowers(wasLeader && !discardsOffsets)
		if !wasLeader && r.state.LeaderEpoch > 0 {
			b.Node.EmitSignal("BecomeLeader")
		}
		if !wasLeader && r.log.HasOngoingTxn() {
			b.Node.World().Reach(kafka.FailoverInTransaction)
		}
	}
	switch name := r.tp.Topic.Name; {
	case name == kafka.TransactionTopic && r.isLeader:
		b.txnCoordinator.OnElection(r)
	case name == kafka.TransactionTopic:
		b.txnCoordinator.OnResignation(r.tp)
	case name == kafka.OffsetsTopic && r.isLeader:
		b.groupCoordinator.OnElection(r)
	case name == kafka.OffsetsTopic:
		b.groupCoordinator.OnResignation(r.tp)
	}
	r.completeDelayedWrites()
	r.notifyDelayedFetches(roleOrLogStartChanged)
}

// ID implements coordinator.Partition.
func (r *replica) ID() kafka.TopicPartition { return r.tp }

// LeaderEpoch implements coordinator.Partition.
func (r *replica) LeaderEpoch() int32 { return r.state.LeaderEpoch }

// Log implements coordinator.Partition.
func (r *replica) Log() *log.Log { return r.log }

// computeFetchUpperBound returns the exclusive upper bound of the offsets that a consumer may read at
// isolation.
func (r *replica) computeFetchUpperBound(isolation kafka.Isolation) int64 {
	if isolation == kafka.ReadCommitted {
		return r.log.LastStableOffset()
	}
	return r.log.HighWatermark()
}

// checkWritable returns the error for a write with acks, or None. Produce carries no leader
// epoch, so a former leader with stale metadata still accepts writes.
func (r *replica) checkWritable(acks kafka.Acks) kafka.Error {
	switch {
	case !r.isLeader:
		return kafka.NotLeaderOrFollower
	case acks == kafka.AcksAll && len(r.state.ISR) < r.computeEffectiveMinISR():
		return kafka.NotEnoughReplicas
	default:
		return kafka.None
	}
}

// Append implements coordinator.Partition. Produce requests use it too.
func (r *replica) Append(b *kafka.Batch, acks kafka.Acks, guard log.VerificationGuard) (*kafka.Batch, kafka.Error) {
	if err := r.checkWritable(acks); err != kafka.None {
		return nil, err
	}
	if r.tp.Topic.Cleanup.Compact && b.HasNullKey() {
		return nil, kafka.InvalidRecord
	}
	b.AppendTime = r.b.Node.Now()
	stored, err := r.log.AppendAsLeader(b, r.state.LeaderEpoch, guard)
	if stored == b {
		r.onLeaderAppend()
	}
	return stored, err
}

func (r *replica) onLeaderAppend() {
	r.b.scheduleCleaning(r.tp.Topic)
	if r.tp.Topic.ID == int(kafka.GroupCoordinator) {
		r.b.groupCoordinator.ResumeHeartbeats()
	}
	r.notifyDelayedFetches(logEndAdvanced)
	r.maybeIncrementHighWatermark()
}
