package search

import "github.com/txnsim/txnsim/sim"

// TriggerEvent is a message or call of the trial runs.
type TriggerEvent struct {
	Name               string
	IsReply, IsMessage bool
	// IsWorkload is set if the workload causes the event repeatedly, and IsRecovery if it only follows a fault.
	IsWorkload, IsRecovery bool
	Senders                []TriggerSender
}

// TriggerSender is a node that emitted a TriggerEvent Count times.
type TriggerSender struct {
	Node
	Count        int
	ReceiverRole sim.Role
}

// Profile returns the profile of the scenario, which the caller must not modify.
func (s *Space) Profile() *Profile {
	s.profileOnce.Do(s.buildProfile)
	return &s.profile
}

// ListTriggerEvents returns the events on which a fault can be triggered, sorted by name.
func (p *Profile) ListTriggerEvents() []TriggerEvent {
	var events []TriggerEvent
	for _, e := range p.events {
		event := TriggerEvent{
			Name: e.name, IsReply: e.reply, IsMessage: e.message,
			IsWorkload: e.class == workloadClass && e.isRecurring(), IsRecovery: e.class == recoveryClass,
		}
		for _, s := range e.senders {
			event.Senders = append(event.Senders, TriggerSender{Node: s.Node, Count: s.count, ReceiverRole: s.to})
		}
		events = append(events, event)
	}
	return events
}
