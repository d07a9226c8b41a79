package consumer

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
)

// heartbeatState is the state of the heartbeat thread, which runs independently of Poll.
type heartbeatState struct {
	nextHeartbeatAt, lastResponseAt time.Duration
	isHeartbeatInFlight             bool
	request                         *kafka.Heartbeat
	onHeartbeatResponse             func(kafka.Error)
}

func (g *classicMember) startHeartbeats() {
	now := g.c.node.Now()
	g.lastResponseAt = now
	g.lastPoll = now
	g.nextHeartbeatAt = now + g.c.cfg.HeartbeatInterval
	g.heartbeatTimer.ScheduleAt(g.nextHeartbeatAt)
}

func (g *classicMember) onCoordinatorFound() { g.lastResponseAt = g.c.node.Now() }

// runHeartbeatTimer enforces the session timeout and max.poll.interval.ms, and sends a
// heartbeat if one is due.
func (g *classicMember) runHeartbeatTimer() {
	c := g.c
	now := g.c.node.Now()
	switch {
	case g.state < syncing || c.isClosed || !g.coordinator.EnsureBrokerKnown():
		return
	case now >= g.lastResponseAt+c.cfg.SessionTimeout:
		g.markCoordinatorUnknown()
		return
	case g.checkPollTimeout():
		g.maybeLeaveGroup()
		return
	case now >= g.nextHeartbeatAt && !g.isHeartbeatInFlight:
		if g.trySkipHeartbeat() {
			return
		}
		g.sendHeartbeat()
	}
	next := min(g.lastResponseAt+c.cfg.SessionTimeout, g.lastPoll+c.cfg.MaxPollInterval)
	if !g.isHeartbeatInFlight {
		next = min(next, g.nextHeartbeatAt)
	}
	g.heartbeatTimer.ScheduleAt(next)
}

func (g *classicMember) sendHeartbeat() {
	if g.request == nil {
		g.request = &kafka.Heartbeat{}
	}
	*g.request = kafka.Heartbeat{Member: g.member}
	g.isHeartbeatInFlight = true
	g.nextHeartbeatAt = g.c.node.Now() + g.c.cfg.HeartbeatInterval
	g.sendRequest(g.request, g.c.cfg.RequestTimeout, &g.request.Reply.Error, g.onHeartbeatResponse)
}

// handleHeartbeatResponse records a live coordinator, fails a fenced static member, or
// schedules a retry.
func (g *classicMember) handleHeartbeatResponse(err kafka.Error) {
	c := g.c
	sent := g.request.Member
	g.isHeartbeatInFlight = false
	switch {
	case err == kafka.None || err == kafka.RebalanceInProgress:
		g.lastResponseAt = c.node.Now()
	case err == kafka.FencedInstanceID && sent == g.member:
		c.failure = fmt.Errorf("group.instance.id=%s is in use by another consumer in group %s: %w", g.member.InstanceID, g.member.Group, err)
		g.resetGeneration(true)
		c.changed.Broadcast()
	default:
		g.request = nil // the broker may still reference the previous request
		g.nextHeartbeatAt = c.net.ComputeNextRetryTime(1)
	}
	g.handleMembershipError(sent, err)
	g.heartbeatTimer.ScheduleBy(g.nextHeartbeatAt)
}
