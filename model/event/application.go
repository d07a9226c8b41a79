package event

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of the application.
var (
	KindRequestsReceived = sim.NewEventKind("app.requests-received", sim.Step)
	KindRecordProcessed  = sim.NewEventKind("app.record-processed", sim.Step)
	KindInputIdentified  = sim.NewEventKind("app.input-identified", sim.Step)
	KindProcessExited    = sim.NewEventKind("app.process-exited", sim.Notable)
	KindLogged           = sim.NewEventKind("app.logged", sim.Notable)
)

// RequestsReceived is emitted when Process.Requests yields a batch of the workload.
type RequestsReceived struct {
	Records kafka.RecordIDs
}

// Kind implements sim.Event.
func (RequestsReceived) Kind() *sim.EventKind { return KindRequestsReceived }

// Subjects implements sim.Event.
func (e RequestsReceived) Subjects() []subject.Subject { return collectSubjects(e.Records) }

// Describe implements sim.Event.
func (e RequestsReceived) Describe() sim.Text {
	return sim.Textf("receives %v from the workload", e.Records)
}

// RecordProcessed is emitted when the application calls Process.
type RecordProcessed struct {
	Record int64
}

// Kind implements sim.Event.
func (RecordProcessed) Kind() *sim.EventKind { return KindRecordProcessed }

// Subjects implements sim.Event.
func (e RecordProcessed) Subjects() []subject.Subject {
	return collectSubjects(kafka.RecordIDs{e.Record})
}

// Describe implements sim.Event.
func (e RecordProcessed) Describe() sim.Text {
	return sim.Textf("processes %v", kafka.RecordIDs{e.Record})
}

// InputIdentified is emitted when a test maps one of its inputs to a record.
type InputIdentified struct {
	Record, Input int64
}

// Kind implements sim.Event.
func (InputIdentified) Kind() *sim.EventKind { return KindInputIdentified }

// Subjects implements sim.Event.
func (e InputIdentified) Subjects() []subject.Subject {
	return collectSubjects(kafka.RecordIDs{e.Record})
}

// Describe implements sim.Event.
func (e InputIdentified) Describe() sim.Text {
	return sim.Textf("has %v stand for input %d", kafka.RecordIDs{e.Record}, e.Input)
}

// ProcessExited is emitted when a process returns an error.
type ProcessExited struct {
	Err error
}

// Kind implements sim.Event.
func (ProcessExited) Kind() *sim.EventKind { return KindProcessExited }

// Subjects implements sim.Event.
func (e ProcessExited) Subjects() []subject.Subject { return subject.FromError(e.Err) }

// Describe implements sim.Event.
func (e ProcessExited) Describe() sim.Text {
	return sim.Textf("exits: %v", e.Err)
}

// Logged is emitted when the application calls Logf.
type Logged struct {
	Message  sim.Text
	Mentions []subject.Subject
}

// Kind implements sim.Event.
func (Logged) Kind() *sim.EventKind { return KindLogged }

// Subjects implements sim.Event.
func (e Logged) Subjects() []subject.Subject { return collectSubjects(subjectList(e.Mentions)) }

// Describe implements sim.Event.
func (e Logged) Describe() sim.Text {
	return e.Message
}
