//go:build unix

package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/directed"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// newFixedProbe returns a probe with the same faults in every attempt. The seed of an attempt also
// determines the replica assignment, so faults that name brokers match only some attempts.
func newFixedProbe(workload txnsim.Settings, faults ...sim.Fault) directed.Probe {
	return directed.Probe{
		MaxAttempts: 60,
		Workload:    func(*config.Config) txnsim.Settings { return workload },
		Schedule: func(_ *config.Config, seed uint64) txnsim.Schedule {
			return txnsim.Schedule{Seed: seed, Faults: faults}
		},
	}
}

// The schedules for replication defects expect the replicas in this order.
const leader, firstFollower, secondFollower = "broker-1", "broker-2", "broker-3"

var (
	onePartition     = txnsim.Settings{"workload.partitions": "1", "workload.producers": "1"}
	oneRecord        = onePartition.With(txnsim.Settings{"workload.records": "1"})
	firstAck         = &sim.Trigger{Event: "Produce", Reply: true}
	lateOffsetCommit = &sim.Trigger{Event: "TxnOffsetCommit", Nth: 14}
	newLeaderExpands = &sim.Trigger{Event: "ExpandIsr", From: firstFollower}
)

// explicitProbes has the schedules of the rows for which package directed has none.
var explicitProbes = map[string]directed.Probe{
	// A follower never receives the new high watermark, truncates to the old one at
	// an election, and is elected leader before it can fetch.
	"hw-truncation": newFixedProbe(oneRecord,
		sim.Fault{Kind: sim.Partition, Target: secondFollower, Peers: []string{leader, firstFollower}, On: firstAck, For: 3 * time.Second},
		sim.Fault{Kind: sim.Restart, Target: leader, On: firstAck, At: 100 * time.Millisecond, For: 5 * time.Second},
		sim.Fault{Kind: sim.Restart, Target: firstFollower, On: firstAck, At: time.Second, For: 5 * time.Second},
	),
	// The second follower is outside the ISR, and the first is elected with a stale high watermark.
	// The second joins the ISR at that offset, loses the fetch response, and is elected.
	"early-isr-join": newFixedProbe(oneRecord,
		sim.Fault{Kind: sim.Restart, Target: secondFollower, For: time.Second},
		sim.Fault{Kind: sim.Partition, Target: secondFollower, Peers: []string{leader}, For: 15 * time.Second},
		sim.Fault{Kind: sim.Partition, Target: firstFollower, Peers: []string{leader}, On: firstAck, For: 6 * time.Second},
		sim.Fault{Kind: sim.Restart, Target: leader, On: firstAck, At: 5 * time.Second, For: 10 * time.Second},
		sim.Fault{Kind: sim.Partition, Target: secondFollower, Peers: []string{firstFollower}, On: newLeaderExpands, For: 5 * time.Second},
		sim.Fault{Kind: sim.Restart, Target: firstFollower, On: newLeaderExpands, At: 100 * time.Millisecond, For: 5 * time.Second},
	),
	// The second follower has records that the first lacks. It misses the election of the
	// first and the re-election of the old leader, and then resumes fetching at its own log end offset.
	"zombie-follower": newFixedProbe(onePartition,
		sim.Fault{Kind: sim.Partition, Target: secondFollower, Peers: []string{"controller"}, At: time.Second, For: 30 * time.Second},
		sim.Fault{Kind: sim.Partition, Target: firstFollower, Peers: []string{leader}, At: 2 * time.Second, For: 3 * time.Second},
		sim.Fault{Kind: sim.Partition, Target: secondFollower, Peers: []string{leader}, At: 4 * time.Second, For: 16 * time.Second},
		sim.Fault{Kind: sim.Restart, Target: leader, At: 4 * time.Second, For: time.Second},
		sim.Fault{Kind: sim.Restart, Target: firstFollower, At: 18 * time.Second, For: time.Second},
	),
	// The pauses exceed session.timeout.ms, but not transaction.timeout.ms.
	"zombie-offset-commit": newFixedProbe(nil,
		sim.Fault{Kind: sim.Pause, Target: sim.Sender, On: &sim.Trigger{Event: "BeginTransaction"}, For: 55 * time.Second},
	),
	"unstable-offset-fetch": newFixedProbe(nil,
		sim.Fault{Kind: sim.Pause, Target: sim.Sender, On: &sim.Trigger{Event: "CommitTransaction"}, For: 55 * time.Second},
	),
	// The consumer stays connected to the former coordinator, while the producer commits at the new one. A
	// transaction then exceeds transaction.timeout.ms. Each restart moves the group, which
	// renews the member's session there, so the processor can still commit after its rewind.
	"stale-coordinator-rewind": newFixedProbe(
		onePartition.With(txnsim.Settings{
			"workload.consumers": "1", "workload.records": "16", "workload.records.per.transaction": "1", "workload.interval.ms": "2000",
		}),
		sim.Fault{Kind: sim.Partition, Target: leader, Peers: []string{"controller", firstFollower, secondFollower}, At: 8 * time.Second, For: 2 * time.Minute},
		sim.Fault{Kind: sim.Partition, Target: "processor-1", Peers: []string{firstFollower, secondFollower}, On: lateOffsetCommit, For: 72 * time.Second},
		sim.Fault{Kind: sim.Restart, Target: firstFollower, On: lateOffsetCommit, At: 10 * time.Second, For: time.Second},
		sim.Fault{Kind: sim.Restart, Target: secondFollower, On: lateOffsetCommit, At: 45 * time.Second, For: time.Second},
	),
	// The cursor of the relay advances past the id of a row whose commit is delayed.
	"outbox-cursor": newFixedProbe(nil,
		sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "COMMIT", From: "service-1", Nth: 3}, For: 3 * time.Second},
	),
	// The job is restored without a worker that has an open transaction.
	"sink-aborts-survivors": newFixedProbe(nil,
		sim.Fault{Kind: sim.Crash, Target: sim.Sender, On: &sim.Trigger{Event: "Produce", From: "worker-2", Nth: 3}, At: 10 * time.Millisecond, For: 2 * time.Minute},
	),
	// The coordinator crashes after one database has committed.
	"xa-recovery-aborts": newFixedProbe(nil,
		sim.Fault{Kind: sim.Crash, Target: sim.Receiver, On: &sim.Trigger{Event: "COMMIT PREPARED", Reply: true}, For: time.Second},
	),
	// A zombie commits its rows after its replacement has aborted the prepared transaction.
	"kafka-2pc-unfenced": newFixedProbe(oneRecord,
		sim.Fault{Kind: sim.Twin, Target: sim.Receiver, On: firstAck, For: 20 * time.Second},
	),
	// The only consumer crashes before it commits, and is down for longer than app.dedupe.ttl.ms.
	"dedupe-ttl": newFixedProbe(txnsim.Settings{"workload.consumers": "1"},
		sim.Fault{Kind: sim.Crash, Target: sim.Sender, On: &sim.Trigger{Event: "CommitSync"}, For: 130 * time.Second},
	),
}

func listProbes(r row) []directed.Probe {
	if probe, ok := explicitProbes[r.name]; ok {
		return []directed.Probe{probe}
	}
	protocols := []string{r.builtin}
	if r.builtin == "idempotent-consumer" {
		protocols = []string{"produce", "consume"} // it has the nodes of both
	}
	return slices.DeleteFunc(directed.ListProbes(r.defect), func(p directed.Probe) bool { return !slices.Contains(protocols, p.Protocol) })
}

// A row that no schedule reaches under the default fault budget and timeouts would always be a miss.
func TestEveryRowIsReachable(t *testing.T) {
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			for _, fastForward := range []bool{false, true} {
				_, isMultiFault := multiFaultProbes[r.name]
				if fastForward && isMultiFault {
					continue // these schedules are written for the timing without FastForward
				}
				if !slices.ContainsFunc(listProbes(r), func(probe directed.Probe) bool { return reachesRow(t, r, probe, fastForward) }) {
					t.Errorf("none of %d probes caused the row's violation with FastForward=%t", len(listProbes(r)), fastForward)
				}
			}
		})
	}
}

func reachesRow(t *testing.T, r row, probe directed.Probe, fastForward bool) bool {
	workload := probe.Workload(parseConfig(t, r))
	for key := range workload {
		if !strings.HasPrefix(key, "workload.") && !strings.HasPrefix(key, "app.") {
			t.Fatalf("the probe sets %s, expected only workload.* and app.* settings", key)
		}
	}
	r.settings = workload.With(r.settings)
	simulator, err := txnsim.New(r.buildScenario())
	if err != nil {
		t.Fatal(err)
	}
	cfg := parseConfig(t, r)
	for seed := range uint64(probe.MaxAttempts) {
		schedule := probe.Schedule(cfg, seed)
		schedule.FastForward = fastForward
		result, err := simulator.Run(schedule)
		if err != nil {
			t.Fatal(err)
		}
		if result.Verdict() != txnsim.Violated {
			continue
		}
		isCause, err := r.isCauseOf(result)
		if err != nil {
			t.Fatal(err)
		}
		if isCause {
			t.Logf("seed %d, workload %v: %s", seed, workload, result.Anomalies[0].Kind)
			return true
		}
	}
	return false
}

func parseConfig(t *testing.T, r row) *config.Config {
	scenario := r.buildScenario()
	cfg, err := config.Parse(scenario.Settings, scenario.Protocol.Params...)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}
