package sim

import "testing"

var kindUnused = NewEventKind("test.unused", Step)

func TestSubscribeDeliversOnlyItsKinds(t *testing.T) {
	p := newPair(t, 1)
	var first, all []Entry
	p.Subscribe(func(e Entry) { first = append(first, e) }, kindDial)
	p.Subscribe(func(e Entry) { all = append(all, e) }, kindDial, KindFaultStarted)
	causeID := EmitCause(p.client.Node, dialEvent{attempt: 1})
	Emit(p.client.Node, dialEvent{attempt: 2})
	Emit(p.client.Node, ShutdownTimedOut{})
	injectFaults(t, p.World, Fault{Kind: Crash, Target: "server", For: second})
	if len(first) != 2 || len(all) != 3 {
		t.Fatalf("the listeners received %d and %d entries, expected 2 and 3", len(first), len(all))
	}
	expectEqual(t, "node", first[1].Node, "client")
	expectEqual(t, "time", first[1].At, second)
	expectEqual(t, "payload", first[1].Payload, Event(dialEvent{attempt: 2}))
	expectEqual(t, "cause", first[1].Cause, causeID)
	expectEqual(t, "rendered text", first[1].Text, "")
	expectEqual(t, "kind of the last entry", all[2].Kind, KindFaultStarted)
}

func TestSubscribeDoesNotChangeRun(t *testing.T) {
	forEachSeed(t, 20, func(seed uint64) {
		plain, observed := newWorld(t, seed), newWorld(t, seed)
		entryCount := 0
		observed.Subscribe(func(Entry) { entryCount++ }, kindDial, KindMessageDelivered, KindFaultStarted, KindFaultEnded)
		runPingWorkload(t, plain)
		runPingWorkload(t, observed)
		expectEqual(t, "digest", observed.Digest(), plain.Digest())
		expectEqual(t, "the listener was called", entryCount > 0, true)
	})
}

func TestUnobservedEmitDoesNotAllocate(t *testing.T) {
	w := newWorld(t, 1)
	node := addHost(w, "n", Application).Node
	attempt := 1000 // Go boxes integers below 256 without allocating
	countAllocations := func() float64 {
		return testing.AllocsPerRun(100, func() {
			attempt++
			Emit(node, dialEvent{attempt})
			EmitCause(node, dialEvent{attempt})
		})
	}
	expectEqual(t, "allocations without observers", countAllocations(), 0)
	w.Subscribe(func(Entry) {}, kindUnused)
	expectEqual(t, "allocations with a listener of another kind", countAllocations(), 0)
	w.StartTrace().MinLevel = Injected
	expectEqual(t, "allocations below Trace.MinLevel", countAllocations(), 0)
	w.Subscribe(func(Entry) {}, kindDial)
	expectEqual(t, "an observed event allocates", countAllocations() > 0, true)
}
