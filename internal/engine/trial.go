package engine

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/sim"
)

// Baseline describes the run with seed 0 and no faults.
type Baseline struct {
	Stats Stats
	// WorkloadDuration is the virtual time of the last client activity.
	WorkloadDuration time.Duration
	// Timeouts are those of the cluster and the clients, in ascending order.
	Timeouts []time.Duration
}

// getBaselineSchedule has the FastForward of the independent draws, since a trigger counts only the rounds that run.
func (e *Engine) getBaselineSchedule() Schedule {
	return Schedule{FastForward: !e.Driver.IsDeterministic()}
}

// RunBaseline executes the fault-free run. It returns false if the deployment fails or the
// watchdog aborts the run. An abort sets StartupFailure.
func (e *Engine) RunBaseline() (Baseline, bool) {
	r := e.newRun(sim.New(0), e.getBaselineSchedule(), new(history.Recorder))
	e.startupFailure.Store(r.runWithWatchdog(r.executeSchedule))
	if e.startupFailure.Load() != nil || r.host == nil {
		return Baseline{}, false
	}
	return r.newBaseline(), true
}

func (r *run) newBaseline() Baseline {
	return Baseline{Stats: r.result.Stats, WorkloadDuration: r.recorder.LastActivity, Timeouts: slices.Sorted(slices.Values(r.host.Timeouts))}
}

// ObserveBaseline starts the fault-free run, passes its signals to observe, and
// lets script advance the virtual time. The history is not checked.
func (e *Engine) ObserveBaseline(observe func(sim.Signal), script func(advanceTo func(time.Duration))) {
	r := e.newRun(sim.New(0), e.getBaselineSchedule(), new(history.Recorder))
	r.world.ObserveSignals(observe)
	// The watchdog also provides a goroutine that is not locked to its thread, as it is in init, which the tasks require.
	r.runWithWatchdog(func() {
		if r.launchApplications() == nil {
			script(r.session.AdvanceTo)
		}
	})
}

// RunObserved executes schedule and passes its signals to observe. It returns the
// run's digest, or false if the watchdog aborts the run.
func (e *Engine) RunObserved(schedule Schedule, observe func(sim.Signal)) (digest uint64, ok bool) {
	r := e.newRun(sim.New(schedule.Seed), schedule, new(history.Recorder))
	r.world.ObserveSignals(observe)
	if r.runWithWatchdog(r.executeSchedule) != nil {
		return 0, false
	}
	return r.result.Digest, true
}
