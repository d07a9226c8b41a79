package event

import (
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// Extension is the payload of every event that extension.NewEvent declares.
type Extension struct {
	EventKind   *sim.EventKind
	Text        sim.Text
	SubjectList []subject.Subject
}

// Kind implements sim.Event.
func (e Extension) Kind() *sim.EventKind { return e.EventKind }

// Subjects implements sim.Event.
func (e Extension) Subjects() []subject.Subject { return e.SubjectList }

// Describe implements sim.Event.
func (e Extension) Describe() sim.Text { return e.Text }
