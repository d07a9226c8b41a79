package sim

import "slices"

// ArmedFault is a fault of a kind with IsFiredByTarget whose start time has passed, and which has not ended.
type ArmedFault struct {
	*Fault
	injection *injection
	target    *Node
}

// HasArmedFaults reports whether any node of w has an ArmedFault.
func (w *World) HasArmedFaults() bool { return len(w.faults.armed) > 0 }

// ListArmedFaults returns the armed faults of kind whose target is n, oldest first.
func (n *Node) ListArmedFaults(kind FaultKind) []ArmedFault {
	return slices.DeleteFunc(slices.Clone(n.world.faults.armed), func(a ArmedFault) bool { return a.target != n || a.Kind != kind })
}

// TryFire reports whether the fault is still armed, in which case the caller must apply its effect. The first
// call starts the fault and its duration. description follows the target's name in the trace.
func (a ArmedFault) TryFire(description string) bool {
	w := a.target.world
	if !slices.Contains(w.faults.armed, a) {
		return false
	}
	if a.injection.firing.Fired {
		return true
	}
	disarm := func() {
		w.faults.armed = slices.DeleteFunc(w.faults.armed, func(other ArmedFault) bool { return other == a })
	}
	if a.For == 0 && a.Until == nil {
		disarm()
		disarm = nil
	}
	w.beginFault(a.injection, a.target.Name, description, disarm)
	return true
}
