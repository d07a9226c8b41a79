package sim

import "time"

// Cond lets tasks wait for state that events change. Its zero value is ready to use.
type Cond struct{ waiting []*Task }

// Broadcast resumes every waiting task, so that it re-evaluates its condition.
func (c *Cond) Broadcast() {
	for _, t := range c.waiting {
		t.timer.ScheduleIn(0)
	}
	c.waiting = c.waiting[:0]
}

// Wait blocks t until the next Broadcast or the deadline.
func (c *Cond) Wait(t *Task, deadline time.Duration) {
	c.waiting = append(c.waiting, t)
	t.suspendTask(deadline)
	c.removeWaiter(t)
}

// Proxy handles a wake-up on behalf of a task, if that needs no blocking call.
type Proxy interface {
	// HandleWakeup runs outside the task. It returns the next deadline, and whether the task remains suspended.
	HandleWakeup() (deadline time.Duration, keepWaiting bool)
}

// WaitWithProxy repeats Wait while proxy.HandleWakeup returns true. This avoids two
// coroutine switches, which take longer than most polls.
func (c *Cond) WaitWithProxy(proxy Proxy, t *Task, deadline time.Duration) {
	t.cond = c
	t.proxy = proxy
	c.Wait(t, deadline)
	t.proxy = nil
}

func (t *Task) pollProxy() bool {
	t.cond.removeWaiter(t)
	deadline, keepWaiting := t.proxy.HandleWakeup()
	if keepWaiting {
		t.cond.waiting = append(t.cond.waiting, t)
		t.timer.ScheduleAt(deadline)
	}
	return keepWaiting
}

func (c *Cond) removeWaiter(t *Task) {
	for i, other := range c.waiting {
		if other == t {
			c.waiting = append(c.waiting[:i], c.waiting[i+1:]...)
			break
		}
	}
}

// WaitUntil blocks t until ready returns true or the deadline passes, and returns ready.
func (c *Cond) WaitUntil(t *Task, deadline time.Duration, ready func() bool) bool {
	for !ready() {
		if t.node.Now() >= deadline {
			return false
		}
		c.Wait(t, deadline)
	}
	return true
}
