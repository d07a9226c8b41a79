package txnsim_test

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/sim"
)

// recordingTB is a testing.TB that records failures instead of failing the enclosing test.
type recordingTB struct {
	testing.TB
	output strings.Builder
	failed bool
}

func (r *recordingTB) Logf(format string, args ...any) { fmt.Fprintf(&r.output, format, args...) }
func (r *recordingTB) Log(args ...any)                 { fmt.Fprint(&r.output, args...) }
func (r *recordingTB) Errorf(format string, args ...any) {
	r.failed = true
	r.Logf(format, args...)
}

func (r *recordingTB) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	r.FailNow()
}
func (r *recordingTB) Fatal(args ...any) { r.Fatalf("%s", fmt.Sprint(args...)) }
func (r *recordingTB) Failed() bool      { return r.failed }
func (r *recordingTB) FailNow()          { runtime.Goexit() }

// runCheck calls txnsim.Check in a new goroutine, because FailNow exits the calling goroutine.
func runCheck(t *testing.T, s txnsim.Scenario, generators ...*rapid.Generator[txnsim.Schedule]) (failed bool, output string) {
	r := &recordingTB{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		txnsim.Check(r, s, generators...)
	}()
	<-done
	return r.failed, r.output.String()
}

// setFlag sets a command-line flag until the test ends.
func setFlag(t *testing.T, name, value string) {
	previousValue := flag.Lookup(name).Value.String()
	if err := flag.Set(name, value); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = flag.Set(name, previousValue) })
}

// setRapidCheckCount makes rapid run exactly count checks. Under -short, rapid divides its flag by 5.
func setRapidCheckCount(t *testing.T, count int) {
	if testing.Short() {
		count *= 5
	}
	setFlag(t, "rapid.checks", strconv.Itoa(count))
}

func TestCheckSavesAFailureAndReplaysItFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	setFlag(t, "rapid.seed", "1")
	setRapidCheckCount(t, 300)
	s := txnsim.Builtin("failures/retry-duplicates")
	failed, output := runCheck(t, s)
	if !failed || !strings.Contains(output, "VIOLATED no-duplicates") || !strings.Contains(output, "will retry") {
		t.Fatalf("expected a no-duplicates violation caused by a retry, got:\n%s", output)
	}
	saved, _ := filepath.Glob("testdata/txnsim/" + t.Name() + "/*.yaml")
	if len(saved) != 1 {
		t.Fatalf("got the saved files %v, expected 1", saved)
	}
	failed, output = runCheck(t, s)
	if !failed || !strings.Contains(output, "Replayed from") {
		t.Errorf("expected a replay of the saved counterexample, got:\n%s", output)
	}
	setRapidCheckCount(t, 17)
	failed, output = runCheck(t, s.Fixed())
	if failed || !strings.Contains(output, "no violation found in 17 runs") {
		t.Errorf("expected the fixed scenario to pass 17 runs, got:\n%s", output)
	}
}

func TestCheckRepeatsTheSearchOfExplore(t *testing.T) {
	t.Chdir(t.TempDir())
	setFlag(t, "rapid.seed", "7")
	setRapidCheckCount(t, 1000)
	scenario := txnsim.Builtin("failures/acks-one-failover")
	report := newSimulator(t, scenario).Explore(t.Context(), txnsim.Options{Seed: 7, SkipShrink: true})
	expected := fmt.Sprintf("Found in run %d of -rapid.seed=7.", report.Runs)
	failed, output := runCheck(t, scenario)
	if !failed || !strings.Contains(output, expected) {
		t.Errorf("expected %q, got:\n%s", expected, output)
	}
}

func TestCheckRunsOnlyTheSchedulesOfAGenerator(t *testing.T) {
	t.Chdir(t.TempDir())
	setFlag(t, "rapid.seed", "1")
	setFlag(t, "rapid.nofailfile", "true")
	setRapidCheckCount(t, 100)
	scenario := txnsim.Builtin("failures/retry-duplicates").With(txnsim.Settings{"faults": "reset,hold"})
	s := newSimulator(t, scenario)
	shortHolds := rapid.Map(s.Faults(sim.Hold), func(f sim.Fault) sim.Fault {
		return sim.Fault{Kind: sim.Hold, On: f.On, For: time.Millisecond}
	})
	// The last case saves a file, which later calls would replay.
	for _, c := range []struct {
		faults     *rapid.Generator[sim.Fault]
		shouldFail bool
		expected   string
	}{
		{shortHolds, false, "no violation found in 100 runs"},
		{rapid.Just(sim.Fault{Kind: sim.Reset, Target: "broker-9"}), true, `invalid schedule: fault 1: there is no node "broker-9"`},
		{s.Faults(sim.Crash), true, "cannot generate faults of kinds [crash]"},
		{rapid.Map(s.Triggers("Prodce"), func(sim.Trigger) sim.Fault { return sim.Fault{} }), true, `an event named "Prodce"`},
		{s.Faults(sim.Reset), true, "Saved as testdata"},
	} {
		failed, output := runCheck(t, scenario, txnsim.SchedulesOf(rapid.SliceOfN(c.faults, 1, 4)))
		if failed != c.shouldFail || !strings.Contains(output, c.expected) {
			t.Errorf("failed=%v, expected %v and %q in:\n%s", failed, c.shouldFail, c.expected, output)
		}
	}
}

// newSendingScenario returns a scenario whose process sends the workload and then calls afterSend. Its
// invariant returns invariantErr.
func newSendingScenario(producerSettings app.Settings, afterSend func(*app.Process), invariantErr error) txnsim.Scenario {
	return txnsim.Scenario{Settings: txnsim.Settings{"workload.records": "8", "faults": "none"}, Protocol: app.Protocol{Name: "mine", Deploy: func(d *app.Deployment) {
		d.Topics("t")
		d.Invariant("mine", func() error { return invariantErr })
		d.Start("p", 1, func(p *app.Process) error {
			producer := p.Producer(producerSettings)
			defer producer.Close()
			for batch := range p.Batches("t") {
				for record := range batch {
					if _, err := producer.Send(record); err != nil {
						return err
					}
				}
			}
			afterSend(p)
			return nil
		})
	}}}
}

func TestApplicationFailuresAreReported(t *testing.T) {
	doNothing := func(*app.Process) {}
	repeatForever := func(step func(*app.Process)) func(*app.Process) {
		return func(p *app.Process) {
			for {
				step(p)
			}
		}
	}
	for _, c := range []struct {
		scenario txnsim.Scenario
		kind     checker.Kind
		text     string
	}{
		{newSendingScenario(nil, doNothing, errors.New("balance mismatch")), txnsim.BrokenInvariant, "balance mismatch"},
		{newSendingScenario(nil, func(*app.Process) { panic("oops") }, nil), txnsim.Panicked, "check_test.go"},
		{newSendingScenario(nil, func(*app.Process) { runtime.Goexit() }, nil), txnsim.Panicked, "Goexit"},
		{newSendingScenario(nil, repeatForever(func(p *app.Process) { p.Sleep(1e9) }), nil), checker.Stalled, "p-1 is still in Sleep"},
	} {
		r := newSimulator(t, c.scenario).Explore(t.Context(), txnsim.Options{Runs: 2})
		if r.Verdict != txnsim.Violated || r.Counterexample.Anomaly.Kind != c.kind || !strings.Contains(r.String(), c.text) {
			t.Errorf("expected %s with %q, got %v", c.kind, c.text, r)
		}
	}
}

func TestWatchdogReportsBlockedApplication(t *testing.T) {
	t.Parallel() // the watchdog takes 10 s of wall time
	release := make(chan struct{})
	defer close(release)
	r := newSimulator(t, newSendingScenario(nil, func(*app.Process) { <-release }, nil)).Explore(t.Context(), txnsim.Options{Runs: 1})
	if r.Verdict != txnsim.Violated || r.Counterexample.Anomaly.Kind != txnsim.Spinning || !strings.Contains(r.String(), "seed") {
		t.Errorf("expected a %s anomaly with its seed, got %v", txnsim.Spinning, r)
	}
}

func TestClientSettingsAreValidated(t *testing.T) {
	_, err := txnsim.New(newSendingScenario(app.Settings{"transactional.id": "x", "acks": "1"}, nil, nil))
	if err == nil || !strings.Contains(err.Error(), "requires idempotence") {
		t.Errorf("got %v, expected an error for transactional.id with acks=1", err)
	}
}

func TestSendDuringFinalReadIsNotLost(t *testing.T) {
	for delay := time.Duration(0); delay < 6*time.Millisecond; delay += 200 * time.Microsecond {
		s := newSendingScenario(nil, func(p *app.Process) {
			producer := p.Producer(app.Settings{"linger.ms": "0"})
			consumer := p.Consumer(nil)
			_ = consumer.AssignTopics("t")
			for i := range 2 {
				d, _ := producer.Send(app.Record{Topic: "t", Key: "k"})
				_, _ = d.Wait()
				// The process only polls until just after the engine first detects quiescence.
				for wakeTime := p.Now().Truncate(time.Second) + 2*time.Second + delay; i == 0 && p.Now() < wakeTime; {
					_, _ = consumer.Poll(wakeTime - p.Now())
				}
			}
		}, nil)
		r := newSimulator(t, s).Explore(t.Context(), txnsim.Options{Runs: 5})
		if r.Verdict != txnsim.OK {
			t.Fatalf("delay=%v: expected no violation, got %v", delay, r)
		}
	}
}
