package server

import (
	"errors"
	"net"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
)

// A Reopener is a listener that can listen again after Close. The server closes one while its
// broker is down, so that clients get ECONNREFUSED, as with Kafka. Any other listener stays open
// and the server closes each new connection, which some clients report as a failed TLS handshake.
type Reopener interface {
	net.Listener
	Reopen() (Reopener, error)
}

// A port is one broker's listener and its state.
type port struct {
	server   *Server
	broker   kafka.BrokerID
	listener net.Listener
	endpoint *Endpoint // nil for a listener of Options

	isClosed       bool
	epoch          int64 // the broker epoch when the broker was last down
	isAddressInUse bool  // Reopen failed, and the failure has been logged
}

func (p *port) startAccepting(l net.Listener) {
	p.listener = l
	p.isClosed = false
	p.isAddressInUse = false
	p.server.goroutines.Go(func() { p.runAcceptLoop(l) })
}

// syncWithBroker closes the port while its broker is down, and reopens it once the
// controller has unfenced the broker's new incarnation.
func (p *port) syncWithBroker() {
	c := p.server.cluster
	isUp := c.Brokers[p.broker-1].Up()
	if isUp && !p.isClosed {
		return
	}
	l, ok := p.listener.(Reopener)
	if !ok {
		return
	}
	registration := c.Image().Broker(p.broker)
	switch {
	case !isUp:
		if !p.isClosed {
			l.Close()
		}
		p.isClosed = true
		p.epoch = registration.Epoch
	case registration.Epoch != p.epoch && !registration.Fenced:
		if l, err := l.Reopen(); err == nil {
			p.startAccepting(l)
		} else if !p.isAddressInUse {
			p.isAddressInUse = true
			p.server.emitSocketFailure(p.broker, "cannot listen again yet", err)
		}
	}
}

func (p *port) runAcceptLoop(l net.Listener) {
	s := p.server
	for {
		conn, err := l.Accept()
		switch {
		case err == nil:
			if !s.submitWork(func() { s.openStream(conn, p.broker, p.endpoint) }) {
				conn.Close()
				return
			}
		case errors.Is(err, net.ErrClosed), !s.submitWork(func() { s.emitSocketFailure(p.broker, "cannot accept a connection", err) }):
			return
		default:
			select { // back off; the usual cause is file descriptor exhaustion
			case <-time.After(time.Second):
			case <-s.stopped:
			}
		}
	}
}
