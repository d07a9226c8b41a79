package controller

import (
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
)

// electPreferredLeaders moves each partition's leadership to its first replica, if that is in
// the ISR (auto.leader.rebalance.enable).
func (c *Controller) electPreferredLeaders() {
	for p := range c.image.Partitions {
		if first := p.Replicas[0]; p.Leader != first && p.ISR.Has(first) {
			c.changePartition(p, p.ISR, kafka.NoBroker, true)
		}
	}
	c.publishImage()
}

// electLeader sets p.Leader to the first active replica, in assignment order, of the ISR, else
// the ELR, else the unclean candidates. It never compares logs. It returns the type of the
// election.
func (c *Controller) electLeader(p *kafka.PartitionState, isPreferredElection bool) (election event.Election) {
	findFirstActive := func(order, candidates kafka.Brokers) kafka.BrokerID {
		for _, b := range order {
			if candidates.Has(b) && c.image.Broker(b).IsActive() {
				return b
			}
		}
		return kafka.NoBroker
	}
	if !isPreferredElection && findFirstActive(kafka.Brokers{p.Leader}, p.ISR) != kafka.NoBroker {
		return event.ElectionFromISR
	}
	p.Leader = findFirstActive(p.Replicas, p.ISR)
	if p.Leader != kafka.NoBroker {
		return event.ElectionFromISR
	}
	p.Leader = findFirstActive(p.Replicas, p.ELR)
	if p.Leader != kafka.NoBroker && len(p.ISR) == 0 {
		c.Node.World().Reach(kafka.EligibleLeaderElection)
		p.ISR = kafka.Brokers{p.Leader}
		p.ELR = p.ELR.Without(p.Leader)
		return event.ElectionFromELR
	}
	// Kafka elects the last known leader even if unclean.leader.election.enable is false.
	p.Leader = kafka.NoBroker
	election = event.ElectionOfLastKnownLeader
	if len(p.ISR)+len(p.ELR) == 0 {
		p.Leader = findFirstActive(p.Replicas, kafka.Brokers{p.LastKnownLeader})
	}
	if p.Leader == kafka.NoBroker && p.Topic.UncleanLeaderElection {
		p.Leader = findFirstActive(p.Replicas, p.Replicas)
		election = event.ElectionUnclean
	}
	if p.Leader != kafka.NoBroker {
		c.Node.World().Reach(kafka.UncleanElection)
		p.ISR = kafka.Brokers{p.Leader}
		p.ELR = nil
	}
	return election
}

// measureLeaderLag returns the highest log end offset among p.Replicas minus the
// leader's. It reads other nodes' disks, so only an event may use the result.
func (c *Controller) measureLeaderLag(p *kafka.PartitionState) int64 {
	var maxEndOffset int64
	for _, id := range p.Replicas {
		maxEndOffset = max(maxEndOffset, c.readLogEndOffset(id, p.TopicPartition))
	}
	return maxEndOffset - c.readLogEndOffset(p.Leader, p.TopicPartition)
}

func (c *Controller) readLogEndOffset(id kafka.BrokerID, tp kafka.TopicPartition) int64 {
	node := c.Node.World().Node(id.String())
	if node == nil {
		return 0
	}
	host, isBroker := node.Program().(interface {
		LogEndOffset(kafka.TopicPartition) int64
	})
	if !isBroker {
		return 0
	}
	return host.LogEndOffset(tp)
}
