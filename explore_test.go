package txnsim_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/kafka"
)

func newSimulator(t testing.TB, s txnsim.Scenario) *txnsim.Simulator {
	t.Helper()
	simulator, err := txnsim.New(s)
	if err != nil {
		t.Fatal(err)
	}
	return simulator
}

// loadBuiltin returns a built-in scenario with the space-separated KEY=VALUE pairs of settings applied.
func loadBuiltin(name, settings string, expect ...txnsim.Guarantee) txnsim.Scenario {
	s := txnsim.Builtin(name)
	for setting := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(setting, "=")
		s = s.With(txnsim.Settings{key: value})
	}
	if expect != nil {
		s.Expect = expect
	}
	return s
}

func TestSafeSettingsPassAndReachCoveragePoints(t *testing.T) {
	transactional := []txnsim.Case{kafka.FailoverInTransaction, kafka.TxnCoordinatorFailover, kafka.CommitOutcomeUnknown, kafka.ZombieFenced, kafka.TransactionTimedOut}
	for name, cases := range map[string][]txnsim.Case{
		"produce":                   {kafka.LeaderFailover, kafka.RetryDeduplicated, kafka.LogTruncated, kafka.EligibleLeaderElection},
		"consume":                   {kafka.Rebalance, kafka.GroupCoordinatorFailover},
		"transactions":              transactional,
		"consume-transform-produce": append(slices.Clone(transactional), kafka.Rebalance, kafka.UnstableOffsets),
	} {
		s := txnsim.Builtin(name)
		s.Reach = cases
		r := newSimulator(t, s).Explore(t.Context(), txnsim.Options{Runs: 1000, Seed: 7})
		if r.Verdict != txnsim.OK || r.Stats.FaultsFired == 0 {
			t.Errorf("%s: expected fired faults and no violation, got %v", name, r)
		}
	}
}

func TestRandomSearchFindsMinimalCounterexamples(t *testing.T) {
	for _, c := range []struct {
		scenario txnsim.Scenario
		kind     checker.Kind
	}{
		{loadBuiltin("produce", "producer.acks=0", txnsim.NoLoss), checker.Unseen},
		{loadBuiltin("produce", "producer.acks=1", txnsim.NoLoss), checker.LostWrite},
		{loadBuiltin("produce", "topic.min.insync.replicas=1 topic.unclean.leader.election.enable=true", txnsim.NoLoss), checker.LostWrite},
		{loadBuiltin("produce", "producer.enable.idempotence=false", txnsim.NoDuplicates), checker.Duplicate},
		{loadBuiltin("produce", "producer.enable.idempotence=false", txnsim.Ordered), checker.NonmonotonicSend},
		{loadBuiltin("transactions", "consumer.isolation.level=read_uncommitted app.abort.one.in=0", txnsim.Atomic), checker.EarlyRead},
		{loadBuiltin("consume", "app.commit=before", txnsim.NoLoss), checker.Unprocessed},
		{loadBuiltin("consume", "app.commit=after", txnsim.NoDuplicates), checker.DuplicateEffect},
	} {
		s := newSimulator(t, c.scenario)
		r := s.Explore(t.Context(), txnsim.Options{Runs: 3000, Seed: 1})
		counterexample := r.Counterexample
		if r.Verdict != txnsim.Violated || counterexample.Anomaly.Kind != c.kind || len(counterexample.Result.Firings) > 4 || len(counterexample.Story) == 0 {
			t.Errorf("%v: expected %s in at most 4 faults, got %v", c.scenario.Settings, c.kind, r)
			continue
		}
		for i, firing := range counterexample.Result.Firings {
			if !firing.Fired {
				t.Errorf("fault %d of the %s counterexample did not fire", i+1, c.kind)
			}
			reducedSchedule := counterexample.Result.Schedule
			reducedSchedule.Faults = slices.Delete(slices.Clone(reducedSchedule.Faults), i, i+1)
			result, err := s.Run(reducedSchedule)
			if err != nil || len(result.Anomalies) > 0 && result.Anomalies[0].Kind == c.kind {
				t.Errorf("%s still reproduces without fault %d (%v):\n%v", c.kind, i+1, err, counterexample)
			}
		}
	}
}

// formatOutcome returns the deterministic fields of r, for comparison.
func formatOutcome(r *txnsim.Report) string {
	return fmt.Sprint(r.Verdict, r.Runs, r.Digest, r.Stats, r.Reached, r.Guarantees, r.Counterexample)
}

func TestWorkersDoNotChangeTheResult(t *testing.T) {
	for _, s := range []txnsim.Scenario{loadBuiltin("consume-transform-produce", ""), loadBuiltin("produce", "producer.acks=1")} {
		runSearch := func(workers int, seed uint64) string {
			return formatOutcome(newSimulator(t, s).Explore(t.Context(), txnsim.Options{Runs: 60, Seed: seed, Workers: workers}))
		}
		serialOutcome := runSearch(1, 5)
		parallelOutcome := runSearch(8, 5)
		if serialOutcome != parallelOutcome {
			t.Errorf("1 worker: %s\n8 workers: %s", serialOutcome, parallelOutcome)
		}
		if serialOutcome == runSearch(1, 6) {
			t.Error("seeds 5 and 6 gave the same result, expected different results")
		}
	}
}

func TestTracingPreservesDigestAndHistory(t *testing.T) {
	s := newSimulator(t, txnsim.Builtin("consume-transform-produce"))
	var firedCount int64
	for i := range 20 {
		untraced, _ := s.Run(s.Schedule(1, i))
		traced, _ := s.Trace(s.Schedule(1, i))
		if untraced.Digest != traced.Digest || !reflect.DeepEqual(untraced.History, traced.History) {
			t.Fatalf("schedule %d: Trace and Run returned a different Digest or History", i)
		}
		firedCount += traced.Stats.FaultsFired
	}
	if firedCount == 0 {
		t.Error("FaultsFired=0 across 20 schedules, expected at least 1")
	}
}

func TestSearchLeaksNoGoroutines(t *testing.T) {
	before := runtime.NumGoroutine()
	newSimulator(t, loadBuiltin("consume", "app.commit=before")).Explore(t.Context(), txnsim.Options{Runs: 200, Workers: 4})
	for range 1000 {
		if runtime.NumGoroutine() <= before {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("goroutine count rose from %d to %d during Explore", before, runtime.NumGoroutine())
}

func TestEmptyWorkloadAndMissedCoverageAreUndecided(t *testing.T) {
	unreached := loadBuiltin("produce", "faults=none")
	unreached.Reach = []txnsim.Case{kafka.LeaderFailover}
	idle := loadBuiltin("produce", "faults=none broker.message.max.bytes=0")
	for expected, s := range map[string]txnsim.Scenario{"no run reached leader-failover": unreached, "nothing was tested": idle} {
		r := newSimulator(t, s).Explore(t.Context(), txnsim.Options{Runs: 3})
		if r.Verdict != txnsim.Unknown || !strings.Contains(r.String(), expected) {
			t.Errorf("expected %q, got %v", expected, r)
		}
	}
}

// saveReport writes r as JSON to a temporary file and returns its path.
func saveReport(t *testing.T, r *txnsim.Report) string {
	t.Helper()
	text, err := json.Marshal(r)
	path := filepath.Join(t.TempDir(), "result.json")
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// exploreUntilInterrupted cancels the search after runCount runs.
func exploreUntilInterrupted(t *testing.T, s *txnsim.Simulator, o txnsim.Options, runCount int) *txnsim.Report {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o.Workers = 1
	o.Progress = func(r *txnsim.Report) {
		if r.Runs == runCount {
			cancel()
		}
	}
	return s.Explore(ctx, o)
}

func TestMergedShardsEqualUnshardedSearch(t *testing.T) {
	s := newSimulator(t, loadBuiltin("transactions", "workload.records=40"))
	o := txnsim.Options{Runs: 101, Seed: 3}
	unsharded := s.Explore(t.Context(), o)
	var paths []string
	for i := range 4 {
		o.Shard = txnsim.Shard{Index: i, Count: 4}
		shardReport := exploreUntilInterrupted(t, s, o, 5)
		if !shardReport.Interrupted || shardReport.Runs >= o.Shard.Runs(o.Runs) {
			t.Fatalf("shard %v was not interrupted: %v", o.Shard, shardReport)
		}
		shardReport, err := s.Resume(t.Context(), o, saveReport(t, shardReport))
		if err != nil || shardReport.Runs != o.Shard.Runs(o.Runs) {
			t.Fatal(shardReport, err)
		}
		paths = append(paths, saveReport(t, shardReport))
	}
	merged, err := txnsim.Merge(paths)
	if err != nil || formatOutcome(merged) != formatOutcome(unsharded) {
		t.Errorf("merged: %v (%v)\nunsharded: %v", merged, err, unsharded)
	}

	saveLastShard := func(s *txnsim.Simulator, seed uint64) string {
		return saveReport(t, s.Explore(t.Context(), txnsim.Options{Runs: 101, Seed: seed, Shard: o.Shard}))
	}
	text, _ := os.ReadFile(paths[3])
	for expected, last := range map[string]string{
		"txnsim version is":           writeFile(t, strings.Replace(string(text), "fingerprint ", "fingerprint 0", 1)),
		"shard 3/4 is missing":        paths[0],
		"shard 4/4 is repeated":       paths[0],
		"seed is 4, expected 3":       saveLastShard(s, 4),
		"campaign.scenario differs":   saveLastShard(newSimulator(t, loadBuiltin("transactions", "workload.records=8")), 3),
		"is unfinished":               saveReport(t, exploreUntilInterrupted(t, s, o, 2)),
		"is not a JSON search report": "README.md",
	} {
		_, err := txnsim.Merge(append(paths[:3:3], last))
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}

func TestMergePreservesFirstCounterexample(t *testing.T) {
	s := newSimulator(t, txnsim.Builtin("failures/acks-one-failover"))
	unsharded := s.Explore(t.Context(), txnsim.Options{Runs: 300})
	var paths []string
	for i := range 3 {
		paths = append(paths, saveReport(t, s.Explore(t.Context(), txnsim.Options{Runs: 300, Shard: txnsim.Shard{Index: i + 1, Count: 3}})))
	}
	merged, err := txnsim.Merge(paths)
	if err != nil || merged.Verdict != txnsim.Violated || merged.Next != unsharded.Next || merged.Counterexample.String() != unsharded.Counterexample.String() {
		t.Errorf("merged: %v (%v)\nunsharded: %v", merged, err, unsharded)
	}
}

func TestBuiltinWithReplacedProtocolIsRenamed(t *testing.T) {
	scenario := txnsim.Builtin("failures/acks-one-failover")
	actual := newSimulator(t, scenario).Scenario()
	if actual.Name != scenario.Name || actual.Source == "" {
		t.Errorf("unchanged built-in: got Name=%q and Source=%q", actual.Name, actual.Source)
	}
	scenario.Protocol.Name = "mine"
	actual = newSimulator(t, scenario).Scenario()
	if actual.Name != "mine" || actual.About+actual.Source != "" {
		t.Errorf("with a replaced protocol: got Name=%q, About=%q and Source=%q", actual.Name, actual.About, actual.Source)
	}
	scenario.About = "my own words"
	actual = newSimulator(t, scenario).Scenario()
	if actual.Name != "mine" || actual.About != scenario.About || actual.Source != "" {
		t.Errorf("with About set: got Name=%q, About=%q and Source=%q", actual.Name, actual.About, actual.Source)
	}
	scenario.Name = "chosen"
	actual = newSimulator(t, scenario).Scenario()
	if actual.Name != "chosen" {
		t.Errorf("with Name set: got Name=%q", actual.Name)
	}
}
