package playground

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/sim"
)

// FaultRequest adds a fault at an entry of the current trace.
type FaultRequest struct {
	// Action is the name of an Action on Node, which starts just after the entry.
	// The name "hold" instead delays the message that the entry delivers.
	Action          string  `json:"action"`
	Node            string  `json:"node"`
	EntryIndex      int     `json:"entryIndex"`
	DurationSeconds float64 `json:"durationSeconds"`
}

// Action is a fault that the user can apply to a node.
type Action struct {
	Name        string `json:"name"`
	Label       string `json:"label"`
	Description string `json:"description"`

	kind sim.FaultKind
	// exemptsClients restricts a partition to the links between a broker and the other servers.
	exemptsClients bool
}

var actions = []Action{
	{Name: "crash", kind: sim.Crash, Label: "Crash", Description: "The process exits, and restarts later. Its disk survives."},
	{Name: "pause", kind: sim.Pause, Label: "Freeze", Description: "The process is suspended, as in a long garbage collection, and then resumes."},
	{Name: "partition", kind: sim.Partition, Label: "Cut off", Description: "It keeps running, but can reach no other node."},
	{
		Name: "partition-servers", kind: sim.Partition, exemptsClients: true,
		Label: "Cut off from the cluster", Description: "Clients still reach it, but the other brokers and the controller do not.",
	},
	{Name: "power-loss", kind: sim.PowerLoss, Label: "Cut the power", Description: "The machine stops, and loses the writes that are not yet on disk."},
	{Name: "twin", kind: sim.Twin, Label: "Make a zombie", Description: "It is suspended and replaced, and then resumes beside its replacement."},
}

// listActions returns the actions that apply to a node with the given role.
func listActions(role sim.Role) []Action {
	return slices.DeleteFunc(slices.Clone(actions), func(action Action) bool {
		return !action.kind.AppliesTo(role) || action.exemptsClients && role != sim.Server
	})
}

func (r Run) addFault(request FaultRequest) (Run, error) {
	simulator, err := newSimulator(r.file.Scenario)
	if err != nil {
		return r, err
	}
	result, err := simulator.Trace(*r.file.Schedule)
	if err != nil {
		return r, err
	}
	trace := result.Trace
	if request.EntryIndex < 0 || request.EntryIndex >= len(trace.Entries) {
		return r, fmt.Errorf("entryIndex=%d is out of range: the trace has %d entries", request.EntryIndex, len(trace.Entries))
	}
	entry := trace.Entries[request.EntryIndex]
	duration := time.Duration(request.DurationSeconds * float64(time.Second))
	if request.Action == string(sim.Hold) {
		return r.holdMessage(simulator, entry, duration)
	}

	available := listActions(trace.Roles[request.Node])
	index := slices.IndexFunc(available, func(action Action) bool { return action.Name == request.Action })
	if index < 0 {
		return r, fmt.Errorf("action=%q does not apply to node=%q", request.Action, request.Node)
	}
	// A fault at the entry's own time would precede the entry, because its timer is created first.
	fault := sim.Fault{Kind: available[index].kind, Target: request.Node, At: entry.At.Truncate(time.Microsecond) + time.Microsecond, For: duration}
	if available[index].exemptsClients {
		fault.Peers = listOtherServers(trace, request.Node)
	}
	return r.appendFault(fault), nil
}

func listOtherServers(trace *sim.Trace, node string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(trace.Roles)), func(name string) bool {
		role := trace.Roles[name]
		return name == node || role != sim.Server && role != sim.Service
	})
}

// maxSimultaneousMessages bounds the messages of one name that a node sends at one virtual time.
const maxSimultaneousMessages = 32

// holdMessage adds a fault that delays the message of delivery. A trigger cannot name the receiver, and the
// trace does not order simultaneous sends, so it increments Trigger.Nth until that delivery disappears.
func (r Run) holdMessage(simulator *txnsim.Simulator, delivery sim.Entry, duration time.Duration) (Run, error) {
	if delivery.Level != sim.Delivery {
		return r, fmt.Errorf("action=hold requires a message, got the event %q", delivery.Text)
	}
	isSameDelivery := func(entry sim.Entry) bool {
		return entry.At == delivery.At && entry.Node == delivery.Node && entry.Envelope == delivery.Envelope
	}
	for nth := 1; nth <= maxSimultaneousMessages; nth++ {
		trigger := sim.Trigger{Event: delivery.Message, Reply: delivery.Reply, From: delivery.From, After: delivery.Sent, Nth: nth}
		edited := r.appendFault(sim.Fault{Kind: sim.Hold, On: &trigger, For: duration})
		result, err := simulator.Trace(*edited.file.Schedule)
		if err != nil {
			return r, err
		}
		firing := result.Firings[len(result.Firings)-1]
		if !firing.Fired || firing.At != delivery.Sent {
			break
		}
		if !slices.ContainsFunc(result.Trace.Entries, isSameDelivery) {
			return edited, nil
		}
	}
	return r, fmt.Errorf("the %s from %s to %s cannot be held: it is already delayed for longer, or is exempt from faults", delivery.Message, delivery.From, delivery.Node)
}
