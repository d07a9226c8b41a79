package sim

import (
	"fmt"
	"slices"
)

// FaultKind is the value of a fault's kind key in a schedule.
type FaultKind string

// The built-in kinds. Other packages add kinds with RegisterFault.
const (
	Crash     FaultKind = "crash"      // the program exits; the page cache survives
	PowerLoss FaultKind = "power-loss" // the machine stops without closing connections, and loses its page cache
	Wipe      FaultKind = "wipe"       // the program exits and restarts with an empty disk
	Restart   FaultKind = "restart"    // the program shuts down cleanly and restarts
	Pause     FaultKind = "pause"      // the program is suspended
	Partition FaultKind = "partition"  // links deliver nothing until the fault ends
	Reset     FaultKind = "reset"      // connections are reset, and messages in flight are lost
	Hold      FaultKind = "hold"       // one message, and all later ones on its connection, is delayed
	SlowLink  FaultKind = "slow-link"  // links add Delay to each packet
	SlowDisk  FaultKind = "slow-disk"  // the disk adds Delay to each write
	Twin      FaultKind = "twin"       // an application is suspended, is replaced, and resumes as a zombie
	Join      FaultKind = "join"       // one more instance of an application starts
	Leave     FaultKind = "leave"      // an instance shuts down permanently
)

// FaultDescriptor holds the properties of a FaultKind that validation,
// injection, the fault budget, the search and the timeline read.
type FaultDescriptor struct {
	Kind FaultKind
	// Roles lists the roles of the nodes that Fault.Target may name. It is empty if Resource is set.
	Roles []Role
	// Resource is the type of object that Fault.Target names, if that is not a node.
	Resource string

	HasDuration  bool // Fault.For, Fault.Until and Fault.EndOn apply
	HasDelay     bool // Fault.Delay is required
	HasDirection bool // Fault.Direction applies
	HasPeers     bool // Fault.Peers applies

	StopsProgram    bool // the program exits, so the filter of World.SetFaultFilter applies
	SuspendsProgram bool // the program keeps its state, but handles no events
	LosesData       bool // data that the program has written to its disk may be lost

	// SimplerKind, if set, is the kind that the shrinker tries instead.
	SimplerKind FaultKind
	// Weight is the relative frequency of the kind in a guided search. Zero counts as 1.
	Weight int
	// BoostOneIn is the kind's weight in independent draws. Kinds are drawn uniformly for each
	// schedule; if it is positive, one schedule in BoostOneIn gets this kind in addition.
	BoostOneIn int
	// IsOptIn excludes the kind from the default set.
	IsOptIn bool
	// IsExcludedFromHarsh also excludes it from the harsh set, so that only its name enables it.
	IsExcludedFromHarsh bool

	// ValidateError is set if Fault.Error applies. It is called if that is not empty.
	ValidateError func(Fault) error
	// IsFiredByTarget makes the fault an ArmedFault at its start time, which the target's program applies. It has no Effect.
	IsFiredByTarget bool

	// Effect is nil if the effect depends on state outside sim, and so comes from World.DefineEffect.
	Effect Effect
}

var faultDescriptors []FaultDescriptor

// The effects read faultDescriptors indirectly, so an initialiser would be an initialisation cycle.
func init() {
	allRoles := []Role{Server, Service, Application, DiskApplication}
	diskRoles := []Role{Server, DiskApplication}
	applications := []Role{Application, DiskApplication}
	faultDescriptors = []FaultDescriptor{
		{Kind: Crash, Weight: 5, Roles: allRoles, HasDuration: true, StopsProgram: true, Effect: applyCrash},
		{Kind: PowerLoss, Weight: 3, Roles: diskRoles, HasDuration: true, StopsProgram: true, LosesData: true, SimplerKind: Crash, Effect: applyPowerLoss},
		{Kind: Wipe, Weight: 3, Roles: diskRoles, HasDuration: true, StopsProgram: true, LosesData: true, SimplerKind: PowerLoss, Effect: applyWipe},
		{Kind: Restart, Weight: 6, Roles: allRoles, HasDuration: true, StopsProgram: true, Effect: applyRestart},
		{Kind: Pause, Weight: 5, Roles: allRoles, HasDuration: true, SuspendsProgram: true, Effect: applyPause},
		{Kind: Partition, Weight: 8, Roles: allRoles, HasDuration: true, HasDirection: true, HasPeers: true, Effect: applyPartition},
		{Kind: Reset, Weight: 2, Roles: allRoles, HasPeers: true, Effect: applyReset},
		// Hold acts on a message and not on a node, so World.holdMessage is its effect.
		// Delayed messages cause most defects in distributed protocols, so BoostOneIn is set.
		{Kind: Hold, Weight: 10, Roles: allRoles, HasDuration: true, BoostOneIn: 3},
		{Kind: SlowLink, Roles: allRoles, HasDuration: true, HasDelay: true, HasDirection: true, HasPeers: true, Effect: applySlowLink},
		{Kind: SlowDisk, Roles: diskRoles, HasDuration: true, HasDelay: true, Effect: applySlowDisk},
		{Kind: Twin, Weight: 3, Roles: applications, HasDuration: true, SuspendsProgram: true, SimplerKind: Pause},
		{Kind: Join, Weight: 3, Roles: applications},
		{Kind: Leave, Weight: 2, Roles: applications},
	}
}

// RegisterFault adds a kind of fault and returns it. Call it only during package
// initialisation. It panics if descriptor.Kind is already registered.
func RegisterFault(descriptor FaultDescriptor) FaultKind {
	if descriptor.Kind.Descriptor().Kind != "" {
		panic(fmt.Sprintf("sim.RegisterFault: kind %q is already registered", descriptor.Kind))
	}
	faultDescriptors = append(faultDescriptors, descriptor)
	return descriptor.Kind
}

// FaultKinds returns every kind, in order of registration.
func FaultKinds() []FaultKind {
	kinds := make([]FaultKind, len(faultDescriptors))
	for i := range faultDescriptors {
		kinds[i] = faultDescriptors[i].Kind
	}
	return kinds
}

// Descriptor returns the descriptor of k, or the zero value if k is not registered.
func (k FaultKind) Descriptor() FaultDescriptor {
	for i := range faultDescriptors {
		if faultDescriptors[i].Kind == k {
			return faultDescriptors[i]
		}
	}
	return FaultDescriptor{}
}

// AppliesTo reports whether a fault of kind k can target a node that has role.
func (k FaultKind) AppliesTo(role Role) bool { return slices.Contains(k.Descriptor().Roles, role) }

// HasDuration reports whether a fault of kind k has a duration.
func (k FaultKind) HasDuration() bool { return k.Descriptor().HasDuration }
