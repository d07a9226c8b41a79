//go:build browser

package browser

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/sim"
)

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// loadSchedule loads a scenario and a written schedule that violates it.
func loadSchedule(name string) *txnsim.File {
	return requireValue(txnsim.Load("../../internal/explain/timeline/testdata/" + name + ".yaml"))
}

func replayFile(f *txnsim.File, s txnsim.Scenario) *txnsim.Timeline {
	return requireValue(requireValue(f.Replay(s)).Timeline())
}

func newFailureTimeline(name string) *txnsim.Timeline {
	f := loadSchedule(name)
	return replayFile(f, f.Scenario)
}

// newComparedTimeline returns the failing run beside the run with the scenario's fix.
func newComparedTimeline(name string) *txnsim.Timeline {
	f := loadSchedule(name)
	return replayFile(f, f.Scenario).Beside(replayFile(f, f.Scenario.Fixed()))
}

// replayTimeline replays schedule under s, and requires that at least one fault fires.
func replayTimeline(t testing.TB, s txnsim.Scenario, schedule txnsim.Schedule) *txnsim.Timeline {
	t.Helper()
	report := requireValue(requireValue(txnsim.New(s)).Replay(schedule))
	if report.Stats.FaultsFired == 0 {
		t.Fatalf("scenario %s: none of %v fired", s.Name, schedule.Faults)
	}
	return requireValue(report.Timeline())
}

func captureOutput(write func(io.Writer) error) string {
	var b strings.Builder
	if err := write(&b); err != nil {
		panic(err)
	}
	return b.String()
}

// newMarkupTimeline returns a run that has HTML in every user-supplied string, and ends in a panic.
func newMarkupTimeline(t testing.TB) *txnsim.Timeline {
	const markup = "</script><img src=x onerror=\"document.title='ran'\">&amp;\x01"
	deployWriter := func(d *app.Deployment) {
		d.Topics("events")
		d.Database("db")
		d.Start("writer", 1, func(p *app.Process) error {
			producer := p.Producer(app.Settings{"transactional.id": markup})
			if err := producer.InitTransactions(); err != nil {
				return err
			}
			if err := p.Database("db").Transact(func(tx *app.Tx) { tx.Put(markup, markup) }); err != nil {
				return err
			}
			p.Logf("says %s", markup)
			p.Logf("says %s", strings.Repeat("é", 5000))
			panic(markup)
		})
	}
	s := txnsim.Scenario{Name: markup, About: markup, Protocol: app.Protocol{Name: "markup", Deploy: deployWriter}}
	return replayTimeline(t, s, txnsim.Schedule{Faults: []sim.Fault{{Kind: sim.Pause, Target: "broker-1", For: time.Millisecond}}})
}

// newLargeTimeline returns a run with at least 100,000 steps.
func newLargeTimeline(t testing.TB) *txnsim.Timeline {
	s := txnsim.Builtin("consume-transform-produce").With(txnsim.Settings{"workload.records": "4500"})
	crash := sim.Fault{Kind: sim.Crash, Target: "broker-1", At: 5 * time.Second, For: time.Second}
	return replayTimeline(t, s, txnsim.Schedule{Faults: []sim.Fault{crash}})
}
