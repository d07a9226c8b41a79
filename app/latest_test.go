package app_test

import (
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// newLatestScenario produces for about 20 s, which includes the group's first assignment.
func newLatestScenario(groupProtocol string) txnsim.Scenario {
	return txnsim.Builtin("consume").With(txnsim.Settings{
		"consumer.auto.offset.reset": "latest", "consumer.group.protocol": groupProtocol,
		"workload.consumers": "1", "workload.producers": "1",
		"workload.records": "400", "workload.records.per.transaction": "1", "workload.interval.ms": "50",
	})
}

func TestLatestExemptsRecordsBeforeFirstAssignment(t *testing.T) {
	for _, groupProtocol := range []string{"classic", "consumer"} {
		totalExemptCount := 0
		for seed := range uint64(8) {
			// A record every millisecond falls between the assignment and the reset.
			scenario := newLatestScenario(groupProtocol).With(txnsim.Settings{
				"workload.interval.ms": "1", "producer.linger.ms": "0", "broker.group.initial.rebalance.delay.ms": "100",
			})
			report := replayAndCheckHistory(t, scenario, txnsim.Schedule{Seed: seed})
			exemptCount := report.Replayed.NotOwed["workers"]
			if report.Verdict != txnsim.OK || exemptCount == 400 {
				t.Errorf("%s protocol, seed %d: %d exempt records: %v", groupProtocol, seed, exemptCount, report)
			}
			totalExemptCount += exemptCount
		}
		if totalExemptCount == 0 {
			t.Errorf("%s protocol: no record was sent before the first assignment", groupProtocol)
		}
	}
}

func TestLatestLosesRecordsSkippedAfterFirstAssignment(t *testing.T) {
	listOffsets := &sim.Trigger{Event: "ListOffsets", From: "consumer-1"}
	for name, c := range map[string]struct {
		fault    sim.Fault
		settings txnsim.Settings
	}{
		"late reset":                    {fault: sim.Fault{Kind: sim.Hold, On: listOffsets, For: 5 * time.Second}},
		"crash before the reset":        {fault: sim.Fault{Kind: sim.Crash, Target: "consumer-1", On: listOffsets, For: time.Second}},
		"crash before the first commit": {fault: sim.Fault{Kind: sim.Crash, Target: "consumer-1", On: &sim.Trigger{Event: "Process"}, For: time.Second}},
		"added partition":               {fault: sim.Fault{Kind: kafka.AddPartitionsFault, Target: "events", At: 8 * time.Second}, settings: txnsim.Settings{"producer.metadata.max.age.ms": "100"}},
		"offset out of range": {
			fault:    sim.Fault{Kind: sim.Pause, Target: "consumer-1", At: 8 * time.Second, For: 25 * time.Second},
			settings: txnsim.Settings{"topic.retention.ms": "2000", "broker.log.retention.check.interval.ms": "500"},
		},
	} {
		for _, groupProtocol := range []string{"classic", "consumer"} {
			t.Run(name+"/"+groupProtocol, func(t *testing.T) {
				scenario := newLatestScenario(groupProtocol).With(c.settings)
				report := replayAndCheckHistory(t, scenario, txnsim.Schedule{Seed: 1})
				if report.Verdict != txnsim.OK {
					t.Fatalf("with no fault: %v", report)
				}
				report = replayAndCheckHistory(t, scenario, txnsim.Schedule{Seed: 1, Faults: []sim.Fault{c.fault}})
				if !slices.Contains(listAnomalyKinds(report.Replayed), checker.Unprocessed) {
					t.Errorf("expected an unprocessed record: %v", report)
				}
			})
		}
	}
}

func TestEarliestExemptsNoRecord(t *testing.T) {
	scenario := newLatestScenario("classic").With(txnsim.Settings{"consumer.auto.offset.reset": "earliest"})
	report := replayAndCheckHistory(t, scenario, txnsim.Schedule{Seed: 1})
	if report.Verdict != txnsim.OK || len(report.Replayed.History.GroupStarts) > 0 {
		t.Errorf("expected a pass with no GroupStarts, got %v: %v", report.Replayed.History.GroupStarts, report)
	}
}
