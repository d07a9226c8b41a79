// Package group is the group coordinator: the classic rebalance protocol, the consumer protocol of
// KIP-848, and committed offsets, plain and transactional, all kept in __consumer_offsets.
//
// Kafka's coordinator runtime applies a write to memory as it appends it, and responds once the
// high watermark has passed it. The legacy coordinator writes with acks=all, and applies only
// acknowledged writes.
package group

import (
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/coordinator"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// Broker is the coordinator's interface to its host broker.
type Broker interface {
	Image() *kafka.Image
	// VerifyOffsetsPartition requests that the transaction coordinator verify (v1) or add (v2) tp.
	VerifyOffsetsPartition(r *kafka.TxnOffsetCommit, tp kafka.TopicPartition, done func(log.VerificationGuard, kafka.Error))
	// ReadPeerLogs returns the log of tp on each other broker's disk. It has no counterpart in Kafka,
	// and only ConfirmLeadershipOnOffsetFetch uses it.
	ReadPeerLogs(tp kafka.TopicPartition) [][]*kafka.Batch
}

// Coordinator is one broker's group coordinator.
type Coordinator struct {
	coordinator.Shards[shardState]
	cfg    *config.Config
	broker Broker

	freeResponses  []*pendingResponse // completed responses, for reuse
	stableSessions []*rpc.Session     // their heartbeats may be suspended
}

type shard = coordinator.Shard[shardState]

// shardState holds one shard's groups. The slice gives iteration a deterministic order.
type shardState struct {
	byID    map[kafka.GroupID]*group
	ordered []*group

	unloadQueue *unloadQueue // nil until the shard resigns with a write pending
}

// New returns a coordinator with no shards.
func New(node *sim.Node, cfg *config.Config, broker Broker) *Coordinator {
	c := &Coordinator{cfg: cfg, broker: broker}
	c.Shards = coordinator.Shards[shardState]{
		Node: node, Type: kafka.GroupCoordinator, Image: broker.Image,
		Load: c.loadShard, Unload: unloadShard, Failover: kafka.GroupCoordinatorFailover,
	}
	return c
}

// loadShard rebuilds the groups of s from its log and starts their timers.
func (c *Coordinator) loadShard(s *shard) {
	s.State.byID = map[kafka.GroupID]*group{}
	latest := map[*group]*groupMetadataRecord{}
	for _, b := range s.Log().Batches() {
		switch r := b.State.(type) {
		case *groupMetadataRecord:
			g := c.getOrCreateGroup(s, r.group)
			latest[g] = r
			g.consumers = nil
		case *consumerRecord:
			g := c.getOrCreateGroup(s, r.group)
			delete(latest, g)
			g.convertToConsumerGroup().replayRecord(r)
		case tombstone:
			s.State.deleteGroup(kafka.GroupID(r))
		default:
			c.replayBatch(s, b)
		}
	}
	for _, g := range s.State.ordered {
		if r := latest[g]; r != nil {
			g.restoreMetadata(r)
		}
		if g.consumers != nil {
			g.consumers.restartTimers()
			sim.Emit(c.Node, event.GroupLoaded{Group: g.id, Generation: g.consumers.epoch, IsGroupEpoch: true})
		} else {
			sim.Emit(c.Node, event.GroupLoaded{Group: g.id, Generation: g.generation})
		}
	}
	c.scheduleExpiry(s)
}

// unloadShard fails the pending JoinGroup and SyncGroup requests of s with NOT_COORDINATOR.
func unloadShard(s *shard) {
	for _, g := range s.State.ordered {
		for _, m := range g.members {
			g.completeJoin(m, kafka.NotCoordinator)
			g.completeSync(m, kafka.NotCoordinator)
		}
	}
}

// findGroup returns the group id. If it does not exist, findGroup returns notFoundErr, or
// creates it if notFoundErr is kafka.None.
func (c *Coordinator) findGroup(id kafka.GroupID, notFoundErr kafka.Error) (*group, kafka.Error) {
	s, err := c.FindShardByKey(string(id))
	switch {
	case err != kafka.None:
		return nil, err
	case s.State.byID[id] == nil && notFoundErr != kafka.None:
		return nil, notFoundErr
	default:
		return c.getOrCreateGroup(s, id), kafka.None
	}
}

func (c *Coordinator) getOrCreateGroup(s *shard, id kafka.GroupID) *group {
	g := s.State.byID[id]
	if g == nil {
		g = &group{c: c, shard: s, id: id}
		g.joinTimer = g.newTimer(g.handleJoinTimeout)
		g.syncTimer = g.newTimer(g.handleSyncTimeout)
		s.State.byID[id] = g
		s.State.ordered = append(s.State.ordered, g)
	}
	return g
}

// newTimer returns a timer that does not call fire after the shard has resigned.
func (g *group) newTimer(fire func()) *sim.Timer {
	return g.c.Node.NewTimer(func() {
		if !g.shard.Resigned {
			fire()
		}
	})
}

func (c *Coordinator) usesRuntime() bool { return c.cfg.Features.Has(config.GroupCoordinatorRuntime) }

// FindRebalancingGroup returns the ID of a group that is rebalancing, or "" if there is none.
func (c *Coordinator) FindRebalancingGroup() kafka.GroupID {
	for _, s := range c.All {
		for _, g := range s.State.ordered {
			isClassicRebalance := g.state == preparingRebalance || g.state == completingRebalance
			if isClassicRebalance || g.consumers != nil && g.consumers.isReconciling() {
				return g.id
			}
		}
	}
	return ""
}

// findGroupByValidID is findGroup, but returns INVALID_GROUP_ID for an empty id.
func (c *Coordinator) findGroupByValidID(id kafka.GroupID, notFoundErr kafka.Error) (*group, kafka.Error) {
	if id == "" {
		return nil, kafka.InvalidGroupID
	}
	return c.findGroup(id, notFoundErr)
}
