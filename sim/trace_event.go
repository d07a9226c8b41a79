package sim

import (
	"fmt"
	"sync"

	"github.com/txnsim/txnsim/subject"
)

// Event is the typed payload of an Entry. Any package may implement it.
type Event interface {
	// Kind returns the same value for every event of one Go type.
	Kind() *EventKind
	// Subjects returns the entities that the event refers to.
	Subjects() []subject.Subject
	// Describe returns the predicate of a sentence whose subject is the emitting node.
	Describe() Text
}

// EventKind identifies a type of Event. Kinds are compared by pointer.
type EventKind struct {
	name  string
	level Level
	index int
}

var kindRegistry struct {
	sync.Mutex
	byName map[string]*EventKind
}

// NewEventKind declares a kind, usually in a package-level variable. The name is
// a stable identifier such as "broker.append". It panics if the name is in use.
func NewEventKind(name string, level Level) *EventKind {
	kindRegistry.Lock()
	defer kindRegistry.Unlock()
	if kindRegistry.byName[name] != nil {
		panic(fmt.Sprintf("sim.NewEventKind: name %q is already declared", name))
	}
	if kindRegistry.byName == nil {
		kindRegistry.byName = map[string]*EventKind{}
	}
	kind := &EventKind{name: name, level: level, index: len(kindRegistry.byName)}
	kindRegistry.byName[name] = kind
	return kind
}

// FindEventKind returns the kind with the given name, or nil.
func FindEventKind(name string) *EventKind {
	kindRegistry.Lock()
	defer kindRegistry.Unlock()
	return kindRegistry.byName[name]
}

// EventKinds returns every declared kind, in order of declaration.
func EventKinds() []*EventKind {
	kindRegistry.Lock()
	defer kindRegistry.Unlock()
	kinds := make([]*EventKind, len(kindRegistry.byName))
	for _, kind := range kindRegistry.byName {
		kinds[kind.index] = kind
	}
	return kinds
}

// Level returns the level of the kind's entries.
func (k *EventKind) Level() Level { return k.level }

// String returns the kind's stable name.
func (k *EventKind) String() string { return k.name }

// Text is an unrendered message. Its arguments keep their types, so that a
// renderer can replace one, for example to abbreviate a list of records.
type Text struct {
	Format string
	Args   []any // may contain nested Text values
}

// Textf returns a Text with the format and arguments of fmt.Sprintf.
func Textf(format string, args ...any) Text { return Text{Format: format, Args: args} }

// String renders the text.
func (t Text) String() string { return fmt.Sprintf(t.Format, t.Args...) }

// MapArgs returns a copy in which replace has been applied to every argument, at any depth.
func (t Text) MapArgs(replace func(arg any) any) Text {
	args := make([]any, len(t.Args))
	for i, arg := range t.Args {
		if nested, isText := arg.(Text); isText {
			args[i] = nested.MapArgs(replace)
		} else {
			args[i] = replace(arg)
		}
	}
	return Text{Format: t.Format, Args: args}
}

// The kinds of the simulator's own events.
var (
	KindMessageDelivered = NewEventKind("sim.message-delivered", Delivery)
	KindFaultStarted     = NewEventKind("sim.fault-started", Injected)
	KindFaultEnded       = NewEventKind("sim.fault-ended", Healed)
	KindShutdownTimedOut = NewEventKind("sim.shutdown-timed-out", Notable)
)

// MessageSummary is the typed content of a delivered message.
type MessageSummary struct {
	Detail   Text
	Subjects []subject.Subject
	Idle     bool  // the message carries no new information, like most heartbeats
	Err      error // the first error in a reply
}

// Summarizer is a Message that summarizes itself when no Inspector does.
type Summarizer interface {
	Summarize(reply bool) MessageSummary
}

// MessageDelivered is emitted by the receiver, before it handles the message.
type MessageDelivered struct {
	From    string
	Message string
	Reply   bool
	Summary MessageSummary
	// HeldBy is the FaultStarted entry of the fault that delayed the message, if any.
	HeldBy EntryID
}

// Kind implements Event.
func (MessageDelivered) Kind() *EventKind { return KindMessageDelivered }

// Subjects implements Event.
func (e MessageDelivered) Subjects() []subject.Subject { return e.Summary.Subjects }

// Describe implements Event.
func (e MessageDelivered) Describe() Text {
	text := Textf("receives %s from %s", e.Message, e.From)
	if e.Reply {
		text = Textf("receives the reply to %s from %s", e.Message, e.From)
	}
	if e.Summary.Detail.Format == "" {
		return text
	}
	return Textf("%v: %v", text, e.Summary.Detail)
}

// FaultStarted is emitted by the target of a fault that has fired.
type FaultStarted struct {
	Fault       Fault
	Description string
	// HeldMessage is the name of the message that a Hold delays, and HeldReply is set if that is a reply.
	HeldMessage string
	HeldReply   bool
}

// Kind implements Event.
func (FaultStarted) Kind() *EventKind { return KindFaultStarted }

// Subjects implements Event.
func (FaultStarted) Subjects() []subject.Subject { return nil }

// Describe implements Event.
func (e FaultStarted) Describe() Text { return Textf("%s", e.Description) }

// FaultEnded is emitted when a fault is healed. Its cause is the FaultStarted entry.
type FaultEnded struct {
	Fault       Fault
	Description string
}

// Kind implements Event.
func (FaultEnded) Kind() *EventKind { return KindFaultEnded }

// Subjects implements Event.
func (FaultEnded) Subjects() []subject.Subject { return nil }

// Describe implements Event.
func (e FaultEnded) Describe() Text { return Textf("%s", e.Description) }

// ShutdownTimedOut is emitted when a node is killed at the end of its grace period.
type ShutdownTimedOut struct{}

// Kind implements Event.
func (ShutdownTimedOut) Kind() *EventKind { return KindShutdownTimedOut }

// Subjects implements Event.
func (ShutdownTimedOut) Subjects() []subject.Subject { return nil }

// Describe implements Event.
func (ShutdownTimedOut) Describe() Text {
	return Textf("is killed, having failed to shut down in %v", shutdownTimeout)
}
