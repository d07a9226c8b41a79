//go:build unix

package main

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/directed"
	"github.com/txnsim/txnsim/sim"
)

func init() { maps.Copy(explicitProbes, multiFaultProbes) }

var (
	oneConsumer  = txnsim.Settings{"workload.consumers": "1"}
	secondEndTxn = &sim.Trigger{Event: "EndTxn", From: "producer-1", Nth: 2}
)

var multiFaultProbes = map[string]directed.Probe{
	// The first database transaction fails, and the consumer crashes after the first offset commit of the fallback.
	"batch-fallback": newFixedProbe(oneConsumer,
		sim.Fault{Kind: sim.Reset, Target: "consumer-1", Peers: []string{"db"}, On: &sim.Trigger{Event: "COMMIT"}},
		sim.Fault{Kind: sim.Crash, Target: sim.Receiver, On: &sim.Trigger{Event: "OffsetCommit", Reply: true}, For: time.Second},
	),
	// The importer crashes twice, and between the crashes stores one poll that lacks a partition.
	"importer-checkpoint": newFixedProbe(nil,
		sim.Fault{Kind: sim.Crash, Target: "importer-1", On: &sim.Trigger{Event: "COMMIT", Reply: true, Nth: 10}, For: 10 * time.Millisecond},
		sim.Fault{Kind: sim.Crash, Target: "importer-1", On: &sim.Trigger{Event: "COMMIT", Reply: true, Nth: 12}, For: 10 * time.Millisecond},
	),
	// A transaction is aborted, its retry commits, and the next transaction is aborted too.
	"processor-retry": newFixedProbe(onePartition.With(oneConsumer).With(txnsim.Settings{"workload.records": "40", "workload.interval.ms": "20000"}),
		newSlowTransaction(2), newSlowTransaction(4),
	),
	// The coordinator shrinks the ISR to itself, acknowledges a commit, and loses its disk.
	"transactions-broker-setting": newFixedProbe(onePartition.With(txnsim.Settings{"app.abort.one.in": "0"}),
		sim.Fault{Kind: sim.Partition, Target: sim.Receiver, Peers: []string{leader, firstFollower, secondFollower}, On: secondEndTxn, For: 55 * time.Second},
		sim.Fault{Kind: sim.Wipe, Target: sim.Receiver, On: secondEndTxn, At: 50 * time.Second, For: time.Second},
	),
}

// newSlowTransaction returns a fault that makes the processor's nth transaction exceed transaction.timeout.ms.
func newSlowTransaction(nth int) sim.Fault {
	trigger := &sim.Trigger{Event: "BeginTransaction", Nth: nth}
	return sim.Fault{Kind: sim.Partition, Target: "processor-1", Peers: []string{leader}, On: trigger, For: 72 * time.Second}
}

func TestMultiFaultSchedulesNeedEveryFault(t *testing.T) {
	for _, r := range multiFaultRows {
		t.Run(r.name, func(t *testing.T) {
			probe := multiFaultProbes[r.name]
			r.settings = r.settings.With(probe.Workload(nil))
			scenario := r.buildScenario()
			for seed := range uint64(probe.MaxAttempts) {
				schedule := probe.Schedule(nil, seed)
				if runSchedule(t, scenario, schedule) != txnsim.Violated {
					continue
				}
				verdict := runSchedule(t, scenario.Fixed(), schedule)
				if verdict != txnsim.OK {
					t.Errorf("seed %d: verdict with the fix = %s, expected OK", seed, verdict)
				}
				for i := range schedule.Faults {
					verdict = runSchedule(t, scenario, txnsim.Schedule{Seed: seed, Faults: slices.Delete(slices.Clone(schedule.Faults), i, i+1)})
					if verdict != txnsim.OK {
						t.Errorf("seed %d: verdict without fault %d = %s, expected OK", seed, i, verdict)
					}
				}
				return
			}
			t.Errorf("none of %d seeds violated a guarantee", probe.MaxAttempts)
		})
	}
}

func runSchedule(t *testing.T, scenario txnsim.Scenario, schedule txnsim.Schedule) txnsim.Verdict {
	t.Helper()
	simulator, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	result, err := simulator.Run(schedule)
	if err != nil {
		t.Fatal(err)
	}
	return result.Verdict()
}
