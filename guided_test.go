package txnsim_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/campaign"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/sim"
)

func TestSearchWithoutTechniquesRunsTheIndependentDraws(t *testing.T) {
	s := newSimulator(t, loadBuiltin("produce", "workload.records=8"))
	report := s.Explore(search.WithDisabled(t.Context(), search.ListTechniques()...), txnsim.Options{Runs: 10, Seed: 2})
	var expected txnsim.Stats
	for index := range 10 {
		result, err := s.Run(s.Schedule(2, index))
		if err != nil {
			t.Fatal(err)
		}
		expected.Add(result.Stats)
	}
	if report.Stats != expected {
		t.Errorf("got %+v, expected %+v", report.Stats, expected)
	}
}

func TestFirstContinuesTheSameSearch(t *testing.T) {
	scenario := txnsim.Builtin("produce")
	uninterrupted := newSimulator(t, scenario).Explore(t.Context(), txnsim.Options{Runs: 120})
	s := newSimulator(t, scenario)
	head := s.Explore(t.Context(), txnsim.Options{Runs: 70})
	for name, simulator := range map[string]*txnsim.Simulator{"cached block": s, "new simulator": newSimulator(t, scenario)} {
		tail := simulator.Explore(t.Context(), txnsim.Options{First: 70, Runs: 120})
		if head.Digest+tail.Digest != uninterrupted.Digest {
			t.Errorf("%s: digests %x and %x do not sum to %x", name, head.Digest, tail.Digest, uninterrupted.Digest)
		}
	}
}

func TestEachRunBelongsToOneShard(t *testing.T) {
	const runCount, shardCount = 4*search.BlockSize + 5, 3
	ownerCounts := make([]int, runCount)
	for i := range shardCount {
		shard, ownedCount := txnsim.Shard{Index: i + 1, Count: shardCount}, 0
		for index := campaign.FindNextGuidedIndex(shard, 0); index < runCount; index = campaign.FindNextGuidedIndex(shard, index+1) {
			ownerCounts[index]++
			ownedCount++
		}
		if shard.Runs(runCount) != ownedCount {
			t.Errorf("shard %v: Runs returned %d, expected %d", shard, shard.Runs(runCount), ownedCount)
		}
	}
	for index, ownerCount := range ownerCounts {
		if ownerCount != 1 {
			t.Fatalf("run %d belongs to %d shards", index, ownerCount)
		}
	}
}

func TestPassReportsTheCompleteSystematicPhase(t *testing.T) {
	scenario := loadBuiltin("produce", "faults=reset workload.records=1 workload.partitions=1 workload.producers=1 workload.interval.ms=0")
	scenario.Runs = 700
	report := newSimulator(t, scenario).Explore(t.Context(), txnsim.Options{})
	coverage := report.Coverage()
	if report.Runs != scenario.Runs || coverage.SingleFaults == 0 || coverage.SingleFaults != coverage.SingleFaultTotal {
		t.Fatalf("got %+v after %d runs, expected every single fault within %d", coverage, report.Runs, scenario.Runs)
	}
	text, err := json.Marshal(report)
	if err != nil || !strings.Contains(string(text), `"single_faults_total"`) || !strings.Contains(report.String(), " all ") {
		t.Errorf("the coverage is missing from %v or %s (%v)", report, text, err)
	}
}

func TestSavedEnvironmentIsReplayedAndPreservesUserSettings(t *testing.T) {
	scenario := loadBuiltin("produce", "producer.acks=1 workload.partitions=2", txnsim.NoLoss)
	c := newSimulator(t, scenario).Explore(t.Context(), txnsim.Options{}).Counterexample
	if c == nil {
		t.Fatal("Counterexample is nil with producer.acks=1, expected a no-loss violation")
	}
	environment := c.Result.Schedule.Environment
	if len(environment) == 0 || environment["workload.partitions"] != "" {
		t.Errorf("the environment is %v, expected a smaller workload without workload.partitions", environment)
	}
	if err := c.Save(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	file, err := txnsim.Load(c.File)
	if err != nil {
		t.Fatal(err)
	}
	report, err := file.Replay(scenario)
	if err != nil || report.Replayed.Digest != c.Result.Digest {
		t.Errorf("got replay %v and error %v, expected Digest=%x", report, err, c.Result.Digest)
	}
}

func TestEnvironmentRejectsKafkaSettings(t *testing.T) {
	_, err := newSimulator(t, txnsim.Builtin("produce")).Run(txnsim.Schedule{Environment: txnsim.Settings{"producer.acks": "0"}})
	if err == nil || !strings.Contains(err.Error(), "producer.acks") {
		t.Errorf("got %v, expected an error that names producer.acks", err)
	}
}

func TestTypedEventTriggersAFaultAfterItsTime(t *testing.T) {
	trigger := &sim.Trigger{Event: "broker.batch-appended", After: sim.MaxUntilWait / 3}
	schedule := txnsim.Schedule{Faults: []sim.Fault{{Kind: sim.Reset, Target: sim.Sender, On: trigger}}}
	result, err := newSimulator(t, txnsim.Builtin("produce")).Run(schedule)
	if err != nil {
		t.Fatal(err)
	}
	if firing := result.Firings[0]; !firing.Fired || firing.At < trigger.After || !strings.HasPrefix(firing.Target, "broker-") {
		t.Errorf("got %+v, expected a broker's fault after %v", firing, trigger.After)
	}
}
