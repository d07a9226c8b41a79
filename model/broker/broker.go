// Package broker models a Kafka broker. It replicates partitions as leader or
// follower, serves Produce and Fetch, and hosts the transaction and group
// coordinators. It reads only its local metadata image, which may be stale.
package broker

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/group"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/model/txn"
	"github.com/txnsim/txnsim/sim"
)

// Addresses lists the controller and broker nodes of a cluster.
type Addresses struct {
	Controller *sim.Node
	Brokers    []*sim.Node // in order of their ids
}

// Host is a broker's node and its persistent state, which survives a process restart.
type Host struct {
	ID   kafka.BrokerID
	Node *sim.Node
	// Bootstrap, if set, is the metadata image for the next Start, which then skips registration.
	Bootstrap *kafka.Image

	cfg           *config.Config
	addresses     *Addresses
	files         kafka.PartitionMap[*log.Files]
	cleanShutdown *sim.File[int64] // holds the broker epoch; the last write of a clean shutdown
	running       *broker

	maxCleanedOffsets kafka.PartitionMap[int64] // for the checker, so it survives a disk loss
}

// NewHost adds a broker's node to w.
func NewHost(w *sim.World, id kafka.BrokerID, cfg *config.Config, addresses *Addresses) *Host {
	h := &Host{ID: id, cfg: cfg, addresses: addresses}
	h.Node = w.AddNode(id.String(), sim.Server, h)
	h.cleanShutdown = sim.NewFile[int64](&h.Node.Disk)
	return h
}

// broker is one incarnation of the broker process, from Start to a crash or shutdown.
type broker struct {
	*Host
	lifecycle
	features    config.FeatureSet
	image       *kafka.Image
	replicas    kafka.PartitionMap[*replica]
	replicaList []*replica
	fetchers    []*fetcher // indexed by leader id - 1

	// As in Kafka, controller requests and verification requests use separate connections.
	controllerChannel    *rpc.Channel
	verificationChannels *rpc.Pool
	txnCoordinator       *txn.Coordinator
	groupCoordinator     *group.Coordinator

	freeVerifications []*verification

	startTime    time.Duration
	cleanerTimer *sim.Timer // nil until the broker's metadata has a compacted topic
}

// reconnectBackoff applies to a broker's outgoing connections. Kafka uses a constant 50 ms;
// exponential backoff avoids simulating most connection attempts to a crashed node.
var reconnectBackoff = rpc.Backoff{Initial: 50 * time.Millisecond, Max: time.Second}

// Start implements sim.Program.
func (h *Host) Start() {
	b := &broker{
		Host:      h,
		startTime: h.Node.Now(),
		features:  h.cfg.Features,
		image:     &kafka.Image{Offset: -1},
		fetchers:  make([]*fetcher, len(h.addresses.Brokers)),
	}
	h.running = b
	b.controllerChannel = rpc.NewChannel(h.Node, h.addresses.Controller, reconnectBackoff)
	b.verificationChannels = rpc.NewPool(h.Node, h.addresses.Brokers, reconnectBackoff)
	b.txnCoordinator = txn.New(h.Node, h.cfg, b, rpc.NewPool(h.Node, h.addresses.Brokers, reconnectBackoff))
	b.groupCoordinator = group.New(h.Node, h.cfg, b)
	h.Node.ScanEvery(h.cfg.Broker.ReplicaLagTimeMax/2, b.maybeShrinkISRs)
	h.Node.ScanEvery(h.cfg.Broker.HighWatermarkCheckpoint, func() (isIdle bool) {
		b.checkpointHighWatermarks()
		return true
	})
	h.Node.Every(h.cfg.Broker.RetentionCheck, b.enforceRetention)
	h.Node.Every(h.cfg.Broker.ProducerIDExpirationCheck, b.expireProducers)
	b.joinCluster()
}

// maybeShrinkISRs returns true if no follower can fall out of sync without a further append.
func (b *broker) maybeShrinkISRs() (isIdle bool) {
	for _, r := range b.replicaList {
		r.maybeShrinkISR()
	}
	return !slices.ContainsFunc(b.replicaList, (*replica).hasLaggingISRMember)
}

func (b *broker) checkpointHighWatermarks() {
	for _, r := range b.replicaList {
		r.log.CheckpointHighWatermark()
	}
}

// Stop implements sim.Program with a controlled shutdown.
func (h *Host) Stop() { h.running.beginShutdown() }

// Image returns the broker's local metadata image.
func (b *broker) Image() *kafka.Image { return b.image }

// applyImage installs image, updates each local replica whose partition state changed, and
// restarts idle fetchers.
func (b *broker) applyImage(image *kafka.Image) {
	b.Node.ResumeCycles()
	old := b.image
	b.image = image
	for id, t := range image.Topics {
		if t.IsDeleted() {
			if id < len(old.Topics) && !old.Topics[id].IsDeleted() {
				b.deleteTopic(t.Topic)
			}
			continue
		}
		b.scheduleCleaning(t.Topic)
		// Images share the partition slice of an unchanged topic.
		isUnchanged := id < len(old.Topics) &&
			&t.Partitions[0] == &old.Topics[id].Partitions[0] &&
			len(t.Partitions) == len(old.Topics[id].Partitions)
		if isUnchanged {
			continue
		}
		for _, p := range t.Partitions {
			if p != nil && p != old.Partition(p.TopicPartition) && p.Replicas.Has(b.ID) {
				b.getOrOpenReplica(p.TopicPartition).applyPartitionState(p)
			}
		}
	}
	for _, f := range b.fetchers {
		if f != nil {
			f.maybeSendFetch()
		}
	}
}

// getOrOpenReplica returns the local replica of tp. The first call recovers its log from disk,
// or creates an empty one.
func (b *broker) getOrOpenReplica(tp kafka.TopicPartition) *replica {
	if r := b.replicas.Get(tp); r != nil {
		return r
	}
	files := b.files.Get(tp)
	if files == nil {
		files = log.NewFiles(&b.Node.Disk)
		b.files.Set(tp, files)
	}
	r := newReplica(b, tp, log.Open(files, b.cfg.Features))
	lost := files.TakeLostBatches()
	if len(lost) > 0 && b.Node.IsObserved(event.KindLogTailLost) {
		sim.Emit(b.Node, event.LogTailLost{Records: kafka.CollectRecordIDs(lost...), Partition: tp, EndOffset: r.log.EndOffset()})
	}
	b.replicas.Set(tp, r)
	b.replicaList = append(b.replicaList, r)
	return r
}

// getReplica returns the local replica of tp, or an error if leaderEpoch is neither NoEpoch
// nor the replica's current leader epoch (KIP-320).
func (b *broker) getReplica(tp kafka.TopicPartition, leaderEpoch int32) (*replica, kafka.Error) {
	switch r := b.replicas.Get(tp); {
	case r == nil && b.image.Partition(tp) == nil:
		return nil, kafka.UnknownTopicOrPartition
	case r == nil:
		return nil, kafka.NotLeaderOrFollower
	case leaderEpoch == kafka.NoEpoch || leaderEpoch == r.state.LeaderEpoch:
		return r, kafka.None
	case leaderEpoch < r.state.LeaderEpoch:
		return nil, kafka.FencedLeaderEpoch
	default:
		return nil, kafka.UnknownLeaderEpoch
	}
}

// getLeaderReplica is getReplica for requests that only the leader may serve.
func (b *broker) getLeaderReplica(tp kafka.TopicPartition, leaderEpoch int32) (*replica, kafka.Error) {
	r, err := b.getReplica(tp, leaderEpoch)
	if err == kafka.None && !r.isLeader {
		return nil, kafka.NotLeaderOrFollower
	}
	return r, err
}
