package sim

import (
	"slices"
	"time"
)

// MeanRoundTrip is the mean latency of a request and its response on a link without faults.
const MeanRoundTrip = MinLatency + MaxLatency + MaxTailLatency/TailLatencyOneIn

const maxRoundTrip = 2 * (MaxLatency + MaxTailLatency)

// Cycle is periodic work, such as a heartbeat or an empty long poll, that World.FastForward
// suspends while its rounds change nothing.
//
// Suspension stops Timer and the timeout that the rounds renew. Resumption advances both, and
// Timestamps, by a whole number of periods, so that the state is as if the rounds had run. A fault
// on either node resumes a cycle, as does any use of its connection or its timers. For any other
// change that could affect a round, the program must call Resume before it makes the change.
type Cycle struct {
	// Event is the name of the message or call of each round, if any.
	Event string
	// Timer starts the next round.
	Timer *Timer
	// Timestamps points to the times that each round advances. Elements may be nil.
	Timestamps [3]*time.Duration

	conn            *Conn  // nil for work that is local to the node
	timeout         *Timer // the peer's, or nil
	period          time.Duration
	due, timeoutDue time.Duration // at suspension
	isSuspended     bool
	isSteady        bool // a round has started since the last change
}

// AllowSkip declares that this end would repeat the message that it last sent in every round, and
// would renew timeout. It is valid until the next Send or ResumeCycle.
func (c *Conn) AllowSkip(timeout *Timer) { c.renewedTimeout = timeout }

// TrySkipRound is called when Timer fires, if the round that is due would change nothing on this end
// of conn. It calls TrySuspend if a whole round has run since the last change, and reports the result.
func (c *Cycle) TrySkipRound(conn *Conn, period time.Duration) bool {
	if !conn.node.world.FastForward {
		return false
	}
	wasSteady := c.isSteady && c.conn == conn
	c.isSteady = true
	c.attachConn(conn)
	return wasSteady && c.TrySuspend(conn, period)
}

// IsSteady reports whether a round has started since the last change.
func (c *Cycle) IsSteady() bool { return c.isSteady }

// TrySuspend suspends the rounds from the one that Timer is set for or has just fired for. It
// returns false unless the peer has called AllowSkip and no fault blocks conn.
func (c *Cycle) TrySuspend(conn *Conn, period time.Duration) bool {
	w, timeout := conn.node.world, conn.peer.renewedTimeout
	if !w.FastForward || timeout == nil {
		return false
	}
	due := c.Timer.due
	if due == Never {
		due = w.now
	}
	c.attachConn(conn)
	linkDelay := conn.link.delay + conn.peer.link.delay
	// A timeout that is due within one round trip could expire in a round with a high latency.
	isTimeoutRenewable := timeout.due != Never && timeout.due-due > linkDelay+maxRoundTrip
	isHealthy := conn.isHealthy() && conn.peer.isHealthy() && IsNegligibleDelay(linkDelay, period)
	if !isTimeoutRenewable || !isHealthy || w.isAwaited(c) {
		return false
	}
	c.timeout = timeout
	c.timeoutDue = timeout.suspendFor(c)
	c.suspendRounds(due, period)
	return true
}

func (c *Cycle) attachConn(conn *Conn) {
	c.conn = conn
	conn.cycle = c
	conn.peer.cycle = c
}

// IsNegligibleDelay reports whether a cycle may be suspended while a fault adds delay to each period.
// A cycle always resumes between two rounds, so the rounds must be a small fraction of the time.
func IsNegligibleDelay(delay, period time.Duration) bool { return delay <= period/4 }

// SuspendUntilNextEvent schedules the next round of local work after period, but suspends the cycle until
// another event occurs on its node. The events of such cycles do not resume each other.
func (c *Cycle) SuspendUntilNextEvent(period time.Duration) {
	n := c.Timer.node
	c.Timer.isIdleWork = true
	if !n.world.FastForward || n.world.isAwaited(c) {
		c.Timer.ScheduleIn(period)
		return
	}
	c.suspendRounds(n.world.Deadline(period), period)
	n.localCycles = append(n.localCycles, c)
}

func (c *Cycle) suspendRounds(due, period time.Duration) {
	c.Timer.suspendFor(c)
	c.due = due
	c.period = period
	c.isSuspended = true
}

// suspendFor stops t until c resumes, and returns the time at which it was due.
func (t *Timer) suspendFor(c *Cycle) (due time.Duration) {
	due = t.due
	t.due = Never
	t.cycle = c
	return due
}

// Resume reports a change that may affect the next round, so that round is not skipped.
func (c *Cycle) Resume() {
	c.isSteady = false
	if c.isSuspended {
		c.restoreTimers()
	}
}

// restoreTimers schedules the next round strictly after the current time and draws no random number,
// so it does not affect the other events of this instant.
func (c *Cycle) restoreTimers() {
	c.isSuspended = false
	c.isSteady = false
	skipped := computeSkippedTime(c.Timer.world.now-c.due, c.period)
	for _, timestamp := range c.Timestamps {
		if timestamp != nil {
			*timestamp += skipped
		}
	}
	c.Timer.cycle = nil
	c.Timer.ScheduleAt(c.due + skipped)
	if c.timeout != nil {
		c.timeout.cycle = nil
		c.timeout.ScheduleAt(c.timeoutDue + min(skipped, Never-c.timeoutDue))
	}
}

// computeSkippedTime returns the least non-negative multiple of period that exceeds overdue.
func computeSkippedTime(overdue, period time.Duration) time.Duration {
	if overdue < 0 {
		return 0
	}
	return (overdue/period + 1) * period
}

// ResumeCycle revokes this end's AllowSkip, and calls Resume on the cycle that uses the connection, if there is one.
func (c *Conn) ResumeCycle() {
	c.renewedTimeout = nil
	if c.cycle != nil {
		c.cycle.Resume()
	}
}

// ResumeCycles calls Resume on every cycle of the node and of its connections, and calls World.ResumeRetries.
func (n *Node) ResumeCycles() {
	if !n.world.FastForward {
		return
	}
	n.world.ResumeRetries()
	n.resumeLocalCycles()
	for _, c := range n.conns {
		c.ResumeCycle()
	}
}

func (n *Node) resumeLocalCycles() {
	for _, c := range n.localCycles {
		c.Resume()
	}
	n.localCycles = n.localCycles[:0]
}

// isHealthy reports whether this end is open, has no packet in flight, and is neither paused nor partitioned.
func (c *Conn) isHealthy() bool {
	n := c.node
	return isRunning(n) && n.pauseCount == 0 && !c.closed && c.inbox.Len() == 0 && c.link.partitionCount == 0
}

// ScanEvery is Every for a scan that is usually a no-op. scan returns true if it would
// be a no-op until another event occurs on the node.
func (n *Node) ScanEvery(interval time.Duration, scan func() (isIdle bool)) {
	c := new(Cycle)
	c.Timer = n.NewTimer(func() {
		c.Timer.ScheduleIn(interval)
		isIdle := scan()
		if isIdle {
			c.SuspendUntilNextEvent(interval)
		} else {
			n.resumeLocalCycles()
		}
	})
	c.Timer.ScheduleIn(n.Rand.Between(0, interval))
}

// awaitRounds makes the cycles that can match wt run from wt.After until wt is removed.
// Otherwise a trigger on a periodic message might never match.
func (w *World) awaitRounds(wt *watch) {
	if !w.FastForward {
		return
	}
	w.NewTimer(func() {
		wt.awaitsRounds = true
		w.ResumeRetries()
		for _, n := range w.nodes {
			for _, c := range n.localCycles {
				wt.resumeIfMatching(c)
			}
			for _, conn := range n.conns {
				wt.resumeIfMatching(conn.cycle)
			}
		}
	}).ScheduleAt(wt.After)
}

func (wt *watch) resumeIfMatching(c *Cycle) {
	if c != nil && wt.awaitsCycle(c) {
		c.Resume()
	}
}

func (w *World) isAwaited(c *Cycle) bool {
	return slices.ContainsFunc(w.faults.watches, func(wt *watch) bool { return wt.awaitsCycle(c) })
}

func (wt *watch) awaitsCycle(c *Cycle) bool {
	if !wt.awaitsRounds || wt.Event != "" && wt.Event != c.Event {
		return false
	}
	return wt.From == "" || wt.From == c.Timer.node.alias || c.conn != nil && wt.From == c.conn.Peer().alias
}
