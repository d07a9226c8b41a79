package live_test

import (
	"flag"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/live"
	"github.com/txnsim/txnsim/sim"
)

// TestMain sets defaults, which the command line overrides.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true", "rapid.shrinktime": "1s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// recordingTB records rapid's error instead of failing the enclosing test.
type recordingTB struct {
	rapid.TB
	message string
}

func (r *recordingTB) Errorf(format string, args ...any) { r.message = fmt.Sprintf(format, args...) }
func (r *recordingTB) Log(...any)                        {}
func (r *recordingTB) Logf(string, ...any)               {}

func captureFailure(t *testing.T, property func(*rapid.T)) string {
	recorder := &recordingTB{TB: t}
	rapid.Check(recorder, property)
	return recorder.message
}

// runScriptOnce runs script for a single seed.
func runScriptOnce(script func(*live.Simulation)) *txnsim.Result {
	return rapid.Custom(func(t *rapid.T) *txnsim.Result { return live.Run(t, newScenario(), script) }).Example(1)
}

func TestStateMachineCommitsRecordsUnderFaults(t *testing.T) {
	var total txnsim.Stats
	rapid.Check(t, func(t *rapid.T) { total.Add(runStateMachine(t, newScenario()).Stats) })
	if total.Records == 0 || total.CommittedTransactions == 0 || total.FaultsFired == 0 {
		t.Errorf("stats %+v: expected records, commits and faults", total)
	}
}

func TestViolationFailsTestWithExplanation(t *testing.T) {
	scenario := newScenario().With(txnsim.Settings{"consumer.isolation.level": "read_uncommitted"})
	scenario.Expect = []txnsim.Guarantee{txnsim.Atomic}
	message := captureFailure(t, func(t *rapid.T) { runStateMachine(t, scenario) })
	for _, expected := range []string{"[rapid] failed after", "VIOLATED atomic (g1a)", "client-1 polls record"} {
		if !strings.Contains(message, expected) {
			t.Errorf("expected %q in:\n%s", expected, message)
		}
	}
}

func TestCommandsWaitForACrashedProcessUntilHeal(t *testing.T) {
	var executed []int
	startCount := 0
	result := runScriptOnce(func(s *live.Simulation) {
		process := live.Start(s, "worker", func(_ *app.Process, commands iter.Seq[int]) error {
			startCount++
			for command := range commands {
				executed = append(executed, command)
			}
			return nil
		})
		process.Send(1)
		if len(executed) != 1 || s.Now() != 0 {
			t.Errorf("executed %v at %v, expected one command at 0s", executed, s.Now())
		}
		s.Inject(sim.Fault{Kind: sim.Crash, Target: "worker-1", For: time.Hour})
		process.Send(2)
		s.Advance(time.Minute)
		if len(executed) != 1 {
			t.Errorf("executed %v while the process was crashed, expected only command 1", executed)
		}
		s.Heal()
		process.Send(3)
		s.Inject(sim.Fault{Kind: sim.Pause, Target: "worker-1", For: time.Hour})
		process.Send(4)
	})
	if !slices.Equal(executed, []int{1, 2, 3, 4}) || startCount != 2 || result.Stats.Simulated() >= time.Hour {
		t.Errorf("executed %v in %d starts and %v, expected 1 to 4 in 2 starts and less than 1h", executed, startCount, result.Stats.Simulated())
	}
}

func TestIdleTimeInScriptIsNotAStall(t *testing.T) {
	result := runScriptOnce(func(s *live.Simulation) {
		process := live.Start(s, "worker", func(p *app.Process, commands iter.Seq[time.Duration]) error {
			for duration := range commands {
				p.Sleep(duration)
			}
			return nil
		})
		s.Advance(10 * time.Minute)
		process.Send(10 * time.Second)
	})
	if result.Stats.Simulated() < 10*time.Minute+10*time.Second {
		t.Errorf("the run ended at %v, expected at least 10m10s", result.Stats.Simulated())
	}
}

func TestInvalidStepsAreReported(t *testing.T) {
	for expected, script := range map[string]func(*live.Simulation){
		`there is no node "broker-9"`: func(s *live.Simulation) { s.Inject(sim.Fault{Kind: sim.Crash, Target: "broker-9"}) },
		"duration=-1s":                func(s *live.Simulation) { s.Advance(-time.Second) },
		"already exists":              func(s *live.Simulation) { live.Start(s, "broker", runClient) },
	} {
		message := captureFailure(t, func(t *rapid.T) { live.Run(t, newScenario(), script) })
		if !strings.Contains(message, expected) {
			t.Errorf("expected %q in:\n%s", expected, message)
		}
	}
}
