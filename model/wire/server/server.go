// Package server serves a simulated cluster to real Kafka clients, with the virtual clock
// synchronised to real time. It blocks only on its listeners, channels and timers, so it can run
// inside testing/synctest over pipes.
package server

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/wire"
	"github.com/txnsim/txnsim/sim"
)

// Options configures a Server.
type Options struct {
	// Listeners has one listener for each broker, in order of their ids. Each
	// has an address of the form HOST:PORT, which is advertised to clients.
	Listeners []net.Listener
	// Faults are injected as the server runs. Their times are relative to its start.
	Faults []sim.Fault
	// Log, if set, receives faults, other notable cluster events, and the reason
	// for each dropped connection. Calls are never concurrent.
	Log func(sim.Entry)
	// Tap, if set, observes requests and their replies.
	Tap wire.Tap
	// Pace, if set, replaces real time as the source of virtual time.
	Pace Pace
	// WaitForClients, if set, blocks until every client is blocked, as synctest.Wait does. The world then
	// runs up to maxLookahead ahead of the Pace, which saves a timer for most events.
	WaitForClients func()
}

// maxLookahead is the latency that Options.WaitForClients can add to a request that a client's timer
// starts. A request that follows a response has no added latency.
const maxLookahead = sim.MaxTailLatency

// Pace maps real time to the virtual time of a Server. Only the goroutine that calls RunStep uses it.
type Pace interface {
	// Now returns the virtual time that the world should have reached. It never decreases.
	Now() time.Duration
	// Until returns the real time to wait before Now may return at least deadline.
	Until(deadline time.Duration) time.Duration
}

// realTimePace makes virtual time equal to the real time since start.
type realTimePace struct{ start time.Time }

func (p realTimePace) Now() time.Duration { return time.Since(p.start) }

func (p realTimePace) Until(deadline time.Duration) time.Duration { return deadline - p.Now() }

// Server serves a cluster to real clients. While it runs, it has exclusive access to the
// sim.World.
type Server struct {
	cluster   *cluster.Cluster
	world     *sim.World
	options   Options
	addresses []wire.Address

	work       chan func()
	stopped    chan struct{}
	goroutines sync.WaitGroup

	// Only Run's goroutine accesses these.
	startTime         time.Time
	timer             *time.Timer
	horizon           time.Duration // events before this time need no timer
	hasRunnableClient bool          // since the last call of Options.WaitForClients
	adapter           *wire.Adapter
	trace             *sim.Trace
	ports             []*port
	clients           []*client
	sockets           map[*socket]bool
}

// New returns a server for a cluster that has been started.
func New(c *cluster.Cluster, options Options) (*Server, error) {
	if len(options.Listeners) != len(c.Brokers) {
		return nil, fmt.Errorf("len(Options.Listeners)=%d must equal cluster.brokers=%d", len(options.Listeners), len(c.Brokers))
	}
	s := &Server{
		cluster: c, world: c.World, options: options, work: make(chan func()), stopped: make(chan struct{}),
		sockets: map[*socket]bool{},
	}
	for _, l := range options.Listeners {
		address, err := toAdvertisedAddress(l.Addr())
		if err != nil {
			return nil, err
		}
		s.addresses = append(s.addresses, address)
	}
	s.GetOrAddClient(Clients)
	for i, f := range options.Faults {
		if err := f.Validate(); err != nil {
			return nil, fmt.Errorf("fault %d: %w", i+1, err)
		}
		for _, name := range listFaultNodes(f) {
			if strings.HasPrefix(name, "broker-") && s.world.Node(name) == nil {
				return nil, fmt.Errorf("fault %d: node %s does not exist with cluster.brokers=%d", i+1, name, len(c.Brokers))
			}
			s.GetOrAddClient(name)
		}
	}
	return s, nil
}

// Run serves until ctx is cancelled, and then closes the listeners and every connection. It
// returns an error only if the simulation fails. Call it once.
func (s *Server) Run(ctx context.Context) error {
	s.Open()
	defer s.Close()
	for s.world.Failure() == nil && ctx.Err() == nil {
		s.RunStep(ctx, sim.Never)
	}
	return s.world.Failure()
}

// Open starts accepting connections. A caller that needs its own event loop calls Open, RunStep and
// Close instead of Run, all from one goroutine.
func (s *Server) Open() {
	s.startTime = time.Now().Add(-s.world.Now())
	if s.options.Pace == nil {
		s.options.Pace = realTimePace{s.startTime}
	}
	s.timer = time.NewTimer(0)
	s.adapter = wire.NewAdapter(s.cluster, s.addresses, s.startTime)
	s.adapter.Tap = s.options.Tap
	if s.options.Log != nil {
		s.trace = s.world.StartTrace()
		s.trace.MinLevel = sim.Notable
	}
	s.world.Inject(s.options.Faults...)
	for i, l := range s.options.Listeners {
		s.ports = append(s.ports, &port{server: s, broker: kafka.BrokerID(i + 1)})
		s.ports[i].startAccepting(l)
	}
}

// RunStep handles the next simulation event or client request. It blocks at most until ctx is
// cancelled or virtual time reaches until.
func (s *Server) RunStep(ctx context.Context, until time.Duration) {
	defer s.syncWithWorld()
	next := min(s.world.NextEventTime(), until)
	if next < s.horizon {
		s.runStepAhead(next)
		return
	}
	s.timer.Reset(s.options.Pace.Until(next))
	select {
	case <-ctx.Done():
	case <-s.timer.C:
		s.advanceToPace()
	case f := <-s.work:
		s.advanceToPace()
		f()
	}
}

func (s *Server) advanceToPace() {
	now := s.options.Pace.Now()
	s.world.RunUntil(now)
	if s.options.WaitForClients != nil {
		s.horizon = now + maxLookahead
		s.hasRunnableClient = true
	}
}

// runStepAhead handles a client's request if there is one, and otherwise the events at next.
func (s *Server) runStepAhead(next time.Duration) {
	if s.hasRunnableClient {
		s.options.WaitForClients()
		select {
		case f := <-s.work:
			f()
			return
		default:
			s.hasRunnableClient = false
		}
	}
	s.world.RunUntil(next)
}

// YieldToClients lets the clients run before the next event. Call it from the goroutine that calls
// RunStep, in any event that unblocks a client's goroutine other than through a socket.
func (s *Server) YieldToClients() { s.hasRunnableClient = true }

// syncWithWorld closes the ports and sockets of nodes that are down, and flushes the trace to
// Options.Log.
func (s *Server) syncWithWorld() {
	for _, p := range s.ports {
		p.syncWithBroker()
	}
	for _, c := range s.clients {
		if !c.Up() {
			c.closeSockets()
		}
	}
	if s.trace != nil {
		for _, e := range s.trace.Entries {
			s.options.Log(e)
		}
		s.trace.Entries = nil
	}
}

// Close closes the listeners and every connection.
func (s *Server) Close() {
	s.timer.Stop()
	close(s.stopped)
	for _, p := range s.ports {
		p.listener.Close()
	}
	for k := range s.sockets {
		k.closeConnection()
		k.transport.abortConnection()
	}
	s.goroutines.Wait()
}

// Do runs f between two simulation events. Other goroutines must use it to access the sim.World or
// inject a fault. It returns false if the server has stopped.
func (s *Server) Do(f func()) bool {
	done := make(chan struct{})
	if !s.submitWork(func() { defer close(done); f() }) {
		return false
	}
	<-done
	return true
}

// submitWork is Do, but returns without waiting for f to finish.
func (s *Server) submitWork(f func()) bool {
	select {
	case s.work <- f:
		return true
	case <-s.stopped:
		return false
	}
}

func (s *Server) emitSocketFailure(broker kafka.BrokerID, operation string, err error) {
	sim.Emit(s.cluster.Brokers[broker-1], event.SocketFailed{Operation: operation, Error: err.Error()})
}

// Bootstrap returns the brokers' addresses, in order of their ids.
func (s *Server) Bootstrap() (addresses []string) {
	for _, l := range s.options.Listeners {
		addresses = append(addresses, l.Addr().String())
	}
	return addresses
}
