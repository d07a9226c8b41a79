// Package txn models the transaction coordinator. It stores the state of each
// transactional id in __transaction_state, and applies a state transition in memory
// only after the transition is replicated.
package txn

import (
	"slices"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/coordinator"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// Broker is the coordinator's interface to its host broker.
type Broker interface {
	Image() *kafka.Image
	// GenerateProducerID returns false while the broker has no block of producer ids.
	GenerateProducerID() (int64, bool)
	// CreateInternalPartition requests the creation of a lazily created internal partition.
	CreateInternalPartition(kafka.TopicPartition)
}

// Coordinator is one broker's transaction coordinator.
type Coordinator struct {
	coordinator.Shards[txnCache]
	cfg     *config.Config
	broker  Broker
	markers markerSender

	staleCaches []staleCache
	lastFound   *transaction // caches the result of findTransaction
}

type shard = coordinator.Shard[txnCache]

// txnCache indexes a shard's transactions by id, and keeps them in insertion order so that
// iteration is deterministic.
type txnCache struct {
	byID map[kafka.TransactionalID]*transaction
	all  []*transaction
}

// New returns a coordinator with no shards. It sends WriteTxnMarkers through peers.
func New(node *sim.Node, cfg *config.Config, broker Broker, peers *rpc.Pool) *Coordinator {
	c := &Coordinator{cfg: cfg, broker: broker}
	c.Shards = coordinator.Shards[txnCache]{
		Node:                 node,
		Type:                 kafka.TransactionCoordinator,
		Image:                broker.Image,
		Load:                 c.loadTransactions,
		Unload:               c.retainStaleCache,
		Failover:             kafka.TxnCoordinatorFailover,
		LoadAfterReplication: cfg.Features.Has(config.LoadAfterReplication),
	}
	c.markers = markerSender{c: c, peers: peers, queues: make([]*markerQueue, peers.Size())}
	node.ScanEvery(cfg.Broker.TxnTimeoutCheckInterval, c.abortTimedOutTransactions)
	node.Every(cfg.Broker.TxnIDExpirationCheck, c.expireTransactionalIDs)
	return c
}

// loadTransactions replays the log of s, and resends the markers of each transaction in a
// Prepare state.
func (c *Coordinator) loadTransactions(s *shard) {
	s.State.byID = map[kafka.TransactionalID]*transaction{}
	for _, b := range s.Log().Batches() {
		if r, ok := b.State.(*record); ok {
			t := s.State.byID[r.id]
			if t == nil {
				t = c.addTransaction(s, *r)
			}
			t.record = *r
			t.loggedRecord = r
			t.lastEpoch = -1
			if t.state == kafka.Dead {
				removeTransaction(t)
			}
		}
	}
	for _, t := range s.State.all {
		sim.Emit(c.Node, event.TxnLoaded{TransactionalID: t.id, State: t.state, Epoch: t.producer.Epoch})
		if t.isPreparing() {
			c.sendMarkers(t)
		}
	}
}

func (c *Coordinator) addTransaction(s *shard, r record) *transaction {
	t := &transaction{record: r, c: c, shard: s}
	t.onReplicated = t.finishTransition
	t.onPartitionsAdded = t.finishAddPartitions
	t.onPrepared = t.finishPrepare
	t.onCompleted = t.maybeRetryCompletion
	s.State.byID[r.id] = t
	s.State.all = append(s.State.all, t)
	return t
}

// removeTransaction deletes t from its shard. The slice is copied, because a caller may be
// iterating over it.
func removeTransaction(t *transaction) {
	s := &t.shard.State
	delete(s.byID, t.id)
	t.c.lastFound = nil
	s.all = slices.DeleteFunc(slices.Clone(s.all), func(other *transaction) bool { return other == t })
}

// findTransaction returns the state of id, or INVALID_PRODUCER_ID_MAPPING if this coordinator
// has none.
func (c *Coordinator) findTransaction(id kafka.TransactionalID) (*transaction, kafka.Error) {
	if t := c.lastFound; t != nil && t.id == id && !t.shard.Resigned {
		return t, kafka.None
	}
	if id == "" {
		return nil, kafka.InvalidRequest
	}
	s, err := c.FindShardByKey(string(id))
	if err != kafka.None {
		return nil, err
	}
	if t := s.State.byID[id]; t != nil {
		c.lastFound = t
		return t, kafka.None
	}
	return nil, kafka.InvalidProducerIDMapping
}
