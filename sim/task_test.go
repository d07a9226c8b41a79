package sim

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTasksInterleaveOnTheVirtualClock(t *testing.T) {
	w := newWorld(t, 1)
	h := addHost(w, "n", Application)
	var log []string
	startSleepingTask := func(name string, d time.Duration) *Task {
		return h.Go(func() {
			for range 2 {
				h.Call("Sleep").Sleep(d)
				log = append(log, fmt.Sprint(name, "@", w.Now()))
			}
		})
	}
	a, b := startSleepingTask("a", 2*time.Hour), startSleepingTask("b", 3*time.Hour)
	w.RunUntil(5 * time.Hour)
	expectElements(t, "log", log, "a@2h0m0s", "b@3h0m0s", "a@4h0m0s")
	expectElements(t, "done", []bool{a.Done(), b.Done()}, true, false)
	expectEqual(t, "last call", b.LastCall(), "Sleep")
}

func TestWaitUntilBlocksUntilReadyOrDeadline(t *testing.T) {
	w := newWorld(t, 1)
	h := addHost(w, "n", Application)
	var changed Cond
	level := 0
	var log []string
	for _, c := range []struct {
		level    int
		deadline time.Duration
	}{{0, 0}, {2, Never}, {3, 1500 * ms}, {9, 5 * second}} {
		h.Go(func() {
			ok := changed.WaitUntil(h.Task(), c.deadline, func() bool { return level >= c.level })
			log = append(log, fmt.Sprint(c.level, ok, w.Now()))
			h.Task().Sleep(time.Hour)
			if w.Now() < time.Hour {
				t.Error("Broadcast resumed a task after WaitUntil had returned")
			}
		})
	}
	for i := range time.Duration(3) {
		w.After((i+1)*second, func() {
			level++
			changed.Broadcast()
		})
	}
	w.RunUntil(Never)
	expectElements(t, "log", log, "0 true 0s", "3 false 1.5s", "2 true 2s", "9 false 5s")
}

func TestCrashedTaskHasNoEffect(t *testing.T) {
	w := New(1)
	h := addHost(w, "n", Application)
	var completedCalls []string
	makeCall := func(name string) {
		h.Call(name)
		completedCalls = append(completedCalls, name)
	}
	unwound := false
	h.Go(func() {
		defer func() { unwound = true }()
		defer makeCall("Close")
		defer func() {
			_ = recover()
			makeCall("Recover")
		}()
		makeCall("Send")
		makeCall("Commit")
		makeCall("Send")
	})
	injectFaults(t, w, Fault{Kind: Crash, Target: Sender, On: &Trigger{Event: "Commit"}, For: second})
	w.RunUntil(time.Minute)
	expectEqual(t, "unwound before Close", unwound, false)
	w.Close()
	expectEqual(t, "unwound by Close", unwound, true)
	expectElements(t, "calls that took effect", completedCalls, "Send")
	expectEqual(t, "failure", w.Failure(), nil)
}

func TestPausedTaskStopsInsideItsCall(t *testing.T) {
	w := newWorld(t, 1)
	h := addHost(w, "n", Application)
	var times []time.Duration
	h.Go(func() {
		for range 3 {
			h.Call("Commit")
			times = append(times, w.Now())
		}
	})
	injectFaults(t, w, Fault{Kind: Pause, Target: Sender, On: &Trigger{Event: "Commit", Nth: 2}, For: second})
	w.RunUntil(Never)
	expectElements(t, "times", times, 0, second, second)
}

func TestTaskPanicSetsWorldFailure(t *testing.T) {
	errPanic := errors.New("test panic")
	for expected, body := range map[string]func(own, other *host){
		"n panicked: test panic":                         func(_, _ *host) { panic(errPanic) },
		"index out of range":                             func(own, _ *host) { own.accepted[0].Close() },
		"a task of node n called a client of node other": func(_, other *host) { other.Call("Poll") },
		"busy loop": func(own, _ *host) {
			for {
				own.Call("Poll")
			}
		},
	} {
		w := newWorld(t, 1)
		own, other := addHost(w, "n", Application), addHost(w, "other", Application)
		own.Go(func() { body(own, other) })
		w.After(1, func() { t.Error("an event ran after the panic") })
		w.RunUntil(Never)
		p, ok := errors.AsType[*Panic](w.Failure())
		if !ok || !strings.Contains(p.Error(), expected) || !strings.Contains(p.Stack(), "task_test.go") {
			t.Fatalf("got %v, expected a panic with %q and its stack", w.Failure(), expected)
		}
		expectEqual(t, "wraps the error", errors.Is(p, errPanic), strings.Contains(expected, "test panic"))
	}
}

// A synctest bubble fails if any goroutine in it is left blocked.
func TestCloseLeaksNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before := runtime.NumGoroutine()
		w := New(1)
		h, crashed := addHost(w, "n", Application), addHost(w, "crashed", Application)
		var unsignalled Cond
		for _, n := range []*host{h, crashed, h} {
			n.Go(func() {})
			n.Go(func() { unsignalled.Wait(n.Task(), Never) })
			n.Go(func() {
				task := n.Task()
				defer task.Sleep(second)
				defer panic("while unwinding")
				task.Sleep(Never)
			})
			n.Go(func() {
				for {
					func() {
						defer func() { _ = recover() }()
						n.Task().Sleep(second)
					}()
				}
			})
		}
		w.After(second, crashed.Exit)
		w.RunUntil(5 * second)
		h.Go(func() { t.Error("Close started a task") })
		w.Close()
		w.Close()
		synctest.Wait()
		if after := runtime.NumGoroutine(); after > before {
			t.Errorf("%d goroutines before, and %d after", before, after)
		}
		expectEqual(t, "failure", w.Failure(), nil)
	})
}

func BenchmarkTaskSwitch(b *testing.B) {
	w := newWorld(b, 1)
	h := addHost(w, "n", Application)
	h.Go(func() {
		for range b.N {
			h.Call("Sleep").Sleep(1)
		}
	})
	w.RunUntil(Never)
}

// pollingProxy polls once a second until it is stopped.
type pollingProxy struct {
	world     *World
	pollTimes []time.Duration
	stop      bool
}

func (l *pollingProxy) HandleWakeup() (time.Duration, bool) {
	l.pollTimes = append(l.pollTimes, l.world.Now())
	return l.world.Now() + second, !l.stop
}

func TestProxyPollsWithoutResumingItsTask(t *testing.T) {
	w := newWorld(t, 1)
	h := addHost(w, "n", Application)
	var changed Cond
	l := &pollingProxy{world: w}
	var wakeTimes []time.Duration
	h.Go(func() {
		changed.WaitWithProxy(l, h.Task(), second)
		wakeTimes = append(wakeTimes, w.Now())
		h.Task().Sleep(second)
		wakeTimes = append(wakeTimes, w.Now())
	})
	w.After(1500*ms, changed.Broadcast)
	w.After(3*second, func() {
		l.stop = true
		changed.Broadcast()
	})
	w.After(3500*ms, changed.Broadcast)
	w.RunUntil(Never)
	expectElements(t, "proxy poll times", l.pollTimes, second, 1500*ms, 2500*ms, 3*second)
	expectElements(t, "task wake times", wakeTimes, 3*second, 4*second)
}
