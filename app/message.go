package app

import (
	"errors"
	"fmt"
	"time"

	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// Message is a pointer to a request from one process to another, with fields
// for its response. Faults can be triggered on its name.
type Message = sim.Message

// ErrUnanswered means that the request's outcome is unknown: the receiver may have handled it, or may still.
var ErrUnanswered = errors.New("no response")

// requestTimeout is the timeout of Ask.
const requestTimeout = 10 * time.Second

// Ask sends m to the instance with the given name, and waits up to 10 s for the
// response. After an error the receiver owns m: do not read or reuse it.
func (p *Process) Ask(name string, m Message) error {
	task, to, mailbox := p.node().Call("Ask"), p.host().World.Node(name), p.hostProcess().Mailbox()
	if to == nil || to.Role.Base() != sim.Application {
		panic(fmt.Sprintf("Process.Ask: no instance %q is deployed", name))
	}
	if mailbox.Channels == nil {
		mailbox.Channels = map[*sim.Node]*rpc.Channel{}
		p.host().RegisterTimeouts(requestTimeout)
	}
	if mailbox.Channels[to] == nil {
		mailbox.Channels[to] = rpc.NewChannel(p.node(), to, rpc.Backoff{Initial: 100 * time.Millisecond, Max: time.Second})
	}
	done, outcome := false, kafka.None
	mailbox.Channels[to].Call(m, requestTimeout, func(err kafka.Error) {
		done, outcome = true, err
		mailbox.Changed.Broadcast()
	})
	mailbox.Changed.WaitUntil(task, sim.Never, func() bool { return done })
	if outcome != kafka.None {
		if outcome != kafka.RequestTimedOut {
			sim.Emit(p.node(), event.RequestDisconnected{Request: event.Request{Name: m.Name()}, Server: name})
		}
		return fmt.Errorf("%w to %s from %s", ErrUnanswered, m.Name(), name)
	}
	return nil
}

// Receive returns the next request sent to the process, or nil if none arrives within
// timeout. Fill in its response fields and then call respond, once. A process
// rejects connections until it first calls Receive, and is idle while it waits.
func (p *Process) Receive(timeout time.Duration) (m Message, respond func()) {
	task, mailbox := p.node().Call("Receive"), p.hostProcess().Mailbox()
	if !mailbox.IsListening {
		mailbox.IsListening = true
		rpc.Serve(p.node(), func(s *rpc.Session) func(sim.Message) {
			return func(m sim.Message) {
				mailbox.Inbox.Push(apphost.PendingRequest{Message: m, Session: s})
				mailbox.Changed.Broadcast()
			}
		})
	}
	task.Idle = task.Idle || timeout > 0
	mailbox.Changed.WaitUntil(task, p.host().World.Deadline(timeout), func() bool { return mailbox.Inbox.Len() > 0 || !p.Running() })
	if mailbox.Inbox.Len() == 0 {
		return nil, nil
	}
	task.Idle = false
	next := mailbox.Inbox.Pop()
	return next.Message, next.Session.Reply
}
