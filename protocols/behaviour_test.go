package protocols_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/database"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/protocols"
	"github.com/txnsim/txnsim/sim"
)

// requirePass runs variant under faults, and requires that all fire and no guarantee is
// violated.
func requirePass(t *testing.T, variant string, faults ...sim.Fault) *txnsim.Result {
	t.Helper()
	r := runSchedule(t, newSimulator(t, variant), txnsim.Schedule{Seed: 1, Faults: faults})
	if r.Verdict() != txnsim.OK {
		t.Fatalf("%s: expected no violation, got %+v", variant, r.Result)
	}
	requireAllFired(t, r)
	return r
}

func requireAllFired(t *testing.T, r *txnsim.Result) {
	t.Helper()
	for i, firing := range r.Firings {
		if !firing.Fired {
			t.Fatalf("fault %d did not fire: %+v", i, r.Schedule.Faults[i])
		}
	}
}

func listMeasurements(r *txnsim.Result, name string) (values []float64) {
	for _, m := range r.Measurements {
		if m.Name == name {
			values = append(values, m.Value)
		}
	}
	return values
}

func getMaxMeasurement(r *txnsim.Result, name string) float64 {
	return slices.Max(append(listMeasurements(r, name), 0))
}

// countFinalRecords returns the number of records that the final reader read from a topic or
// table.
func countFinalRecords(r *txnsim.Result, topic string) (n int) {
	h := r.History
	for _, op := range h.Ops {
		if op.Kind == checker.Read && h.Clients[op.Client].Final && h.Partitions[op.Record.Partition].Topic == topic {
			n++
		}
	}
	return n
}

func TestFullBufferBlocksOrDropsRecords(t *testing.T) {
	const small = "produce workload.producers=1 producer.buffer.memory=600 producer.batch.size=100 producer.max.block.ms=2000"
	outage := sim.Fault{Kind: sim.Partition, Target: "producer-1", At: 5 * time.Second, For: 10 * time.Second}
	r := requirePass(t, small, outage)
	if n, blocked := countFinalRecords(r, "events"), getMaxMeasurement(r, "blocked.seconds"); n != 200 || blocked < 5 {
		t.Errorf("blocking delivered %d records, and blocked for %.1f s", n, blocked)
	}
	r = requirePass(t, small+" app.full=drop", outage)
	if n, dropped := countFinalRecords(r, "events"), len(listMeasurements(r, "dropped")); n+dropped != 200 || dropped < 40 || getMaxMeasurement(r, "blocked.seconds") > 0 {
		t.Errorf("dropping delivered %d records, dropped %d, and blocked for %.1f s", n, dropped, getMaxMeasurement(r, "blocked.seconds"))
	}
}

func TestRateLimitsSendThroughput(t *testing.T) {
	var sends []time.Duration
	for _, op := range requirePass(t, "produce workload.producers=1 workload.interval.ms=0 app.rate=50").History.Ops {
		if op.Kind == checker.Send {
			sends = append(sends, op.Start)
		}
	}
	if elapsed := sends[199] - sends[0]; elapsed < 199*20*time.Millisecond || elapsed > 5*time.Second {
		t.Errorf("200 records at 50 a second took %v, expected 3.98 to 5 s", elapsed)
	}
}

func TestEachGroupGetsEveryRecord(t *testing.T) {
	h := requirePass(t, "consume app.groups=3").History
	effects := map[string]int{}
	for _, op := range h.Ops {
		if op.Kind == checker.Process {
			effects[h.Clients[op.Reader].Group]++
		}
	}
	if len(effects) != 3 || effects["workers"] != 200 || effects["workers3"] != 200 {
		t.Errorf("effect counts by group = %v, expected 200 for each of 3 groups", effects)
	}
	if n := countFinalRecords(requirePass(t, "consume app.groups=2 app.commit=external"), "effects"); n != 400 {
		t.Errorf("two groups inserted %d rows, expected 400", n)
	}
}

func TestMembersBeyondThePartitionsAreIdle(t *testing.T) {
	partitionCounts := listMeasurements(requirePass(t, "consume workload.consumers=5"), "partitions")
	slices.Sort(partitionCounts)
	if !slices.Equal(partitionCounts, []float64{0, 0, 1, 1, 1}) {
		t.Errorf("partition counts of five members = %v, expected [0 0 1 1 1]", partitionCounts)
	}
}

func TestAddingAPartitionReordersAKey(t *testing.T) {
	const variant = "consume app.processing.ms=300 consumer.max.poll.records=1 workload.consumers=4 producer.metadata.max.age.ms=1000 consumer.metadata.max.age.ms=1000"
	requirePass(t, variant)
	r := runSchedule(t, newSimulator(t, variant), txnsim.Schedule{Faults: []sim.Fault{{Kind: kafka.AddPartitionsFault, Target: "events", At: 5500 * time.Millisecond}}})
	requireAllFired(t, r)
	if !slices.Equal(r.Violated(), []txnsim.Guarantee{txnsim.Ordered}) || r.Anomalies[0].Kind != checker.KeyOrder {
		t.Errorf("expected only a key-order violation, got %v", r.Anomalies)
	}
}

func TestStoredOffsetsAreCommitted(t *testing.T) {
	for _, commit := range []string{"after", "before", "auto"} {
		restart := sim.Fault{Kind: sim.Restart, Target: "consumer-1", At: 8 * time.Second}
		requirePass(t, "consume consumer.enable.auto.offset.store=false app.processing.ms=10 app.commit="+commit, restart)
	}
}

func TestTwoPhaseCommitBlocksAndASagaDoesNot(t *testing.T) {
	newCrashFault := func(target, event string) sim.Fault {
		return sim.Fault{Kind: sim.Crash, Target: target, On: &sim.Trigger{Event: event, From: target, Nth: 5}, For: time.Minute}
	}
	if r := requirePass(t, "two-phase-commit"); getMaxMeasurement(r, "blocked.seconds") > 1 || countFinalRecords(r, "credits") != 100 {
		t.Errorf("with no fault, %d transfers were made and a row was locked for %.1f s", countFinalRecords(r, "credits"), getMaxMeasurement(r, "blocked.seconds"))
	}
	r := requirePass(t, "two-phase-commit", newCrashFault("coordinator-1", "COMMIT"))
	if getMaxMeasurement(r, "in-doubt.seconds") < 60 || getMaxMeasurement(r, "blocked.seconds") < 60 || r.Reached[database.BlockedByPrepared] == 0 {
		t.Errorf("a transaction was in doubt for %.1f s, and blocked %d others", getMaxMeasurement(r, "in-doubt.seconds"), r.Reached[database.BlockedByPrepared])
	}
	r = requirePass(t, "saga", newCrashFault("shipping-1", "COMMIT"))
	if getMaxMeasurement(r, "blocked.seconds") > 1 || getMaxMeasurement(r, "outcome.seconds") < 30 {
		t.Errorf("a row was locked for %.1f s, and an order took %.1f s", getMaxMeasurement(r, "blocked.seconds"), getMaxMeasurement(r, "outcome.seconds"))
	}
}

func TestSagaShipsItsStockAndRefundsTheRest(t *testing.T) {
	r := requirePass(t, "saga workload.keys=3 app.stock=5")
	if paid, shipped, refunded := countFinalRecords(r, "payments"), countFinalRecords(r, "shipments"), countFinalRecords(r, "refunds"); paid != 100 || shipped != 15 || refunded != 85 {
		t.Errorf("%d paid, %d shipped and %d refunded", paid, shipped, refunded)
	}
}

func TestSinkCommitsAtCheckpointsAndRescales(t *testing.T) {
	for _, sink := range []string{"kafka", "database"} {
		variant := "checkpoint-sink workload.consumers=3 app.checkpoint.ms=3000 app.sink=" + sink
		if delay := getMaxMeasurement(requirePass(t, variant), "sink-delay.seconds"); delay < 2.5 || delay > 5 {
			t.Errorf("app.sink=%s: maximum sink delay = %.1f s, expected 2.5 to 5 s", sink, delay)
		}
		r := requirePass(t, variant, sim.Fault{Kind: sim.Crash, Target: "worker-3", At: 5 * time.Second, For: time.Minute})
		if last := slices.IndexFunc(r.History.Txns, func(txn checker.Txn) bool { return txn.Outcome == checker.OK && txn.End > time.Minute }); last >= 0 {
			t.Errorf("app.sink=%s: a transaction committed only after worker-3 restarted", sink)
		}
	}
}

func TestZombieDoesNotRewindStoredOffset(t *testing.T) {
	// The consumer is paused between its poll and its transaction, and resumes after others have committed higher offsets.
	polled := &sim.Trigger{Event: "Sleep", From: "consumer-1", Nth: 2}
	requirePass(t, "consume app.commit=external", sim.Fault{Kind: sim.Twin, Target: sim.Sender, On: polled, For: 75 * time.Second})
}

func TestUnloggedDecisionIsNotSent(t *testing.T) {
	first := &sim.Trigger{Event: "COMMIT PREPARED", From: "coordinator-1"}
	requirePass(t, "two-phase-commit",
		sim.Fault{Kind: sim.Reset, Target: sim.Sender, On: &sim.Trigger{Event: "COMMIT", From: "coordinator-1"}},
		sim.Fault{Kind: sim.Crash, Target: sim.Sender, On: first, For: time.Second})
}

func TestAReplacedJobManagerStopsAtItsNextCheckpoint(t *testing.T) {
	zombieFault := sim.Fault{Kind: sim.Twin, Target: "manager-1", On: &sim.Trigger{Event: "CheckpointBarrier", Reply: true, From: "worker-2", Nth: 2}, For: 3 * time.Second}
	r, err := newSimulator(t, "checkpoint-sink").Trace(txnsim.Schedule{Seed: 1, Faults: []sim.Fault{zombieFault}})
	if err != nil || r.Verdict() != txnsim.OK {
		t.Fatal(r.Result, err)
	}
	requireAllFired(t, r)
	if !slices.ContainsFunc(r.Trace.Entries, func(e sim.Entry) bool {
		exit, isExit := e.Payload.(event.ProcessExited)
		return isExit && e.Node == "manager-1" && errors.Is(exit.Err, protocols.ErrFenced)
	}) {
		t.Error("the fenced manager-1 did not exit with errFenced")
	}
}
