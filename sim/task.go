package sim

import (
	"fmt"
	"iter"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/txnsim/txnsim/internal/stack"
	"github.com/txnsim/txnsim/subject"
)

// Task runs blocking Go code on a node. It runs as a coroutine, so only
// one task or event runs at a time. After its program exits it is never resumed:
// its deferred calls run in World.Close, and have no effect.
type Task struct {
	// Idle is set while the task polls for work and finds none.
	Idle bool

	node      *Node
	timer     *Timer
	resume    func() (struct{}, bool)
	yield     func(struct{}) bool
	stop      func()
	callCount int // since the clock last advanced
	resumed   time.Duration
	done      bool
	lastCall  string
	callEntry EntryID // the first entry emitted in the current call
	cond      *Cond   // set by WaitWithProxy
	proxy     Proxy
	retry     *Retry // set by SleepBeforeRetry
}

// Panic is the error for a recovered panic in a Task.
type Panic struct {
	Node  string
	Value any

	callers []uintptr
}

func (p *Panic) Error() string { return fmt.Sprintf("%s panicked: %v", p.Node, p.Value) }

// Subjects returns the node that panicked, and the subjects of an error that it panicked with.
func (p *Panic) Subjects() []subject.Subject {
	return append(subject.FromError(p.Unwrap()), subject.Node(p.Node))
}

// Unwrap returns the panic's value if that is an error.
func (p *Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// Stack returns the frames from the panic down to the start of the task, as
// "function (file:line)". They are the same in every run.
func (p *Panic) Stack() string {
	var lines []string
	frames := runtime.CallersFrames(p.callers)
	for f, more := frames.Next(); more && !strings.Contains(f.Function, "/sim.(*Node).Go"); f, more = frames.Next() {
		if !strings.HasPrefix(f.Function, "runtime.") {
			lines = append(lines, fmt.Sprintf("  %s (%s:%d)", path.Base(f.Function), path.Base(f.File), f.Line))
		}
	}
	return strings.Join(lines, "\n")
}

// Go starts a task on the node.
func (n *Node) Go(body func()) *Task {
	w := n.world
	t := &Task{node: n}
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			t.done = true
			if v := recover(); v != nil && w.running != nil {
				callers := make([]uintptr, 32)
				w.Fail(&Panic{n.Name, v, callers[:runtime.Callers(2, callers)]})
			}
		}()
		t.yield = yield
		stack.Reserve()
		body()
	})
	t.timer = n.NewTimer(func() {
		if t.proxy != nil && t.pollProxy() {
			return
		}
		w.running = t
		if t.resumed != w.now {
			t.resumed = w.now
			t.callCount = 0
		}
		w.runningEventID.Store(uint64(w.events))
		t.resume()
		w.runningEventID.Store(0)
		w.running = nil
	})
	t.timer.ScheduleIn(0)
	if len(w.tasks) == cap(w.tasks) { // a finished task keeps the clients of its process reachable
		w.tasks = slices.DeleteFunc(w.tasks, (*Task).Done)
	}
	w.tasks = append(w.tasks, t)
	return t
}

// Close unwinds every task, so that none leaks a goroutine.
func (w *World) Close() {
	w.running = nil
	w.observers = nil
	w.closed = true
	done := make(chan struct{})
	// A task exits with runtime.Goexit, which recover cannot intercept, and which also
	// terminates the goroutine that calls t.stop. Deferred calls still run.
	go func() {
		defer close(done)
		for _, t := range w.tasks {
			if !t.done {
				defer t.stop()
			}
		}
	}()
	<-done
}

// RunningEventID returns the number of the event that resumed the running task, or 0 if no task is running. Any
// goroutine may call it, to detect a task that never yields.
func (w *World) RunningEventID() uint64 { return w.runningEventID.Load() }

// maxCallsPerInstant limits a task's calls at one virtual time, to detect a busy loop.
const maxCallsPerInstant = 5_000_000

// Call records that the running task begins the call name, and returns the task. A
// Trigger can match name; a fault with At=0 fires before Call returns.
func (n *Node) Call(name string) *Task {
	t := n.Task()
	t.lastCall = name
	if n.CallDelay > 0 && !t.Idle {
		t.Sleep(n.CallDelay)
	}
	t.callEntry = 0
	n.SetCause(0)
	t.callCount++
	if t.callCount > maxCallsPerInstant {
		panic(fmt.Sprintf("busy loop: more than %d calls at virtual time %v, the last to %s", maxCallsPerInstant, n.Now(), name))
	}
	if w := n.world; w.faults.mayMatchTrigger(name, false) {
		pending := w.faults.pendingCount
		w.dispatchSignal(Signal{Event: name, From: n})
		if w.faults.pendingCount != pending {
			t.Sleep(1)
		}
	}
	return t
}

// Task returns the running task, which must be one of this node's.
func (n *Node) Task() *Task {
	t := n.world.running
	switch {
	case n.world.closed:
		runtime.Goexit() // a deferred call of a task that is being unwound
	case t == nil:
		panic("a blocking call on " + n.Name + " requires a running task; it is invalid in a callback")
	case t.node != n:
		panic("a task of node " + t.node.Name + " called a client of node " + n.Name)
	case t.timer.incarnation != n.incarnation:
		t.suspendTask(Never) // the task has exited its own program
	}
	return t
}

// Done reports whether the task has returned.
func (t *Task) Done() bool { return t.done }

// LastCall returns the name of the task's latest call.
func (t *Task) LastCall() string { return t.lastCall }

// Sleep blocks the task for d.
func (t *Task) Sleep(d time.Duration) { t.suspendTask(t.node.world.Deadline(d)) }

func (t *Task) suspendTask(until time.Duration) {
	t.timer.ScheduleAt(until)
	if !t.yield(struct{}{}) {
		runtime.Goexit()
	}
}
