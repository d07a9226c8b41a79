package consumer

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/sim"
)

// minPollDuration is the minimum simulated duration of a Poll that returns no records.
const minPollDuration = time.Millisecond

// pollCall is the state of one call of Poll.
type pollCall struct {
	c               *Consumer
	task            *sim.Task
	start, deadline time.Duration

	isDone  bool
	records []client.Record
	err     error
}

// Poll returns up to max.poll.records records, waiting for at most timeout. It
// moves the position past them, whether or not they are ever processed.
func (c *Consumer) Poll(timeout time.Duration) ([]client.Record, error) {
	return c.runPoll(timeout, false)
}

// runPoll implements Poll. isRepeated means that the caller repeats it for as long as it is empty.
func (c *Consumer) runPoll(timeout time.Duration, isRepeated bool) ([]client.Record, error) {
	task := c.node.Call("Poll")
	if c.isClosed || len(c.assignment) == 0 && (c.group == nil || c.group.topics == nil) {
		return nil, fmt.Errorf("%w: Poll requires an open consumer with a subscription or an assignment", client.ErrIllegalState)
	}
	p := c.freePollCall
	c.freePollCall = nil
	if p == nil {
		p = &pollCall{c: c}
	}
	p.task = task
	p.start = c.node.Now()
	p.deadline = c.node.World().Deadline(max(timeout, minPollDuration))
	p.isDone = false
	c.beginPolling()
	c.requireFullScan()
	p.runPollIteration()
	if isRepeated && !p.isDone {
		p.maybeSkipPolls()
	}
	for !p.isDone {
		c.changed.WaitWithProxy(p, task, c.wakeAt)
		if !p.isDone {
			p.runPollIteration()
		}
	}
	c.endPolling()
	c.freePollCall = p
	return p.records, p.err
}

// runPollIteration runs one iteration of Poll: it updates the membership and positions, collects
// records and sends fetches.
func (p *pollCall) runPollIteration() {
	c := p.c
	c.wakeAt = p.deadline
	c.isBackingOff = false
	if c.group != nil && c.failure == nil {
		c.group.pollGroup(p.task)
	}
	scanned := c.selectPartitionsToScan()
	c.updatePositions(scanned)
	if c.failure != nil {
		p.isDone = true
		p.records = nil
		p.err = c.failure
		c.failure = nil
		return
	}
	records, advanced := c.collectRecords(p.start)
	c.sendFetches(scanned)
	c.finishScan(scanned)
	p.task.Idle = c.polledCount == 0 && c.isCaughtUp()
	if advanced || c.node.Now() >= p.deadline {
		p.isDone = true
		p.records = records
		p.err = nil
	}
}

// HandleWakeup implements sim.Proxy. It runs runPollIteration without a task switch, unless a rebalance may
// block or call the listener.
func (p *pollCall) HandleWakeup() (deadline time.Duration, again bool) {
	if g := p.c.group; g != nil && g.topics != nil && !g.protocol.canPollInline() {
		return 0, false
	}
	p.runPollIteration()
	return p.c.wakeAt, !p.isDone
}

// checkDue reports whether t has passed. If it has not, it schedules Poll to wake up at t.
func (c *Consumer) checkDue(t time.Duration) bool {
	if t > c.node.Now() {
		c.wakeAt = min(c.wakeAt, t)
	}
	return t <= c.node.Now()
}
