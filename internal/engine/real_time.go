package engine

import (
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/sim"
)

// RealTimeDriver is a nondeterministic Driver whose runs take seconds of wall time and execute
// one at a time. Searching, shrinking and attribution use tens of its runs instead of thousands.
type RealTimeDriver interface {
	Driver
	// SuperviseRun calls run, repeatedly if necessary, and returns the result of its last call, or an
	// error if schedule has no verdict. A call of Drive outside SuperviseRun only validates the deployment.
	SuperviseRun(schedule Schedule, run func() *Result) (*Result, error)
	// ListTriggerRequests returns the names of the requests that may trigger a fault, in descending priority.
	ListTriggerRequests() []string
}

// RealTimeRun is a traced run of a RealTimeDriver. Baseline and Signals are set only if it has no faults.
type RealTimeRun struct {
	Result   *Result
	Baseline Baseline
	Signals  []sim.Signal
}

// IsRealTime reports whether the Driver is a RealTimeDriver.
func (e *Engine) IsRealTime() bool {
	_, isRealTime := e.Driver.(RealTimeDriver)
	return isRealTime
}

// RunInRealTime executes schedule on a RealTimeDriver. If it returns an error, the Result is undecided.
func (e *Engine) RunInRealTime(schedule Schedule) (RealTimeRun, error) {
	var last RealTimeRun
	result, err := e.Driver.(RealTimeDriver).SuperviseRun(schedule, func() *Result {
		last = RealTimeRun{}
		r := e.newRun(sim.New(schedule.Seed), schedule, new(history.Recorder))
		r.result.History = &r.recorder.History
		r.result.Trace = r.world.StartTrace()
		isBaseline := len(schedule.Faults) == 0
		if isBaseline {
			r.world.ObserveSignals(func(signal sim.Signal) { last.Signals = append(last.Signals, signal) })
		}
		r.runInSession(r.executeSchedule)
		if isBaseline && r.host != nil {
			last.Baseline = r.newBaseline()
		}
		return &r.result
	})
	if err != nil {
		result = &Result{
			Schedule: schedule, Firings: make([]sim.Firing, len(schedule.Faults)),
			Result: checker.Result{Undecided: slices.Clone(e.Expect)}, History: &checker.History{}, Trace: &sim.Trace{},
		}
	}
	last.Result = result
	return last, err
}
