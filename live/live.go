// Package live lets a rapid state machine drive a simulation step by step. The actions of
// t.Repeat send commands to processes, inject and heal faults, and advance the virtual time.
// Run then waits for quiescence, performs the final read and checks the history.
package live

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/explain"
	"github.com/txnsim/txnsim/internal/rapidgen"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/sim"
)

// Simulation is a run in progress. Its virtual time advances only in Advance and
// Process.Send. It is valid only within the script of Run.
type Simulation struct {
	t    *rapid.T
	host *apphost.Host
	// isScriptDone ends the command sequence of every process.
	isScriptDone bool
	// receivers are the incarnations that have started, which may be waiting for a command.
	receivers []*apphost.Process
}

// Run starts the scenario's cluster and protocol with a seed drawn from t, and calls script.
// The protocol need not start any process. When script returns, Run heals the
// active faults, waits for quiescence and checks the history. It fails t with the story of
// a violation, and skips the test case if a guarantee is undecided.
func Run(t *rapid.T, scenario txnsim.Scenario, script func(*Simulation)) *txnsim.Result {
	t.Helper()
	if scenario.Driver != nil || scenario.Protocol.Deploy == nil {
		t.Fatalf("live.Run: scenario %q must have a non-nil Protocol.Deploy and a nil Driver", scenario.Name)
	}
	scripted := &driver{deploy: scenario.Protocol.Deploy}
	scriptedScenario := scenario
	scriptedScenario.Driver = scripted
	simulator, err := txnsim.New(scriptedScenario)
	if err != nil {
		t.Fatal(err)
	}
	// script is set after txnsim.New, because New executes a run to validate the deployment.
	scripted.script = func(host *apphost.Host) {
		s := &Simulation{t: t, host: host}
		script(s)
		s.endScript()
	}
	result, err := simulator.Run(txnsim.Schedule{Seed: rapidgen.Seeds().Draw(t, "seed")})
	if err != nil {
		t.Fatal(err)
	}
	result.Trace = scripted.trace
	if result.Verdict() == txnsim.Violated {
		anomaly := result.Anomalies[0]
		story := explain.Explain(result.Trace, result.History, anomaly)
		t.Fatalf("\n%v", &txnsim.Counterexample{Scenario: scenario, Result: result, Anomaly: anomaly, Story: story})
	}
	if len(result.Undecided) > 0 {
		t.Skipf("live.Run: the guarantees %v are undecided", result.Undecided)
	}
	return result
}

func (s *Simulation) endScript() {
	s.isScriptDone = true
	s.wakeReceivers()
	s.Heal()
}

func (s *Simulation) wakeReceivers() {
	for _, receiver := range s.receivers {
		receiver.Mailbox().Changed.Broadcast()
	}
}

// Now returns the virtual time.
func (s *Simulation) Now() time.Duration { return s.host.World.Now() }

// Advance runs the simulation for duration.
func (s *Simulation) Advance(duration time.Duration) {
	s.t.Helper()
	if duration < 0 || duration > sim.MaxFaultTime {
		s.t.Fatalf("Advance: duration=%v must be between 0s and %v", duration, sim.MaxFaultTime)
	}
	s.host.World.RunUntil(s.Now() + duration)
}

// Inject schedules fault. fault.At and its trigger's occurrence count are relative to the current time.
// The fault ends after fault.For, or when Heal is called.
func (s *Simulation) Inject(fault sim.Fault) {
	s.t.Helper()
	err := fault.Validate()
	if err == nil {
		err = s.buildProfile().ValidateTargets(fault)
	}
	if err != nil {
		s.t.Fatal("Inject: ", err)
	}
	s.host.World.Inject(fault)
	s.Advance(0)
}

// Heal ends every active fault. A fault that has not started yet is not affected.
func (s *Simulation) Heal() {
	s.host.World.HealFaults()
	s.Advance(0)
}

// Faults returns a generator of faults that start within 10 ms, on the nodes that exist now.
// The setting "faults" must enable kinds. With no kinds it uses all that are enabled.
func (s *Simulation) Faults(kinds ...sim.FaultKind) *rapid.Generator[sim.Fault] {
	return rapidgen.New(s.buildProfile()).Faults(kinds...)
}

// Durations returns a generator of durations, most of which slightly exceed a timeout of the cluster or a client.
func (s *Simulation) Durations() *rapid.Generator[time.Duration] {
	return rapidgen.New(s.buildProfile()).Durations()
}

func (s *Simulation) buildProfile() *search.Profile {
	profile := &search.Profile{Kinds: s.host.Cluster.Config.Faults.Kinds, Timeouts: slices.Sorted(slices.Values(s.host.Timeouts))}
	for _, node := range s.host.World.Nodes() {
		if node.Name != placeholderName+"-1" {
			profile.Nodes = append(profile.Nodes, search.Node{Name: node.Name, Role: node.Role})
		}
	}
	for _, topic := range s.host.Cluster.Image().Topics {
		if !topic.IsInternal() {
			profile.Topics = append(profile.Topics, topic.Name)
		}
	}
	return profile
}
