package sim

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/internal/fifo"
)

// Message is the unit of data on a Conn. Trigger.Event is compared with its Name.
type Message interface{ Name() string }

// Handler receives the events of one end of a connection.
type Handler interface {
	// Connected notifies the dialling end that the peer accepted.
	Connected()
	// Receive delivers a message that was sent at the given time.
	Receive(m Message, sent time.Duration)
	// Closed reports that the peer closed, refused or reset the connection.
	Closed()
}

// Conn is one end of a TCP-like connection: messages arrive in order, and only a suffix
// of them can be lost. Close does not discard messages in flight.
type Conn struct {
	node           *Node
	peer           *Conn
	link           *link // carries packets towards this end
	handler        Handler
	inbox          fifo.Queue[packet]
	timer          Timer
	cycle          *Cycle // the periodic exchange on the connection, or nil
	renewedTimeout *Timer // set by AllowSkip
	accepted       bool   // this is the server's end, so its messages are replies
	closed         bool
	finSent        bool
}

// connection allocates both Conn ends together with an inline buffer for their packets in flight.
type connection struct {
	ends    [2]Conn
	packets [4]packet
}

type packetKind uint8

const (
	data packetKind = iota
	syn
	synAck
	fin
)

type packet struct {
	msg      Message
	hold     *injection
	at, sent time.Duration
	cause    EntryID // of the send
	kind     packetKind
}

// Listen accepts connections until the program exits.
func (n *Node) Listen(accept func(*Conn) Handler) {
	n.accept = accept
	n.world.ResumeRetries()
}

// Dial opens a connection. h.Connected or h.Closed reports the result.
// Neither is called while to is partitioned or powered off.
func (n *Node) Dial(to *Node, h Handler) *Conn {
	both := connectionSlab.New(n.world.arena)
	near, far := &both.ends[0], &both.ends[1]
	near.initEndpoint(n, far, to.getOrAddLink(n), both.packets[:2:2])
	far.initEndpoint(to, near, n.getOrAddLink(to), both.packets[2:])
	near.handler = h
	far.accepted = true
	n.trackConn(near)
	far.enqueuePacket(syn, nil, nil)
	return near
}

func (c *Conn) initEndpoint(n *Node, peer *Conn, l *link, buffer []packet) {
	c.node = n
	c.peer = peer
	c.link = l
	c.inbox = fifo.NewWithBuffer(buffer)
	c.timer.world = n.world
	c.timer.conn = c
	c.timer.due = Never
	c.timer.queued = Never
}

func (n *Node) trackConn(c *Conn) {
	if len(n.conns) == cap(n.conns) {
		n.conns = slices.DeleteFunc(n.conns, func(c *Conn) bool { return c.closed && c.peer.inbox.Len() == 0 })
	}
	n.conns = append(n.conns, c)
}

// Peer returns the node at the other end.
func (c *Conn) Peer() *Node { return c.peer.node }

// IsPeerClosed reports whether the peer has closed the connection. A real program cannot detect that
// before Closed is called, so only tracing may use it.
func (c *Conn) IsPeerClosed() bool { return c.peer.closed }

// Send queues m for the peer. On a closed connection it does nothing.
func (c *Conn) Send(m Message) {
	if c.closed {
		return
	}
	c.renewedTimeout = nil
	var hold *injection
	if w := c.timer.world; w.faults.triggerMask != 0 {
		if name := m.Name(); w.faults.mayMatchTrigger(name, c.accepted) {
			hold = w.dispatchSignal(Signal{Event: name, Reply: c.accepted, From: c.node, To: c.peer.node, Message: m})
		}
	}
	c.peer.enqueuePacket(data, m, hold)
}

// Close closes this end and sends a FIN. The peer still receives the messages in flight.
func (c *Conn) Close() {
	if !c.closed {
		c.closed = true
		c.sendFin()
	}
}

func (c *Conn) sendFin() {
	if !c.finSent {
		c.finSent = true
		c.peer.enqueuePacket(fin, nil, nil)
	}
}

// closeWithoutFin closes this side without a FIN, and drops its packets in flight.
func (c *Conn) closeWithoutFin() {
	c.closed = true
	c.finSent = false
	c.peer.inbox.Clear()
}

// resetConnection drops the packets in flight in both directions, and notifies both ends.
func (c *Conn) resetConnection() {
	for _, end := range []*Conn{c, c.peer} {
		end.inbox.Clear()
		end.enqueuePacket(fin, nil, nil)
	}
}

func (c *Conn) enqueuePacket(kind packetKind, m Message, hold *injection) {
	if c.cycle != nil && c.cycle.isSuspended {
		c.cycle.Resume()
	}
	p := c.inbox.PushUninitialized()
	p.msg = m
	p.hold = hold
	p.kind = kind
	p.cause = c.node.Cause()
	p.sent = c.timer.world.now
	p.at = p.sent + c.link.drawLatency()
	if c.inbox.Len() == 1 {
		c.timer.ScheduleAt(p.at)
	}
}

func (c *Conn) isBlocked(p *packet) bool {
	return c.link.partitionCount > 0 || c.node.isPoweredOff || p.hold != nil && p.hold.active
}

func (c *Conn) deliverPackets() {
	if c.inbox.Len() == 0 {
		return
	}
	n, w, p := c.node, c.timer.world, c.inbox.Front()
	switch {
	case c.isBlocked(p):
		w.stallConn(c)
		return
	case n.pauseCount > 0:
		n.deferred = append(n.deferred, w.markTimerDue(&c.timer))
		return
	}
	if len(n.localCycles) > 0 {
		n.resumeLocalCycles()
	}
	if w.observers != nil && p.kind == data && !c.closed && c.handler != nil {
		w.observeDelivery(c, p)
	}
	kind, m, sent := p.kind, p.msg, p.sent
	c.inbox.DropFront()
	if c.inbox.Len() > 0 {
		c.timer.ScheduleAt(c.inbox.Front().at)
	}
	switch {
	case kind == syn && n.accept != nil:
		n.trackConn(c)
		c.handler = n.accept(c)
		c.peer.enqueuePacket(synAck, nil, nil)
	case c.closed || c.handler == nil:
		c.closed = true
		c.sendFin()
	case kind == data:
		c.handler.Receive(m, sent)
	case kind == synAck:
		c.handler.Connected()
	default:
		c.closed = true
		c.finSent = true
		c.handler.Closed()
	}
}

// markTimerDue marks t as due without queueing it, so that runDeferredTimers queues it when the node resumes.
func (w *World) markTimerDue(t *Timer) *Timer {
	t.due = w.now
	return t
}
