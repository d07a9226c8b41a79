package consumer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/txnsim/txnsim/model/assignor"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// joinGroupTimeoutLapse is added to the JoinGroup request timeout so that it exceeds the
// rebalance timeout.
const joinGroupTimeoutLapse = 5 * time.Second

type classicState uint8

const (
	unjoined classicState = iota
	joining
	syncing
	stable
)

// classicMember implements the classic protocol (JoinGroup and SyncGroup), eager or
// cooperative.
type classicMember struct {
	*groupClient
	state          classicState
	isRejoinNeeded bool
	joinState
	heartbeatState
}

// joinState is the progress of the current rebalance.
type joinState struct {
	isJoinPrepared    bool // prepareJoin has run for this rebalance
	isRequestInFlight bool
	retryAt           time.Duration
	pendingAssignment *string // received in SyncGroup and not yet applied by Poll
	// assignedTopics is set on the leader, which rejoins if their partition counts differ from
	// those in lastImage.
	assignedTopics []string
	lastImage      *kafka.Image
}

func newClassicMember(g *groupClient) *classicMember {
	m := &classicMember{groupClient: g}
	m.onHeartbeatResponse = m.handleHeartbeatResponse
	g.heartbeatCycle = sim.Cycle{Event: "Heartbeat", Timestamps: [3]*time.Duration{&m.nextHeartbeatAt, &m.lastResponseAt}}
	return m
}

func (g *classicMember) onSubscriptionChange() { g.isRejoinNeeded = true }

func (g *classicMember) isStable() bool {
	return g.state == stable && !g.isRejoinNeeded && !g.isJoinPrepared
}

func (g *classicMember) canPollInline() bool {
	return g.lastImage == g.c.net.Image && g.pendingAssignment == nil && (!g.isRejoinNeeded || g.isJoinPrepared)
}

func (g *classicMember) resolveMemberForCommit() (kafka.Member, kafka.Error) {
	if g.state != stable {
		return g.member, kafka.RebalanceInProgress
	}
	return g.member, kafka.None
}

// pollMembership applies a pending assignment, and rejoins the group if required
// (ensureActiveGroup).
func (g *classicMember) pollMembership(task *sim.Task) {
	c := g.c
	if image := c.net.Image; g.lastImage != image {
		hasGrown := func(topic string) bool { return countPartitions(image, topic) != countPartitions(g.lastImage, topic) }
		g.isRejoinNeeded = g.isRejoinNeeded || slices.ContainsFunc(g.assignedTopics, hasGrown)
		g.lastImage = image
	}
	if encoded := g.pendingAssignment; encoded != nil {
		g.pendingAssignment = nil
		if g.state == stable {
			g.completeJoin(assignor.DecodePartitions(c.net.Image, *encoded))
		}
		if g.listenerErr != nil {
			g.pendingAssignment = encoded // Java keeps the completed join future, so onJoinComplete runs again
			return
		}
	}
	if !g.coordinator.EnsureBrokerKnown() || !g.isRejoinNeeded || g.isRequestInFlight {
		return
	}
	for !g.isJoinPrepared { // repeat if the generation is reset during a callback
		g.isJoinPrepared = true
		g.prepareJoin(task)
		if g.listenerErr != nil {
			return
		}
	}
	if g.coordinator.EnsureBrokerKnown() && c.checkRetryDue(g.retryAt) {
		g.sendJoinGroup()
	}
}

// prepareJoin models onJoinPrepare. The eager protocol revokes every partition; the
// cooperative one (KIP-429) revokes only those of unsubscribed topics.
func (g *classicMember) prepareJoin(task *sim.Task) {
	g.maybeAutoCommitSync(task, g.c.cfg.MaxPollInterval)
	switch {
	case g.member.Generation == kafka.NoGeneration:
		g.dropLostPartitions()
	case g.c.cfg.IsCooperative():
		g.revokePartitions(slices.DeleteFunc(toPartitions(g.c.assignment), g.isUnsubscribed))
	default:
		g.revokePartitions(nil)
	}
}

func (g *groupClient) isUnsubscribed(tp kafka.TopicPartition) bool {
	return !slices.Contains(g.topics, tp.Topic.Name)
}

// completeJoin applies the assignment partitions (onJoinComplete). Java does not auto commit
// what a cooperative member has read from the revoked partitions since prepareJoin.
func (g *classicMember) completeJoin(partitions kafka.Partitions) {
	g.snapshot = g.member
	g.isJoinPrepared = false
	if slices.ContainsFunc(partitions, g.isUnsubscribed) {
		g.isRejoinNeeded = true
		return
	}
	if g.revokePartitions(partitions) {
		g.isRejoinNeeded = true
	}
	g.applyAssignment(partitions, false)
}

// sendJoinGroup sends JoinGroup, and SyncGroup if that succeeds.
func (g *classicMember) sendJoinGroup() {
	c := g.c
	topics := g.topics
	r := &kafka.JoinGroup{
		Group: g.member.Group, MemberID: g.member.ID, InstanceID: g.member.InstanceID, ClientID: c.node.Name,
		SessionTimeout: c.cfg.SessionTimeout, RebalanceTimeout: c.cfg.MaxPollInterval,
		ProtocolType: "consumer", Topics: topics, CanSkipAssignment: true,
	}
	subscription := assignor.EncodeSubscription(topics, toPartitions(c.assignment), g.member.Generation)
	for name := range strings.SplitSeq(c.cfg.Assignors, ",") {
		r.Protocols = append(r.Protocols, kafka.Protocol{Name: name, Metadata: subscription})
	}
	g.state = joining
	g.isRequestInFlight = true
	g.sendRequest(r, max(c.cfg.RequestTimeout, c.cfg.MaxPollInterval+joinGroupTimeoutLapse), &r.Reply.Error, func(err kafka.Error) {
		if err == kafka.MemberIDRequired {
			g.member.ID = r.Reply.MemberID
		}
		if err != kafka.None || g.state != joining {
			g.handleJoinFailure(err)
			return
		}
		g.state = syncing
		g.member.ID = r.Reply.MemberID
		g.member.Generation = r.Reply.Generation
		g.startHeartbeats()
		g.sendSyncGroup(r)
	})
}

// sendSyncGroup sends SyncGroup. On the leader, whose JoinGroup response lists the members,
// it includes all assignments.
func (g *classicMember) sendSyncGroup(joined *kafka.JoinGroup) {
	c := g.c
	r := &kafka.SyncGroup{Member: g.member}
	g.lastImage = c.net.Image
	r.Assignments, g.assignedTopics = performAssignment(g.lastImage, joined.Reply.Protocol, joined.Reply.Members)
	if joined.Reply.SkipAssignment {
		r.Assignments = nil
	}
	if c.node.IsObserved(event.KindPartitionsWithheld) && r.Assignments != nil {
		if withheld := findUnassignedPartitions(g.lastImage, g.assignedTopics, r.Assignments); withheld != nil {
			sim.Emit(c.node, event.PartitionsWithheld{Partitions: withheld, Group: g.member.Group})
		}
	}
	if g.coordinator.Broker == kafka.NoBroker {
		g.handleJoinFailure(kafka.CoordinatorNotAvailable)
		return
	}
	g.sendRequest(r, c.cfg.RequestTimeout, &r.Reply.Error, func(err kafka.Error) {
		if err != kafka.None || g.state != syncing {
			g.handleJoinFailure(err)
			return
		}
		g.state = stable
		g.isRequestInFlight = false
		g.isRejoinNeeded = !slices.Equal(joined.Topics, g.topics)
		g.pendingAssignment = &r.Reply.Assignment
		c.changed.Broadcast()
	})
}

// handleJoinFailure ends a join attempt. A non-retriable err is returned by the next Poll.
func (g *classicMember) handleJoinFailure(err kafka.Error) {
	c := g.c
	g.state = unjoined
	g.isRequestInFlight = false
	switch err {
	case kafka.None, kafka.MemberIDRequired, kafka.RebalanceInProgress:
		// The next Poll rejoins without a backoff.
	case kafka.UnknownMemberID, kafka.IllegalGeneration:
		g.resetGeneration(true)
	default:
		g.retryAt = c.net.ComputeNextRetryTime(1)
		if !err.IsRetriable() {
			c.failure = fmt.Errorf("joining group %s: %w", g.member.Group, err)
		}
	}
	c.changed.Broadcast()
}

// handleMembershipError handles err from a request that was sent as the member sent. It
// ignores errors for an earlier generation.
func (g *classicMember) handleMembershipError(sent kafka.Member, err kafka.Error) {
	switch {
	case sent != g.member || sent.ID == "":
		return
	case err == kafka.RebalanceInProgress && g.state == stable:
		g.isRejoinNeeded = true
	case err == kafka.UnknownMemberID || err == kafka.IllegalGeneration:
		g.resetGeneration(err == kafka.UnknownMemberID)
	default:
		return
	}
	g.c.changed.Broadcast()
}

// resetGeneration marks the member unjoined, and clears its member id if resetMemberID is
// true.
func (g *classicMember) resetGeneration(resetMemberID bool) {
	g.heartbeatCycle.Resume()
	g.state = unjoined
	g.isRejoinNeeded = true
	g.isJoinPrepared = false
	g.member.Generation = kafka.NoGeneration
	if resetMemberID {
		g.member.ID = ""
	}
}

// maybeLeaveGroup sends LeaveGroup if the coordinator is known, without waiting. A static
// member sends none, so that it retains its assignment (KIP-345).
func (g *classicMember) maybeLeaveGroup() {
	isDynamicMember := g.member.ID != "" && g.member.InstanceID == ""
	if isDynamicMember && g.state != unjoined && g.coordinator.Broker != kafka.NoBroker {
		r := &kafka.LeaveGroup{Member: g.member}
		g.sendRequest(r, g.c.cfg.RequestTimeout, &r.Reply.Error, func(kafka.Error) { g.c.changed.Broadcast() })
	}
	g.resetGeneration(true)
}

// leaveGroup releases the assignment, as revoked if the member is stable and otherwise as
// lost, and sends LeaveGroup.
func (g *classicMember) leaveGroup() {
	if g.state == stable {
		g.revokePartitions(nil)
	} else {
		g.dropLostPartitions()
	}
	if g.listenerErr == nil {
		g.maybeLeaveGroup()
	} else {
		g.resetGeneration(true) // onLeavePrepare throws before LeaveGroup is sent
	}
	// Java keeps its joinFuture, so a new subscription waits for the response to a join in flight.
	g.joinState = joinState{isRequestInFlight: g.isRequestInFlight}
}
