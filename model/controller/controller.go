// Package controller models the KRaft controller. It registers and fences brokers,
// commits every leader and ISR change, and publishes the cluster metadata.
//
// Its log is assumed to be a correct consensus service, so its state survives a
// crash, which models a failover within the quorum. Its connections to brokers are
// subject to the same network faults as all others.
package controller

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// producerIDBlockSize is the number of producer ids in each allocation.
const producerIDBlockSize = 1000

// Controller is the program of the controller's node.
type Controller struct {
	Node *sim.Node

	cfg *config.Config
	// image equals published, except during a change, when it is the unpublished next image.
	image, published *kafka.Image
	// shared is the last image that left the controller. Partition slices that it lacks can change in place.
	shared         *kafka.Image
	leases         []lease
	nextProducerID int64
	placementRand  sim.Rand
	delayedFetches []*session
}

type session struct {
	*rpc.Session
	fetch       *kafka.FetchMetadata
	expiryTimer *sim.Timer
	fetchCycle  sim.Cycle
}

// New adds a controller to w, with every broker registered and no topics but
// the internal ones.
func New(w *sim.World, cfg *config.Config) *Controller {
	image := &kafka.Image{Brokers: make([]kafka.Registration, cfg.Brokers), Topics: []kafka.TopicImage{
		kafka.GroupCoordinator: {
			Topic: &kafka.Topic{
				ID: int(kafka.GroupCoordinator), Name: kafka.OffsetsTopic,
				MinInsyncReplicas: cfg.Broker.MinInsyncReplicas, UncleanLeaderElection: cfg.Broker.UncleanLeaderElection,
			},
			Partitions: make([]*kafka.PartitionState, cfg.Broker.OffsetsPartitions),
		},
		kafka.TransactionCoordinator: {
			Topic:      &kafka.Topic{ID: int(kafka.TransactionCoordinator), Name: kafka.TransactionTopic, MinInsyncReplicas: cfg.Broker.TxnMinISR},
			Partitions: make([]*kafka.PartitionState, cfg.Broker.TxnPartitions),
		},
	}}
	c := &Controller{cfg: cfg, image: image, published: image, shared: image, leases: make([]lease, cfg.Brokers), placementRand: w.Rand("placement")}
	c.Node = w.AddNode("controller", sim.Service, c)
	return c
}

// Image returns the latest metadata.
func (c *Controller) Image() *kafka.Image {
	c.shared = c.published
	return c.shared
}

// Start models a new active controller, which restarts every broker's session timeout.
func (c *Controller) Start() {
	c.delayedFetches = nil
	for i := range c.leases {
		c.startLease(kafka.BrokerID(i + 1))
	}
	if c.cfg.Broker.AutoLeaderRebalance {
		interval := time.Duration(c.cfg.Broker.LeaderImbalanceSeconds) * time.Second
		c.Node.Every(interval, c.electPreferredLeaders)
	}
	rpc.Serve(c.Node, func(conn *rpc.Session) func(sim.Message) {
		s := &session{Session: conn}
		s.expiryTimer = c.Node.NewTimer(func() {
			if s.TrySuspend(&s.fetchCycle, s.fetch.MaxWait) {
				return
			}
			c.delayedFetches = slices.DeleteFunc(c.delayedFetches, func(other *session) bool { return other == s })
			c.completeFetch(s)
		})
		s.fetchCycle = sim.Cycle{Event: "FetchMetadata", Timer: s.expiryTimer}
		return func(m sim.Message) { c.handleRequest(s, m) }
	})
}

// Stop exits immediately, because the controller has no unflushed state.
func (c *Controller) Stop() { c.Node.Exit() }

// handleRequest handles m, and publishes any resulting metadata change. A FetchMetadata that
// is already up to date is delayed until the next change or MaxWait.
func (c *Controller) handleRequest(s *session, m sim.Message) {
	switch r := m.(type) {
	case *kafka.FetchMetadata:
		s.fetch = r
		if r.Offset < c.published.Offset {
			c.completeFetch(s)
		} else {
			c.delayedFetches = append(c.delayedFetches, s)
			s.expiryTimer.ScheduleIn(r.MaxWait)
			s.TrySuspend(&s.fetchCycle, r.MaxWait)
		}
		return
	case *kafka.BrokerHeartbeat:
		r.Reply.Error = c.processHeartbeat(r)
	case *kafka.BrokerRegistration:
		r.Reply.Error = c.registerBroker(r)
	case *kafka.AlterPartition:
		r.Reply.Error = c.alterPartition(r)
	case *kafka.AllocateProducerIDs:
		r.Reply.First = c.nextProducerID
		r.Reply.Count = producerIDBlockSize
		c.nextProducerID += producerIDBlockSize
	case *kafka.CreateTopic:
		r.Reply.Error = c.CreateTopic(r)
	case *kafka.CreatePartitions:
		r.Reply.Error = c.CreatePartitions(r)
	case *kafka.IncrementalAlterConfigs:
		r.Reply.Error = c.alterTopicConfigs(r)
	case *kafka.DeleteTopics:
		r.Reply.Error = c.deleteTopic(r.Topic)
	case *kafka.CreateInternalPartition:
		c.createInternalPartition(r.TopicPartition)
	}
	s.Reply()
	if r, isHeartbeat := m.(*kafka.BrokerHeartbeat); isHeartbeat && r.Reply.Error == kafka.None && !r.Reply.Fenced {
		s.AllowSkip(c.leases[r.Broker-1].expiryTimer)
	}
	c.publishImage()
}

func (c *Controller) completeFetch(s *session) {
	s.expiryTimer.Stop()
	s.fetch.Reply.Image = c.Image()
	s.Reply()
}

// ensureMutableImage returns the next image, and copies it from the published one on first use.
// Brokers receive the changes after publishImage.
func (c *Controller) ensureMutableImage() *kafka.Image {
	if old := c.published; c.image == old {
		c.image = &kafka.Image{Offset: old.Offset + 1, Brokers: slices.Clone(old.Brokers), Topics: slices.Clone(old.Topics)}
	}
	return c.image
}

// storePartition writes p to the next image. The topic's partition slice is copied on write.
func (c *Controller) storePartition(p *kafka.PartitionState) {
	id := p.Topic.ID
	t := &c.ensureMutableImage().Topics[id]
	isShared := id < len(c.shared.Topics) && &t.Partitions[0] == &c.shared.Topics[id].Partitions[0]
	if isShared {
		t.Partitions = slices.Clone(t.Partitions)
	}
	t.Partitions[p.Partition] = p
}

// publishImage publishes the next image, if there is one, and completes every delayed
// FetchMetadata.
func (c *Controller) publishImage() {
	if c.image == c.published {
		return
	}
	c.Node.ResumeCycles()
	c.published = c.image
	for _, s := range c.delayedFetches {
		c.completeFetch(s)
	}
	c.delayedFetches = c.delayedFetches[:0]
}
