package sim

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Signal is an event that a Trigger can match.
type Signal struct {
	Event    string
	Reply    bool
	From, To *Node // To and Message are nil unless the signal is a message
	Message  Message
	// Payload is set if the signal is a typed event. Event is then the name of its kind.
	Payload Event
}

// CanTrigger reports whether triggers count s. They ignore the signals of an Observer.
func (s Signal) CanTrigger() bool {
	return s.From.Role != Observer && (s.To == nil || s.To.Role != Observer)
}

// Effect applies a fault to its target. It returns a description, which follows the
// target's name in the trace, and a function that ends the fault. An empty description
// means that the fault did not fire.
type Effect func(f Fault, target *Node) (description string, heal func())

// Firing records whether a fault of the schedule fired.
type Firing struct {
	Fired  bool
	At     time.Duration
	Target string // with Sender and Receiver resolved
	// End is when the fault was healed. It is zero for a fault that has no duration, or is still active.
	End time.Duration
	// HeldMessage is the name of the message that a Hold delayed.
	HeldMessage string
	// Skip is the reason why the fault did not fire.
	Skip SkipReason
}

// SkipReason is the reason why a fault did not fire.
type SkipReason uint8

// The values of SkipReason.
const (
	// NotTriggered is also the value for a fault that fired.
	NotTriggered SkipReason = iota
	// TargetUnavailable is for a target that was not running, or on which the Effect returned no description.
	TargetUnavailable
	// OverBudget is for a fault that the filter of World.SetFaultFilter rejected.
	OverBudget
)

type injector struct {
	healing *injection // the fault whose heal function runs, for EmitFaultEnd

	injections   []*injection
	watches      []*watch
	armed        []ArmedFault
	onAdd        []func(*Node) // extend faults on links to a new node
	triggerMask  uint64        // has the bit of every event that a watch may match
	observer     func(Signal)
	caseObserver func(Case)
	filter       func(FaultKind, *Node) bool
	effects      map[FaultKind]Effect
	pendingCount int // faults that are scheduled or active
	lastChange   time.Duration
}

type injection struct {
	startEntry EntryID // its FaultStarted entry

	Fault
	firing Firing
	active bool

	// heldMessage and heldReply identify the message that a Hold delays, for the trace.
	heldMessage string
	heldReply   bool
	end         *Timer // ends the active fault
}

// watch waits for a trigger. Its action returns the Hold fault that delays the
// triggering message, if any.
type watch struct {
	Trigger
	matchCount   int
	awaitsRounds bool // no Cycle that can match it is suspended
	action       func(Signal) *injection
}

// DefineEffect supplies the effect of a kind of fault whose descriptor has none.
// If the descriptor has a Resource, effect must read Fault.Target and ignore its node.
func (w *World) DefineEffect(kind FaultKind, effect Effect) {
	if w.faults.effects == nil {
		w.faults.effects = map[FaultKind]Effect{}
	}
	w.faults.effects[kind] = effect
}

// SetFaultFilter installs filter. A fault that stops a program fires only if filter returns true.
func (w *World) SetFaultFilter(filter func(kind FaultKind, target *Node) bool) {
	w.faults.filter = filter
}

// ObserveSignals calls observer for every signal.
func (w *World) ObserveSignals(observer func(Signal)) {
	w.faults.observer = observer
	w.faults.rebuildTriggerMask()
}

// ObserveCases calls observer for every call of Reach.
func (w *World) ObserveCases(observer func(Case)) { w.faults.caseObserver = observer }

// Inject schedules faults, which must pass Validate. Their times and triggers count from the current
// virtual time. If an observer calls it, a trigger can match the signal that is being observed.
func (w *World) Inject(faults ...Fault) {
	for _, f := range faults {
		in := &injection{Fault: f}
		w.faults.injections = append(w.faults.injections, in)
		if f.EndOn != nil {
			w.EndFaultOn(len(w.faults.injections)-1, *f.EndOn)
		}
		if f.On == nil {
			w.scheduleFault(in, Signal{})
			continue
		}
		wt := w.addWatch(*f.On, func(s Signal) *injection {
			if in.Kind == Hold && in.Target == "" {
				return w.holdMessage(in, s)
			}
			w.scheduleFault(in, s)
			return nil
		})
		if wt.After > 0 {
			w.awaitRounds(wt)
		}
	}
}

// EndFaultOn ends the injected fault at index, if it is active when trigger matches.
func (w *World) EndFaultOn(index int, trigger Trigger) {
	in := w.faults.injections[index]
	w.addWatch(trigger, func(Signal) *injection {
		if in.active {
			in.end.ScheduleIn(0)
		}
		return nil
	})
}

// Firing returns the outcome so far of the injected fault at index.
func (w *World) Firing(index int) Firing { return w.faults.injections[index].firing }

// Firings returns the outcome of each injected fault, in order.
func (w *World) Firings() []Firing {
	firings := make([]Firing, len(w.faults.injections))
	for i, in := range w.faults.injections {
		firings[i] = in.firing
	}
	return firings
}

// FaultsInactive reports whether no fault is active or scheduled, and when
// one last began or ended.
func (w *World) FaultsInactive() (inactive bool, since time.Duration) {
	return w.faults.pendingCount == 0, w.faults.lastChange
}

// DisarmTriggers drops the triggers that have not fired.
func (w *World) DisarmTriggers() {
	w.faults.watches = nil
	w.faults.armed = nil
	w.faults.observer = nil
	w.faults.caseObserver = nil
	if w.observers != nil {
		w.observers.isSignalled = nil
	}
	w.faults.triggerMask = 0
}

// mayMatchTrigger is a one-word Bloom filter, which lets most messages skip the scan of the watches.
func (in *injector) mayMatchTrigger(event string, reply bool) bool {
	return in.triggerMask&computeTriggerBit(event, reply) != 0
}

func computeTriggerBit(event string, reply bool) uint64 {
	if reply {
		return 1 << (32 + len(event)%32)
	}
	return 1 << (len(event) % 32)
}

func (in *injector) rebuildTriggerMask() {
	in.triggerMask = 0
	if in.observer != nil {
		in.triggerMask = math.MaxUint64
	}
	for _, wt := range in.watches {
		in.triggerMask |= computeTriggerBit(wt.Event, wt.Reply)
		if wt.Event == "" {
			in.triggerMask = math.MaxUint64
		}
	}
}

func (w *World) addWatch(t Trigger, action func(Signal) *injection) *watch {
	if kind := FindEventKind(t.Event); kind != nil {
		w.SignalEvents(kind)
	}
	wt := &watch{Trigger: t, action: action}
	w.faults.watches = append(w.faults.watches, wt)
	w.faults.rebuildTriggerMask()
	return wt
}

func (w *World) removeWatch(wt *watch) {
	w.faults.watches = slices.DeleteFunc(slices.Clone(w.faults.watches), func(other *watch) bool { return other == wt })
	w.faults.rebuildTriggerMask()
}

// EmitSignal reports a state transition of a program, such as an election, which can
// trigger faults. They fire after the current event.
func (n *Node) EmitSignal(event string) {
	if n.world.faults.mayMatchTrigger(event, false) {
		n.world.dispatchSignal(Signal{Event: event, From: n})
	}
}

func (w *World) dispatchSignal(s Signal) (hold *injection) {
	if w.faults.observer != nil {
		w.faults.observer(s)
	}
	for _, wt := range w.faults.watches {
		if w.now < wt.After || !wt.matchesSignal(s) {
			continue
		}
		wt.matchCount++
		if wt.awaitsRounds {
			w.ResumeRetries()
		}
		if wt.matchCount < wt.Nth {
			continue
		}
		w.removeWatch(wt)
		in := wt.action(s)
		if in != nil && (hold == nil || in.For > hold.For) {
			hold = in
		}
	}
	return hold
}

// matchesSignal reports whether s satisfies the trigger. An empty Event matches any message of From.
func (wt *watch) matchesSignal(s Signal) bool {
	if !s.CanTrigger() {
		return false
	}
	if wt.Event == "" {
		return s.To != nil && wt.From == s.From.alias
	}
	return wt.Reply == s.Reply && wt.Event == s.Event && (wt.From == "" || wt.From == s.From.alias)
}

// scheduleFault begins the fault in an event of its own, even with no delay, so
// that no program is interrupted while it handles an event.
func (w *World) scheduleFault(in *injection, s Signal) {
	w.faults.pendingCount++
	w.After(in.At, func() {
		w.faults.pendingCount--
		target := w.Node(in.Target)
		switch in.Target {
		case Sender:
			target = s.From
		case Receiver:
			target = s.To
		}
		w.applyFault(in, target)
	})
}

func (w *World) applyFault(in *injection, target *Node) {
	descriptor := in.Kind.Descriptor()
	targetName := in.Target
	in.firing.Skip = TargetUnavailable // until it fires
	if descriptor.Resource == "" {
		if target == nil || !in.Kind.AppliesTo(target.Role) {
			return
		}
		targetName = target.Name
	}
	if in.Kind == Hold {
		w.awaitRounds(w.addWatch(Trigger{From: target.alias}, func(s Signal) *injection { return w.holdMessage(in, s) }))
		return
	}
	if descriptor.IsFiredByTarget {
		target.ResumeCycles()
		w.faults.armed = append(w.faults.armed, ArmedFault{Fault: &in.Fault, injection: in, target: target})
		return
	}
	isFiltered := descriptor.StopsProgram && w.faults.filter != nil && isRunning(target)
	if isFiltered && !w.faults.filter(in.Kind, target) {
		in.firing.Skip = OverBudget
		return
	}
	effect := w.faults.effects[in.Kind]
	if effect == nil {
		effect = descriptor.Effect
	}
	if effect == nil {
		return
	}
	if target != nil {
		target.ResumeCycles()
	}
	description, heal := effect(in.Fault, target)
	if description != "" {
		w.beginFault(in, targetName, description, heal)
	}
}

func (w *World) holdMessage(in *injection, s Signal) *injection {
	if s.To == nil || !s.CanTrigger() {
		return nil
	}
	message := fmt.Sprintf("%s to %s", s.Event, s.To.Name)
	if s.Reply {
		message = fmt.Sprintf("reply to %s's %s", s.To.Name, s.Event)
	}
	in.heldMessage = s.Event
	in.heldReply = s.Reply
	w.beginFault(in, s.From.Name, "has its "+message+" held up in the network", func() {
		s.From.EmitFaultEnd("has its held " + message + " released")
		w.resumeStalledConns()
	})
	in.firing.HeldMessage = s.Event
	return in
}

func (w *World) beginFault(in *injection, target, description string, heal func()) {
	in.firing = Firing{Fired: true, At: w.now, Target: target}
	w.faults.lastChange = w.now
	w.ResumeRetries()
	w.emitFaultStart(in, target, description)
	if heal == nil {
		return
	}
	in.active = true
	w.faults.pendingCount++
	var until *watch
	var end *Timer
	end = w.NewTimer(func() {
		if in.Until != nil && until == nil {
			end.ScheduleIn(MaxUntilWait)
			until = w.addWatch(*in.Until, func(Signal) *injection {
				end.ScheduleIn(0)
				return nil
			})
			w.awaitRounds(until)
			return
		}
		w.removeWatch(until)
		in.active = false
		in.firing.End = w.now
		w.faults.pendingCount--
		w.faults.lastChange = w.now
		w.faults.healing = in
		w.ResumeRetries()
		heal()
	})
	in.end = end
	end.ScheduleIn(in.For)
}
