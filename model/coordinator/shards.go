package coordinator

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Shard is a coordinator's state for one partition, in one coordinator epoch.
type Shard[S any] struct {
	Partition
	id       kafka.TopicPartition
	Epoch    int32
	State    S
	Loaded   bool
	Resigned bool

	loadRetry sim.Retry
}

// Shards is the set of partitions that a coordinator serves.
type Shards[S any] struct {
	Node     *sim.Node
	Type     kafka.CoordinatorType
	Image    func() *kafka.Image
	Load     func(*Shard[S]) // replays the log to its end offset, which may exceed the high watermark
	Unload   func(*Shard[S])
	Failover sim.Case
	// LoadAfterReplication defers Load until the high watermark reaches the log end offset.
	LoadAfterReplication bool

	All []*Shard[S]

	partitionCache [2]cachedPartition // avoids hashing the key of every request, which is significant in CPU profiles
}

type cachedPartition struct {
	key string
	kafka.TopicPartition
}

// LookupPartition returns the partition whose leader coordinates key.
func (s *Shards[S]) LookupPartition(key string) kafka.TopicPartition {
	for i := range s.partitionCache {
		if p := &s.partitionCache[i]; p.key == key && p.Topic != nil {
			return p.TopicPartition
		}
	}
	s.partitionCache[1] = s.partitionCache[0]
	s.partitionCache[0] = cachedPartition{key, s.Image().ComputeCoordinatorPartition(s.Type, key)}
	return s.partitionCache[0].TopicPartition
}

// OnElection replaces any shard for p with a new one, and schedules its load.
func (s *Shards[S]) OnElection(p Partition) {
	s.OnResignation(p.ID())
	shard := &Shard[S]{Partition: p, id: p.ID(), Epoch: p.LeaderEpoch()}
	s.All = append(s.All, shard)
	loadDelay := s.Node.Rand.Between(time.Millisecond, 10*time.Millisecond) + s.Node.Disk.Delay()
	shard.loadRetry.Timer = s.Node.NewTimer(func() { s.loadShard(shard) })
	shard.loadRetry.Timer.ScheduleIn(loadDelay)
}

// loadShard calls Load unless the shard has resigned. With LoadAfterReplication it first polls
// until the log is fully replicated.
func (s *Shards[S]) loadShard(shard *Shard[S]) {
	l := shard.Log()
	switch unreplicated := l.HighWatermark() < l.EndOffset(); {
	case shard.Resigned:
		return
	case unreplicated && s.LoadAfterReplication:
		shard.loadRetry.ScheduleAfterFailure(100 * time.Millisecond)
		return
	case len(l.Batches()) > 0:
		s.Node.World().Reach(s.Failover)
	}
	s.Node.World().ResumeRetries()
	shard.Loaded = true
	s.Load(shard)
}

// OnResignation unloads the shard of tp, which the broker no longer leads.
func (s *Shards[S]) OnResignation(tp kafka.TopicPartition) {
	if shard := s.FindShardByPartition(tp); shard != nil {
		shard.Resigned = true
		s.All = slices.DeleteFunc(slices.Clone(s.All), func(other *Shard[S]) bool { return other == shard })
		s.Unload(shard)
	}
}

// FindShardByPartition returns the shard of a partition, or nil.
func (s *Shards[S]) FindShardByPartition(tp kafka.TopicPartition) *Shard[S] {
	for _, shard := range s.All {
		if shard.id == tp {
			return shard
		}
	}
	return nil
}

// FindShardByKey returns the loaded shard for key, or NOT_COORDINATOR or
// COORDINATOR_LOAD_IN_PROGRESS.
func (s *Shards[S]) FindShardByKey(key string) (*Shard[S], kafka.Error) {
	switch shard := s.FindShardByPartition(s.LookupPartition(key)); {
	case shard == nil:
		return nil, kafka.NotCoordinator
	case !shard.Loaded:
		return nil, kafka.CoordinatorLoadInProgress
	default:
		return shard, kafka.None
	}
}
