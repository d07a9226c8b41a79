package client

import (
	"time"

	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// Env holds a client's node and its dependencies in the simulation.
type Env struct {
	Node     *sim.Node
	Brokers  []*sim.Node
	Features config.FeatureSet
	Recorder *history.Recorder
}

// Network holds a client's connections and its metadata cache.
type Network struct {
	Env
	*rpc.Pool
	Image *kafka.Image // empty until the first Metadata response
	Retry rpc.Backoff

	cfg                     *config.Client
	onChange                func()
	refresh                 sim.Retry
	isRequestInFlight       bool
	lastRefreshTime         time.Duration
	equivalentResponseCount int // consecutive attempts that returned no newer metadata
	closed                  bool
}

// NewNetwork starts the first metadata fetch. It calls onChange when metadata arrives, and
// when a connection opens, fails or ends its reconnect backoff.
func NewNetwork(env Env, cfg *config.Client, onChange func()) *Network {
	n := &Network{Env: env, Image: &kafka.Image{Offset: -1}, Retry: rpc.Backoff{Initial: cfg.RetryBackoff, Max: cfg.RetryBackoffMax}, cfg: cfg, onChange: onChange}
	n.Pool = n.NewPool()
	n.OnStateChange = func(failed bool) {
		if failed {
			n.RequestMetadataUpdate()
		}
		onChange()
	}
	n.refresh.Timer = env.Node.NewTimer(n.sendMetadataRequest)
	n.refresh.Timer.ScheduleIn(0)
	return n
}

// NewPool returns an additional pool of connections to the brokers.
func (n *Network) NewPool() *rpc.Pool {
	return rpc.NewPool(n.Node, n.Brokers, rpc.Backoff{Initial: max(n.cfg.ReconnectBackoff, time.Millisecond), Max: max(n.cfg.ReconnectBackoffMax, time.Millisecond)})
}

// Close closes the connections permanently and stops metadata refreshes.
func (n *Network) Close() {
	n.closed = true
	n.refresh.Timer.Stop()
	n.Pool.Close()
}

// ComputeNextRetryTime returns the time of the next attempt after failureCount consecutive
// failures.
func (n *Network) ComputeNextRetryTime(failureCount int) time.Duration {
	return n.Node.Now() + n.Retry.ComputeDelay(failureCount, &n.Node.Rand)
}

// RequestMetadataUpdate schedules a Metadata request for the end of the current backoff.
func (n *Network) RequestMetadataUpdate() {
	if !n.isRequestInFlight && !n.closed {
		backoff := n.Retry.ComputeDelay(n.equivalentResponseCount+1, &n.Node.Rand)
		n.refresh.ScheduleBy(n.lastRefreshTime+backoff, backoff)
	}
}

// sendMetadataRequest fetches metadata, and schedules a retry or the next periodic refresh.
func (n *Network) sendMetadataRequest() {
	r := &kafka.Metadata{}
	n.isRequestInFlight = true
	n.SelectLeastLoadedChannel().Call(r, n.cfg.RequestTimeout, func(err kafka.Error) {
		n.isRequestInFlight = false
		n.lastRefreshTime = n.Node.Now()
		n.equivalentResponseCount++
		n.refresh.RecordFailure() // newer metadata resets the count
		if err != kafka.None {
			n.RequestMetadataUpdate()
			return
		}
		// Ignore metadata that is older than the cached image (KIP-320).
		if r.Reply.Image.Offset > n.Image.Offset {
			n.Node.ResumeCycles()
			n.Image = r.Reply.Image
			n.equivalentResponseCount = 0
		}
		n.refresh.Timer.ScheduleIn(max(n.cfg.MetadataMaxAge, n.cfg.RetryBackoff))
		n.onChange()
	})
}

// SelectLeastLoadedChannel returns the channel for a request that any broker can serve: the
// connected one with the fewest requests in flight, or else the one with the fewest failures
// (NetworkClient.leastLoadedNode).
func (n *Network) SelectLeastLoadedChannel() *rpc.Channel {
	const disconnectedPenalty, backoffPenalty = 1 << 20, 1 << 24
	var best *rpc.Channel
	minLoad := 0
	start := n.Node.Rand.Below(n.Size())
	for i := range n.Size() {
		c := n.GetOrCreateChannel(kafka.BrokerID((start+i)%n.Size() + 1))
		load := c.InFlightCount()
		if !c.IsConnected() {
			load = disconnectedPenalty + c.FailureCount()
		}
		if c.IsBackingOff() {
			load += backoffPenalty
		}
		if best == nil || load < minLoad {
			best = c
			minLoad = load
		}
	}
	return best
}

// ResolvePartition converts tp to a kafka.TopicPartition, and reports whether it is in the
// cached metadata.
func (n *Network) ResolvePartition(tp TopicPartition) (kafka.TopicPartition, bool) {
	t := n.Image.Topic(tp.Topic)
	if t == nil || uint(tp.Partition) >= uint(len(t.Partitions)) {
		return kafka.TopicPartition{}, false
	}
	return kafka.TopicPartition{Topic: t.Topic, Partition: tp.Partition}, true
}

// AwaitTopic blocks until the metadata has the topic name with at least minPartitions
// partitions. It returns nil if deadline passes first.
func (n *Network) AwaitTopic(task *sim.Task, changed *sim.Cond, name string, minPartitions int, deadline time.Duration) *kafka.TopicImage {
	for {
		if t := n.Image.Topic(name); t != nil && len(t.Partitions) >= minPartitions {
			return t
		}
		if n.Node.Now() >= deadline {
			return nil
		}
		n.RequestMetadataUpdate()
		changed.Wait(task, deadline)
	}
}
