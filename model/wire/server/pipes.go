package server

import (
	"context"
	"net"
	"os"
	"sync"
	"syscall"

	"github.com/txnsim/txnsim/model/kafka"
)

var errConnectionRefused = os.NewSyscallError("connect", syscall.ECONNREFUSED)

// Pipes is an in-memory network between real clients and a server. It makes no blocking system
// calls, so it works under testing/synctest.
type Pipes struct {
	listeners          []net.Listener
	listenersByAddress sync.Map // the newest *pipeListener at each address
}

// NewPipes returns a network with one listener for each broker.
func NewPipes(brokers int) *Pipes {
	p := &Pipes{}
	for i := range brokers {
		p.listeners = append(p.listeners, p.openListener(pipeAddr(kafka.BrokerID(i+1).String()+":9092")))
	}
	return p
}

func (p *Pipes) openListener(address pipeAddr) *pipeListener {
	l := &pipeListener{pipes: p, address: address, dialled: make(chan net.Conn), closed: make(chan struct{})}
	p.listenersByAddress.Store(address, l)
	return l
}

// Listeners returns the value for Options.Listeners.
func (p *Pipes) Listeners() []net.Listener { return p.listeners }

// Dialer returns a dial function for kgo.Dialer. Its connections are attributed to the node named
// client.
func (p *Pipes) Dialer(client string) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		err := errConnectionRefused
		if found, ok := p.listenersByAddress.Load(pipeAddr(address)); ok {
			l := found.(*pipeListener)
			clientConn, serverConn := net.Pipe()
			select {
			case l.dialled <- pipeEnd{serverConn, ClientAddr(client)}:
				return clientConn, nil
			case <-l.closed:
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return nil, &net.OpError{Op: "dial", Net: network, Addr: pipeAddr(address), Err: err}
	}
}

type pipeListener struct {
	pipes   *Pipes
	address pipeAddr
	dialled chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func (l *pipeListener) Addr() net.Addr { return l.address }

func (l *pipeListener) Reopen() (Reopener, error) { return l.pipes.openListener(l.address), nil }

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.dialled:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

type pipeAddr string

func (pipeAddr) Network() string  { return "pipe" }
func (a pipeAddr) String() string { return string(a) }

type pipeEnd struct {
	net.Conn
	from ClientAddr
}

func (e pipeEnd) RemoteAddr() net.Addr { return e.from }
