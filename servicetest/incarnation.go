package servicetest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"github.com/txnsim/txnsim/internal/apphost"
)

// incarnation is one call of Service.Run, from a start to a kill or a return. It implements realclient.Incarnation.
type incarnation struct {
	session *session
	process *apphost.Process // only the world's goroutine may use it

	nodeName                   string
	aliveCtx, runningCtx       context.Context // runningCtx ends first in a clean shutdown
	cancelAlive, cancelRunning context.CancelFunc

	mu      sync.Mutex // never held across a wait, which would stall the clock
	resumed chan struct{}
	conns   map[*conn]bool // nil once killed
}

func newIncarnation(s *session, p *apphost.Process) *incarnation {
	l := &incarnation{session: s, process: p, nodeName: p.Node().Name, conns: map[*conn]bool{}}
	l.aliveCtx, l.cancelAlive = context.WithCancel(context.Background())
	l.runningCtx, l.cancelRunning = context.WithCancel(l.aliveCtx)
	return l
}

// runService calls onExit when the service has returned, or has panicked.
func (l *incarnation) runService(service Service, instance Instance, onExit func(err error, hasPanicked bool)) {
	err, hasPanicked := errors.New("called runtime.Goexit, for example through t.Fatal"), true
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("panicked: %v\n%s", v, debug.Stack())
		}
		l.waitWhilePaused()
		onExit(err, hasPanicked)
	}()
	err, hasPanicked = service.Run(l.runningCtx, instance), false
}

func (l *incarnation) SetPaused(isPaused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if isPaused {
		l.resumed = make(chan struct{})
		return
	}
	close(l.resumed)
	l.resumed = nil
}

func (l *incarnation) Stop() { l.cancelRunning() }

// waitWhilePaused blocks while the instance is paused. A goroutine cannot be suspended
// externally, so each one blocks at its next network operation.
func (l *incarnation) waitWhilePaused() {
	l.mu.Lock()
	resumed := l.resumed
	l.mu.Unlock()
	if resumed != nil {
		select {
		case <-resumed:
		case <-l.aliveCtx.Done():
		}
	}
}

// Kill closes the connections first, so that the service cannot shut down cleanly.
func (l *incarnation) Kill() {
	l.mu.Lock()
	for c := range l.conns {
		c.Conn.Close()
	}
	l.conns = nil
	l.mu.Unlock()
	l.cancelAlive()
}

var errKilled = errors.New("this instance has been killed")

// dialFailureDelay is the latency of a failed dial. kgo retries some with no backoff,
// which with zero latency would stall the virtual clock.
const dialFailureDelay = 10 * time.Millisecond

func (l *incarnation) openConn(ctx context.Context, address string) (_ net.Conn, err error) {
	defer func() {
		if err != nil {
			time.Sleep(dialFailureDelay)
		}
	}()
	l.waitWhilePaused()
	if l.aliveCtx.Err() != nil {
		return nil, errKilled
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	pipe, err := l.dialAddress(address)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conns == nil {
		pipe.Close()
		return nil, errKilled
	}
	c := &conn{pipe, l}
	l.conns[c] = true
	return c, nil
}

func (l *incarnation) dialAddress(address string) (net.Conn, error) {
	if database := l.session.database; database != nil && database.HasAddress(address) {
		return database.Dial(l.process)
	}
	return l.session.Server.DialDirect(l.nodeName, address)
}

// conn is a connection that blocks while its instance is paused, and closes when it is killed.
type conn struct {
	net.Conn
	incarnation *incarnation
}

func (c *conn) Read(b []byte) (int, error) {
	defer c.incarnation.waitWhilePaused()
	return c.Conn.Read(b)
}

func (c *conn) Write(b []byte) (int, error) {
	c.incarnation.waitWhilePaused()
	return c.Conn.Write(b)
}

func (c *conn) Close() error {
	c.incarnation.mu.Lock()
	defer c.incarnation.mu.Unlock()
	delete(c.incarnation.conns, c)
	return c.Conn.Close()
}
