// Package rpc implements Kafka's request handling on a connection. A server
// processes one request at a time. When a request times out, the client closes the
// connection and fails every call on it. That cancels nothing on the server, so a
// request can take effect after its own retry.
package rpc

import (
	"time"

	"github.com/txnsim/txnsim/internal/fifo"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Session is the server's end of one connection.
type Session struct {
	node         *sim.Node
	conn         *sim.Conn
	handler      func(sim.Message)
	current      sim.Message
	queue        fifo.Queue[queuedRequest]
	dequeueTimer *sim.Timer
	isClosed     bool
}

type queuedRequest struct {
	request  sim.Message
	sendTime time.Duration
	delivery sim.EntryID
}

// Serve accepts connections on node. For each one it calls open, which returns the request
// handler. The handler must complete each request with Reply, SkipReply or Close.
func Serve(node *sim.Node, open func(*Session) func(sim.Message)) {
	node.Listen(func(conn *sim.Conn) sim.Handler {
		s := sessionSlab.New(node.Arena())
		s.node = node
		s.conn = conn
		s.handler = open(s)
		return (*sessionHandler)(s)
	})
}

// Peer returns the client's node.
func (s *Session) Peer() *sim.Node { return s.conn.Peer() }

// Reply completes the current request and sends it to the client. Its Reply field must be set.
func (s *Session) Reply() {
	s.conn.Send(s.current)
	// A broker processes the requests buffered on a closed connection until a socket write fails.
	if s.isClosed && s.node.Rand.OneIn(2) {
		s.queue.Clear()
	}
	s.SkipReply()
}

// SkipReply completes the current request without a reply.
func (s *Session) SkipReply() {
	s.current = nil
	if s.queue.Len() > 0 {
		s.dequeueTimer.ScheduleIn(0)
	}
}

// Close closes the connection, and discards the current and queued requests.
func (s *Session) Close() {
	s.conn.Close()
	s.queue.Clear()
	s.current = nil
}

func (s *Session) processNextRequest() {
	if s.current == nil && s.queue.Len() > 0 {
		q := s.queue.Pop()
		s.node.SetCause(q.delivery)
		s.processRequest(q.request, q.sendTime)
	}
}

// processRequest passes request to the handler.
func (s *Session) processRequest(request sim.Message, sendTime time.Duration) {
	s.current = request
	if age := s.node.Now() - sendTime; age > time.Second {
		s.maybeReportLateRequest(age)
	}
	s.handler(s.current)
}

// maybeReportLateRequest reports the current request if it changes state, and its client has closed the connection.
func (s *Session) maybeReportLateRequest(age time.Duration) {
	if !s.conn.IsPeerClosed() || !changesState(s.current) {
		return
	}
	s.node.World().Reach(kafka.LateRequest)
	if s.node.IsObserved(event.KindLateRequestHandled) {
		sim.EmitCause(s.node, event.LateRequestHandled{Request: describeRequest(s.current), Client: s.Peer().Name, Age: age})
	}
}

// sessionHandler implements sim.Handler without adding its methods to Session's API.
type sessionHandler Session

func (*sessionHandler) Connected() {}

func (e *sessionHandler) Closed() { e.isClosed = true }

// Receive processes m immediately if the session is idle, and otherwise queues it.
func (e *sessionHandler) Receive(m sim.Message, sendTime time.Duration) {
	s := (*Session)(e)
	if s.current == nil && s.queue.Len() == 0 {
		s.processRequest(m, sendTime)
		return
	}
	s.queue.Push(queuedRequest{request: m, sendTime: sendTime, delivery: s.node.Cause()})
	if s.dequeueTimer == nil {
		s.dequeueTimer = s.node.NewTimer(s.processNextRequest)
	}
}
