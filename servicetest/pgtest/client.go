package pgtest

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/sim"
)

// socketDirectory does not exist, so a service that ignores the Instance's dialer reaches no real
// server, and gets an error that names the dialer.
const socketDirectory = "/nonexistent/set-DialFunc-to-Instance.DialContext"

// maxInFlightRequests is how many requests of a connection may await their response.
const maxInFlightRequests = 64

// GetURL implements realclient.Attachment.
func (n *node) GetURL() string {
	return "postgres://service@/service?sslmode=disable&host=" + socketDirectory
}

// HasAddress implements realclient.Attachment.
func (n *node) HasAddress(address string) bool { return strings.HasPrefix(address, socketDirectory) }

// Dial implements realclient.Attachment.
func (n *node) Dial(p *apphost.Process) (net.Conn, error) {
	near, far := net.Pipe()
	c := &clientEnd{
		node: n, pipe: far,
		slots: make(chan struct{}, maxInFlightRequests), responses: make(chan []byte, maxInFlightRequests), writerDone: make(chan struct{}),
	}
	n.run.Server.Do(func() {
		if n.run.IsRunning(p) {
			c.conn = p.Node().Dial(n.Node, c)
			c.process = p
		}
	})
	if c.conn == nil {
		return nil, net.ErrClosed
	}
	readerDone := make(chan struct{})
	go c.forwardRequests(readerDone)
	go c.forwardResponses(readerDone)
	return unixPipe{near}, nil
}

// unixPipe has the remote address that pgx dials for a CancelRequest.
type unixPipe struct{ net.Conn }

func (unixPipe) RemoteAddr() net.Addr { return &net.UnixAddr{Net: "unix", Name: socketDirectory} }

// clientEnd bridges a client's pipe to the instance's end of a simulated connection. It implements sim.Handler.
type clientEnd struct {
	node *node
	pipe net.Conn

	// Only the world's goroutine may use these.
	conn    *sim.Conn
	process *apphost.Process

	slots      chan struct{} // one for each request in flight
	responses  chan []byte   // closed when the server closes the connection
	writerDone chan struct{}
}

func (c *clientEnd) Connected() {}

func (c *clientEnd) Receive(m sim.Message, _ time.Duration) {
	c.responses <- m.(*response).bytes
	c.node.run.Server.YieldToClients()
}

func (c *clientEnd) Closed() {
	close(c.responses)
	c.node.run.Server.YieldToClients()
}

func (c *clientEnd) forwardRequests(readerDone chan<- struct{}) {
	defer close(readerDone)
	server := c.node.run.Server
	reader := requestReader{conn: c.pipe, statements: map[string]string{}}
	next, err := reader.readStartup()
	if err == nil {
		next.process = c.process
	}
	for err == nil {
		select {
		case c.slots <- struct{}{}:
			server.Do(func() { c.conn.Send(next) })
			next, err = reader.readRequest()
		case <-c.writerDone:
			err = net.ErrClosed
		}
	}
	server.Do(func() {
		if errors.Is(err, errUnsupported) {
			c.node.failRun(fmt.Errorf("a service's request cannot be forwarded: %w", err))
		}
		c.conn.Close()
	})
}

func (c *clientEnd) forwardResponses(readerDone <-chan struct{}) {
	defer close(c.writerDone)
	defer c.pipe.Close()
	for {
		select {
		case <-readerDone:
			return
		case bytes, isOpen := <-c.responses:
			if !isOpen {
				return
			}
			<-c.slots
			if len(bytes) == 0 {
				continue
			}
			if _, err := c.pipe.Write(bytes); err != nil {
				return
			}
		}
	}
}
