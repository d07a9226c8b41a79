package sim

import (
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestConnectionsLoseOnlyASuffix(t *testing.T) {
	delivered, lost := 0, 0
	forEachSeed(t, 300, func(seed uint64) {
		w := newWorld(t, seed)
		for _, clientEnd := range runPingWorkload(t, w) {
			serverEnd, _ := clientEnd.peer.handler.(*endpoint)
			if serverEnd == nil {
				expectEqual(t, "events on a connection that was never accepted", clientEnd.connectCount+len(clientEnd.received), 0)
				continue
			}
			for _, e := range []*endpoint{clientEnd, serverEnd} {
				for i, n := range e.received {
					expectEqual(t, "the next message", n, i)
				}
				if e.closeCount > 1 || e.connectCount > 1 {
					t.Errorf("connected %d times, and closed %d times; expected at most 1 each", e.connectCount, e.closeCount)
				}
				expectEqual(t, "packets queued after every fault has healed", e.inbox.Len(), 0)
			}
			delivered += len(clientEnd.received)
			lost = lost + len(serverEnd.received) - len(clientEnd.received)
		}
		inactive, _ := w.FaultsInactive()
		expectEqual(t, "faults inactive at the end", inactive, true)
		for _, n := range w.Nodes() {
			expectEqual(t, n.Name+" is up in the end", n.Up(), true)
		}
	})
	if delivered == 0 || lost == 0 {
		t.Errorf("%d replies delivered and %d lost: expected some of each", delivered, lost)
	}
}

func TestTracingPreservesTheRun(t *testing.T) {
	digests := map[uint64]bool{}
	forEachSeed(t, 50, func(seed uint64) {
		untraced, traced, retraced := newWorld(t, seed), newWorld(t, seed), newWorld(t, seed)
		first, second := traced.StartTrace(), retraced.StartTrace()
		for _, w := range []*World{untraced, traced, retraced} {
			runPingWorkload(t, w)
		}
		expectEqual(t, "digest", traced.Digest(), untraced.Digest())
		expectElements(t, "firings", traced.Firings(), untraced.Firings()...)
		if len(first.Entries) == 0 || !reflect.DeepEqual(first, second) {
			t.Error("the trace is empty, or differs from run to run")
		}
		digests[untraced.Digest()] = true
	})
	expectEqual(t, "distinct digests", len(digests), 50)
}

func TestTraceRecordsEntries(t *testing.T) {
	p := newPair(t, 1)
	trace := p.StartTrace()
	injectFaults(t, p.World, Fault{Kind: Hold, On: &Trigger{Event: "Ping", Reply: true}, For: second})
	p.clientEnd.sendMessages("Ping", 1)
	advanceClock(p.World, 2*second)
	var lines []string
	for _, e := range trace.Entries {
		lines = append(lines, e.Node+" "+e.Text)
	}
	expectElements(t, "trace", lines,
		"server receives Ping from client",
		"server has its reply to client's Ping held up in the network",
		"server has its held reply to client's Ping released",
		"client receives the reply to Ping from server")
}

func TestLatencyIsWithinBounds(t *testing.T) {
	p := newPair(t, 1)
	var latencies []time.Duration
	for i := range 1000 {
		sent := p.Now()
		p.clientEnd.sendMessages("Note", i)
		advanceClock(p.World, maxOneWayLatency)
		latencies = append(latencies, p.serverEnd.times[i]-sent)
	}
	slices.Sort(latencies)
	if latencies[0] < MinLatency || latencies[950] > MaxLatency || latencies[999] <= MaxLatency {
		t.Errorf("latency min=%v, p95=%v and max=%v, expected MinLatency <= min and p95 <= MaxLatency < max", latencies[0], latencies[950], latencies[999])
	}
}

func TestCloseDeliversSentMessages(t *testing.T) {
	for name, disconnect := range map[string]func(p pair){
		"close": func(p pair) { p.clientEnd.Close() },
		"crash": func(p pair) { p.client.Exit() },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, 1)
			injectFaults(t, p.World, Fault{Kind: Hold, On: &Trigger{Event: "Ping"}, For: 10 * second})
			p.clientEnd.sendMessages("Ping", 1, 2)
			disconnect(p)
			p.clientEnd.sendMessages("Ping", 3)
			p.client.Node.Start()
			retry := p.client.dialHost(p.server)
			retry.sendMessages("Ping", 1)
			advanceClock(p.World, second)
			expectElements(t, "replies to the retry", retry.received, 1)
			expectElements(t, "the original, still held", p.serverEnd.received)
			advanceClock(p.World, 10*second)
			expectElements(t, "the original, after its retry", p.serverEnd.received, 1, 2)
			expectEqual(t, "closes at the server", p.serverEnd.closeCount, 1)
			expectEqual(t, "events at the end that closed", len(p.clientEnd.received)+p.clientEnd.closeCount, 0)
		})
	}
}

func TestCrashedNodeRefusesAndPoweredOffNodeDoesNotRespond(t *testing.T) {
	for kind, closes := range map[FaultKind]int{Crash: 1, Wipe: 1, Restart: 1, PowerLoss: 0} {
		t.Run(string(kind), func(t *testing.T) {
			p := newPair(t, 1)
			p.serverEnd.sendMessages("Note", 7)
			injectFaults(t, p.World, Fault{Kind: kind, Target: "server", For: 10 * second})
			newConn := p.client.dialHost(p.server)
			p.clientEnd.sendMessages("Ping", 1)
			advanceClock(p.World, 9*second)
			expectEqual(t, "messages that were in flight and arrived", len(p.clientEnd.received), closes)
			expectEqual(t, "closes of the old connection", p.clientEnd.closeCount, closes)
			expectEqual(t, "refusals", newConn.closeCount, closes)
			expectEqual(t, "accepted while down", newConn.connectCount, 0)

			advanceClock(p.World, second+maxRetransmitDelay+2*maxOneWayLatency)
			expectEqual(t, "closes of the old connection after the restart", p.clientEnd.closeCount, 1)
			expectEqual(t, "a dial that waited is accepted", newConn.connectCount, 1-closes)
			expectElements(t, "messages that the terminated program received", p.serverEnd.received)
		})
	}
}

func TestOldDataCanArriveAfterNewOnceAPartitionHeals(t *testing.T) {
	reorderedCount := 0
	forEachSeed(t, 40, func(seed uint64) {
		p := newPair(t, seed)
		injectFaults(t, p.World, Fault{Kind: Partition, Target: "server", For: 10 * second})
		p.clientEnd.sendMessages("Note", 1)
		advanceClock(p.World, 9*second)
		p.client.dialHost(p.server).sendMessages("Note", 2)
		advanceClock(p.World, second+maxRetransmitDelay)
		if p.serverEnd.times[0] > p.server.accepted[1].times[0] {
			reorderedCount++
		}
	})
	if reorderedCount == 0 || reorderedCount == 40 {
		t.Errorf("the new connection delivered first in %d of 40 seeds, expected some but not all", reorderedCount)
	}
}

func TestClosedConnectionsAreReleased(t *testing.T) {
	p := newPair(t, 1)
	for range 1000 {
		p.client.dialHost(p.server).Close()
		advanceClock(p.World, 2*maxOneWayLatency)
	}
	if n := len(p.client.conns) + len(p.server.conns); n > 20 {
		t.Errorf("%d connections are still tracked, expected at most 20", n)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	p := newPair(b, 1)
	var ping Message = message{name: "Ping"}
	b.ReportAllocs()
	for b.Loop() {
		p.clientEnd.Send(ping)
		advanceClock(p.World, 2*maxOneWayLatency)
		p.clientEnd.received = p.clientEnd.received[:0]
		p.clientEnd.times = p.clientEnd.times[:0]
		p.serverEnd.received = p.serverEnd.received[:0]
		p.serverEnd.times = p.serverEnd.times[:0]
	}
}
