package app_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/protocols"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// runPipeline feeds the records "1" to "10" to one partition of the topic "in", and checks every guarantee.
// deploy starts the reader. The topic "dead" and the database "db", with the table "t", exist.
func runPipeline(t *testing.T, deploy func(*app.Deployment), faults ...sim.Fault) *txnsim.Result {
	t.Helper()
	protocol := app.Protocol{Name: "test", Deploy: func(d *app.Deployment) {
		d.Topics("in", "dead")
		d.Database("db", "t")
		d.Start("producer", 1, protocols.NewWorkloadProducer("in"))
		deploy(d)
	}}
	settings := txnsim.Settings{"workload.records": "10", "workload.partitions": "1", "consumer.auto.offset.reset": "earliest"}
	s, err := txnsim.New(txnsim.Scenario{Protocol: protocol, Settings: settings, Expect: checker.Guarantees()})
	if err != nil {
		t.Fatal(err)
	}
	result, err := s.Run(txnsim.Schedule{Seed: 1, Faults: faults})
	if err != nil {
		t.Fatal(err)
	}
	if slices.ContainsFunc(result.Firings, func(f sim.Firing) bool { return !f.Fired }) {
		t.Fatalf("firings = %+v, expected every fault to fire", result.Firings)
	}
	return result
}

// requireAnomalyKinds also requires that every guarantee is decided.
func requireAnomalyKinds(t *testing.T, result *txnsim.Result, expected ...checker.Kind) {
	t.Helper()
	if !slices.Equal(listAnomalyKinds(result), expected) || len(result.Undecided) > 0 {
		t.Fatalf("anomalies = %v and undecided = %v, expected the kinds %v", result.Anomalies, result.Undecided, expected)
	}
}

// startHandler starts the application "a", which calls handle for each record of "in".
func startHandler(d *app.Deployment, policy app.ErrorPolicy, handle func(*app.Process, *app.DB, app.Record) error) {
	d.Start("a", 1, func(p *app.Process) error {
		db := p.Database("db")
		return p.HandleRecords("g", "in", policy, func(r app.Record) error { return handle(p, db, r) })
	})
}

func formatValues(records []app.Record) string {
	values := make([]string, len(records))
	for i, r := range records {
		values[i] = r.Value
	}
	return strings.Join(values, " ")
}

func TestFinalInvariantReadsCommittedStateAndNamesSubjects(t *testing.T) {
	var actual string
	result := runPipeline(t, func(d *app.Deployment) {
		startHandler(d, app.ErrorPolicy{}, func(_ *app.Process, db *app.DB, r app.Record) error {
			aborted := db.Begin()
			aborted.Insert("t", r)
			aborted.Put("row/aborted", r.Value)
			aborted.Rollback()
			r.Value += "!"
			return db.Transact(func(tx *app.Tx) {
				tx.Insert("t", r)
				tx.Put("row/last", r.Value)
				tx.Put("other", r.Value)
			})
		})
		d.FinalInvariant("fails", func(s *app.FinalState) error {
			inputs := s.ListRecords("in")
			actual = fmt.Sprint(formatValues(inputs), "; ", formatValues(s.ListRecords("t")), "; ", s.ListRows("db", "row/"))
			return app.WithRows(app.WithRecords(errors.New("failed"), inputs[0]), "other")
		})
	})
	if expected := "1 2 3 4 5 6 7 8 9 10; 1! 2! 3! 4! 5! 6! 7! 8! 9! 10!; [{row/last 10!}]"; actual != expected {
		t.Errorf("final state = %q, expected %q", actual, expected)
	}
	requireAnomalyKinds(t, result, txnsim.BrokenInvariant)
	if subjects := result.Anomalies[0].Subjects; !slices.Equal(subjects, []subject.Subject{subject.Record(1), subject.Row("other")}) {
		t.Errorf("subjects = %v, expected record 1 and the row \"other\"", subjects)
	}
}

func TestFinalInvariantFailsOnUnknownName(t *testing.T) {
	for _, read := range []func(*app.FinalState){
		func(s *app.FinalState) { s.ListRecords("typo") },
		func(s *app.FinalState) { s.ListRows("typo", "") },
	} {
		result := runPipeline(t, func(d *app.Deployment) {
			d.FinalInvariant("passes", func(s *app.FinalState) error {
				read(s)
				return nil
			})
		})
		if len(result.Anomalies) != 1 || !strings.Contains(result.Anomalies[0].Text, `"typo"`) {
			t.Errorf("anomalies = %v, expected one that quotes the name", result.Anomalies)
		}
	}
}

func TestFailedAssertionEndsRunImmediately(t *testing.T) {
	result := runPipeline(t, func(d *app.Deployment) {
		startHandler(d, app.ErrorPolicy{}, func(p *app.Process, _ *app.DB, r app.Record) error {
			p.Assertf(r.Value != "3", "%v is unexpected", r)
			p.Measure(r.Value, 1)
			return nil
		})
	})
	if len(result.Anomalies) != 1 || formatMeasurements(result) != "a-1 1, a-1 2" {
		t.Fatalf("anomalies = %v and measurements = %q, expected one anomaly after two records", result.Anomalies, formatMeasurements(result))
	}
	anomaly := result.Anomalies[0]
	hasMessage := anomaly.Text == "an assertion of a-1 failed: record 3 is unexpected"
	if anomaly.Kind != txnsim.BrokenInvariant || !hasMessage || !slices.Contains(anomaly.Subjects, subject.Record(3)) {
		t.Errorf("anomaly = %+v, expected a broken invariant with the message and record 3", anomaly)
	}
}

func TestTransactionalEffectFollowsCommitOutcome(t *testing.T) {
	crashBeforeCommit := sim.Fault{Kind: sim.Crash, Target: "a-1", On: &sim.Trigger{Event: "Commit", Nth: 3}, For: second}
	lostCommitResponse := sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "COMMIT", Reply: true, Nth: 3}, For: 20 * time.Second}
	for name, c := range map[string]struct {
		isIdempotent bool
		fault        sim.Fault
		count        string
		expected     []checker.Kind
	}{
		"a rollback has no effect":       {true, crashBeforeCommit, "10", nil},
		"an unknown outcome is resolved": {true, lostCommitResponse, "10", nil},
		"a repeated increment is found":  {false, lostCommitResponse, "11", []checker.Kind{checker.DuplicateEffect}},
	} {
		t.Run(name, func(t *testing.T) {
			var finalCount string
			requireAnomalyKinds(t, runPipeline(t, func(d *app.Deployment) {
				startHandler(d, app.ErrorPolicy{}, func(_ *app.Process, db *app.DB, r app.Record) error {
					return db.Transact(func(tx *app.Tx) {
						if tx.Create("seen/"+r.Value, "true") || !c.isIdempotent {
							count, _ := strconv.Atoi(tx.Get("count"))
							tx.Put("count", strconv.Itoa(count+1))
							tx.Process(r)
						}
					})
				})
				d.FinalInvariant("count", func(s *app.FinalState) error {
					finalCount = s.ListRows("db", "count")[0].Value
					return nil
				})
			}, c.fault), c.expected...)
			if finalCount != c.count {
				t.Errorf("count = %s, expected %s", finalCount, c.count)
			}
		})
	}
}
