package sim

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim/subject"
)

const (
	ms     = time.Millisecond
	second = time.Second
	// maxOneWayLatency is the maximum latency of a healthy link.
	maxOneWayLatency = MaxLatency + MaxTailLatency
)

type message struct {
	name string
	n    int
}

func (m message) Name() string { return m.name }

// host is a program that accepts connections and echoes each Ping.
type host struct {
	*Node
	accepted         []*endpoint
	startTimes       []time.Duration
	shutdownDuration time.Duration
	onStart          func() // called on each start
}

func (h *host) Start() {
	h.startTimes = append(h.startTimes, h.Now())
	h.Listen(func(c *Conn) Handler {
		h.accepted = append(h.accepted, &endpoint{Conn: c})
		return h.accepted[len(h.accepted)-1]
	})
	if h.onStart != nil {
		h.onStart()
	}
}

func (h *host) Stop() { h.After(h.shutdownDuration, h.Exit) }

// endpoint records the events at one end of a connection.
type endpoint struct {
	*Conn
	received                 []int
	times                    []time.Duration
	connectCount, closeCount int
}

func (e *endpoint) Connected() { e.connectCount++ }
func (e *endpoint) Closed()    { e.closeCount++ }

func (e *endpoint) Receive(m Message, _ time.Duration) {
	e.received = append(e.received, m.(message).n)
	e.times = append(e.times, e.node.Now())
	if e.accepted && m.Name() == "Ping" {
		e.Send(m)
	}
}

func (e *endpoint) sendMessages(name string, numbers ...int) {
	for _, n := range numbers {
		e.Send(message{name, n})
	}
}

func newWorld(t testing.TB, seed uint64) *World {
	w := New(seed)
	t.Cleanup(w.Close)
	return w
}

func addHost(w *World, name string, role Role) *host {
	h := &host{}
	h.Node = w.AddNode(name, role, h)
	h.Node.Start()
	return h
}

func (h *host) dialHost(to *host) *endpoint {
	e := &endpoint{}
	e.Conn = h.Dial(to.Node, e)
	return e
}

// pair is a client that is connected to a server, at virtual time 1s.
type pair struct {
	*World
	client, server       *host
	clientEnd, serverEnd *endpoint
}

func newPair(t testing.TB, seed uint64) pair {
	w := newWorld(t, seed)
	p := pair{World: w, client: addHost(w, "client", Application), server: addHost(w, "server", Server)}
	p.clientEnd = p.client.dialHost(p.server)
	w.RunUntil(second)
	p.serverEnd = p.server.accepted[0]
	return p
}

func advanceClock(w *World, d time.Duration) { w.RunUntil(w.Now() + d) }

// injectFaults validates and injects faults, and starts those with no delay.
func injectFaults(t testing.TB, w *World, faults ...Fault) {
	t.Helper()
	for _, f := range faults {
		if err := f.Validate(); err != nil {
			t.Fatal(err)
		}
	}
	w.Inject(faults...)
	advanceClock(w, 0)
}

func expectEqual[T comparable](t testing.TB, label string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("%s: got %v, expected %v", label, got, expected)
	}
}

func expectElements[T comparable](t testing.TB, label string, got []T, expected ...T) {
	t.Helper()
	if !slices.Equal(got, expected) {
		t.Errorf("%s: got %v, expected %v", label, got, expected)
	}
}

// forEachSeed stops at the first seed that fails.
func forEachSeed(t *testing.T, n uint64, test func(seed uint64)) {
	t.Helper()
	for seed := range n {
		test(seed)
		if t.Failed() {
			t.Fatal("seed", seed)
		}
	}
}

// newRandomFault returns a valid fault, timed or triggered, on one of the named nodes.
func newRandomFault(r *Rand, names ...string) Fault {
	kinds := FaultKinds()
	f := Fault{Kind: kinds[r.Below(len(kinds))], Target: names[r.Below(len(names))], At: r.Between(0, second)}
	if r.OneIn(2) {
		f.On = &Trigger{Event: "Ping", Reply: r.OneIn(2), Nth: r.Below(40)}
		f.At = 0
		f.Target = []string{Sender, Receiver, f.Target}[r.Below(3)]
	}
	if f.Kind.HasDuration() {
		f.For = r.Between(0, second/2)
		if r.OneIn(4) {
			f.Until = &Trigger{Event: "Ping"}
		}
	}
	if f.Kind == SlowLink || f.Kind == SlowDisk {
		f.Delay = r.Between(1, 50*ms)
	}
	if f.Kind == Partition || f.Kind == SlowLink {
		f.Direction = []Direction{BothWays, Inbound, Outbound}[r.Below(3)]
	}
	return f
}

// runPingWorkload runs three servers that ping each other with increasing sequence numbers under
// random faults, until the world is quiescent. It returns the client endpoints.
func runPingWorkload(t testing.TB, w *World) (ends []*endpoint) {
	r := w.Rand("test")
	var hosts []*host
	for i := range 3 {
		hosts = append(hosts, addHost(w, fmt.Sprint("n", i), Server))
	}
	for i, h := range hosts {
		h.shutdownDuration = r.Between(0, 100*ms)
		h.onStart = func() {
			var e *endpoint
			sent := 0
			h.Go(func() {
				for h.Now() < 2*second {
					if e == nil || e.closed {
						e = h.dialHost(hosts[(i+1)%len(hosts)])
						sent = 0
						ends = append(ends, e)
						Emit(h.Node, dialEvent{})
					}
					e.sendMessages("Ping", sent)
					sent++
					if h.Rand.OneIn(30) {
						e.Close()
					}
					h.Call("Sleep").Sleep(h.Rand.Between(0, 20*ms))
				}
			})
		}
		h.onStart()
	}
	for range r.Below(8) {
		injectFaults(t, w, newRandomFault(&r, "n0", "n1", "n2"))
	}
	w.RunUntil(2 * time.Minute)
	return ends
}

var kindDial = NewEventKind("test.dial", Notable)

type dialEvent struct{ attempt int }

func (dialEvent) Kind() *EventKind { return kindDial }

func (dialEvent) Subjects() []subject.Subject { return nil }

func (e dialEvent) Describe() Text { return Textf("dials, attempt %d", e.attempt) }
