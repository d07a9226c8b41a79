package apphost

import (
	"time"

	"github.com/txnsim/txnsim/internal/fifo"
	"github.com/txnsim/txnsim/model/producer"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// Process is the state of an app.Process: one incarnation of an instance.
// Applications see its exported fields, so all other state is behind methods.
type Process struct {
	// Name is the instance's name, which restarts and twins share.
	Name string
	// Index numbers the instances of an application from 0.
	Index int

	instance  *instance
	tasks     []*sim.Task
	producers []*producer.Producer
	mailbox   Mailbox
	stopping  bool
}

// Mailbox holds a process's connections to other processes, and the requests that it has received.
type Mailbox struct {
	Channels    map[*sim.Node]*rpc.Channel
	Inbox       fifo.Queue[PendingRequest]
	IsListening bool
	// Changed is signalled on a request, a response or a shutdown request.
	Changed sim.Cond
}

// PendingRequest is a received message and the session on which to respond.
type PendingRequest struct {
	Message sim.Message
	Session *rpc.Session
}

// Host returns the host of the run.
func (p *Process) Host() *Host { return p.instance.host }

// Node returns the node that the process runs on.
func (p *Process) Node() *sim.Node { return p.instance.node }

// Now returns the virtual time.
func (p *Process) Now() time.Duration { return p.instance.node.Now() }

// Rand returns the instance's random number generator, which survives restarts.
func (p *Process) Rand() *sim.Rand { return &p.instance.rand }

// Mailbox returns the process's mailbox.
func (p *Process) Mailbox() *Mailbox { return &p.mailbox }

// ApplicationName returns the name that was passed to AddApplication.
func (p *Process) ApplicationName() string { return p.instance.app.name }

// IsStopping reports whether a shutdown has been requested.
func (p *Process) IsStopping() bool { return p.stopping }

// AddProducer makes the process's quiescence depend on the producer's undelivered records.
func (p *Process) AddProducer(added *producer.Producer) { p.producers = append(p.producers, added) }

// StartTask runs task concurrently. The process exits if task returns an error.
func (p *Process) StartTask(task func() error) {
	p.tasks = append(p.tasks, p.Node().Go(func() {
		if err := task(); err != nil {
			p.exitWithResult(err)
		}
	}))
}
