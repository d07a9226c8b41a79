package group

import (
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// HandleHeartbeat resets the member's session timer, and calls reply when r.Reply is set.
func (c *Coordinator) HandleHeartbeat(r *kafka.Heartbeat, reply func()) {
	g, err := c.findGroupByValidID(r.Group, kafka.UnknownMemberID)
	var m *member
	if err == kafka.None {
		m, err = g.validateGeneration(r.Member)
	}
	r.Reply.Error = err
	if err != kafka.None {
		if err == kafka.CoordinatorLoadInProgress {
			r.Reply.Error = kafka.None // Kafka accepts heartbeats unvalidated during a load
		}
		reply()
		return
	}
	m.resetSessionTimer()
	if g.state == preparingRebalance {
		r.Reply.Error = kafka.RebalanceInProgress
	}
	c.awaitPendingWrites(g.shard, c.newPendingResponse(&r.Reply.Error, reply).done)
}

// HandleLeaveGroup removes the member, and calls reply when r.Reply is set.
func (c *Coordinator) HandleLeaveGroup(r *kafka.LeaveGroup, reply func()) {
	g, err := c.findGroupByValidID(r.Group, kafka.UnknownMemberID)
	r.Reply.Error = err
	if err != kafka.None {
		reply()
		return
	}
	m := findMember(g.pendingMembers, r.ID)
	if r.ID == "" {
		m = g.findStaticMember(r.InstanceID) // an admin client sends only the instance id
	}
	if m == nil {
		m, r.Reply.Error = g.validateMember(r.ID, r.InstanceID)
	}
	if m != nil {
		sim.Emit(c.Node, event.MemberLeft{Member: m.id, Group: g.id})
		g.removeMember(m)
		g.rebalanceAfterRemoval()
	}
	c.awaitPendingWrites(g.shard, c.newPendingResponse(&r.Reply.Error, reply).done)
}
