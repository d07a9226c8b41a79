package group

import (
	"slices"

	"github.com/txnsim/txnsim/model/assignor"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// findStaticMember returns the member that holds a group.instance.id (KIP-345), or nil.
func (g *group) findStaticMember(instanceID string) *member {
	for _, m := range g.members {
		if m.instanceID == instanceID && instanceID != "" {
			return m
		}
	}
	return nil
}

// joinStaticMember handles a static member with no member id. In a stable group it replaces
// the previous instance and inherits its assignment without a rebalance (KIP-345).
func (g *group) joinStaticMember(r *kafka.JoinGroup, reply func()) {
	m := g.findStaticMember(r.InstanceID)
	id := g.c.newMemberID(r.InstanceID)
	leader := g.leader
	isKnownInstance := m != nil
	if !isKnownInstance {
		m = g.newMember(memberInfo{id: id, instanceID: r.InstanceID})
		g.addMember(m, r)
	}
	before := m.memberInfo
	startsSecondRound := g.c.cfg.Features.Has(config.RebalanceOnStaticRejoin) && g.needsSecondRoundFrom(m)
	if isKnownInstance {
		sim.Emit(g.c.Node, event.StaticMemberFenced{Member: m.id, Group: g.id})
		g.completeJoin(m, kafka.FencedInstanceID)
		g.completeSync(m, kafka.FencedInstanceID)
		g.replaceMemberID(m, id)
	}
	m.updateFromJoin(r)
	m.pendingJoin = r
	m.replyJoin = reply
	if !isKnownInstance || g.state != stable || g.selectProtocol() != g.protocol || startsSecondRound {
		g.prepareRebalance()
		return
	}
	g.writeMetadata(func(err kafka.Error) {
		switch {
		case m.pendingJoin != r:
			return
		case err != kafka.None:
			g.replaceMemberID(m, before.id)
			m.memberInfo = before
		case r.CanSkipAssignment:
			r.Reply.SkipAssignment = m.id == g.leader
		default:
			r.Reply.Leader = leader // the previous leader id stops a client without KIP-814 from assigning
		}
		g.completeJoin(m, err)
	})
}

func (g *group) replaceMemberID(m *member, id string) {
	if g.leader == m.id {
		g.leader = id
	}
	m.id = id
	m.resetSessionTimer()
}

// needsSecondRoundFrom reports whether a cooperative rebalance has left a partition unassigned,
// and m is the only member that would rejoin to have it assigned. It is used by
// RebalanceOnStaticRejoin, an idealised fix: Kafka's coordinator does not compare the members'
// owned partitions with their assignments.
func (g *group) needsSecondRoundFrom(m *member) bool {
	image := g.c.broker.Image()
	var allAssigned, revoked kafka.Partitions
	for _, other := range g.members {
		assigned := assignor.DecodePartitions(image, other.assignment)
		allAssigned = append(allAssigned, assigned...)
		metadata, _ := other.findMetadata(g.protocol)
		for _, tp := range assignor.DecodeSubscription(image, kafka.MemberData{Data: metadata}).Owned {
			if slices.Contains(assigned, tp) {
				continue
			}
			if other != m {
				return false
			}
			revoked = append(revoked, tp)
		}
	}
	return slices.ContainsFunc(revoked, func(tp kafka.TopicPartition) bool { return !slices.Contains(allAssigned, tp) })
}
