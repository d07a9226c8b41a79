package group

import "github.com/txnsim/txnsim/model/kafka"

// HandleSyncGroup calls reply when r.Reply is set, which is once the leader's assignment is
// replicated.
func (c *Coordinator) HandleSyncGroup(r *kafka.SyncGroup, reply func()) {
	g, err := c.findGroupByValidID(r.Group, kafka.UnknownMemberID)
	var m *member
	if err == kafka.None {
		m, err = g.validateGeneration(r.Member)
	}
	if err == kafka.CoordinatorLoadInProgress || err == kafka.None && g.state == preparingRebalance {
		err = kafka.RebalanceInProgress
	}
	if err != kafka.None {
		r.Reply.Error = err
		reply()
		return
	}
	g.completeSync(m, kafka.RebalanceInProgress) // complete an earlier request that timed out on the client
	m.pendingSync = r
	m.replySync = reply
	m.isSynced = true
	switch {
	case g.state == stable:
		g.completeSync(m, kafka.None)
	case m.id == g.leader:
		g.storeAssignments(r.Assignments)
	}
}

// storeAssignments writes the leader's assignments and then completes the pending SyncGroup
// requests. A failed write starts a new rebalance.
func (g *group) storeAssignments(assignments []kafka.MemberData) {
	for _, m := range g.members {
		m.assignment = ""
	}
	for _, a := range assignments {
		if m := findMember(g.members, a.MemberID); m != nil {
			m.assignment = a.Data
		}
	}
	generation := g.generation
	g.writeMetadata(func(err kafka.Error) {
		if g.state != completingRebalance || g.generation != generation || g.shard.Resigned {
			return
		}
		for _, m := range g.members {
			g.completeSync(m, err)
		}
		if err == kafka.None {
			g.state = stable
		} else {
			g.prepareRebalance()
		}
	})
}

// completeSync responds to m's pending SyncGroup, if any, with err or its assignment.
func (g *group) completeSync(m *member, err kafka.Error) {
	r := m.pendingSync
	if r == nil {
		return
	}
	r.Reply.Error = err
	if err == kafka.None {
		r.Reply.ProtocolType = g.protocolType
		r.Reply.Protocol = g.protocol
		r.Reply.Assignment = m.assignment
	}
	m.pendingSync = nil
	m.resetSessionTimer()
	m.replySync()
}

// handleSyncTimeout removes the members that sent no SyncGroup within the rebalance timeout.
func (g *group) handleSyncTimeout() {
	for _, m := range g.members {
		if !m.isSynced {
			g.removeMember(m)
		}
	}
	g.rebalanceAfterRemoval()
}
