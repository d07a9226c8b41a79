package rpc

import (
	"time"

	"github.com/txnsim/txnsim/internal/fifo"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// setupTimeout is socket.connection.setup.timeout.ms.
const setupTimeout = 10 * time.Second

// Callback is invoked when a call completes. It receives None if the request's Reply is set, and
// otherwise NetworkException or RequestTimedOut.
type Callback func(kafka.Error)

// Channel is a client's connection to one server, reopened as needed.
type Channel struct {
	// OnStateChange, if set, is called when the channel connects, fails, or ends its reconnect backoff.
	OnStateChange func(failed bool)
	// RepeatsCalls declares that each failed call is repeated and has no other effect. Fast-forwarding
	// can then skip refused connection attempts even while a call is queued.
	RepeatsCalls bool

	node, server          *sim.Node
	reconnectBackoff      Backoff
	conn                  *sim.Conn
	state                 connectionState
	failureCount          int
	calls                 fifo.Queue[call] // sent if and only if state is connected
	hasUnorderedDeadlines bool             // a call may expire before an older one
	inlineCalls           [2]call
	timer                 *sim.Timer
	reconnect             sim.Retry // uses timer
}

type connectionState uint8

const (
	disconnected connectionState = iota
	connecting
	connected
	backingOff
)

type call struct {
	request  sim.Message
	done     Callback
	deadline time.Duration
	timeout  time.Duration
	cause    sim.EntryID
}

// NewChannel returns a channel that connects on first use.
func NewChannel(from, to *sim.Node, reconnect Backoff) *Channel {
	c := channelSlab.New(from.Arena())
	c.node = from
	c.server = to
	c.reconnectBackoff = reconnect
	c.calls = fifo.NewWithBuffer(c.inlineCalls[:])
	c.timer = from.NewTimer(c.handleTimer)
	c.reconnect.Timer = c.timer
	return c
}

// EnsureConnected reports whether the channel is connected. Like Kafka's NetworkClient.ready, it starts
// to connect if the channel is disconnected and not backing off.
func (c *Channel) EnsureConnected() bool {
	if c.state == disconnected {
		c.state = connecting
		c.conn = c.node.Dial(c.server, (*channelHandler)(c))
		c.timer.ScheduleIn(setupTimeout)
	}
	return c.state == connected
}

// IsConnected reports whether the channel is connected.
func (c *Channel) IsConnected() bool { return c.state == connected }

// IsBackingOff reports whether the channel is in its reconnect backoff.
func (c *Channel) IsBackingOff() bool { return c.state == backingOff }

// FailureCount returns the number of failures since the last successful connection.
func (c *Channel) FailureCount() int { return c.failureCount }

// InFlightCount returns the number of incomplete calls.
func (c *Channel) InFlightCount() int { return c.calls.Len() }

// Call sends a request once connected. It never calls done before it returns.
func (c *Channel) Call(request sim.Message, timeout time.Duration, done Callback) {
	deadline := c.node.World().Deadline(timeout)
	earlier := c.calls.Items()
	c.hasUnorderedDeadlines = len(earlier) > 0 && (c.hasUnorderedDeadlines || deadline < earlier[len(earlier)-1].deadline)
	call := c.calls.PushUninitialized()
	call.request = request
	call.done = done
	call.deadline = deadline
	call.timeout = timeout
	call.cause = c.node.Cause()
	if c.state == connected || c.EnsureConnected() {
		c.conn.Send(request)
	}
	if c.state != backingOff {
		c.timer.ScheduleBy(deadline)
	} else if !c.RepeatsCalls {
		c.reconnect.Resume()
	}
}

// SendOneWayRequest sends a request that has no reply, on a connected channel.
func (c *Channel) SendOneWayRequest(request sim.Message) { c.conn.Send(request) }

// Disconnect closes the connection and fails the calls on it.
func (c *Channel) Disconnect() {
	if c.state == connecting || c.state == connected {
		c.failConnection(kafka.NetworkException)
	}
}

// handleTimer handles a connection or request timeout, or the end of the reconnect backoff.
func (c *Channel) handleTimer() {
	if c.state != backingOff {
		if c.state == connected && c.node.IsObserved(event.KindRequestTimedOut) {
			request := c.calls.Front().request
			sim.Emit(c.node, event.RequestTimedOut{Request: describeRequest(request), Server: c.server.Name})
		}
		c.failConnection(kafka.RequestTimedOut)
		return
	}
	c.state = disconnected
	if c.calls.Len() > 0 {
		c.renewExpiredDeadlines()
		c.EnsureConnected()
		c.timer.ScheduleBy(c.findEarliestDeadline())
	}
	c.notifyStateChange(false)
}

// renewExpiredDeadlines restarts the timeout of each call that expired during the backoff.
// Otherwise a timeout below reconnect.backoff.max.ms would cancel every attempt to connect,
// and so would the attempts that fast-forwarding skips.
func (c *Channel) renewExpiredDeadlines() {
	calls := c.calls.Items()
	maySkipAttempts := c.RepeatsCalls && c.node.World().FastForward
	for i := range calls {
		if calls[i].deadline <= c.node.Now() && (maySkipAttempts || calls[i].timeout <= c.reconnectBackoff.Max) {
			calls[i].deadline = c.node.World().Deadline(calls[i].timeout)
			c.hasUnorderedDeadlines = true
		}
	}
}

// failConnection closes the connection, starts the reconnect backoff, and completes each call
// with err. Calls that the callbacks add remain queued.
func (c *Channel) failConnection(err kafka.Error) {
	c.conn.Close()
	c.failureCount++
	isRefused := c.state == connecting && err == kafka.NetworkException
	c.state = backingOff
	if backoff := c.reconnectBackoff.ComputeDelay(c.failureCount, &c.node.Rand); isRefused {
		c.reconnect.ScheduleAfterFailure(backoff)
	} else {
		c.timer.ScheduleIn(backoff)
	}
	for n := c.calls.Len(); n > 0; n-- {
		c.calls.Pop().done(err)
	}
	c.notifyStateChange(true)
}

func (c *Channel) notifyStateChange(failed bool) {
	if c.OnStateChange != nil {
		c.OnStateChange(failed)
	}
}

func (c *Channel) findEarliestDeadline() time.Duration {
	first := sim.Never
	for _, call := range c.calls.Items() {
		first = min(first, call.deadline)
		if !c.hasUnorderedDeadlines {
			break
		}
	}
	return first
}

// channelHandler implements sim.Handler without adding its methods to Channel's API.
type channelHandler Channel

// Connected sends the calls that were queued while the channel was not connected.
func (e *channelHandler) Connected() {
	c := (*Channel)(e)
	c.state = connected
	c.failureCount = 0
	for _, call := range c.calls.Items() {
		c.node.SetCause(call.cause)
		c.conn.Send(call.request)
	}
	c.node.SetCause(0)
	c.timer.ScheduleAt(c.findEarliestDeadline())
	c.notifyStateChange(false)
}

// Receive completes the oldest call, since responses arrive in request order.
func (e *channelHandler) Receive(sim.Message, time.Duration) {
	c := (*Channel)(e)
	done := c.calls.Front().done
	c.calls.DropFront()
	if c.calls.Len() == 0 {
		c.timer.Stop()
	} else {
		c.timer.ScheduleAt(c.findEarliestDeadline())
	}
	done(kafka.None)
}

func (e *channelHandler) Closed() { (*Channel)(e).failConnection(kafka.NetworkException) }
