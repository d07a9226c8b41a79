// Package search generates fault schedules, and shrinks those that fail. It is independent of the
// protocol: its inputs are the topology, the settings and the signals of earlier runs.
package search

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Schedule is the generator's output and the shrinker's input.
type Schedule = engine.Schedule

// Profile describes a scenario to the generator.
type Profile struct {
	Kinds            []sim.FaultKind
	Nodes            []Node
	Topics           []string
	WorkloadDuration time.Duration // of the fault-free run
	Timeouts         []time.Duration

	events []event
}

// Node is a possible target of faults.
type Node = engine.Node

// event is a message or call that a trigger can match.
type event struct {
	name    string
	reply   bool
	message bool
	class   class
	senders []sender
}

// class is the cause of an event. It is derived from trial runs, so that the search
// is independent of the protocol.
type class uint8

const (
	workloadClass   class = iota // caused by the workload
	backgroundClass              // periodic, or only at startup
	recoveryClass                // only follows a fault
)

type sender struct {
	Node
	count int
	to    sim.Role
}

// Phase is the part of a trial run that a signal belongs to.
type Phase uint8

// The phases.
const (
	PhaseActive Phase = iota
	PhaseIdle         // the workload is complete, and no fault has fired
	PhaseFaulty
)

// ObserveSignal records a signal of a trial run. The fault-free run must be observed first.
func (p *Profile) ObserveSignal(s sim.Signal, phase Phase) {
	if !s.CanTrigger() {
		return
	}
	index, found := slices.BinarySearchFunc(p.events, s, func(e event, s sim.Signal) int {
		return cmp.Or(cmp.Compare(e.name, s.Event), compareBools(e.reply, s.Reply))
	})
	if !found {
		p.events = slices.Insert(p.events, index, event{name: s.Event, reply: s.Reply, message: s.To != nil, class: class(phase)})
	}
	e := &p.events[index]
	if phase == PhaseIdle {
		e.class = backgroundClass
	}
	if found && phase != PhaseActive && e.class != recoveryClass {
		return
	}
	i := slices.IndexFunc(e.senders, func(other sender) bool { return other.Name == s.From.Name })
	if i < 0 {
		i, e.senders = len(e.senders), append(e.senders, sender{Node: Node{Name: s.From.Name, Role: s.From.Role}})
	}
	e.senders[i].count++
	if s.To != nil {
		e.senders[i].to = s.To.Role
	}
}

// isRecurring reports whether some sender sends the event more than twice.
func (e *event) isRecurring() bool {
	return slices.ContainsFunc(e.senders, func(s sender) bool { return s.count > 2 })
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}

// ValidateTargets returns an error if f names an unknown node or topic, or a target to which f.Kind does not apply.
func (p *Profile) ValidateTargets(f sim.Fault) error {
	if f.Kind.Descriptor().Resource == kafka.TopicResource {
		if !slices.Contains(p.Topics, f.Target) {
			return fmt.Errorf("there is no topic %q: %s", f.Target, suggest.FormatChoices(f.Target, p.Topics))
		}
		f.Target = ""
	}
	nodeNames := append([]string{f.Target}, f.Peers...)
	for _, trigger := range f.Triggers() {
		nodeNames = append(nodeNames, trigger.From)
	}
	for i, name := range nodeNames {
		index := slices.IndexFunc(p.Nodes, func(n Node) bool { return n.Name == name })
		isPlaceholder := i == 0 && (name == sim.Sender || name == sim.Receiver)
		if name == "" || isPlaceholder {
			continue
		}
		switch {
		case index < 0:
			names := make([]string, len(p.Nodes))
			for i, n := range p.Nodes {
				names[i] = n.Name
			}
			return fmt.Errorf("there is no node %q: %s", name, suggest.FormatChoices(name, names))
		case i == 0 && !f.Kind.AppliesTo(p.Nodes[index].Role):
			return fmt.Errorf("kind=%s does not apply to target=%q", f.Kind, name)
		}
	}
	return nil
}
