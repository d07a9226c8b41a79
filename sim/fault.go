package sim

import (
	"fmt"
	"slices"
	"time"
)

// Values of Fault.Target that are resolved from the signal that matches Fault.On.
const (
	Sender   = "sender"
	Receiver = "receiver"
)

// Direction restricts a partition or slow link to one direction.
type Direction string

// The values of Direction, relative to Fault.Target.
const (
	BothWays Direction = ""
	Inbound  Direction = "in"
	Outbound Direction = "out"
)

// Fault is one entry of a schedule.
type Fault struct {
	Kind FaultKind `yaml:"kind"`
	// Target is a node's name, or Sender or Receiver. A Hold delays the target's next
	// message or, if Target is empty, the message that matched On.
	Target string `yaml:"target,omitempty"`
	// Peers restricts a Partition, Reset or SlowLink; empty means every node.
	Peers     []string  `yaml:"peers,omitempty,flow"`
	Direction Direction `yaml:"direction,omitempty"`

	// The fault begins At after its trigger, or after the start if it has none.
	On *Trigger      `yaml:"on,omitempty,flow"`
	At time.Duration `yaml:"at,omitempty"`
	// It ends after For. If Until is set, it then continues until that trigger
	// matches, for at most MaxUntilWait. Until counts events from the end of For.
	For   time.Duration `yaml:"for,omitempty"`
	Until *Trigger      `yaml:"until,omitempty,flow"`
	// EndOn ends the fault early, if it is active when that trigger matches. Like On, it counts events from the start.
	EndOn *Trigger `yaml:"end-on,omitempty,flow"`

	Delay time.Duration `yaml:"delay,omitempty"`
	// Error names the error that the fault injects. If it is empty, the target draws one.
	Error string `yaml:"error,omitempty"`
}

// Upper bounds on the wait for Fault.Until, and on each duration field of a Fault.
const (
	MaxUntilWait = 15 * time.Second
	MaxFaultTime = 30 * 24 * time.Hour
)

// Trigger selects one event of a run, such as the second EndTxn from p1.
type Trigger struct {
	Event string `yaml:"event"`           // a message, a call or the name of an EventKind
	Reply bool   `yaml:"reply,omitempty"` // the reply to that message
	From  string `yaml:"from,omitempty"`  // the sender or caller; empty matches any node
	Nth   int    `yaml:"nth,omitempty"`   // counted from 1, which is the default
	// After is the virtual time before which events are not counted.
	After time.Duration `yaml:"after,omitempty"`
}

// Triggers returns those of On, Until and EndOn that are set.
func (f Fault) Triggers() []*Trigger {
	return slices.DeleteFunc([]*Trigger{f.On, f.Until, f.EndOn}, func(t *Trigger) bool { return t == nil })
}

// Validate returns an error if the fields of f are inconsistent. It does not check that nodes exist.
func (f Fault) Validate() error {
	descriptor := f.Kind.Descriptor()
	hasRelativeTarget := f.Target == Sender || f.Target == Receiver
	holdsTriggeringMessage := f.Kind == Hold && f.On != nil && f.At == 0
	switch {
	case descriptor.Kind == "":
		return fmt.Errorf("unknown kind of fault %q", f.Kind)
	case f.Target == "" && !holdsTriggeringMessage:
		return fmt.Errorf("target is empty, but kind=%s requires one", f.Kind)
	case hasRelativeTarget && f.On == nil:
		return fmt.Errorf("target=%q requires a trigger, but on is not set", f.Target)
	case min(f.At, f.For, f.Delay) < 0 || max(f.At, f.For, f.Delay) > MaxFaultTime:
		return fmt.Errorf("at=%v, for=%v and delay=%v must each be between 0s and %v", f.At, f.For, f.Delay, MaxFaultTime)
	case !descriptor.HasDuration && (f.For != 0 || f.Until != nil || f.EndOn != nil):
		return fmt.Errorf("kind=%s has no duration: remove for=%v, until and end-on", f.Kind, f.For)
	case f.Until != nil && f.EndOn != nil:
		return fmt.Errorf("until=%q and end-on=%q are mutually exclusive", f.Until.Event, f.EndOn.Event)
	case f.Direction != BothWays && f.Direction != Inbound && f.Direction != Outbound:
		return fmt.Errorf("direction=%q must be %q or %q", f.Direction, Inbound, Outbound)
	case f.Direction != BothWays && !descriptor.HasDirection:
		return fmt.Errorf("kind=%s has no direction: remove direction=%q", f.Kind, f.Direction)
	case len(f.Peers) > 0 && !descriptor.HasPeers:
		return fmt.Errorf("kind=%s has no peers: remove peers=%v", f.Kind, f.Peers)
	case descriptor.HasDelay && f.Delay == 0:
		return fmt.Errorf("kind=%s requires delay > 0s, got delay=%v", f.Kind, f.Delay)
	case !descriptor.HasDelay && f.Delay != 0:
		return fmt.Errorf("kind=%s has no delay: remove delay=%v", f.Kind, f.Delay)
	case descriptor.ValidateError == nil && f.Error != "":
		return fmt.Errorf("kind=%s injects no error: remove error=%q", f.Kind, f.Error)
	}
	for _, trigger := range f.Triggers() {
		if trigger.Event == "" || trigger.Nth < 0 {
			return fmt.Errorf("a trigger requires a non-empty event and nth >= 1, got event=%q, nth=%d", trigger.Event, trigger.Nth)
		}
		if trigger.After < 0 || trigger.After > MaxFaultTime {
			return fmt.Errorf("after=%v must be between 0s and %v", trigger.After, MaxFaultTime)
		}
	}
	if f.Error != "" {
		return descriptor.ValidateError(f)
	}
	return nil
}
