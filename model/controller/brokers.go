package controller

import (
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// lease is a broker's session (KIP-631). It is valid while the broker is unfenced, or is
// fenced and sends heartbeats.
type lease struct {
	incarnation           uint64
	metadataOffset        int64
	shutdownOffset        int64 // the metadata offset at which a controlled shutdown moved its leaderships
	fencedSessionDeadline time.Duration
	expiryTimer           *sim.Timer
}

// startLease creates the timer that fences b after broker.session.timeout.ms without a
// heartbeat.
func (c *Controller) startLease(b kafka.BrokerID) {
	l := &c.leases[b-1]
	l.expiryTimer = c.Node.NewTimer(func() {
		sim.EmitCause(c.Node, event.BrokerFenced{Broker: b})
		c.fenceBroker(b)
		c.publishImage()
	})
	if !c.image.Broker(b).Fenced {
		l.expiryTimer.ScheduleIn(c.cfg.Broker.SessionTimeout)
	}
}

// registerBroker assigns a new broker epoch, unless r is a retry or the previous incarnation's
// session is still valid.
func (c *Controller) registerBroker(r *kafka.BrokerRegistration) kafka.Error {
	l, old := &c.leases[r.Broker-1], c.image.Broker(r.Broker)
	if r.Incarnation == l.incarnation {
		r.Reply.Epoch = old.Epoch
		return kafka.None
	}
	if !old.Fenced || c.Node.Now() < l.fencedSessionDeadline {
		return kafka.DuplicateBrokerRegistration
	}
	l.incarnation = r.Incarnation
	r.Reply.Epoch = c.ensureMutableImage().Offset
	c.ensureMutableImage().Brokers[r.Broker-1] = kafka.Registration{Epoch: r.Reply.Epoch, Fenced: true}
	// After an unclean shutdown the broker may have lost unflushed records, so it leaves every ISR and ELR (KIP-966).
	if r.PreviousEpoch != old.Epoch && c.cfg.Features.Has(config.EligibleLeaderReplicas) {
		for p := range c.image.Partitions {
			if p.ISR.Has(r.Broker) || p.ELR.Has(r.Broker) {
				c.changePartition(p, p.ISR.Without(r.Broker), r.Broker, false)
			}
		}
	}
	return kafka.None
}

// processHeartbeat renews the broker's lease, and advances it through the fenced, active and
// controlled-shutdown states.
func (c *Controller) processHeartbeat(r *kafka.BrokerHeartbeat) kafka.Error {
	l, registration := &c.leases[r.Broker-1], c.image.Broker(r.Broker)
	if r.Epoch != registration.Epoch {
		return kafka.StaleBrokerEpoch
	}
	l.metadataOffset = r.MetadataOffset
	switch {
	case registration.Fenced && (r.WantShutDown || registration.ShuttingDown):
		r.Reply.ShouldShutDown = true
	case registration.Fenced && r.MetadataOffset >= registration.Epoch:
		c.unfenceBroker(r.Broker)
	case registration.ShuttingDown && c.haveAllActiveBrokersReached(l.shutdownOffset):
		c.fenceBroker(r.Broker)
		r.Reply.ShouldShutDown = true
	case r.WantShutDown && !registration.ShuttingDown:
		c.ensureMutableImage().Brokers[r.Broker-1].ShuttingDown = true
		l.shutdownOffset = c.ensureMutableImage().Offset
		c.removeFromISRs(r.Broker)
	}
	l.fencedSessionDeadline = 0
	r.Reply.Fenced = c.image.Broker(r.Broker).Fenced
	switch {
	case !r.Reply.Fenced:
		l.expiryTimer.ScheduleIn(c.cfg.Broker.SessionTimeout)
	case !r.Reply.ShouldShutDown:
		l.fencedSessionDeadline = c.Node.Now() + c.cfg.Broker.SessionTimeout
	}
	return kafka.None
}

// haveAllActiveBrokersReached reports whether every active broker has applied the metadata at
// offset.
func (c *Controller) haveAllActiveBrokersReached(offset int64) bool {
	for i, b := range c.image.Brokers {
		if b.IsActive() && c.leases[i].metadataOffset < offset {
			return false
		}
	}
	return true
}

func (c *Controller) fenceBroker(b kafka.BrokerID) {
	c.leases[b-1].expiryTimer.Stop()
	c.ensureMutableImage().Brokers[b-1].Fenced = true
	c.removeFromISRs(b)
}

// removeFromISRs removes b from every ISR, and elects a new leader for each partition that b
// led.
func (c *Controller) removeFromISRs(b kafka.BrokerID) {
	for p := range c.image.Partitions {
		if p.ISR.Has(b) {
			c.changePartition(p, p.ISR.Without(b), kafka.NoBroker, false)
		}
	}
}

// unfenceBroker unfences b, and retries the election of every leaderless partition.
func (c *Controller) unfenceBroker(b kafka.BrokerID) {
	c.ensureMutableImage().Brokers[b-1].Fenced = false
	for p := range c.image.Partitions {
		if p.Leader == kafka.NoBroker {
			c.changePartition(p, p.ISR, kafka.NoBroker, false)
		}
	}
}
