package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/subject"
)

// Level is the severity of a trace entry.
type Level uint8

// The values of Level.
const (
	Delivery Level = iota // a message was delivered
	Step                  // routine progress
	Notable               // an event that does not occur in a fault-free run
	Injected              // a fault began
	Healed                // a fault ended
)

// Entry is one line of a trace.
type Entry struct {
	At    time.Duration
	Event int64 // the sequence number of the simulator event that emitted the entry
	Level Level
	Node  string

	// Text is the rendered Payload, and completes "Node ...". It is for display only.
	Text string

	ID       EntryID
	Kind     *EventKind
	Subjects []subject.Subject
	Payload  Event
	// Cause is the entry that led to this one. For a delivery it is the cause of the send.
	Cause EntryID
	// Fault is the 1-based index in the schedule of the fault that this entry
	// starts or ends, or that delayed this message. It is 0 if there is none.
	Fault int

	Envelope // set only if Level is Delivery
}

// Envelope holds the name, sender and send time of a delivered message.
type Envelope struct {
	From    string
	Sent    time.Duration
	Message string // the message name
	Reply   bool
	Detail  string
	Idle    bool // the message carries no new information, like most heartbeats
}

// Trace is the ordered list of the events of a run.
type Trace struct {
	Entries []Entry
	// MinLevel is the lowest level that is recorded. Changes are recorded only if it is Delivery.
	MinLevel Level
	// DefersRendering leaves the Text, Detail and Subjects of new entries unset until RenderEntries is called.
	DefersRendering bool
	// Changes holds the state changes of the nodes, ordered by entry index.
	Changes []Change
	// Roles has the role of each node that has an entry.
	Roles map[string]Role

	// OmittedDeliveryCount is the number of deliveries that exceeded the budget, and have no entry.
	OmittedDeliveryCount int64

	deliveryBudget int
	watchers       []stateWatcher // by node index
	lastNodeNumber int            // the index of the last entry's node plus 1, or 0 if its state is not recorded
}

// StateSnapshot is one part of a node's state. It supersedes the previous snapshot with the same key.
type StateSnapshot interface{ Key() string }

// Running is the StateSnapshot of whether a node's program is up.
type Running bool

// Key implements StateSnapshot.
func (Running) Key() string { return "running" }

// Change is a snapshot of Node that is valid from the entry at index Entry.
type Change struct {
	Entry    int
	Node     string
	Snapshot StateSnapshot
}

// Inspector is a Program that exposes its state to the trace. Its methods must not modify that state.
type Inspector interface {
	// SummarizeMessage summarizes a message of the program that is not a Summarizer.
	SummarizeMessage(m Message, reply bool) MessageSummary
	// WatchState returns a function that calls emit for each snapshot that has changed since its last call.
	WatchState(emit func(StateSnapshot)) func()
}

type stateWatcher struct {
	isUp        bool
	emitChanges func()
}

// StartTrace begins tracing. Tracing never changes a run.
func (w *World) StartTrace() *Trace {
	o := w.getOrAddObservers()
	o.trace = &Trace{Roles: map[string]Role{}, deliveryBudget: maxDeliveryBudget}
	return o.trace
}

// IndexOf returns the index in Entries of the entry with the given id, or -1.
func (t *Trace) IndexOf(id EntryID) int {
	index, found := slices.BinarySearchFunc(t.Entries, id, func(e Entry, id EntryID) int { return int(e.ID - id) })
	if !found || id == 0 {
		return -1
	}
	return index
}

// A trace records deliveries within a budget, which other entries replenish. So
// its size depends on the activity of a run, and not on the run's duration.
const (
	maxDeliveryBudget  = 50_000
	deliveriesPerEvent = 20
	deliveriesPerFault = 2_000
)

func (t *Trace) updateDeliveryBudget(level Level) {
	switch level {
	case Delivery:
		t.deliveryBudget--
	case Injected, Healed:
		t.deliveryBudget += deliveriesPerFault
	default:
		t.deliveryBudget += deliveriesPerEvent
	}
	t.deliveryBudget = min(t.deliveryBudget, maxDeliveryBudget)
}

// recordEntry appends e to the trace. A node's state is captured only around its
// own entries, so the event loop needs no hook.
func (w *World) recordEntry(n *Node, e Entry) {
	t := w.observers.trace
	t.updateDeliveryBudget(e.Level)
	if !t.DefersRendering {
		e.renderPayload()
	}

	// A delivery is emitted before the state change that it causes, and most other events after it.
	isSameNode := n != nil && n.index+1 == t.lastNodeNumber
	if t.lastNodeNumber > 0 && (e.Level == Delivery || !isSameNode) {
		t.captureState(w.nodes[t.lastNodeNumber-1])
	}
	t.Entries = append(t.Entries, e)
	t.lastNodeNumber = 0
	if n == nil {
		return
	}
	t.Roles[n.Name] = n.Role
	if t.MinLevel == Delivery {
		t.captureState(n)
		t.lastNodeNumber = n.index + 1
	}
}

// RenderEntries sets the fields that DefersRendering has left unset.
func (t *Trace) RenderEntries() {
	for i := range t.Entries {
		t.Entries[i].renderPayload()
	}
}

func (e *Entry) renderPayload() {
	e.Subjects = e.Payload.Subjects()
	e.Text = e.Payload.Describe().String()
	if delivery, ok := e.Payload.(MessageDelivered); ok {
		e.Detail = delivery.Summary.Detail.String()
	}
}

// captureState attributes the state changes of n to the latest entry.
func (t *Trace) captureState(n *Node) {
	for len(t.watchers) <= n.index {
		t.watchers = append(t.watchers, stateWatcher{})
	}
	emit := func(snapshot StateSnapshot) {
		t.Changes = append(t.Changes, Change{Entry: len(t.Entries) - 1, Node: n.Name, Snapshot: snapshot})
	}
	watcher := &t.watchers[n.index]
	if watcher.isUp != n.up {
		watcher.isUp = n.up
		emit(Running(n.up))
	}
	if watcher.emitChanges == nil {
		inspector, isInspector := n.program.(Inspector)
		if !isInspector {
			return
		}
		watcher.emitChanges = inspector.WatchState(emit)
	}
	watcher.emitChanges()
}

// FormatDuration formats d with about three significant digits.
func FormatDuration(d time.Duration) string {
	switch {
	case d >= 10*time.Second:
		return fmt.Sprint(float64(d.Round(100*time.Millisecond).Milliseconds())/1000, "s")
	case d >= time.Second:
		return d.Round(10 * time.Millisecond).String()
	case d >= 10*time.Millisecond:
		return d.Round(time.Millisecond).String()
	default:
		return d.Round(10 * time.Microsecond).String()
	}
}
