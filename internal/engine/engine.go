// Package engine executes one run: it starts a cluster and the applications of a Driver,
// injects a schedule's faults, waits for quiescence, reads the final state and checks the history.
package engine

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// Schedule determines a run: the seed of all its timing, its faults and its environment.
type Schedule struct {
	Seed   uint64
	Faults []sim.Fault
	// Environment has values for the settings of the workload. Those that the scenario sets take precedence.
	Environment config.Settings
	// FastForward skips the heartbeats and empty fetches of idle nodes. It changes the timing of the run, but not its reachable states.
	FastForward bool
}

// Spec holds the configuration that all runs of an Engine share.
type Spec struct {
	// ProtocolName identifies the application in errors.
	ProtocolName string
	Config       *config.Config
	Driver       Driver
	// Expect lists the guarantees to check.
	Expect []checker.Guarantee
}

// Node is a possible target of faults.
type Node struct {
	Name string
	Role sim.Role
}

// Topology describes a deployment after one second of virtual time without faults.
type Topology struct {
	Nodes  []Node
	Topics []string
	// Digest is the hash of that second's events.
	Digest uint64
}

// Engine executes the runs of one Spec. It is safe for concurrent use.
type Engine struct {
	Spec
	Topology Topology

	bufferPool sync.Pool
	// startupFailure is returned for every schedule if the fault-free run busy-loops or calls runtime.Goexit.
	startupFailure atomic.Pointer[Result]
}

// New returns an Engine, or the error of an invalid deployment.
func New(spec Spec) (*Engine, error) {
	e := &Engine{Spec: spec, bufferPool: sync.Pool{New: func() any { return newRunBuffers() }}}
	r := e.newRun(sim.New(0), Schedule{}, new(history.Recorder))
	var err error
	e.startupFailure.Store(r.runWithWatchdog(func() { err = r.validateDeployment() }))
	if e.startupFailure.Load() == nil && err != nil {
		return nil, err
	}
	return e, nil
}

// FindTopology returns the Topology under environment, or an error if environment is invalid for the scenario.
func (e *Engine) FindTopology(environment config.Settings) (Topology, error) {
	if len(environment) == 0 {
		return e.Topology, nil
	}
	spec := e.Spec
	var err error
	spec.Config, err = e.Config.WithEnvironment(environment)
	if err != nil {
		return Topology{}, err
	}
	variant, err := New(spec)
	if err != nil {
		return Topology{}, err
	}
	return variant.Topology, nil
}

// validateDeployment starts the processes, because a client's own settings are
// validated only when it is created. It sets the engine's Topology.
func (r *run) validateDeployment() error {
	if err := r.launchApplications(); err != nil {
		return err
	}
	r.session.AdvanceTo(time.Second)
	if configError, ok := errors.AsType[*config.Error](r.world.Failure()); ok {
		return configError
	}
	topology := Topology{Topics: listUserTopics(r.cluster), Digest: r.world.Digest()}
	for _, node := range r.world.Nodes() {
		topology.Nodes = append(topology.Nodes, Node{Name: node.Name, Role: node.Role})
	}
	r.engine.Topology = topology
	return nil
}

// StartupFailure returns the result of every run if the application busy-loops or
// calls runtime.Goexit without any fault, and nil otherwise.
func (e *Engine) StartupFailure() *Result { return e.startupFailure.Load() }

// AttemptCount returns the number of passing runs required to treat a schedule as passing.
func (e *Engine) AttemptCount() int {
	if e.Driver.IsDeterministic() || e.IsRealTime() {
		return 1
	}
	return 5
}

// Run executes schedule. The result has the history, and the trace if isTraced is set.
func (e *Engine) Run(schedule Schedule, isTraced bool) *Result {
	if e.IsRealTime() {
		run, _ := e.RunInRealTime(schedule) // the Driver reports its own error
		return run.Result
	}
	if e.startupFailure.Load() != nil {
		return e.startupFailure.Load()
	}
	buffers := e.bufferPool.Get().(*runBuffers)
	r := e.newRun(buffers.newWorld(schedule.Seed), schedule, new(history.Recorder))
	if isTraced {
		r.result.Trace = r.world.StartTrace()
	}
	if aborted := r.runWithWatchdog(r.executeSchedule); aborted != nil {
		return aborted
	}
	if !isTraced && e.Driver.IsDeterministic() { // a trace or a real client may point into the buffers
		e.bufferPool.Put(buffers)
	}
	r.result.History = &r.recorder.History
	return &r.result
}

// RunPooled is Run for a search. It also reuses the history's memory, so the result has no
// history. A nondeterministic run with an anomaly keeps its history and trace, because it may not fail again.
func (e *Engine) RunPooled(schedule Schedule) *Result {
	if e.IsRealTime() {
		return e.Run(schedule, true)
	}
	if !e.Driver.IsDeterministic() {
		return e.runNondeterministic(schedule)
	}
	result, _ := e.RunLogged(schedule, nil)
	return result
}

// runNondeterministic records a trace, but renders it only if the run has an anomaly.
func (e *Engine) runNondeterministic(schedule Schedule) *Result {
	buffers := e.bufferPool.Get().(*runBuffers)
	r := e.newRun(buffers.newWorld(schedule.Seed), schedule, &buffers.recorder)
	trace := r.world.StartTrace()
	trace.Entries = buffers.traceEntries[:0]
	trace.MinLevel = sim.Step
	trace.DefersRendering = true
	r.runInSession(r.executeSchedule)
	if len(r.result.Anomalies) == 0 {
		buffers.traceEntries = trace.Entries
		e.bufferPool.Put(buffers)
		return new(r.result)
	}
	trace.RenderEntries()
	r.result.History = &r.recorder.History
	r.result.Trace = trace
	return &r.result
}

// RunLogged is RunPooled for a deterministic Driver. It overwrites log, unless that is nil, with the
// steps of the run. If the watchdog aborts the run, isLogged is false and log must not be used again.
func (e *Engine) RunLogged(schedule Schedule, log *StepLog) (result *Result, isLogged bool) {
	if e.startupFailure.Load() != nil {
		return e.startupFailure.Load(), false
	}
	buffers := e.bufferPool.Get().(*runBuffers)
	r := e.newRun(buffers.newWorld(schedule.Seed), schedule, &buffers.recorder)
	r.stepLog = log
	if aborted := r.runWithWatchdog(r.executeSchedule); aborted != nil {
		return aborted, false
	}
	e.bufferPool.Put(buffers)
	return new(r.result), true // a copy, so that the world can be garbage-collected
}
