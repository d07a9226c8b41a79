package live

import (
	"iter"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/sim"
)

// sendTimeout is the maximum virtual time for which Send waits for its command.
const sendTimeout = time.Second

// Process is a simulated process that executes commands of type C, in order.
type Process[C any] struct {
	simulation *Simulation
	queue      []C
	// isSending is set while Send runs the world, which stops when queue is empty.
	isSending bool
}

// Start starts a process on the node name-1. As with app.Deployment.Start, main runs again
// with empty memory after a crash or an error. commands ends when the script has returned and no
// command remains, or on a shutdown request. main can then complete pending work.
func Start[C any](s *Simulation, name string, main func(p *app.Process, commands iter.Seq[C]) error) *Process[C] {
	s.t.Helper()
	nodeName := name + "-1"
	if s.host.World.Node(nodeName) != nil {
		s.t.Fatalf("live.Start: node %q already exists", nodeName)
	}
	process := &Process[C]{simulation: s}
	s.host.AddApplication(name, 1, true, func(incarnation *apphost.Process) error {
		s.receivers = append(s.receivers, incarnation)
		return main((*app.Process)(incarnation), process.receiveCommands(incarnation))
	})
	s.host.World.Node(nodeName).Start()
	s.Advance(0)
	return process
}

// Send queues command, and runs the simulation until the process has executed it, for at most one
// second of virtual time. A command that is blocked or still queued continues during later steps.
// It may therefore run after Send returns, and must not draw from rapid.
func (p *Process[C]) Send(command C) {
	p.queue = append(p.queue, command)
	p.simulation.wakeReceivers()
	p.isSending = true
	p.simulation.Advance(sendTimeout)
	p.isSending = false
}

func (p *Process[C]) receiveCommands(incarnation *apphost.Process) iter.Seq[C] {
	isReady := func() bool { return len(p.queue) > 0 || p.simulation.isScriptDone || incarnation.IsStopping() }
	return func(yield func(C) bool) {
		for {
			task := incarnation.Node().Task()
			task.Idle = false // an empty poll leaves it set
			incarnation.Mailbox().Changed.WaitUntil(task, sim.Never, isReady)
			if len(p.queue) == 0 || incarnation.IsStopping() {
				return
			}
			command := p.queue[0]
			p.queue = p.queue[1:]
			if !yield(command) {
				return
			}
			if p.isSending && len(p.queue) == 0 {
				p.simulation.host.World.Stop()
			}
		}
	}
}
