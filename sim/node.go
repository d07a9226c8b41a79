package sim

import (
	"time"

	"github.com/txnsim/txnsim/sim/slab"
)

// Role is the type of a node, which determines the faults that apply to it.
type Role uint8

// The values of Role.
const (
	Observer        Role = iota // outside the system under test: no fault applies
	Application                 // runs user code and has no persistent state
	Service                     // has replicated state that no fault destroys
	Server                      // keeps its state on one disk
	DiskApplication             // an Application with a local disk, to which the disk faults apply too
)

// Base returns Application for DiskApplication, and otherwise r.
func (r Role) Base() Role {
	if r == DiskApplication {
		return Application
	}
	return r
}

// Program is the interface of the code that a Node runs.
type Program interface {
	// Start starts the program with no in-memory state.
	Start()
	// Stop requests a clean shutdown, which the program ends with Node.Exit.
	Stop()
}

// Node is one machine running one program.
type Node struct {
	// The fields that every event reads come first, so that they share a cache line.
	world        *World
	incarnation  uint32 // incremented whenever the program starts or exits
	up           bool
	isPoweredOff bool // a powered-off machine drops connection attempts and sends no reset
	pauseCount   int
	localCycles  []*Cycle // suspended until the node's next event

	Disk Disk
	Name string
	Role Role
	Rand Rand
	// CallDelay is the time that a busy task computes before each Call, during which the rest of the program runs.
	CallDelay time.Duration

	index    int
	alias    string // the name by which faults target it
	program  Program
	deferred []*Timer
	onExit   func()  // set during a clean shutdown
	links    []*link // outgoing, by the peer's index
	conns    []*Conn
	accept   func(*Conn) Handler
}

// AddNode adds a node that is down until Start is called.
func (w *World) AddNode(name string, role Role, program Program) *Node {
	n := &Node{Name: name, Role: role, Rand: w.Rand(name), world: w, index: len(w.nodes), alias: name, program: program}
	n.Disk.node = n
	w.nodes = append(w.nodes, n)
	w.byName[name] = n
	for _, extend := range w.faults.onAdd {
		extend(n)
	}
	return n
}

// Node returns the node with the given name, or nil.
func (w *World) Node(name string) *Node { return w.byName[name] }

// Nodes returns every node, in order of AddNode calls.
func (w *World) Nodes() []*Node { return w.nodes }

// ReplaceNode transfers the alias of old to n, so that later faults with that Target apply to n.
func (n *Node) ReplaceNode(old *Node) {
	n.alias = old.alias
	n.world.byName[old.alias] = n
}

// Alias returns the name by which faults and triggers refer to the node. It differs from Name after ReplaceNode.
func (n *Node) Alias() string { return n.alias }

// Index returns the node's index in World.Nodes.
func (n *Node) Index() int { return n.index }

// World returns the node's world.
func (n *Node) World() *World { return n.world }

// Arena returns the arena of the world.
func (n *Node) Arena() *slab.Arena { return n.world.arena }

// Now returns the virtual time.
func (n *Node) Now() time.Duration { return n.world.now }

// Up reports whether the program is running, perhaps paused or shutting down.
func (n *Node) Up() bool { return n.up }

// Paused reports whether the program is suspended.
func (n *Node) Paused() bool { return n.pauseCount > 0 }

// Stopping reports whether a clean shutdown is in progress.
func (n *Node) Stopping() bool { return n.onExit != nil }

// Start runs the node's program, unless it is running already.
func (n *Node) Start() {
	if n.up {
		return
	}
	n.incarnation++
	n.up = true
	n.world.ResumeRetries()
	if n.isPoweredOff {
		n.isPoweredOff = false
		n.world.resumeStalledConns()
	}
	n.Disk.startWriteback()
	n.program.Start()
}

// Exit terminates the program immediately. Its timers and tasks never run again, and the
// operating system closes its connections.
func (n *Node) Exit() {
	if !n.up {
		return
	}
	n.ResumeCycles()
	for _, c := range n.conns {
		c.Close()
	}
	n.incarnation++
	n.up = false
	n.accept = nil
	n.conns = nil
	n.pauseCount = 0
	n.runDeferredTimers()
	if done := n.onExit; done != nil {
		n.onExit = nil
		done()
	}
}

// shutdownTimeout is the grace period of a clean shutdown, after which the
// program is killed. It equals the default in Kubernetes.
const shutdownTimeout = 30 * time.Second

// Shutdown starts a clean shutdown of the program, and calls done when it has exited.
func (n *Node) Shutdown(done func()) {
	n.ResumeCycles()
	n.onExit = done
	n.After(0, n.program.Stop)
	incarnation := n.incarnation
	n.world.After(shutdownTimeout, func() {
		if n.incarnation == incarnation {
			Emit(n, ShutdownTimedOut{})
			n.Exit()
		}
	})
}

// powerOff ends the program without notifying its peers. Undelivered packets and
// unflushed writes are lost.
func (n *Node) powerOff() {
	for _, c := range n.conns {
		c.closeWithoutFin()
	}
	n.isPoweredOff = true
	n.Exit()
	n.Disk.dropPageCache()
}

// Pause suspends the program until resume is called or it exits.
func (n *Node) Pause() (resume func()) {
	n.ResumeCycles()
	n.pauseCount++
	incarnation := n.incarnation
	return func() {
		if n.incarnation != incarnation {
			return
		}
		n.pauseCount--
		if n.pauseCount == 0 {
			n.runDeferredTimers()
		}
	}
}

func (n *Node) runDeferredTimers() {
	for _, t := range n.deferred {
		t.ScheduleAt(t.due)
	}
	n.deferred = nil
}
