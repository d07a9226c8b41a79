package controller

import (
	"slices"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// alterPartition commits a leader's ISR proposal if its broker, leader and partition epochs
// are current and every member is eligible (KIP-497, KIP-903).
func (c *Controller) alterPartition(r *kafka.AlterPartition) kafka.Error {
	p := c.image.Partition(r.TopicPartition)
	switch {
	case r.BrokerEpoch != c.image.Broker(r.Broker).Epoch:
		return kafka.StaleBrokerEpoch
	case p == nil: // the topic has been deleted
		return kafka.UnknownTopicOrPartition
	case r.LeaderEpoch < p.LeaderEpoch:
		return kafka.FencedLeaderEpoch
	case r.Broker != p.Leader:
		return kafka.InvalidRequest
	case r.PartitionEpoch < p.PartitionEpoch:
		return kafka.InvalidUpdateVersion
	}
	for i, b := range r.ISR {
		registration := c.image.Broker(b)
		isEpochStale := r.BrokerEpochs[i] != kafka.NoEpoch && r.BrokerEpochs[i] != registration.Epoch
		if !registration.IsActive() || isEpochStale {
			c.maybeInvalidateEarlierCopies(r, p)
			return kafka.IneligibleReplica
		}
	}
	c.changePartition(p, r.ISR, kafka.NoBroker, false)
	r.Reply.State = c.image.Partition(r.TopicPartition)
	return kafka.None
}

// maybeInvalidateEarlierCopies raises the partition epoch when a retry is rejected, because its leader then discards
// the proposal. Kafka does not, so it can still accept a delayed copy (forgotten-isr-expansion).
func (c *Controller) maybeInvalidateEarlierCopies(r *kafka.AlterPartition, p *kafka.PartitionState) {
	if r.IsRetry && c.cfg.Features.Has(config.KeepPendingISR) {
		next := *p
		next.PartitionEpoch++
		c.storePartition(&next)
	}
}

// changePartition sets the ISR of p to isr and elects a leader if necessary, like Kafka's
// PartitionChangeBuilder. uncleanShutdownBroker may have lost data, so it is excluded from the
// ELR.
func (c *Controller) changePartition(p *kafka.PartitionState, isr kafka.Brokers, uncleanShutdownBroker kafka.BrokerID, isPreferredElection bool) {
	useELR := c.cfg.Features.Has(config.EligibleLeaderReplicas)
	next := *p
	next.ISR = isr
	next.ELR = nil
	// Below min.insync.replicas the high watermark does not advance, so a replica that
	// leaves the ISR now has every committed record (KIP-966).
	if useELR && len(isr) < p.MinISR() {
		for _, b := range p.Replicas {
			wasEligible := p.ISR.Has(b) || p.ELR.Has(b)
			if wasEligible && !isr.Has(b) && b != uncleanShutdownBroker {
				next.ELR = append(next.ELR, b)
			}
		}
	}
	election := c.electLeader(&next, isPreferredElection)
	switch {
	case next.Leader != kafka.NoBroker:
		next.LastKnownLeader = kafka.NoBroker
	case !useELR && len(isr) == 0:
		next.ISR = p.ISR // the last ISR member is retained, even if it has lost data
	case useELR && p.Leader != kafka.NoBroker:
		next.LastKnownLeader = p.Leader
	}
	isUnchanged := next.Leader == p.Leader && slices.Equal(next.ISR, p.ISR) && slices.Equal(next.ELR, p.ELR)
	if isUnchanged {
		return
	}
	next.PartitionEpoch++
	shrinkBumpsEpoch := len(next.ISR) < len(p.ISR) && !c.cfg.Features.Has(config.KeepLeaderEpochOnShrink)
	if next.Leader != p.Leader || shrinkBumpsEpoch {
		next.LeaderEpoch++
	}
	c.storePartition(&next)
	c.recordPartitionChange(p, &next, election)
}

// recordPartitionChange emits the trace event and the coverage point for the change from p to next.
func (c *Controller) recordPartitionChange(p, next *kafka.PartitionState, election event.Election) {
	switch {
	case next.Leader == p.Leader && len(next.ISR) != len(p.ISR):
		sim.Emit(c.Node, event.ISRChanged{Partition: p.TopicPartition, From: p.ISR, To: next.ISR})
	case next.Leader == p.Leader:
		return // the leader and the ISR size are unchanged
	case next.Leader == kafka.NoBroker:
		sim.Emit(c.Node, event.PartitionOffline{Partition: p.TopicPartition})
	default:
		c.Node.World().Reach(kafka.LeaderFailover)
		if c.Node.IsObserved(event.KindLeaderElected) {
			sim.Emit(c.Node, event.LeaderElected{
				Partition: p.TopicPartition, Leader: next.Leader, ISR: next.ISR, Election: election, Lag: c.measureLeaderLag(next),
			})
		}
	}
}
