// Package sim is a deterministic discrete-event simulator: a virtual clock,
// nodes that crash and pause, TCP-like connections, disks with a page cache,
// coroutine tasks, faults and a trace. It does not import the Kafka model.
//
// A World runs in one thread, and is a pure function of its seed and its
// programs. Times are durations since virtual time 0.
package sim

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/txnsim/txnsim/sim/slab"
)

// Never is later than any event.
const Never = time.Duration(math.MaxInt64)

// World is the state of one simulation.
type World struct {
	// FastForward allows idle periodic work to be suspended. Set it before the first node is added.
	FastForward bool

	seed   uint64
	now    time.Duration
	arena  *slab.Arena
	events int64
	digest uint64

	nodes          []*Node
	byName         map[string]*Node
	stalled        []*Conn
	tasks          []*Task
	running        *Task
	runningEventID atomic.Uint64
	faults         injector

	changeCount      int64 // calls of ResumeRetries
	suspendedRetries []*Retry

	stopped   bool
	closed    bool
	failure   error
	reached   map[Case]int
	observers *observers

	queue queue
}

// New returns an empty world at time zero. The caller must call Close.
func New(seed uint64) *World { return NewWithArena(new(slab.Arena), seed) }

// NewWithArena is New with an arena, which no other world may be using.
func NewWithArena(arena *slab.Arena, seed uint64) *World {
	return &World{
		arena:   arena,
		seed:    seed,
		queue:   queue{arena: arena},
		byName:  map[string]*Node{},
		reached: map[Case]int{},
	}
}

// Arena returns the arena from which programs allocate their most frequent values.
func (w *World) Arena() *slab.Arena { return w.arena }

// Now returns the virtual time.
func (w *World) Now() time.Duration { return w.now }

// EventCount returns the number of events that have run.
func (w *World) EventCount() int64 { return w.events }

// Digest is a hash of the times of all events so far. Runs with different event times have different
// digests, barring a collision.
func (w *World) Digest() uint64 { return w.digest }

// NextEventTime returns a time at or before that of the next event, or Never.
func (w *World) NextEventTime() time.Duration {
	if !w.queue.hasEvent() {
		return Never
	}
	return w.queue.peekEvent().at
}

// Stop makes RunUntil return after the current event.
func (w *World) Stop() { w.stopped = true }

// Fail stops the world permanently. The first failure is kept.
func (w *World) Fail(err error) {
	if w.failure == nil {
		w.failure = err
	}
	w.stopped = true
}

// Failure returns the error given to Fail, or the *Panic of a task.
func (w *World) Failure() error { return w.failure }

// Case names a coverage point that a run may reach, such as a failover inside a
// transaction. A passing search that reaches none has low coverage.
type Case string

// Reach counts one occurrence of c.
func (w *World) Reach(c Case) {
	w.reached[c]++
	if w.faults.caseObserver != nil {
		w.faults.caseObserver(c)
	}
}

// Reached returns the number of Reach calls for each Case.
func (w *World) Reached() map[Case]int { return w.reached }
