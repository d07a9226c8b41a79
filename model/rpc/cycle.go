package rpc

import (
	"time"

	"github.com/txnsim/txnsim/sim"
)

// AllowSkip declares that the client would repeat the long poll that it has just passed to Call
// after each empty response, so that the server may suspend it.
func (c *Channel) AllowSkip() {
	if c.state == connected && c.calls.Len() == 1 {
		c.conn.AllowSkip(c.timer)
	}
}

// ResumeCycle reports a change at the client that may affect its next periodic request.
func (c *Channel) ResumeCycle() {
	if c.conn != nil {
		c.conn.ResumeCycle()
	}
}

// TrySkipRound is sim.Cycle.TrySkipRound for a heartbeat that is due.
func (c *Channel) TrySkipRound(cycle *sim.Cycle, period time.Duration) bool {
	return c.state == connected && c.calls.Len() == 0 && cycle.TrySkipRound(c.conn, period)
}

// AllowSkip declares that the server would repeat its last response to each further heartbeat,
// and renew sessionTimer, so that the client may suspend its heartbeats.
func (s *Session) AllowSkip(sessionTimer *sim.Timer) { s.conn.AllowSkip(sessionTimer) }

// ResumeCycle reports a change at the server that may affect its next periodic response.
func (s *Session) ResumeCycle() { s.conn.ResumeCycle() }

// TrySkipRound is sim.Cycle.TrySkipRound for a long poll that is still empty after maxWait.
func (s *Session) TrySkipRound(cycle *sim.Cycle, maxWait time.Duration) bool {
	return cycle.TrySkipRound(s.conn, maxWait+sim.MeanRoundTrip)
}

// TrySuspend is sim.Cycle.TrySuspend for an empty long poll that waits for maxWait.
func (s *Session) TrySuspend(cycle *sim.Cycle, maxWait time.Duration) bool {
	return cycle.TrySuspend(s.conn, maxWait+sim.MeanRoundTrip)
}
