package app_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/historyfile"
	"github.com/txnsim/txnsim/sim"
)

// replayAndCheckHistory replays schedule, and requires that the saved history gets the same result.
func replayAndCheckHistory(t *testing.T, scenario txnsim.Scenario, schedule txnsim.Schedule) *txnsim.Report {
	t.Helper()
	simulator, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	report, err := simulator.Replay(schedule)
	if err != nil {
		t.Fatal(err)
	}
	for i, firing := range report.Replayed.Firings {
		if !firing.Fired {
			t.Errorf("fault %d (%s) did not fire", i+1, schedule.Faults[i].Kind)
		}
	}
	var text bytes.Buffer
	if err := historyfile.Write(&text, report.Replayed.History); err != nil {
		t.Fatal(err)
	}
	file, err := historyfile.Read(&text)
	if err != nil {
		t.Fatal(err)
	}
	saved := checker.Check(file.History, simulator.Scenario().Expect...)
	if !reflect.DeepEqual(saved, report.Replayed.Result) {
		t.Errorf("result of the saved history = %+v, expected the run's result %+v", saved, report.Replayed.Result)
	}
	return report
}

// newWriterScenario calls write for each of four workload records, which are for topic a.
func newWriterScenario(write func(*app.Process, app.Record), subscriber func(*app.Process) error) txnsim.Scenario {
	deploy := func(d *app.Deployment) {
		d.Topics("a", "b")
		d.Database("db", "rows")
		d.Start("writer", 1, func(p *app.Process) error {
			for batch := range p.Batches("a") {
				for r := range batch {
					write(p, r)
				}
			}
			return nil
		})
		if subscriber != nil {
			d.Start("subscriber", 1, subscriber)
		}
	}
	return txnsim.Scenario{
		Protocol: app.Protocol{Name: "resend", Deploy: deploy},
		Settings: txnsim.Settings{"workload.records": "4"},
		Expect:   []txnsim.Guarantee{txnsim.ExactlyOnce},
	}
}

// sendRecords sends each record with a new producer, so that idempotence cannot deduplicate it.
func sendRecords(p *app.Process, records ...app.Record) {
	for _, r := range records {
		producer := p.Producer(nil)
		if _, err := producer.Send(r); err != nil {
			panic(err)
		}
		producer.Close()
	}
}

func sendRecordTwice(p *app.Process, r app.Record) { sendRecords(p, r, r) }

func TestResentRecordIsDuplicate(t *testing.T) {
	for name, c := range map[string]struct {
		write          func(*app.Process, app.Record)
		duplicateCount int
	}{
		"sent twice":                  {sendRecordTwice, 4},
		"sent twice to another topic": {func(p *app.Process, r app.Record) { sendRecordTwice(p, r.To("b")) }, 4},
		"with another key and header": {func(p *app.Process, r app.Record) {
			changed := r
			changed.Key = "other"
			changed.Headers = []app.Header{{Key: "attempt", Value: "2"}}
			sendRecords(p, r, changed)
		}, 4},
		"rebuilt from its value": {func(p *app.Process, r app.Record) {
			sendRecords(p, r, app.Record{Topic: "a", Value: strings.Clone(r.Value)})
		}, 4},
		"inserted twice": {func(p *app.Process, r app.Record) {
			_ = p.Database("db").Transact(func(tx *app.Tx) { tx.Insert("rows", r, r) })
		}, 4},
		"sent to two topics": {func(p *app.Process, r app.Record) { sendRecords(p, r, r.To("b")) }, 0},
		"with another value": {func(p *app.Process, r app.Record) {
			credit := r
			credit.Value = "1"
			r.Value = "-1"
			sendRecords(p, r, credit)
		}, 0},
		"equal numbers in another topic": {func(p *app.Process, r app.Record) { sendRecords(p, r, app.Record{Topic: "b", Value: "1"}) }, 0},
		"retried after an abort": {func(p *app.Process, r app.Record) {
			producer := p.Producer(app.Settings{"transactional.id": "id"})
			defer producer.Close()
			_ = producer.InitTransactions()
			for _, end := range []func() error{producer.AbortTransaction, producer.CommitTransaction} {
				_ = producer.BeginTransaction()
				_, _ = producer.Send(r)
				producer.Flush()
				_ = end()
			}
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			result := replayAndCheckHistory(t, newWriterScenario(c.write, nil), txnsim.Schedule{Seed: 1}).Replayed
			isOther := func(a checker.Anomaly) bool { return a.Kind != checker.Duplicate }
			if len(result.Anomalies) != c.duplicateCount || slices.ContainsFunc(result.Anomalies, isOther) || result.Undecided != nil {
				t.Errorf("expected %d duplicates, got %+v", c.duplicateCount, result.Result)
			}
		})
	}
}

func TestSubscriberMayDeduplicateResends(t *testing.T) {
	for _, deduplicates := range []bool{true, false} {
		subscriber := func(p *app.Process) error {
			consumer := p.Consumer(app.Settings{"group.id": "g", "auto.offset.reset": "earliest"})
			processed := map[string]bool{}
			err := consumer.Subscribe("a")
			for err == nil && p.Running() {
				var records []app.Record
				records, err = consumer.Poll(time.Second)
				for _, r := range records {
					if !processed[r.Value] {
						p.Process(r)
					}
					processed[r.Value] = deduplicates
				}
			}
			return err
		}
		report := replayAndCheckHistory(t, newWriterScenario(sendRecordTwice, subscriber), txnsim.Schedule{Seed: 1})
		if deduplicates {
			if report.Verdict != txnsim.OK {
				t.Errorf("expected no violation with a deduplicating subscriber, got %v", report)
			}
			continue
		}
		requireBothSends(t, report, checker.DuplicateEffect)
	}
}

// requireBothSends requires a counterexample of kind whose text includes the original send and the resend.
func requireBothSends(t *testing.T, report *txnsim.Report, kind checker.Kind) {
	t.Helper()
	c := report.Counterexample
	if c == nil || c.Anomaly.Kind != kind {
		t.Fatalf("expected a %s, got %v", kind, report)
	}
	ops := c.Result.History.Ops
	first, resent := ops[c.Anomaly.Ops[0]].Record.Value, ops[c.Anomaly.Ops[1]].Record.Value
	for _, expected := range []string{
		fmt.Sprintf("sent it again as record %d ", resent),
		fmt.Sprintf("sends record %d to a-", first),
		fmt.Sprintf("sends record %d, a copy of record %d, to a-", resent, first),
	} {
		if !strings.Contains(c.String(), expected) {
			t.Errorf("expected %q in:\n%v", expected, c)
		}
	}
}

func TestResendAfterTimeoutIsDuplicate(t *testing.T) {
	retry := func(p *app.Process, r app.Record) {
		producer := p.Producer(app.Settings{"request.timeout.ms": "1000", "delivery.timeout.ms": "1100", "retries": "1"})
		defer producer.Close()
		for {
			delivery, err := producer.Send(r)
			if err == nil {
				_, err = delivery.Wait()
			}
			if err == nil {
				return
			}
		}
	}
	holdResponse := sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "Produce", Reply: true}, For: 3 * time.Second}
	report := replayAndCheckHistory(t, newWriterScenario(retry, nil), txnsim.Schedule{Seed: 1, Faults: []sim.Fault{holdResponse}})
	requireBothSends(t, report, checker.Duplicate)
}

func TestResendAfterRestartIsDuplicate(t *testing.T) {
	scenario := newWriterScenario(nil, nil)
	scenario.Protocol.Deploy = func(d *app.Deployment) {
		d.Topics("a")
		d.Database("db")
		d.Start("writer", 1, func(p *app.Process) error {
			db := p.Database("db")
			var unconfirmed string
			_ = db.Transact(func(tx *app.Tx) { unconfirmed = tx.Get("unconfirmed") })
			if unconfirmed != "" {
				sendRecords(p, app.Record{Topic: "a", Value: unconfirmed})
			}
			for batch := range p.Batches("a") {
				for r := range batch {
					_ = db.Transact(func(tx *app.Tx) { tx.Put("unconfirmed", r.Value) })
					sendRecords(p, r)
					p.Point("Sent")
				}
			}
			return nil
		})
	}
	crash := sim.Fault{Kind: sim.Crash, Target: "writer-1", On: &sim.Trigger{Event: "Sent"}, For: time.Second}
	requireBothSends(t, replayAndCheckHistory(t, scenario, txnsim.Schedule{Seed: 1, Faults: []sim.Fault{crash}}), checker.Duplicate)
}
