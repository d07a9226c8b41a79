package event

import (
	"time"

	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of the RPC layer.
var (
	KindLateRequestHandled  = sim.NewEventKind("rpc.late-request-handled", sim.Notable)
	KindRequestTimedOut     = sim.NewEventKind("rpc.request-timed-out", sim.Notable)
	KindRequestDisconnected = sim.NewEventKind("rpc.request-disconnected", sim.Notable)
)

// LateRequestHandled is emitted when a server handles a request whose client has closed the connection.
type LateRequestHandled struct {
	Request Request
	Client  string
	Age     time.Duration
}

// Kind implements sim.Event.
func (LateRequestHandled) Kind() *sim.EventKind { return KindLateRequestHandled }

// Subjects implements sim.Event.
func (e LateRequestHandled) Subjects() []subject.Subject {
	return collectSubjects(subjectList(e.Request.Subjects), listNodeSubjects(e.Client))
}

// Describe implements sim.Event.
func (e LateRequestHandled) Describe() sim.Text {
	return sim.Textf("handles the %v that %s sent %s ago and has given up on", e.Request, e.Client, sim.FormatDuration(e.Age))
}

// RequestTimedOut is emitted when a client's request timeout expires.
type RequestTimedOut struct {
	Request Request
	Server  string
}

// Kind implements sim.Event.
func (RequestTimedOut) Kind() *sim.EventKind { return KindRequestTimedOut }

// Subjects implements sim.Event.
func (e RequestTimedOut) Subjects() []subject.Subject {
	return collectSubjects(subjectList(e.Request.Subjects), listNodeSubjects(e.Server))
}

// Describe implements sim.Event.
func (e RequestTimedOut) Describe() sim.Text {
	return sim.Textf("gets no answer to %v from %s in time, and closes the connection", e.Request, e.Server)
}

// RequestDisconnected is emitted when an application's request to a database or
// another process fails because its connection closes or cannot be established.
type RequestDisconnected struct {
	Request Request
	Server  string
}

// Kind implements sim.Event.
func (RequestDisconnected) Kind() *sim.EventKind { return KindRequestDisconnected }

// Subjects implements sim.Event.
func (e RequestDisconnected) Subjects() []subject.Subject {
	return collectSubjects(subjectList(e.Request.Subjects), listNodeSubjects(e.Server))
}

// Describe implements sim.Event.
func (e RequestDisconnected) Describe() sim.Text {
	return sim.Textf("gets no answer to %v from %s, as the connection fails", e.Request, e.Server)
}
