package group

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// HandleJoinGroup calls reply when r.Reply is set, which is usually when the next generation
// forms.
func (c *Coordinator) HandleJoinGroup(r *kafka.JoinGroup, reply func()) {
	r.Reply.MemberID = r.MemberID
	r.Reply.Generation = kafka.NoGeneration
	if err := c.joinGroup(r, reply); err != kafka.None {
		r.Reply.Error = err
		reply()
	}
}

// joinGroup adds or updates the member. If it returns kafka.None, reply has been or will be
// called.
func (c *Coordinator) joinGroup(r *kafka.JoinGroup, reply func()) kafka.Error {
	if r.Group != "" && (r.SessionTimeout < c.cfg.Broker.MinSessionTimeout || r.SessionTimeout > c.cfg.Broker.MaxSessionTimeout) {
		return kafka.InvalidSessionTimeout
	}
	notFoundErr := kafka.UnknownMemberID
	if r.MemberID == "" {
		notFoundErr = kafka.None
	}
	g, err := c.findGroupByValidID(r.Group, notFoundErr)
	switch {
	case err != kafka.None:
		return err
	case !g.supportsProtocols(r) || !g.tryConvertToClassic():
		return kafka.InconsistentGroupProtocol
	case r.MemberID == "" && r.InstanceID != "":
		g.joinStaticMember(r, reply)
		return kafka.None
	case r.MemberID == "":
		// Require a member id, or each retry after a timeout would add a member (KIP-394).
		m := g.newMember(memberInfo{id: c.newMemberID(r.ClientID), sessionTimeout: r.SessionTimeout})
		m.resetSessionTimer()
		g.pendingMembers = append(g.pendingMembers, m)
		r.Reply.MemberID = m.id
		return kafka.MemberIDRequired
	}
	m := findMember(g.pendingMembers, r.MemberID)
	isNewMember := m != nil
	if isNewMember {
		g.addMember(m, r)
	} else {
		m, err = g.validateMember(r.MemberID, r.InstanceID)
		if err != kafka.None {
			return err
		}
	}
	isMetadataUnchanged := !isNewMember && slices.Equal(m.protocols, r.Protocols)
	g.completeJoin(m, kafka.RebalanceInProgress) // complete an earlier request that timed out on the client
	m.pendingJoin = r
	m.replyJoin = reply
	// A follower whose response was lost receives it again. The leader's join always rebalances a
	// stable group, because the leader rejoins when partition counts change.
	if isMetadataUnchanged && (g.state == completingRebalance || g.state == stable && m.id != g.leader) {
		g.completeJoin(m, kafka.None)
		return kafka.None
	}
	m.updateFromJoin(r)
	g.prepareRebalance()
	return kafka.None
}

func (c *Coordinator) newMemberID(prefix string) string {
	return fmt.Sprintf("%s-%06x", prefix, c.Node.Rand.Below(1<<24))
}

func (m *memberInfo) updateFromJoin(r *kafka.JoinGroup) {
	m.clientID = r.ClientID
	m.protocols = r.Protocols
	m.topics = r.Topics
	m.sessionTimeout = r.SessionTimeout
	m.rebalanceTimeout = r.RebalanceTimeout
}

// supportsProtocols reports whether r has the group's protocol type and a protocol that all
// members support.
func (g *group) supportsProtocols(r *kafka.JoinGroup) bool {
	if g.state == empty {
		return r.ProtocolType != "" && len(r.Protocols) > 0
	}
	return r.ProtocolType == g.protocolType && slices.ContainsFunc(r.Protocols, func(p kafka.Protocol) bool { return g.isSupportedByAll(p.Name) })
}

func (g *group) isSupportedByAll(protocol string) bool {
	for _, m := range g.members {
		if _, ok := m.findMetadata(protocol); !ok {
			return false
		}
	}
	return true
}

// addMember moves m from pendingMembers, if it is there, to members.
func (g *group) addMember(m *member, r *kafka.JoinGroup) {
	g.removeMember(m)
	if len(g.members) == 0 {
		g.protocolType = r.ProtocolType
	}
	g.members = append(g.members, m)
	g.hasNewMember = g.state == preparingRebalance
	m.isNew = true
	m.sessionTimer.ScheduleIn(newMemberJoinTimeout)
}

// rebalanceAfterRemoval starts or advances a rebalance. Removing only a pending member does
// not end the generation.
func (g *group) rebalanceAfterRemoval() {
	if g.state == preparingRebalance || g.state != empty && len(g.members) != g.generationSize {
		g.prepareRebalance()
	}
}

// prepareRebalance starts the join phase, and completes it if every member has rejoined.
func (g *group) prepareRebalance() {
	g.c.ResumeHeartbeats()
	if g.state != preparingRebalance {
		for _, m := range g.members {
			g.completeSync(m, kafka.RebalanceInProgress)
		}
		g.syncTimer.Stop()
		g.isInitialRebalance = g.state == empty
		g.state = preparingRebalance
		g.joinTimer.ScheduleIn(g.computeMaxRebalanceTimeout())
		if g.isInitialRebalance {
			g.initialRebalanceDeadline = g.c.Node.Now() + g.computeMaxRebalanceTimeout()
			g.joinTimer.ScheduleIn(g.c.cfg.Broker.InitialRebalanceDelay)
		}
	}
	haveAllRejoined := !slices.ContainsFunc(g.members, func(m *member) bool { return m.pendingJoin == nil })
	if !g.isInitialRebalance && len(g.pendingMembers) == 0 && haveAllRejoined {
		g.completeJoinPhase()
	}
}

// handleJoinTimeout completes the join phase, or extends the initial rebalance delay if a
// member joined during it (KIP-134).
func (g *group) handleJoinTimeout() {
	if now := g.c.Node.Now(); g.isInitialRebalance && g.hasNewMember && now < g.initialRebalanceDeadline {
		g.hasNewMember = false
		g.joinTimer.ScheduleAt(min(now+g.c.cfg.Broker.InitialRebalanceDelay, g.initialRebalanceDeadline))
		return
	}
	g.completeJoinPhase()
}

// completeJoinPhase removes the dynamic members that have not rejoined and starts the next
// generation.
func (g *group) completeJoinPhase() {
	g.joinTimer.Stop()
	for _, m := range g.members {
		if m.pendingJoin == nil && m.instanceID == "" {
			sim.Emit(g.c.Node, event.MemberRemoved{Member: m.id, Group: g.id, Timeout: event.RejoinTimeout})
			g.removeMember(m)
		}
	}
	if len(g.members) > 0 && !g.electLeader() {
		g.joinTimer.ScheduleIn(max(g.computeMaxRebalanceTimeout(), time.Millisecond)) // only absent static members are left
		return
	}
	g.generation++
	g.generationSize = len(g.members)
	if g.generationSize == 0 {
		g.state = empty
		g.protocol = ""
		g.leader = ""
		g.emptySince = g.c.Node.Now()
		g.writeMetadata(func(kafka.Error) {})
		return
	}
	if !g.isInitialRebalance {
		g.c.Node.World().Reach(kafka.Rebalance)
	}
	g.state = completingRebalance
	g.protocol = g.selectProtocol()
	g.syncTimer.ScheduleIn(g.computeMaxRebalanceTimeout())
	for _, m := range g.members {
		m.isNew = false
		m.isSynced = false
		m.resetSessionTimer()
		g.completeJoin(m, kafka.None)
	}
}

// electLeader retains the leader if it has rejoined, and otherwise picks the first member
// that has. It returns false if none has.
func (g *group) electLeader() bool {
	if m := findMember(g.members, g.leader); m != nil && m.pendingJoin != nil {
		return true
	}
	i := slices.IndexFunc(g.members, func(m *member) bool { return m.pendingJoin != nil })
	if i >= 0 {
		g.leader = g.members[i].id
	}
	return i >= 0
}

// selectProtocol returns the protocol that most members prefer, among those that all
// support.
func (g *group) selectProtocol() (selected string) {
	votes := map[string]int{}
	for _, m := range g.members {
		if i := slices.IndexFunc(m.protocols, func(p kafka.Protocol) bool { return g.isSupportedByAll(p.Name) }); i >= 0 {
			name := m.protocols[i].Name
			votes[name]++
			if votes[name] > votes[selected] {
				selected = name
			}
		}
	}
	return selected
}

// completeJoin responds to m's pending JoinGroup, if any, with err. Only the leader receives
// the member list.
func (g *group) completeJoin(m *member, err kafka.Error) {
	r := m.pendingJoin
	if r == nil {
		return
	}
	r.Reply.Error = err
	if err == kafka.None {
		r.Reply.MemberID = m.id
		r.Reply.Generation = g.generation
		r.Reply.Protocol = g.protocol
		r.Reply.Leader = cmp.Or(r.Reply.Leader, g.leader)
		for _, other := range g.members {
			if m.id == r.Reply.Leader {
				metadata, _ := other.findMetadata(g.protocol)
				r.Reply.Members = append(r.Reply.Members, kafka.MemberData{MemberID: other.id, InstanceID: other.instanceID, Data: metadata})
			}
		}
	}
	m.pendingJoin = nil
	m.replyJoin()
}

// newMemberJoinTimeout bounds a new member's wait for its first generation.
const newMemberJoinTimeout = 5 * time.Minute
