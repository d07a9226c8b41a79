package group

import (
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// AllowHeartbeatSkip lets the client of session suspend its heartbeats, if request is a heartbeat
// of a stable member that the coordinator has just handled.
func (c *Coordinator) AllowHeartbeatSkip(request sim.Message, session *rpc.Session) {
	if !c.Node.World().FastForward {
		return
	}
	sessionTimer := c.findStableSessionTimer(request)
	if sessionTimer == nil {
		return
	}
	session.AllowSkip(sessionTimer)
	if !slices.Contains(c.stableSessions, session) {
		c.stableSessions = append(c.stableSessions, session)
	}
}

// findStableSessionTimer returns the session timer that request renewed, or nil if request
// is not a successful heartbeat or a rebalance is in progress.
func (c *Coordinator) findStableSessionTimer(request sim.Message) *sim.Timer {
	switch r := request.(type) {
	case *kafka.Heartbeat:
		g, err := c.findGroup(r.Group, kafka.UnknownMemberID)
		if err == kafka.None && r.Reply.Error == kafka.None && g.state == stable {
			return findMember(g.members, r.ID).sessionTimer
		}
	case *kafka.ConsumerGroupHeartbeat:
		g, err := c.findGroup(r.Group, kafka.UnknownMemberID)
		if err != kafka.None || r.Reply.Error != kafka.None || r.Generation <= kafka.JoinEpoch {
			return nil
		}
		if m := g.consumers.findMember(r.ID); m.isReconciledTo(g.consumers.epoch) {
			return m.sessionTimer
		}
	}
	return nil
}

// ResumeHeartbeats resumes the suspended heartbeats. Call it when a rebalance starts, and for each
// write to the offsets topic, since a heartbeat's response waits for its replication.
func (c *Coordinator) ResumeHeartbeats() {
	for _, session := range c.stableSessions {
		session.ResumeCycle()
	}
	c.stableSessions = c.stableSessions[:0]
}
