package sim

import (
	"fmt"
	"slices"
)

// EntryID identifies an entry of one run. IDs count from 1, and 0 means none.
type EntryID int32

// observers holds the trace and the listeners. It is nil until there is one,
// so Emit costs one nil check in an unobserved run.
type observers struct {
	trace     *Trace
	listeners [][]func(Entry) // by EventKind.index
	lastID    EntryID
	// isSignalled is set, by EventKind.index, for the kinds whose events are also signals.
	isSignalled []bool

	// cause applies only during the simulator event numbered causeEvent.
	cause      EntryID
	causeEvent int64
}

func (w *World) getOrAddObservers() *observers {
	if w.observers == nil {
		w.observers = &observers{}
	}
	return w.observers
}

// Subscribe calls listener for each event of the given kinds, with an Entry whose
// Text is not rendered. listener must not modify the World.
func (w *World) Subscribe(listener func(Entry), kinds ...*EventKind) {
	o := w.getOrAddObservers()
	for _, kind := range kinds {
		for len(o.listeners) <= kind.index {
			o.listeners = append(o.listeners, nil)
		}
		o.listeners[kind.index] = append(o.listeners[kind.index], listener)
	}
}

// SignalEvents makes each event of the given kinds a Signal, which triggers match and ObserveSignals reports.
func (w *World) SignalEvents(kinds ...*EventKind) {
	o := w.getOrAddObservers()
	for _, kind := range kinds {
		if missingCount := kind.index + 1 - len(o.isSignalled); missingCount > 0 {
			o.isSignalled = append(o.isSignalled, make([]bool, missingCount)...)
		}
		o.isSignalled[kind.index] = true
	}
}

func (o *observers) isSignal(kind *EventKind) bool {
	return kind.index < len(o.isSignalled) && o.isSignalled[kind.index]
}

func (o *observers) isTraced(kind *EventKind) bool {
	return o.trace != nil && kind.level >= o.trace.MinLevel && (kind.level > Delivery || o.trace.deliveryBudget > 0)
}

func (o *observers) getListeners(kind *EventKind) []func(Entry) {
	if kind.index >= len(o.listeners) {
		return nil
	}
	return o.listeners[kind.index]
}

func (o *observers) isObserved(kind *EventKind) bool {
	return o.isSignal(kind) || o.isTraced(kind) || o.getListeners(kind) != nil
}

func (w *World) isObserved(kind *EventKind) bool {
	return w.observers != nil && w.observers.isObserved(kind)
}

// IsObserved reports whether the trace, a listener or a trigger receives events of kind.
// Check it first if the event's fields are expensive to compute.
func (n *Node) IsObserved(kind *EventKind) bool {
	return n.world.observers != nil && n.world.observers.isObserved(kind) // a call of World.isObserved would prevent inlining
}

// Emit publishes an event of n, with n.Cause() as its cause. If its kind is not
// observed, Emit returns 0 and allocates nothing; it is generic for that reason.
func Emit[E Event](n *Node, event E) EntryID {
	if n.world.observers == nil || !n.world.isObserved(event.Kind()) {
		return 0
	}
	return n.world.publishEntry(n, Entry{Node: n.Name, Payload: event, Cause: n.Cause()})
}

// EmitCause is Emit followed by SetCause with the new entry's ID.
func EmitCause[E Event](n *Node, event E) EntryID {
	id := Emit(n, event)
	if id != 0 {
		n.SetCause(id)
	}
	return id
}

// Cause returns the cause of n's next entry: the argument of
// SetCause, the delivery being handled, or the first entry of the running task's
// current call. Code that defers work saves it, and restores it with SetCause.
func (n *Node) Cause() EntryID {
	if n.world.observers == nil {
		return 0
	}
	return n.world.resolveCurrentCause()
}

func (w *World) resolveCurrentCause() EntryID {
	o := w.observers
	switch {
	case o.cause != 0 && o.causeEvent == w.events:
		return o.cause
	case w.running != nil:
		return w.running.callEntry
	default:
		return 0
	}
}

// SetCause makes id the cause of the entries and messages that follow, until the
// current simulator event ends or the running task makes its next call.
func (n *Node) SetCause(id EntryID) {
	if o := n.world.observers; o != nil {
		o.cause = id
		o.causeEvent = n.world.events
	}
}

// publishEntry fills in e, and passes it to the listeners and the trace. n is nil for a fault on a topic.
func (w *World) publishEntry(n *Node, e Entry) EntryID {
	o := w.observers
	o.lastID++
	e.ID = o.lastID
	e.At = w.now
	e.Event = w.events
	e.Kind = e.Payload.Kind()
	if n != nil && o.isSignal(e.Kind) {
		w.dispatchSignal(Signal{Event: e.Kind.name, From: n, Payload: e.Payload})
		if o.trace == nil && o.listeners == nil {
			return e.ID
		}
	}
	e.Level = e.Kind.level
	if w.running != nil && w.running.callEntry == 0 && e.Level < Injected {
		w.running.callEntry = e.ID
	}
	for _, listener := range o.getListeners(e.Kind) {
		e.Subjects = e.Payload.Subjects()
		listener(e)
	}
	if o.isTraced(e.Kind) {
		w.recordEntry(n, e)
	}
	return e.ID
}

// observeDelivery makes a packet's delivery the cause of its handling. If deliveries
// are not observed, p.cause is used, so that the causal chain has no gap.
func (w *World) observeDelivery(c *Conn, p *packet) {
	if t := w.observers.trace; t != nil && t.deliveryBudget == 0 {
		t.OmittedDeliveryCount++
	}
	if !w.isObserved(KindMessageDelivered) {
		c.node.SetCause(p.cause)
		return
	}
	from := c.Peer()
	event := MessageDelivered{From: from.Name, Message: p.msg.Name(), Reply: !c.accepted}
	event.Summary = summarizeMessage(p.msg, event.Reply, c.node, from)
	e := Entry{Node: c.node.Name, Cause: p.cause}
	e.Envelope = Envelope{From: from.Name, Sent: p.sent, Message: event.Message, Reply: event.Reply, Idle: event.Summary.Idle}
	if p.hold != nil {
		e.Fault = w.findFaultNumber(p.hold)
		event.HeldBy = p.hold.startEntry
	}
	e.Payload = event
	if trace := w.observers.trace; trace != nil {
		trace.Roles[from.Name] = from.Role
	}
	c.node.SetCause(w.publishEntry(c.node, e))
}

// summarizeMessage uses m's Summarize method, or else the first Inspector among the programs of ends.
func summarizeMessage(m Message, reply bool, ends ...*Node) MessageSummary {
	if summarizer, ok := m.(Summarizer); ok {
		return summarizer.Summarize(reply)
	}
	for _, n := range ends {
		if inspector, ok := n.program.(Inspector); ok {
			return inspector.SummarizeMessage(m, reply)
		}
	}
	if stringer, ok := m.(fmt.Stringer); ok && !reply && stringer.String() != m.Name() {
		return MessageSummary{Detail: Textf("%s", stringer.String())}
	}
	return MessageSummary{}
}

// findFaultNumber returns the index of a fault in the schedule, plus 1.
func (w *World) findFaultNumber(in *injection) int { return slices.Index(w.faults.injections, in) + 1 }

// emitFaultStart publishes the start of a fault. target is a node's name or a topic's.
func (w *World) emitFaultStart(in *injection, target, description string) {
	if !w.isObserved(KindFaultStarted) {
		return
	}
	var n *Node
	if i := slices.IndexFunc(w.nodes, func(n *Node) bool { return n.Name == target }); i >= 0 {
		n = w.nodes[i]
	}
	started := FaultStarted{Fault: in.Fault, Description: description, HeldMessage: in.heldMessage, HeldReply: in.heldReply}
	in.startEntry = w.publishEntry(n, Entry{Node: target, Fault: w.findFaultNumber(in), Payload: started})
}

// EmitFaultEnd publishes the end of the fault that is being healed. Only the heal
// function of an Effect may call it. description completes "NODE ...".
func (n *Node) EmitFaultEnd(description string) {
	w := n.world
	if !w.isObserved(KindFaultEnded) {
		return
	}
	in := w.faults.healing
	w.publishEntry(n, Entry{Node: n.Name, Fault: w.findFaultNumber(in), Cause: in.startEntry, Payload: FaultEnded{in.Fault, description}})
}
