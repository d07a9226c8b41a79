package extension

import (
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// Event is a kind of event that does not occur in a healthy run, such as a rejection. Stories
// show it, a fault can be triggered on its name, the search treats it as coverage, and
// reports count the runs that reach it. For a routine event, implement sim.Event.
type Event struct{ kind *sim.EventKind }

// NewEvent declares an event. Call it for a package-level variable, with a lower-case name such as
// "my-extension.stale-marker". It panics if the name is in use.
func NewEvent(name string) Event { return Event{sim.NewEventKind(name, sim.Notable)} }

// Emit publishes the event. format and args complete a sentence that begins with the node's
// name. The event's subjects are those of role, and of each argument that is a subject.Source.
func (e Event) Emit(role Role, format string, args ...any) {
	host := role.getHost()
	host.hasEmitted = true
	if host.Node.IsObserved(e.kind) {
		subjects := role.Subjects()
		for _, arg := range args {
			if source, isSource := arg.(subject.Source); isSource {
				subjects = append(subjects, source.Subjects()...)
			}
		}
		sim.Emit(host.Node, event.Extension{EventKind: e.kind, Text: sim.Textf(format, args...), SubjectList: subjects})
	}
	host.Node.World().Reach(sim.Case(e.kind.String()))
}
