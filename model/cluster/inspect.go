package cluster

import (
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/subject"
)

// FindPendingWork returns a broker or partition with unfinished work, and a
// description of that work. Both are empty once every replica has caught up and
// every transaction and rebalance has ended.
func (c *Cluster) FindPendingWork() (name, description string, entity subject.Subject) {
	for _, h := range c.hosts {
		if !c.isInSync(h) || h.Image() != c.Image() {
			return h.Node.Name, "has not rejoined the ISR of all its partitions", subject.Subject{}
		}
		if id, state := h.FindUnfinishedTxn(); id != "" {
			return h.Node.Name, fmt.Sprintf("still has the transaction of %s in %v", id, state), subject.TransactionalID(string(id))
		}
		if id := h.FindRebalancingGroup(); id != "" {
			return h.Node.Name, fmt.Sprintf("is still rebalancing group %s", id), subject.Group(string(id))
		}
	}
	for p := range c.Image().Partitions {
		l := c.LeaderLog(p.TopicPartition)
		isLagging := func(id kafka.BrokerID) bool { return c.hosts[id-1].Log(p.TopicPartition).EndOffset() < l.EndOffset() }
		if l == nil || l.HighWatermark() < l.EndOffset() || slices.ContainsFunc(p.Replicas, isLagging) {
			return p.String(), "is not fully replicated", subject.Partition(p.String())
		}
	}
	return "", "", subject.Subject{}
}

// LeaderLog returns the log of tp's leader in the controller's metadata, or nil.
func (c *Cluster) LeaderLog(tp kafka.TopicPartition) *log.Log {
	if leader := c.Image().Leader(tp); leader != kafka.NoBroker {
		return c.hosts[leader-1].Log(tp)
	}
	return nil
}

// CheckReplicas returns an error unless every in-sync replica has its leader's batches
// below the high watermark. The cluster must be quiescent.
func (c *Cluster) CheckReplicas() error {
	for p := range c.Image().Partitions {
		leader := c.LeaderLog(p.TopicPartition)
		for _, id := range p.ISR {
			replicaBatches := c.hosts[id-1].Log(p.TopicPartition).Batches()
			for i, b := range leader.Batches() {
				if (i >= len(replicaBatches) || replicaBatches[i] != b) && b.BaseOffset < leader.HighWatermark() {
					err := fmt.Errorf("%v and %v are both in the ISR of %v, but differ at offset %d", p.Leader, id, p.TopicPartition, b.BaseOffset)
					return subject.Annotate(err, subject.Partition(p.String()), subject.Offset(p.String(), b.BaseOffset))
				}
			}
		}
	}
	return nil
}

// FindMaxCleanedOffset returns the highest offset below which any replica of tp has been compacted, or 0.
func (c *Cluster) FindMaxCleanedOffset(tp kafka.TopicPartition) (offset int64) {
	for _, h := range c.hosts {
		offset = max(offset, h.MaxCleanedOffset(tp))
	}
	return offset
}
