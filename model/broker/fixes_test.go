package broker_test

import (
	"path/filepath"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/config"
)

// idealisedFixes maps a saved counterexample to the feature flag that removes its defect.
var idealisedFixes = map[string]config.Feature{
	"late-end-txn":             config.RejectLateEndTxn,
	"late-produce-joins-next":  config.RejectLateProduce,
	"late-marker":              config.RejectLateMarker,
	"first-batch-overtaken":    config.RejectOvertakingFirstBatch,
	"restart-forgets-batches":  config.SnapshotAllBatches,
	"expiry-renumbers-batches": config.FailBatchesAfterExpiry,
	"false-truncation":         config.ConfirmLeadershipOnTruncation,
	"deposed-leader-renumbers": config.ConfirmLeadershipOnSequenceError,
	"forgotten-isr-expansion":  config.KeepPendingISR,
	"stale-follower-offset":    config.ResetFollowersOnEpochGap,
}

func loadCounterexample(t *testing.T, name string) *txnsim.File {
	t.Helper()
	file, err := txnsim.Load(filepath.Join("..", "..", "experiments", "failures", "testdata", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func runSchedule(t *testing.T, scenario txnsim.Scenario, schedule txnsim.Schedule) *txnsim.Result {
	t.Helper()
	simulator, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	result, err := simulator.Run(schedule)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// requireFaultsFired fails the test unless every fault of the run's schedule fired.
func requireFaultsFired(t *testing.T, result *txnsim.Result) {
	t.Helper()
	for i, firing := range result.Firings {
		if !firing.Fired {
			t.Fatalf("fault %d = %+v, expected it to fire", i, firing)
		}
	}
}

// checkOnlyFixRemovesViolation requires that fix removes the violation, and that no other
// idealised fix changes the run's digest.
func checkOnlyFixRemovesViolation(t *testing.T, scenario txnsim.Scenario, schedule txnsim.Schedule, fix config.Feature) {
	t.Helper()
	baseline := runSchedule(t, scenario, schedule)
	requireFaultsFired(t, baseline)
	if baseline.Verdict() != txnsim.Violated {
		t.Fatalf("verdict without %s = %v, expected a violation", fix.Key(), baseline.Verdict())
	}
	for _, candidate := range idealisedFixes {
		result := runSchedule(t, scenario.With(txnsim.Settings{candidate.Key(): "true"}), schedule)
		if candidate == fix {
			requireFaultsFired(t, result)
		}
		if candidate == fix && result.Verdict() != txnsim.OK {
			t.Errorf("verdict with %s = %v, expected OK", fix.Key(), result.Verdict())
		}
		if candidate != fix && result.Digest != baseline.Digest {
			t.Errorf("digest with %s = %#x, expected %#x: only %s should change the run", candidate.Key(), result.Digest, baseline.Digest, fix.Key())
		}
	}
}

func TestIdealisedFixRemovesOnlyTargetDefect(t *testing.T) {
	for name, fix := range idealisedFixes {
		t.Run(name, func(t *testing.T) {
			file := loadCounterexample(t, name)
			checkOnlyFixRemovesViolation(t, file.Scenario, *file.Schedule, fix)
		})
	}
}

func TestIdealisedFixesKeepOtherDefects(t *testing.T) {
	allFixes := txnsim.Settings{}
	for _, fix := range idealisedFixes {
		allFixes[fix.Key()] = "true"
	}
	for _, name := range []string{"hanging-transaction", "skipped-marker", "coordinator-loads-unreplicated", "forgotten-producer", "retry-duplicates", "retry-reorders"} {
		file := loadCounterexample(t, name)
		result := runSchedule(t, file.Scenario.With(allFixes), *file.Schedule)
		requireFaultsFired(t, result)
		if result.Verdict() != txnsim.Violated {
			t.Errorf("%s: verdict with every idealised fix = %v, expected a violation", name, result.Verdict())
		}
	}
}

func TestFixesDoNotChangeFaultFreeRuns(t *testing.T) {
	fixes := []config.Feature{config.CapMinISRAtReplicaCount, config.FenceCommitAfterTimeoutAbort, config.NotCoordinatorFromStaleCache, config.CommitEmptyTransaction}
	for _, fix := range idealisedFixes {
		fixes = append(fixes, fix)
	}
	for _, scenario := range []txnsim.Scenario{
		txnsim.Builtin("produce").With(txnsim.Settings{"producer.max.in.flight.requests.per.connection": "5", "app.first.write": "pipeline"}),
		txnsim.Builtin("transactions").With(txnsim.Settings{"kafka.version": "3.5"}),
		txnsim.Builtin("consume-transform-produce").With(txnsim.Settings{"kafka.client": "librdkafka"}),
		txnsim.Builtin("consume-transform-produce"),
	} {
		for _, fix := range fixes {
			off := runSchedule(t, scenario.With(txnsim.Settings{fix.Key(): "false"}), txnsim.Schedule{Seed: 1})
			on := runSchedule(t, scenario.With(txnsim.Settings{fix.Key(): "true"}), txnsim.Schedule{Seed: 1})
			if on.Digest != off.Digest {
				t.Errorf("%s with %v: digest = %#x with %s, and %#x without", scenario.Name, scenario.Settings, on.Digest, fix.Key(), off.Digest)
			}
		}
	}
}

func TestMinISRAboveReplicaCountBlocksGroupBeforeCap(t *testing.T) {
	scenario := txnsim.Builtin("consume").With(txnsim.Settings{
		"kafka.version": "3.6", "broker.offsets.topic.replication.factor": "1", "broker.min.insync.replicas": "2",
	})
	for value, expected := range map[string]txnsim.Verdict{"false": txnsim.Violated, "true": txnsim.OK} {
		result := runSchedule(t, scenario.With(txnsim.Settings{config.CapMinISRAtReplicaCount.Key(): value}), txnsim.Schedule{Seed: 1})
		if actual := result.Keeps(txnsim.Live); actual != expected {
			t.Errorf("live with %s=%s is %v, expected %v", config.CapMinISRAtReplicaCount.Key(), value, actual, expected)
		}
	}
}

func TestImplicitAckLosesOvertakenBatch(t *testing.T) {
	file, err := txnsim.Load(filepath.Join("testdata", "implicit-ack.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	checkOnlyFixRemovesViolation(t, file.Scenario, *file.Schedule, config.RejectOvertakingFirstBatch)
	result := runSchedule(t, file.Scenario.With(txnsim.Settings{"kafka.client": "java"}), *file.Schedule)
	if actual := result.Keeps(txnsim.NoLoss); actual != txnsim.OK {
		t.Errorf("no-loss with kafka.client=java is %v, expected OK", actual)
	}
}
