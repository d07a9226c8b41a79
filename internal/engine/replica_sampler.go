package engine

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// ReplicaState records that one replica entered an abstract state, or has kept it for lastingStateDuration.
type ReplicaState struct {
	StepIndex int
	// NodeIndex and LeaderIndex are the brokers of the replica and of its leader, as indexes in World.Nodes. The latter may be NoNode.
	NodeIndex, LeaderIndex int32
	State                  cluster.ReplicaState
	// IsInternal is set for a replica of a coordinator's topic.
	IsInternal bool
	IsLasting  bool
}

// lastingStateDuration is the minimum duration of a state that is not transient, during which further faults can start.
const lastingStateDuration = time.Second

// replicaSampler adds the states of replicas to a StepLog, at the steps that can change them.
type replicaSampler struct {
	log        *StepLog
	partitions kafka.PartitionMap[*sampledPartition]
	states     []cluster.ReplicaState
	// nextSampleAt is the earliest time at which an unchanged state reaches lastingStateDuration.
	nextSampleAt time.Duration
}

type sampledPartition struct {
	// committedOffset is the highest high watermark that the partition has had.
	committedOffset int64
	states          []cluster.ReplicaState
	changedAt       time.Duration
	isLasting       bool
}

func (r *replicaSampler) getOrAddPartition(tp kafka.TopicPartition) *sampledPartition {
	partition := r.partitions.Get(tp)
	if partition == nil {
		partition = &sampledPartition{}
		r.partitions.Set(tp, partition)
	}
	return partition
}

func (r *replicaSampler) trackCommittedOffset(s *sim.Signal) {
	if advanced, ok := s.Payload.(event.HighWatermarkAdvanced); ok {
		partition := r.getOrAddPartition(advanced.Partition)
		partition.committedOffset = max(partition.committedOffset, advanced.Offset)
	}
}

var alterPartitionName = new(kafka.AlterPartition).Name()

func (r *replicaSampler) sampleReplicas(s *sim.Signal, step *Step) {
	isStateChange := s.To == nil && s.From.Role.Base() != sim.Application && (step.Kind == nil || step.IsNotable())
	if !isStateChange && s.Event != alterPartitionName && step.At < r.nextSampleAt {
		return
	}
	r.nextSampleAt = sim.Never
	for p := range r.log.run.cluster.Image().Partitions {
		r.samplePartition(p, step.At)
	}
}

func (r *replicaSampler) samplePartition(p *kafka.PartitionState, now time.Duration) {
	c, partition := r.log.run.cluster, r.getOrAddPartition(p.TopicPartition)
	r.states = c.AppendReplicaStates(r.states[:0], p, partition.committedOffset)
	isChanged := !slices.Equal(r.states, partition.states)
	if isChanged {
		partition.states = append(partition.states[:0], r.states...)
		partition.changedAt = now
	} else if partition.isLasting {
		return
	}
	partition.isLasting = now-partition.changedAt >= lastingStateDuration
	if !partition.isLasting {
		r.nextSampleAt = min(r.nextSampleAt, partition.changedAt+lastingStateDuration)
	}
	if !isChanged && !partition.isLasting {
		return
	}
	leaderIndex := int32(NoNode)
	if p.Replicas.Has(p.Leader) {
		leaderIndex = int32(c.Brokers[p.Leader-1].Index())
	}
	for i, state := range r.states {
		if state == cluster.ReplicaIsHealthy {
			continue
		}
		r.log.ReplicaStates = append(r.log.ReplicaStates, ReplicaState{
			StepIndex: len(r.log.Steps) - 1, NodeIndex: int32(c.Brokers[p.Replicas[i]-1].Index()), LeaderIndex: leaderIndex,
			State: state, IsInternal: p.Topic.IsInternal(), IsLasting: partition.isLasting,
		})
	}
}
