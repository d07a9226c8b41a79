package sim

import "time"

// Timer runs a function at a virtual time, and can be reset repeatedly.
// Extending or stopping it needs no queue operation, because nearly every
// timeout in a fault-free cluster is extended before it fires.
type Timer struct {
	world       *World
	node        *Node // nil for a timer from World.NewTimer
	incarnation uint32
	isIdleWork  bool   // it starts the rounds of a local Cycle
	cycle       *Cycle // the cycle that has suspended it, or nil
	fire        func()
	conn        *Conn // used instead of fire, as most events are deliveries
	due         time.Duration
	queued      time.Duration // time of its current queue entry, or Never
}

// NewTimer returns a stopped timer that no fault affects.
func (w *World) NewTimer(fire func()) *Timer {
	t := timerSlab.New(w.arena)
	t.world = w
	t.fire = fire
	t.due = Never
	t.queued = Never
	return t
}

// NewTimer returns a stopped timer that is deferred while n is paused and is cancelled when n's program exits.
func (n *Node) NewTimer(fire func()) *Timer {
	t := n.world.NewTimer(fire)
	t.node = n
	t.incarnation = n.incarnation
	if !n.up && n.incarnation > 0 {
		t.incarnation-- // the timer belongs to the incarnation that has just exited
	}
	return t
}

// After runs fire once, d from now.
func (w *World) After(d time.Duration, fire func()) { w.NewTimer(fire).ScheduleIn(d) }

// After runs fire once, d from now, unless n's program exits first.
func (n *Node) After(d time.Duration, fire func()) { n.NewTimer(fire).ScheduleIn(d) }

// Every calls fire once per interval until n's program exits. The first delay is
// random, because the timers of real machines are not synchronized.
func (n *Node) Every(interval time.Duration, fire func()) {
	var t *Timer
	t = n.NewTimer(func() {
		t.ScheduleIn(interval)
		fire()
	})
	t.ScheduleIn(n.Rand.Between(0, interval))
}

// ScheduleAt sets the timer to fire at time at, or immediately if at is in the past. Timers set for
// the same time fire in the order in which they were queued.
func (t *Timer) ScheduleAt(at time.Duration) {
	if at < t.queued || t.cycle != nil {
		t.enqueueAt(at)
	} else {
		t.due = at
	}
}

// enqueueAt is the part of ScheduleAt that is not inlined.
func (t *Timer) enqueueAt(at time.Duration) {
	t.resumeCycle()
	t.due = max(at, t.world.now)
	if t.due < t.queued {
		t.queued = t.due
		t.world.queue.addEvent(t.due, t)
	}
}

// ScheduleIn sets the timer to fire d from now.
func (t *Timer) ScheduleIn(d time.Duration) { t.ScheduleAt(t.world.Deadline(d)) }

// ScheduleNow sets the timer to fire after the events that are already due.
func (t *Timer) ScheduleNow() { t.enqueueAt(0) }

// ScheduleBy calls ScheduleAt, unless the timer is already set to an earlier time.
func (t *Timer) ScheduleBy(at time.Duration) {
	t.resumeCycle()
	if at < t.due {
		t.ScheduleAt(at)
	}
}

// Stop cancels the timer. It can be set again.
func (t *Timer) Stop() {
	t.resumeCycle()
	t.due = Never
}

func (t *Timer) resumeCycle() {
	if t.cycle != nil {
		t.cycle.restoreTimers()
	}
}

// Deadline returns the time d from now, or Never if that overflows.
func (w *World) Deadline(d time.Duration) time.Duration {
	return w.now + min(d, Never-w.now)
}

// RunUntil runs events until the clock reaches limit or Stop is called.
func (w *World) RunUntil(limit time.Duration) {
	w.stopped = w.failure != nil
	for !w.stopped && w.queue.hasEvent() {
		e := w.queue.peekEvent()
		if e.at > limit {
			break
		}
		w.queue.dropEvent(e)
		t := e.timer
		if e.at != t.queued {
			continue // superseded by an earlier entry
		}
		t.queued = Never
		n := t.node
		if t.due == Never || n != nil && n.incarnation != t.incarnation {
			continue // stopped, or its program has exited
		}
		switch {
		case t.due > e.at:
			t.enqueueAt(t.due)
		case n != nil && n.pauseCount > 0:
			n.deferred = append(n.deferred, t)
		default:
			w.now = e.at
			t.due = Never
			w.events++
			w.digest = HashCombine(w.digest, uint64(e.at))
			if t.conn != nil {
				t.conn.deliverPackets()
				continue
			}
			if n != nil && len(n.localCycles) > 0 && !t.isIdleWork {
				n.resumeLocalCycles()
			}
			t.fire()
		}
	}
	if !w.stopped && limit != Never {
		w.now = max(w.now, limit)
	}
}
