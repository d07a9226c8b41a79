package server

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"
)

// DialDirect connects the node named client to the broker at address, in memory. Unlike a connection through
// Pipes it needs no goroutine, and it has no backpressure. Call it from any goroutine but Run's.
func (s *Server) DialDirect(client, address string) (net.Conn, error) {
	c := &directConn{}
	c.changed.L = &c.mu
	s.Do(func() {
		index := slices.IndexFunc(s.ports, func(p *port) bool { return !p.isClosed && p.listener.Addr().String() == address })
		if index >= 0 {
			p := s.ports[index]
			c.socket = &socket{server: s, transport: c, local: p.listener.Addr(), remote: ClientAddr(client), broker: p.broker}
			s.sockets[c.socket] = true
		}
	})
	if c.socket == nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: pipeAddr(address), Err: errConnectionRefused}
	}
	return c, nil
}

// A directConn is both a client's net.Conn and the transport of its socket. Its errors are those of net.Pipe.
type directConn struct {
	socket   *socket
	requests bytes.Buffer // only Run's goroutine accesses it

	mu                          sync.Mutex
	changed                     sync.Cond
	responses                   bytes.Buffer
	readDeadline, writeDeadline time.Time
	isClosed, isEOF             bool
}

// updateState calls update with c.mu held, and wakes a blocked Read.
func (c *directConn) updateState(update func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosed {
		return io.ErrClosedPipe
	}
	update()
	c.changed.Broadcast()
	return nil
}

func hasExpired(deadline time.Time) bool { return !deadline.IsZero() && time.Until(deadline) <= 0 }

func (c *directConn) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		switch {
		case c.isClosed:
			return 0, io.ErrClosedPipe
		case hasExpired(c.readDeadline):
			return 0, os.ErrDeadlineExceeded
		case c.responses.Len() > 0 || c.isEOF:
			return c.responses.Read(p)
		case c.readDeadline.IsZero():
			c.changed.Wait()
		default:
			timer := time.AfterFunc(time.Until(c.readDeadline), func() { _ = c.updateState(func() {}) })
			c.changed.Wait()
			timer.Stop()
		}
	}
}

func (c *directConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	isOpen, deadline := !c.isClosed && !c.isEOF, c.writeDeadline
	c.mu.Unlock()
	if hasExpired(deadline) {
		return 0, os.ErrDeadlineExceeded
	}
	data := bytes.Clone(p)
	if !isOpen || !c.socket.server.submitWork(func() { c.forwardRequests(data) }) {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

// forwardRequests appends data to c.requests, and forwards each frame that is complete.
func (c *directConn) forwardRequests(data []byte) {
	c.requests.Write(data)
	for c.requests.Len() >= sizePrefixBytes && !c.socket.isClosed {
		size := binary.BigEndian.Uint32(c.requests.Bytes())
		if err := validateFrameSize(size); err != nil {
			c.socket.closeWithError(err)
			return
		}
		frameBytes := sizePrefixBytes + int(size)
		if c.requests.Len() < frameBytes {
			return
		}
		r, err := parseRequest(c.requests.Next(frameBytes)[sizePrefixBytes:])
		if err != nil {
			c.socket.closeWithError(err)
			return
		}
		c.socket.forwardRequest(r)
	}
}

// Close does not block, because Run's goroutine may call it.
func (c *directConn) Close() error {
	if c.updateState(func() { c.isClosed = true }) == nil {
		go c.socket.server.submitWork(c.socket.closeConnection)
	}
	return nil
}

func (c *directConn) SetDeadline(t time.Time) error {
	return c.updateState(func() { c.readDeadline, c.writeDeadline = t, t })
}

func (c *directConn) SetReadDeadline(t time.Time) error {
	return c.updateState(func() { c.readDeadline = t })
}

func (c *directConn) SetWriteDeadline(t time.Time) error {
	return c.updateState(func() { c.writeDeadline = t })
}

func (c *directConn) LocalAddr() net.Addr { return c.socket.remote }

func (c *directConn) RemoteAddr() net.Addr { return c.socket.local }

func (c *directConn) sendResponse(r response) {
	if r.body != nil {
		_ = c.updateState(func() { c.responses.Write(r.appendTo(c.responses.AvailableBuffer())) })
	}
}

func (c *directConn) closeAfterResponses() {
	_ = c.updateState(func() { c.isEOF = true })
	delete(c.socket.server.sockets, c.socket)
}

// abortConnection has nothing to release.
func (*directConn) abortConnection() {}
