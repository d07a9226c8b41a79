package protocols_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

func TestOnlyACrashWipesTheStore(t *testing.T) {
	s := newSimulator(t, "stream-processor workload.consumers=1 workload.partitions=1")
	for kind, expectedWipeCount := range map[sim.FaultKind]int{sim.Restart: 0, sim.Crash: 1} {
		fault := sim.Fault{Kind: kind, Target: "processor-1", At: 8 * time.Second, For: time.Second}
		r, err := s.Trace(txnsim.Schedule{Faults: []sim.Fault{fault}})
		if err != nil || r.Verdict() != txnsim.OK {
			t.Fatalf("%s: got %+v and error %v, expected OK", kind, r, err)
		}
		requireAllFired(t, r)
		wipeCount := 0
		for _, e := range r.Trace.Entries {
			if e.Kind == event.KindStoreWiped {
				wipeCount++
			}
		}
		if wipeCount != expectedWipeCount {
			t.Errorf("%s: got %d wipes, expected %d", kind, wipeCount, expectedWipeCount)
		}
	}
}

// The removed task's transactional id is not reused, so only the fencing round stops its zombie.
func TestFencingStopsARemovedSourceTask(t *testing.T) {
	for fence, expected := range map[string]txnsim.Verdict{"true": txnsim.OK, "false": txnsim.Violated} {
		s := newSimulator(t, "source-connector workload.records=80 workload.partitions=2 app.fence="+fence)
		verdict := txnsim.OK
		for nth := 1; nth < 12 && verdict == txnsim.OK; nth++ {
			pause := sim.Fault{Kind: sim.Pause, Target: sim.Sender, On: &sim.Trigger{Event: "Send", From: "worker-2", Nth: nth}, For: 30 * time.Second}
			verdict = runSchedule(t, s, txnsim.Schedule{Faults: []sim.Fault{pause}}).Verdict()
		}
		if verdict != expected {
			t.Errorf("app.fence=%s: got %v, expected %v", fence, verdict, expected)
		}
	}
}

func TestReconfigurationAloneRepeatsNoSourceRecord(t *testing.T) {
	requirePass(t, "source-connector app.exactly.once.source.support=disabled")
}

// The scenario failures/stale-restore-target covers stream-processor.
func TestStaleRestoreTargetAffectsSourceConnector(t *testing.T) {
	saved, err := txnsim.Load(filepath.Join("testdata", "stale-offsets.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for isFixed, expected := range map[string]txnsim.Verdict{"false": txnsim.Violated, "true": txnsim.OK} {
		report, err := saved.Replay(saved.Scenario.With(txnsim.Settings{"kafka.fix.confirm-restore-target": isFixed}))
		if err != nil || report.Replayed.Verdict() != expected {
			t.Errorf("kafka.fix.confirm-restore-target=%s: expected %v, got:\n%v (error %v)", isFixed, expected, report, err)
		}
	}
}

// Two concurrent joins of one consumer would keep the group rebalancing forever.
func TestResubscribingDuringAJoinDoesNotStall(t *testing.T) {
	saved, err := txnsim.Load(filepath.Join("testdata", "resubscribe-during-join.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	report, err := saved.Replay(saved.Scenario)
	if err != nil || report.Verdict != txnsim.OK {
		t.Errorf("expected OK, got:\n%v (error %v)", report, err)
	}
}
