package consumer

import (
	"time"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/sim"
)

// idleState supports fast-forwarding. Fetches may be skipped only while the application
// polls continuously, because Poll sends them, and heartbeats only until max.poll.interval.ms expires.
type idleState struct {
	isPolling bool
	// isBackingOff is true if the latest iteration of Poll found a retry that is not due yet.
	isBackingOff bool
	// pollGapTimer fires if the application does not call Poll again at the instant of its return,
	// and again shortly before max.poll.interval.ms expires.
	pollGapTimer *sim.Timer
	pollCycle    sim.Cycle
}

func (c *Consumer) initIdleState() {
	c.pollGapTimer = c.node.NewTimer(c.node.ResumeCycles)
	c.pollCycle = sim.Cycle{Event: "Poll", Timer: c.node.NewTimer(c.changed.Broadcast)}
}

// PollWhile repeats Poll until it returns records or an error, or condition returns false after
// an empty one. condition must not depend on the time, since a search skips idle polls.
func (c *Consumer) PollWhile(condition func() bool, timeout time.Duration) ([]client.Record, error) {
	records, err := c.runPoll(timeout, false)
	for len(records) == 0 && err == nil && condition() {
		records, err = c.runPoll(timeout, true)
	}
	return records, err
}

func (c *Consumer) beginPolling() {
	c.isPolling = true
	c.pollGapTimer.Stop()
}

func (c *Consumer) endPolling() {
	c.isPolling = false
	c.pollCycle.Timer.Stop()
	if c.node.World().FastForward {
		c.pollGapTimer.ScheduleIn(1)
	}
}

// maybeSkipPolls suspends a repeated Poll whose next wake-up time is its deadline.
func (p *pollCall) maybeSkipPolls() {
	c := p.c
	commitsInPoll := c.group != nil && c.cfg.AutoCommit && !c.cfg.AutoCommitByTimer
	waitsWholeTimeout := c.node.Now() == p.start && c.wakeAt == p.deadline
	if !c.node.World().FastForward || c.isBackingOff || commitsInPoll || !waitsWholeTimeout {
		return
	}
	c.pollCycle.Timestamps = [...]*time.Duration{&p.start, &p.deadline, nil}
	if c.group != nil {
		c.pollCycle.Timestamps[2] = &c.group.lastPoll
	}
	c.pollCycle.SuspendUntilNextEvent(p.deadline - p.start)
	c.wakeAt = sim.Never
}

// checkRetryDue is checkDue for the end of a retry backoff.
func (c *Consumer) checkRetryDue(retryAt time.Duration) bool {
	isDue := c.checkDue(retryAt)
	c.isBackingOff = c.isBackingOff || !isDue
	return isDue
}

// trySkipHeartbeat suspends the heartbeats of a stable member, and reports whether it did.
func (g *groupClient) trySkipHeartbeat() bool {
	c := g.c
	resumeAt := g.lastPoll + c.cfg.MaxPollInterval - c.cfg.HeartbeatInterval
	if !g.protocol.isStable() || !c.isPolling && resumeAt <= c.node.Now() {
		return false
	}
	isSkipped := g.channels.GetOrCreateChannel(g.coordinator.Broker).TrySkipRound(&g.heartbeatCycle, c.cfg.HeartbeatInterval)
	if isSkipped && !c.isPolling {
		c.pollGapTimer.ScheduleBy(resumeAt)
	}
	return isSkipped
}
