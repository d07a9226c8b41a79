package consumer

import (
	"errors"
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// groupClient models ConsumerCoordinator, the client side of group membership and offset
// commits.
type groupClient struct {
	c           *Consumer
	coordinator *client.Coordinator
	channels    *rpc.Pool // separate connections, so that a Fetch cannot delay a heartbeat
	freeCalls   []*coordinatorCall
	topics      []string // nil unless subscribed

	protocol       membershipProtocol
	member         kafka.Member
	snapshot       kafka.Member // the member that GroupMetadata returns
	heartbeatTimer *sim.Timer   // calls protocol.runHeartbeatTimer
	heartbeatCycle sim.Cycle
	lastPoll       time.Duration
	listenerErr    error // the first error of a callback in the current call

	autoCommitAt        time.Duration
	pendingAsyncCommits [][]kafka.PartitionOffset // async commits that wait for a coordinator
}

// membershipProtocol is the group membership protocol that group.protocol selects.
type membershipProtocol interface {
	// pollMembership runs inside Poll, and runHeartbeatTimer runs in the background.
	pollMembership(*sim.Task)
	runHeartbeatTimer()
	// canPollInline reports whether pollMembership would neither block nor call the listener.
	canPollInline() bool
	onSubscriptionChange()
	onCoordinatorFound()
	// resolveMemberForCommit returns the member id and generation for an OffsetCommit.
	resolveMemberForCommit() (kafka.Member, kafka.Error)
	handleMembershipError(kafka.Member, kafka.Error)
	isStable() bool
	leaveGroup()
}

func newGroupClient(c *Consumer) *groupClient {
	g := &groupClient{c: c, channels: c.net.NewPool(), autoCommitAt: c.node.Now() + c.cfg.AutoCommitInterval}
	g.member = kafka.Member{Group: kafka.GroupID(c.cfg.Group), InstanceID: c.cfg.InstanceID, Generation: kafka.NoGeneration}
	g.snapshot = g.member
	if c.cfg.ConsumerProtocol {
		g.protocol = newIncrementalMember(g)
	} else {
		g.protocol = newClassicMember(g)
	}
	g.coordinator = c.net.NewCoordinator(kafka.GroupCoordinator, c.cfg.Group, g.handleCoordinatorLookup)
	g.heartbeatTimer = c.node.NewTimer(g.protocol.runHeartbeatTimer)
	g.heartbeatCycle.Timer = g.heartbeatTimer
	g.startCommitTimer()
	return g
}

// GroupMetadata identifies the consumer to SendOffsetsToTransaction.
func (c *Consumer) GroupMetadata() client.GroupMetadata {
	if c.group == nil {
		return client.GroupMetadata{Reader: c.id}
	}
	return client.GroupMetadata{Member: c.group.snapshot, Reader: c.id}
}

// handleCoordinatorLookup sends the pending async commits if the coordinator was found, and
// otherwise discards them.
func (g *groupClient) handleCoordinatorLookup(found bool) {
	unsent := g.pendingAsyncCommits
	g.pendingAsyncCommits = nil
	if found {
		g.protocol.onCoordinatorFound()
		g.heartbeatTimer.ScheduleIn(0)
		for _, offsets := range unsent {
			g.commitAsync(offsets)
		}
		g.c.changed.Broadcast()
	}
}

// sendRequest sends request to the coordinator, which must be known. done receives the
// transport error, or else *replyErr.
func (g *groupClient) sendRequest(request sim.Message, timeout time.Duration, replyErr *kafka.Error, done func(kafka.Error)) {
	var call *coordinatorCall
	if n := len(g.freeCalls) - 1; n >= 0 {
		call = g.freeCalls[n]
		g.freeCalls = g.freeCalls[:n]
	} else {
		call = &coordinatorCall{g: g}
		call.onResponse = call.handleResponse
	}
	call.broker = g.coordinator.Broker
	call.replyErr = replyErr
	call.done = done
	g.channels.GetOrCreateChannel(call.broker).Call(request, timeout, call.onResponse)
}

// coordinatorCall is a request in flight. Instances are pooled so that a heartbeat allocates
// no closure.
type coordinatorCall struct {
	g                *groupClient
	broker           kafka.BrokerID
	replyErr         *kafka.Error
	done, onResponse rpc.Callback
}

// handleResponse passes the error to done. It first invalidates the cached coordinator if
// the error shows that it has moved.
func (call *coordinatorCall) handleResponse(err kafka.Error) {
	g := call.g
	if err == kafka.None {
		err = *call.replyErr
	}
	if err.RequiresCoordinatorLookup() && g.coordinator.Broker == call.broker {
		g.markCoordinatorUnknown()
	}
	call.done(err)
	g.freeCalls = append(g.freeCalls, call)
}

// markCoordinatorUnknown disconnects from the coordinator and schedules a new lookup.
func (g *groupClient) markCoordinatorUnknown() {
	channel := g.channels.GetOrCreateChannel(g.coordinator.Broker)
	g.coordinator.MarkBrokerUnknown()
	g.heartbeatTimer.ScheduleIn(0)
	g.c.node.After(0, channel.Disconnect)
}

func (g *groupClient) setSubscription(topics []string) {
	if !slices.Equal(topics, g.topics) {
		g.heartbeatCycle.Resume()
		g.protocol.onSubscriptionChange()
	}
	g.topics = topics
	g.lastPoll = g.c.node.Now()
}

// pollGroup resets the poll timer, advances the membership protocol and auto commits.
func (g *groupClient) pollGroup(task *sim.Task) {
	if c := g.c; g.topics != nil {
		g.lastPoll = c.node.Now()
		c.checkDue(g.lastPoll + min(c.cfg.HeartbeatInterval, c.cfg.MaxPollInterval/2)) // wake up in time to refresh lastPoll during a long Poll
		g.protocol.pollMembership(task)
		if g.listenerErr != nil {
			c.failure = errors.Join(g.listenerErr, c.failure)
			g.listenerErr = nil
			return
		}
	}
	g.maybeAutoCommitAsync()
}

// checkPollTimeout reports whether max.poll.interval.ms has elapsed since the last Poll, and
// emits an event if so.
func (g *groupClient) checkPollTimeout() bool {
	isExpired := g.c.node.Now() >= g.lastPoll+g.c.cfg.MaxPollInterval
	if isExpired {
		sim.Emit(g.c.node, event.PollIntervalExceeded{Group: g.member.Group})
	}
	return isExpired
}

func (g *groupClient) isStable() bool { return g.topics == nil || g.protocol.isStable() }

func (g *groupClient) clearSubscription() {
	if g.topics != nil {
		g.protocol.leaveGroup()
		g.listenerErr = nil
		g.topics = nil
	}
}

// closeTimeout is the default of KafkaConsumer.close.
const closeTimeout = 30 * time.Second

// closeGroup auto commits and leaves the group, blocking for at most closeTimeout or
// request.timeout.ms, whichever is less.
func (g *groupClient) closeGroup(task *sim.Task) {
	deadline := g.c.node.Now() + min(closeTimeout, g.c.cfg.RequestTimeout)
	g.maybeAutoCommitSync(task, deadline-g.c.node.Now())
	g.clearSubscription()
	// Wait until deadline for async commits and LeaveGroup to complete.
	for g.coordinator.Broker != kafka.NoBroker && g.channels.GetOrCreateChannel(g.coordinator.Broker).InFlightCount() > 0 && g.c.node.Now() < deadline {
		g.c.changed.Wait(task, min(deadline, g.c.node.Now()+g.c.cfg.RetryBackoff+minPollDuration))
	}
	g.heartbeatTimer.Stop()
	g.channels.Close()
}
