package sim

import (
	"testing"
	"time"
)

func TestTaskHasNoEffectAfterExitingItsProgram(t *testing.T) {
	w := newWorld(t, 1)
	h := addHost(w, "n", Application)
	h.Go(func() {
		defer func() {
			h.Call("Close")
			t.Error("a deferred call took effect after Exit")
		}()
		h.Exit()
	})
	w.RunUntil(time.Minute)
}

func TestTimerSetAfterExitNeverFires(t *testing.T) {
	w := newWorld(t, 1)
	h := addHost(w, "n", Application)
	h.Exit()
	h.After(second, func() { t.Error("a timer fired on a node that is down") })
	w.RunUntil(time.Minute)
}

func TestCallOutsideAnyTaskPanics(t *testing.T) {
	h := addHost(newWorld(t, 1), "n", Application)
	recovered := make(chan any)
	go func() {
		defer func() { recovered <- recover() }()
		h.Call("Poll")
	}()
	if <-recovered == nil {
		t.Error("Call outside a task did not panic")
	}
}

func TestRestartIsActiveUntilTheProgramStarts(t *testing.T) {
	w := newWorld(t, 1)
	addHost(w, "n", Application).shutdownDuration = 20 * second
	injectFaults(t, w, Fault{Kind: Restart, Target: "n", For: second})
	w.RunUntil(10 * second)
	inactive, _ := w.FaultsInactive()
	expectEqual(t, "faults inactive during the shutdown", inactive, false)
	w.RunUntil(time.Minute)
	inactive, since := w.FaultsInactive()
	expectEqual(t, "faults inactive afterwards", inactive, true)
	expectEqual(t, "faults inactive since", since, 20*second)
}

func TestHoldSkipsMessagesToObservers(t *testing.T) {
	p := newPair(t, 1)
	addHost(p.World, "observer", Observer).dialHost(p.server).sendMessages("Ping", 1)
	injectFaults(t, p.World, Fault{Kind: Hold, Target: "server", For: time.Minute})
	advanceClock(p.World, second)
	p.clientEnd.sendMessages("Ping", 2)
	advanceClock(p.World, second)
	expectElements(t, "replies", p.clientEnd.received)
}

func TestPartitionAffectsNodesAddedLater(t *testing.T) {
	p := newPair(t, 1)
	injectFaults(t, p.World, Fault{Kind: Partition, Target: "server", For: time.Minute})
	late := addHost(p.World, "late", Application).dialHost(p.server)
	advanceClock(p.World, second)
	expectEqual(t, "connected during the partition", late.connectCount, 0)
	advanceClock(p.World, 2*time.Minute)
	expectEqual(t, "connected after it", late.connectCount, 1)
}
