package cluster

import (
	"github.com/txnsim/txnsim/model/kafka"
)

// ReplicaState is the state of one replica, with brokers, offsets and epochs abstracted away.
type ReplicaState uint16

// The flags of a ReplicaState.
const (
	ReplicaIsServing         ReplicaState = 1 << iota // its broker is running, and has been unfenced
	ReplicaIsJoiningISR                               // the leader has requested that it be added
	ReplicaIsInISR                                    // in the controller's metadata
	ReplicaIsLeader                                   // in the controller's metadata
	ReplicaActsAsLeader                               // in its own metadata
	ReplicaHasStaleEpoch                              // its own metadata has an older leader epoch
	ReplicaLacksCommitted                             // its log ends below the committed offset
	ReplicaHasStaleWatermark                          // it acts as leader, with a high watermark below the committed offset
	ReplicaHasDiverged                                // its last batch is not in the leader's log
)

// AppendReplicaStates appends the state of each replica of p to states. committedOffset is the
// highest high watermark that p has had.
func (c *Cluster) AppendReplicaStates(states []ReplicaState, p *kafka.PartitionState, committedOffset int64) []ReplicaState {
	var leaderBatches []*kafka.Batch
	var proposedISR kafka.Brokers
	leaderLog := c.LeaderLog(p.TopicPartition)
	if leaderLog != nil {
		leaderBatches = leaderLog.Batches()
		proposedISR = c.hosts[p.Leader-1].ProposedISR(p.TopicPartition)
	}
	for _, id := range p.Replicas {
		host := c.hosts[id-1]
		state := selectFlagIf(p.ISR.Has(id), ReplicaIsInISR) | selectFlagIf(p.Leader == id, ReplicaIsLeader)
		state |= selectFlagIf(host.LogEndOffset(p.TopicPartition) < committedOffset, ReplicaLacksCommitted)
		state |= selectFlagIf(proposedISR.Has(id) && !p.ISR.Has(id), ReplicaIsJoiningISR)
		replicaLog, local := host.Log(p.TopicPartition), host.LocalPartitionState(p.TopicPartition)
		if replicaLog != nil && local != nil {
			batches := replicaLog.Batches()
			last := len(batches) - 1
			hasDiverged := leaderLog != nil && last >= 0 && (last >= len(leaderBatches) || batches[last] != leaderBatches[last])
			state |= selectFlagIf(host.IsServing(), ReplicaIsServing) | selectFlagIf(hasDiverged, ReplicaHasDiverged)
			state |= selectFlagIf(local.Leader == id, ReplicaActsAsLeader)
			state |= selectFlagIf(local.LeaderEpoch < p.LeaderEpoch, ReplicaHasStaleEpoch)
			state |= selectFlagIf(local.Leader == id && replicaLog.HighWatermark() < committedOffset, ReplicaHasStaleWatermark)
		}
		states = append(states, state.dropIrrelevantFlags())
	}
	return states
}

// ReplicaIsHealthy is the state of a replica that cannot cause the loss of a committed record.
const ReplicaIsHealthy ReplicaState = 0

// dropIrrelevantFlags clears the flags of s that do not affect whether a committed record can be lost.
func (s ReplicaState) dropIrrelevantFlags() ReplicaState {
	const electable = ReplicaIsJoiningISR | ReplicaIsInISR
	const risks = ReplicaIsJoiningISR | ReplicaHasStaleEpoch | ReplicaLacksCommitted | ReplicaHasStaleWatermark | ReplicaHasDiverged
	if s&ReplicaIsServing == 0 {
		s &= electable | ReplicaLacksCommitted
	}
	if s&ReplicaIsLeader == 0 {
		s &^= ReplicaHasStaleWatermark
	}
	if s&(electable|ReplicaActsAsLeader) == 0 { // a deposed leader can serve stale reads
		s &^= ReplicaLacksCommitted
	}
	if s&risks == 0 {
		return ReplicaIsHealthy
	}
	return s
}

func selectFlagIf(condition bool, flag ReplicaState) ReplicaState {
	if condition {
		return flag
	}
	return 0
}
