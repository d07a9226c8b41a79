package sim

import (
	"math/bits"
	"time"

	"github.com/txnsim/txnsim/sim/slab"
)

// queue holds pending events, ordered by time and then by insertion.
//
// It is a hierarchy of timing wheels. The slots of the near wheel are sorted, and so short in time that most
// hold one event. Timeouts wait unsorted in the far wheels until advanceWindow reaches their slot.
type queue struct {
	window     uint64 // the time at which nearWheel starts, shifted by windowBits
	freeEvents *event
	arena      *slab.Arena
	nearWheel  wheel                // its first slot also has the events before the window
	farWheels  [farWheelCount]wheel // each slot spans the entire range of the previous wheel, and lists the newest first
}

const (
	slotBits      = 16 // 66 µs
	wheelBits     = 6
	wheelSize     = 1 << wheelBits
	windowBits    = slotBits + wheelBits
	farWheelCount = (63 - windowBits + wheelBits - 1) / wheelBits
)

type event struct {
	at    time.Duration
	timer *Timer
	next  *event
}

type wheel struct {
	occupied uint64
	slots    [wheelSize]*event
}

// addEvent queues an event for t.
func (q *queue) addEvent(at time.Duration, t *Timer) {
	if q.freeEvents == nil {
		q.freeEvents = eventSlab.New(q.arena)
	}
	var position **event
	if slot := max(int64(at)>>slotBits-int64(q.window<<wheelBits), 0); slot < wheelSize {
		position = q.nearWheel.occupySlot(uint64(slot))
		for *position != nil && (*position).at <= at {
			position = &(*position).next
		}
	} else {
		window := uint64(at) >> windowBits
		level := uint(bits.Len64(window^q.window)-1) / wheelBits
		position = q.farWheels[level].occupySlot(window >> (level * wheelBits))
	}
	e := q.freeEvents
	q.freeEvents = e.next
	e.at = at
	e.timer = t
	e.next = *position
	*position = e
}

// occupySlot marks slot, modulo wheelSize, as occupied, and returns the head of its list.
func (w *wheel) occupySlot(slot uint64) **event {
	w.occupied |= 1 << (slot % wheelSize)
	return &w.slots[slot%wheelSize]
}

func (w *wheel) findFirstSlot() uint64 { return uint64(bits.TrailingZeros64(w.occupied)) % wheelSize }

// hasEvent reports whether there is an event, and if so moves the first one to nearWheel.
func (q *queue) hasEvent() bool { return q.nearWheel.occupied != 0 || q.advanceWindow() }

// advanceWindow moves the window to the first event.
func (q *queue) advanceWindow() bool {
	for level := uint(0); level < farWheelCount; {
		wheel := &q.farWheels[level]
		if wheel.occupied == 0 {
			level++
			continue
		}
		slot := wheel.findFirstSlot()
		q.window = (q.window>>(level*wheelBits)&^(wheelSize-1) | slot) << (level * wheelBits)
		events := reverseEvents(wheel.slots[slot])
		wheel.slots[slot] = nil
		wheel.occupied &^= 1 << slot
		for events != nil {
			e := events
			events = e.next
			q.freeEvent(e)
			q.addEvent(e.at, e.timer)
		}
		if q.nearWheel.occupied != 0 {
			return true
		}
		level = 0
	}
	return false
}

func reverseEvents(e *event) (reversed *event) {
	for e != nil {
		e.next, reversed, e = reversed, e, e.next
	}
	return reversed
}

// peekEvent returns the first event. hasEvent must have returned true.
func (q *queue) peekEvent() *event { return q.nearWheel.slots[q.nearWheel.findFirstSlot()] }

// dropEvent removes e, which peekEvent has returned. The next addEvent overwrites it.
func (q *queue) dropEvent(e *event) {
	q.nearWheel.slots[q.nearWheel.findFirstSlot()] = e.next
	if e.next == nil {
		q.nearWheel.occupied &= q.nearWheel.occupied - 1
	}
	q.freeEvent(e)
}

func (q *queue) freeEvent(e *event) {
	e.next = q.freeEvents
	q.freeEvents = e
}
