package group

import (
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

// HandleOffsetFetch calls reply when r.Reply is set. With r.RequireStable it reads the
// latest state and waits for its replication; otherwise it reads the state at the high
// watermark.
func (c *Coordinator) HandleOffsetFetch(r *kafka.OffsetFetch, reply func()) {
	s, err := c.FindShardByKey(string(r.Group))
	store := &offsetStore{}
	if err == kafka.None && s.State.byID[r.Group] != nil {
		g := s.State.byID[r.Group]
		store = &g.offsets
		if g.consumers != nil {
			err = g.consumers.validateOffsetFetch(r.MemberID, r.MemberEpoch)
		}
	}
	r.Reply.Error = err
	if err != kafka.None {
		reply()
		return
	}
	if r.Offsets == nil {
		for o := range store.yieldUnexpired {
			r.Offsets = append(r.Offsets, kafka.PartitionOffset{TopicPartition: o.TopicPartition})
		}
	}
	for i := range r.Offsets {
		o := &r.Offsets[i]
		latest := store.committed.Get(o.TopicPartition)
		for !r.RequireStable && c.usesRuntime() && latest != nil && latest.appliedOffset >= s.Log().HighWatermark() {
			latest = latest.previous
		}
		o.Offset = kafka.NoOffset
		o.LeaderEpoch = kafka.NoEpoch
		if r.RequireStable && store.isPending(o.TopicPartition) {
			c.Node.World().Reach(kafka.UnstableOffsets)
			o.Error = kafka.UnstableOffsetCommit
		} else if latest != nil {
			*o = *latest.PartitionOffset
		}
	}
	if c.cfg.Features.Has(config.ConfirmLeadershipOnOffsetFetch) {
		reply = c.wrapWithLeadershipCheck(s, r, reply)
	}
	if r.RequireStable {
		c.awaitPendingWrites(s, c.newPendingResponse(&r.Reply.Error, reply).done)
	} else {
		reply()
	}
}
