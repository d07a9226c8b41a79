package engine

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/stack"
	"github.com/txnsim/txnsim/sim"
)

// maxBusySeconds is how long one task may run without yielding. It is the only
// input to a verdict that depends on the wall clock.
const maxBusySeconds = 10

// runWithWatchdog calls runInSession(body), and returns nil if body returns. If application code
// busy-loops or calls runtime.Goexit, it returns the result of the aborted run. A
// busy-looping goroutine cannot be stopped, so r must not be used after an abort.
func (r *run) runWithWatchdog(body func()) *Result {
	if !r.engine.Driver.IsDeterministic() {
		r.runInSession(body)
		return nil
	}
	schedule := r.result.Schedule
	done := make(chan bool, 1)
	go func() {
		hasReturned := false
		defer func() { done <- hasReturned }()
		stack.Reserve()
		r.runInSession(body)
		hasReturned = true
	}()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var lastTurn uint64
	for busySeconds := 0; busySeconds < maxBusySeconds; {
		select {
		case hasReturned := <-done:
			if hasReturned {
				return nil
			}
			return r.engine.newAbortedResult(schedule, Panicked, "the application called runtime.Goexit, as t.Fatal does: return an error or add an Invariant instead")
		case <-ticker.C:
			busySeconds++
		}
		if turn := r.world.RunningEventID(); turn == 0 || turn != lastTurn {
			lastTurn = turn
			busySeconds = 0
		}
	}
	return r.engine.newAbortedResult(schedule, Spinning, fmt.Sprintf(
		"the application ran for %d s without a call that advances virtual time: it busy-loops or blocks on real I/O (seed %d)", maxBusySeconds, schedule.Seed))
}

func (e *Engine) newAbortedResult(schedule Schedule, kind checker.Kind, text string) *Result {
	return &Result{
		Schedule: schedule,
		Firings:  make([]sim.Firing, len(schedule.Faults)),
		Result:   checker.Result{Anomalies: []checker.Anomaly{{Kind: kind, Text: text}}, Undecided: e.Expect},
		History:  &checker.History{},
		Trace:    &sim.Trace{},
	}
}
