package client

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// Coordinator caches the broker that coordinates one group or transactional id.
type Coordinator struct {
	Key    string
	Broker kafka.BrokerID // NoBroker while unknown

	net                *Network
	coordinatorType    kafka.CoordinatorType
	onLookup           func(found bool)
	isLookupInProgress bool
	request            *kafka.FindCoordinator
	onResponse         rpc.Callback
	retry              sim.Retry
}

// NewCoordinator returns an unresolved Coordinator for key. It calls onLookup after each
// FindCoordinator attempt.
func (n *Network) NewCoordinator(coordinatorType kafka.CoordinatorType, key string, onLookup func(found bool)) *Coordinator {
	c := &Coordinator{Key: key, Broker: kafka.NoBroker, net: n, coordinatorType: coordinatorType, onLookup: onLookup}
	c.onResponse = c.handleResponse
	c.retry.Timer = n.Node.NewTimer(c.sendFindCoordinator)
	return c
}

// EnsureBrokerKnown reports whether Broker is set. If it is not, it starts a lookup, which is
// retried until it succeeds.
func (c *Coordinator) EnsureBrokerKnown() bool {
	if c.Broker == kafka.NoBroker && !c.isLookupInProgress {
		c.isLookupInProgress = true
		c.sendFindCoordinator()
	}
	return c.Broker != kafka.NoBroker
}

// MarkBrokerUnknown clears Broker, so that the next EnsureBrokerKnown starts a new lookup.
func (c *Coordinator) MarkBrokerUnknown() { c.Broker = kafka.NoBroker }

func (c *Coordinator) sendFindCoordinator() {
	if n := c.net; !n.closed {
		c.request = new(kafka.FindCoordinator)
		c.request.Type = c.coordinatorType
		c.request.Key = c.Key
		n.SelectLeastLoadedChannel().Call(c.request, n.cfg.RequestTimeout, c.onResponse)
	}
}

// handleResponse stores the coordinator, or schedules a retry after retry.backoff.ms.
func (c *Coordinator) handleResponse(err kafka.Error) {
	found := err == kafka.None && c.request.Reply.Error == kafka.None
	if found {
		c.Broker = c.request.Reply.Broker
		c.isLookupInProgress = false
	} else {
		c.retry.ScheduleAfterFailure(c.net.cfg.RetryBackoff)
	}
	c.onLookup(found)
}
