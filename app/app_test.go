package app_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/sim"
)

const second = time.Second

func newSimulator(deploy func(*app.Deployment)) (*txnsim.Simulator, error) {
	return txnsim.New(txnsim.Scenario{Protocol: app.Protocol{Name: "test", Deploy: deploy}, Settings: txnsim.Settings{"workload.records": "10"}})
}

// runSchedule runs deploy under faults, with seed 1.
func runSchedule(t *testing.T, deploy func(*app.Deployment), faults ...sim.Fault) *txnsim.Result {
	t.Helper()
	s, err := newSimulator(deploy)
	if err != nil {
		t.Fatal(err)
	}
	result, err := s.Run(txnsim.Schedule{Seed: 1, Faults: faults})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// formatMeasurements returns the run's measurements as "node name".
func formatMeasurements(r *txnsim.Result) string {
	var all []string
	for _, m := range r.Measurements {
		all = append(all, m.Node+" "+m.Name)
	}
	return strings.Join(all, ", ")
}

// listAnomalyKinds returns the kinds of r's anomalies, without consecutive repeats.
func listAnomalyKinds(r *txnsim.Result) (all []checker.Kind) {
	for _, a := range r.Anomalies {
		all = append(all, a.Kind)
	}
	return slices.Compact(all)
}

func TestFaultsDetermineProcessLifecycle(t *testing.T) {
	main := func(p *app.Process) error {
		p.Measure("starts as "+p.Name, 1)
		defer func() {
			p.Sleep(0)
			p.Measure("ends", 1)
		}()
		p.Sleep(3 * second)
		if p.Now() < 4*second && p.Index == 1 {
			return errors.New("failed")
		}
		return nil
	}
	for _, c := range []struct {
		name      string
		instances int
		stateful  bool
		fault     sim.Fault
		expected  string
	}{
		{"a crash runs no deferred call", 1, false, sim.Fault{Kind: sim.Crash, For: second}, "a-1 starts as a-1, a-1 starts as a-1, a-1 ends"},
		{"a zombie shares its name", 1, false, sim.Fault{Kind: sim.Twin, For: 5 * second}, "a-1 starts as a-1, a-1b starts as a-1, a-1b ends, a-1 ends"},
		{"an instance joins", 1, false, sim.Fault{Kind: sim.Join}, "a-1 starts as a-1, a-2 starts as a-2, a-1 ends, a-2 ends"},
		{"a stateful set rejects join", 1, true, sim.Fault{Kind: sim.Join}, "a-1 starts as a-1, a-1 ends"},
		{"the last instance rejects leave", 1, false, sim.Fault{Kind: sim.Leave}, "a-1 starts as a-1, a-1 ends"},
		{"a stateful set rejects leave, and an error causes a restart", 2, true, sim.Fault{Kind: sim.Leave, Target: "a-2"},
			"a-1 starts as a-1, a-2 starts as a-2, a-1 ends, a-2 ends, a-2 starts as a-2, a-2 ends"},
	} {
		c.fault.At = 1500 * time.Millisecond
		if c.fault.Target == "" {
			c.fault.Target = "a-1"
		}
		result := runSchedule(t, func(d *app.Deployment) {
			if c.stateful {
				d.StartStateful("a", c.instances, main)
			} else {
				d.Start("a", c.instances, main)
			}
		}, c.fault)
		// A stateful application rejects join and leave, and the only instance rejects leave.
		shouldFire := !c.stateful && c.fault.Kind != sim.Leave
		if result.Firings[0].Fired != shouldFire {
			t.Errorf("%s: Fired = %t, expected %t", c.name, result.Firings[0].Fired, shouldFire)
		}
		actual := formatMeasurements(result)
		if actual != c.expected {
			t.Errorf("%s: got %q, expected %q", c.name, actual, c.expected)
		}
	}
}

type ping struct{ responder string }

func (*ping) Name() string { return "Ping" }

func TestAskHandlesServerFaults(t *testing.T) {
	deploy := func(d *app.Deployment) {
		d.Start("server", 1, func(p *app.Process) error {
			for p.Running() {
				m, respond := p.Receive(time.Minute)
				if m != nil {
					m.(*ping).responder = p.Name
					p.Measure("responds", 1)
					respond()
				}
			}
			return nil
		})
		d.Start("client", 1, func(p *app.Process) error {
			p.Sleep(2 * second)
			m := &ping{}
			err := p.Ask("server-1", m)
			if errors.Is(err, app.ErrUnanswered) {
				p.Measure("times out", 1)
			} else {
				p.Measure("receives from "+m.responder, 1)
			}
			return nil
		})
	}
	for expected, fault := range map[string]sim.Fault{
		"server-1 responds, client-1 receives from server-1":  {Kind: sim.Restart, Target: "server-1", At: second},
		"server-1b responds, client-1 receives from server-1": {Kind: sim.Twin, Target: "server-1", At: second, For: 5 * second},
		"client-1 times out":                    {Kind: sim.Crash, Target: "server-1", At: second, For: 5 * second},
		"client-1 times out, server-1 responds": {Kind: sim.Hold, On: &sim.Trigger{Event: "Ping"}, For: 20 * second},
	} {
		r := runSchedule(t, deploy, fault)
		if !r.Firings[0].Fired {
			t.Errorf("the %s fault did not fire", fault.Kind)
		}
		if formatMeasurements(r) != expected || r.Verdict() != txnsim.OK {
			t.Errorf("under a %s: got %q and %v, expected %q", fault.Kind, formatMeasurements(r), r.Anomalies, expected)
		}
	}
}

func TestExpectationsYieldAnomalies(t *testing.T) {
	requireAtomic := func(d *app.Deployment) { d.AllOrNothing("a", "b") }
	for name, c := range map[string]struct {
		expectation func(*app.Deployment)
		tables      []string
		prepare     bool
		expected    []checker.Kind
	}{
		"both halves":      {expectation: requireAtomic, tables: []string{"a", "b"}},
		"neither half":     {expectation: requireAtomic},
		"one half":         {expectation: requireAtomic, tables: []string{"b"}, expected: []checker.Kind{checker.TornTransaction}},
		"one half twice":   {expectation: requireAtomic, tables: []string{"a", "b", "b"}, expected: []checker.Kind{checker.DuplicateEffect}},
		"left in doubt":    {expectation: requireAtomic, tables: []string{"a", "b"}, prepare: true, expected: []checker.Kind{checker.StuckPartition, checker.Stalled}},
		"unprocessed rows": {expectation: func(d *app.Deployment) { d.MustProcess("relay", "a") }, tables: []string{"a"}, expected: []checker.Kind{checker.Unprocessed}},
		"a broken invariant": {
			expectation: func(d *app.Deployment) { d.Invariant("never", func() error { return errors.New("no") }) }, expected: []checker.Kind{txnsim.BrokenInvariant},
		},
	} {
		r := runSchedule(t, func(d *app.Deployment) {
			d.Database("db", "a", "b")
			c.expectation(d)
			d.Start("service", 2, func(p *app.Process) (err error) {
				db := p.Database("db")
				for requests := range p.Requests() {
					tx := db.Begin()
					for _, table := range c.tables {
						tx.Insert(table, requests...)
					}
					if c.prepare {
						err = tx.Prepare(requests[0].Value)
					} else {
						err = tx.Commit()
					}
				}
				return err
			})
		})
		if !slices.Equal(listAnomalyKinds(r), c.expected) || !c.prepare && r.Stats.Records != int64(10*len(c.tables)) {
			t.Errorf("%s: found %v in %d records, expected %v", name, r.Anomalies, r.Stats.Records, c.expected)
		}
	}
}

func TestInvalidDeploymentsAreRejected(t *testing.T) {
	idle := func(*app.Process) error { return nil }
	for expected, deploy := range map[string]func(*app.Deployment){
		"starts no process":                   func(*app.Deployment) {},
		"the name must be unique":             func(d *app.Deployment) { d.Start("a", 1, idle); d.Start("a", 1, idle) },
		`key "app.x" is not declared`:         func(d *app.Deployment) { d.Param("app.x") },
		`name "db" is already used by a node`: func(d *app.Deployment) { d.Database("db"); d.Database("db") },
		`table name "t" is already used`:      func(d *app.Deployment) { d.Topics("t"); d.Database("db", "t") },
		`name "t" is already used by a table`: func(d *app.Deployment) { d.Database("db", "t"); d.Topics("t") },
		`no topic or table "x" has been`:      func(d *app.Deployment) { d.AllOrNothing("x") },
		`no topic or table "gone" has been`:   func(d *app.Deployment) { d.MustProcess("g", "gone") },
	} {
		_, err := newSimulator(deploy)
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
	for expected, main := range map[string]func(*app.Process){
		`no database "other"`:             func(p *app.Process) { p.Database("other") },
		`has no table "x"`:                func(p *app.Process) { p.Database("db").Begin().Insert("x") },
		"already has an open transaction": func(p *app.Process) { db := p.Database("db"); db.Begin(); db.Begin() },
		"not returned by After":           func(p *app.Process) { _ = p.Database("db").Mark(app.Record{Topic: "t"}) },
		"must not be empty":               func(p *app.Process) { _ = p.Database("db").Begin().Prepare("") },
		`no instance "db"`:                func(p *app.Process) { _ = p.Ask("db", &ping{}) },
		`has the value "x"`:               func(p *app.Process) { p.Age("x") },
		"must come from a poll":           func(p *app.Process) { p.Process(app.Record{}) },
	} {
		r := runSchedule(t, func(d *app.Deployment) {
			d.Database("db", "t")
			d.Start("a", 1, func(p *app.Process) error {
				main(p)
				return nil
			})
		})
		if len(r.Anomalies) != 1 || r.Anomalies[0].Kind != txnsim.Panicked || !strings.Contains(r.Anomalies[0].Text, expected) {
			t.Errorf("got %v, expected a panic with %q", r.Anomalies, expected)
		}
	}
}
