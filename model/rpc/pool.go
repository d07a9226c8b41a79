package rpc

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Pool holds one channel for each broker.
type Pool struct {
	// OnStateChange is copied to each channel when it is created.
	OnStateChange func(failed bool)

	node             *sim.Node
	brokers          []*sim.Node
	reconnectBackoff Backoff
	channels         []*Channel
}

// NewPool returns a pool for brokers, in order of their ids.
func NewPool(from *sim.Node, brokers []*sim.Node, reconnect Backoff) *Pool {
	p := new(Pool)
	p.node = from
	p.brokers = brokers
	p.reconnectBackoff = reconnect
	p.channels = make([]*Channel, len(brokers))
	return p
}

// Size returns the number of brokers.
func (p *Pool) Size() int { return len(p.channels) }

// GetOrCreateChannel returns the channel to broker b, and creates it on first use.
func (p *Pool) GetOrCreateChannel(b kafka.BrokerID) *Channel {
	c := p.channels[b-1]
	if c == nil {
		c = NewChannel(p.node, p.brokers[b-1], p.reconnectBackoff)
		c.OnStateChange = p.OnStateChange
		p.channels[b-1] = c
	}
	return c
}

// Close permanently closes every connection. The callbacks of incomplete calls are not
// invoked.
func (p *Pool) Close() {
	for _, c := range p.channels {
		if c != nil && c.conn != nil {
			c.conn.Close()
			c.state = backingOff
			c.timer.Stop()
		}
	}
}
