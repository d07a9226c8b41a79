package consumer

import (
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

type memberState uint8

const (
	memberUnjoined memberState = iota // the next Poll joins the group
	memberJoined
	memberFenced // it rejoins after the Lost callback has run
	memberFailed
)

// incrementalMember implements the consumer protocol (KIP-848). Heartbeat responses carry
// its target assignment, and it acknowledges the partitions that it owns after reconciling.
type incrementalMember struct {
	*groupClient
	state memberState
	// incarnation is incremented on a leave or a fence, which invalidates operations in
	// progress.
	incarnation int

	target, owned kafka.Partitions // nil until the incarnation's first heartbeat response
	isReconciled  bool
	// isMetadataFrozen keeps GroupMetadata unchanged until the next Poll.
	isMetadataFrozen bool

	// The fields that the next heartbeat must include.
	sendAll, sendTopics, sendOwned bool

	nextHeartbeatAt     time.Duration
	isHeartbeatInFlight bool
	failureCount        int
}

func newIncrementalMember(g *groupClient) *incrementalMember {
	g.member.ID = fmt.Sprintf("%s-%06x", g.c.node.Name, g.c.node.Rand.Below(1<<24)) // fixed for the consumer's lifetime (KIP-1082)
	m := &incrementalMember{groupClient: g}
	g.heartbeatCycle = sim.Cycle{Event: "ConsumerGroupHeartbeat", Timestamps: [3]*time.Duration{&m.nextHeartbeatAt}}
	return m
}

func (g *incrementalMember) onSubscriptionChange() { g.sendTopics = true }

func (g *incrementalMember) onCoordinatorFound() {}

// handleMembershipError does nothing, because only a heartbeat response fences a member.
func (g *incrementalMember) handleMembershipError(kafka.Member, kafka.Error) {}

func (g *incrementalMember) isStable() bool {
	return g.state == memberJoined && g.isReconciled && !g.sendTopics && !g.sendOwned
}

func (g *incrementalMember) canPollInline() bool {
	return g.state == memberJoined && (g.target == nil || g.isReconciled)
}

func (g *incrementalMember) resolveMemberForCommit() (kafka.Member, kafka.Error) {
	m := g.member
	if m.Generation <= kafka.JoinEpoch {
		m.Generation = kafka.NoGeneration
	}
	return m, kafka.None
}

// pollMembership rejoins after a leave or a fence, or reconciles a new target assignment.
func (g *incrementalMember) pollMembership(task *sim.Task) {
	g.unfreezeMetadata()
	switch {
	case g.state == memberFailed:
		g.dropLostPartitions()
	case g.state != memberJoined:
		g.dropLostPartitions()
		g.joinGroup()
	case g.target != nil && !g.isReconciled:
		incarnation := g.incarnation
		target := g.target
		g.maybeAutoCommitSync(task, g.c.cfg.MaxPollInterval)
		if g.incarnation == incarnation {
			g.reconcileAssignment(target)
		}
	}
}

func (g *incrementalMember) joinGroup() {
	g.state = memberJoined
	g.member.Generation = kafka.JoinEpoch
	g.sendAll = true
	g.scheduleHeartbeat(0)
}

func (g *incrementalMember) scheduleHeartbeat(t time.Duration) {
	g.heartbeatCycle.Resume()
	g.nextHeartbeatAt = t
	g.heartbeatTimer.ScheduleBy(t)
}

// reconcileAssignment applies target and schedules its acknowledgement. It stops if the
// member is fenced during a listener callback, or if the callback fails; the next Poll then retries.
func (g *incrementalMember) reconcileAssignment(target kafka.Partitions) {
	incarnation := g.incarnation
	g.revokePartitions(target)
	if g.incarnation != incarnation || g.listenerErr != nil {
		return
	}
	g.applyAssignment(target, true)
	if g.incarnation != incarnation || g.listenerErr != nil {
		return
	}
	g.owned = target
	g.isReconciled = slices.Equal(target, g.target)
	g.sendOwned = true
	g.scheduleHeartbeat(0)
	g.c.changed.Broadcast()
}

// endIncarnation resets the membership and enters state. Without a listener, Java's
// background thread drops the partitions immediately, while the application may still be
// processing their records.
func (g *incrementalMember) endIncarnation(state memberState) {
	g.state = state
	g.target = nil
	g.owned = nil
	g.isReconciled = false
	g.isHeartbeatInFlight = false
	g.member.Generation = kafka.NoGeneration
	g.incarnation++
	if !g.c.hasListener() {
		g.freezeMetadata()
		g.dropLostPartitions()
	}
	if state == memberFenced && len(g.c.assignment) == 0 {
		g.joinGroup()
	}
	g.c.changed.Broadcast()
}

// leaveGroup releases the assignment, as revoked if the member has a valid epoch and
// otherwise as lost, and sends the leave heartbeat.
func (g *incrementalMember) leaveGroup() {
	if g.state == memberJoined && g.member.Generation > kafka.JoinEpoch {
		g.revokePartitions(nil)
	} else {
		g.dropLostPartitions()
	}
	g.sendLeaveHeartbeat()
}

// sendLeaveHeartbeat sends a heartbeat with the leave epoch if the coordinator is known, and
// ends the membership without waiting.
func (g *incrementalMember) sendLeaveHeartbeat() {
	if g.state == memberJoined && g.coordinator.Broker != kafka.NoBroker {
		r := &kafka.ConsumerGroupHeartbeat{Member: g.member, RebalanceTimeout: -1}
		r.Generation = kafka.LeaveEpoch
		if r.InstanceID != "" {
			r.Generation = kafka.StaticLeaveEpoch
		}
		g.sendRequest(r, g.c.cfg.RequestTimeout, &r.Reply.Error, func(kafka.Error) { g.c.changed.Broadcast() })
	}
	if g.state != memberFailed {
		g.endIncarnation(memberUnjoined)
	}
}

// runHeartbeatTimer enforces max.poll.interval.ms and sends a heartbeat if one is due. There
// is no client-side session timeout, so a member that cannot reach its coordinator continues
// to fetch.
func (g *incrementalMember) runHeartbeatTimer() {
	c := g.c
	switch {
	case g.state != memberJoined || c.isClosed || !g.coordinator.EnsureBrokerKnown():
		return
	case g.checkPollTimeout():
		g.sendLeaveHeartbeat()
		return
	case !g.isHeartbeatInFlight && c.node.Now() >= g.nextHeartbeatAt:
		if g.trySkipHeartbeat() {
			return
		}
		g.sendHeartbeat()
	}
	g.heartbeatTimer.ScheduleAt(g.lastPoll + c.cfg.MaxPollInterval)
	if !g.isHeartbeatInFlight {
		g.heartbeatTimer.ScheduleBy(g.nextHeartbeatAt)
	}
}

// sendHeartbeat sends only the fields that have changed, or all of them if sendAll is set.
func (g *incrementalMember) sendHeartbeat() {
	c := g.c
	incarnation := g.incarnation
	r := &kafka.ConsumerGroupHeartbeat{Member: g.member, RebalanceTimeout: -1}
	if g.sendAll {
		r.RebalanceTimeout = c.cfg.MaxPollInterval
		r.Assignor = c.cfg.RemoteAssignor
	}
	if g.sendAll || g.sendTopics {
		r.Topics = g.topics
	}
	if g.sendAll || g.sendOwned {
		r.Owned = append(kafka.Partitions{}, g.owned...)
	}
	g.sendAll = false
	g.sendTopics = false
	g.sendOwned = false
	g.isHeartbeatInFlight = true
	g.nextHeartbeatAt = c.node.Now() + c.cfg.HeartbeatInterval
	g.sendRequest(r, c.cfg.RequestTimeout, &r.Reply.Error, func(err kafka.Error) {
		if g.incarnation == incarnation {
			g.isHeartbeatInFlight = false
			g.handleHeartbeatResponse(r, err)
			g.heartbeatTimer.ScheduleBy(g.nextHeartbeatAt)
		}
	})
}

// handleHeartbeatResponse applies the new epoch and target, or handles err.
func (g *incrementalMember) handleHeartbeatResponse(r *kafka.ConsumerGroupHeartbeat, err kafka.Error) {
	c := g.c
	switch {
	case err == kafka.None:
		// GroupMetadata is updated immediately, not at the next Poll.
		g.member.Generation = r.Reply.Epoch
		g.failureCount = 0
		if !g.isMetadataFrozen {
			g.snapshot = g.member
		}
		if target := r.Reply.Assignment; target != nil {
			g.setTargetAssignment(target)
		}
	case err == kafka.FencedMemberEpoch || err == kafka.UnknownMemberID:
		sim.Emit(c.node, event.HeartbeatRejected{Group: g.member.Group, Error: err})
		g.endIncarnation(memberFenced)
	case err.IsRetriable():
		g.failureCount++
		g.sendAll = true
		g.nextHeartbeatAt = c.net.ComputeNextRetryTime(g.failureCount)
	default:
		c.failure = fmt.Errorf("heartbeat to group %s: %w", g.member.Group, err)
		g.endIncarnation(memberFailed)
	}
}

// setTargetAssignment stores target for the next Poll. With RevokesOutsidePoll, and neither
// a listener nor auto commit, a revocation is applied immediately.
func (g *incrementalMember) setTargetAssignment(target kafka.Partitions) {
	c := g.c
	target.Sort()
	if g.target != nil && slices.Equal(target, g.target) {
		return
	}
	g.target = target
	g.isReconciled = false
	revoked, _ := c.splitAssignment(target)
	revokesInBackground := c.cfg.RevokesOutsidePoll && !c.cfg.AutoCommit && !c.hasListener()
	if revoked != nil && revokesInBackground {
		g.freezeMetadata()
		g.reconcileAssignment(target)
	}
	c.changed.Broadcast()
}

// freezeMetadata is called before partitions are dropped in the background, while
// the application may still hold their records. With KeepPolledGroupMetadata, an
// idealised fix that no Kafka client has, those records cannot commit at a later epoch.
func (g *incrementalMember) freezeMetadata() {
	if len(g.c.assignment) > 0 && g.c.net.Features.Has(config.KeepPolledGroupMetadata) {
		g.isMetadataFrozen = true
	}
}

func (g *incrementalMember) unfreezeMetadata() {
	if g.isMetadataFrozen && g.member.Generation > kafka.JoinEpoch {
		g.snapshot = g.member
	}
	g.isMetadataFrozen = false
}
