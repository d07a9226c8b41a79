package txnsim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/sim"
)

// drawFastForwardSchedule returns an independent draw with FastForward set.
func drawFastForwardSchedule(s *txnsim.Simulator, seed int) txnsim.Schedule {
	schedule := s.Schedules().Example(seed)
	schedule.FastForward = true
	return schedule
}

func mustRun(t *testing.T, run func(txnsim.Schedule) (*txnsim.Result, error), schedule txnsim.Schedule) *txnsim.Result {
	t.Helper()
	result, err := run(schedule)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// A cycle that is not resumed causes a stall, or the expiry of a session.
func TestSafeScenariosPassWithFastForward(t *testing.T) {
	for _, c := range []struct{ scenario, settings string }{
		{"produce", "broker.replica.lag.time.max.ms=700"},
		{"transactions", "kafka.version=4.2 broker.replica.fetch.min.bytes=300"},
		{"consume", "app.commit=auto consumer.fetch.min.bytes=300"},
		{"consume-transform-produce", ""},
		{"consume-transform-produce", "consumer.group.protocol=consumer"},
		{"outbox", ""},
		{"saga", ""},
		{"stream-processor", ""},
		{"source-connector", ""},
	} {
		t.Run(c.scenario+" "+c.settings, func(t *testing.T) {
			t.Parallel()
			s := newSimulator(t, loadBuiltin(c.scenario, c.settings+" workload.records=24 workload.interval.ms=9000"))
			for seed := range 60 {
				result := mustRun(t, s.Run, drawFastForwardSchedule(s, seed))
				if result.Verdict() != txnsim.OK {
					t.Fatalf("seed=%d: got %v, expected OK", seed, result.Result)
				}
			}
		})
	}
}

func TestFastForwardSkipsIdleEventsWithoutExpiringSessions(t *testing.T) {
	for _, protocol := range []string{"classic", "consumer"} {
		s := newSimulator(t, loadBuiltin("consume-transform-produce", "workload.records=24 workload.interval.ms=600000 consumer.group.protocol="+protocol))
		full := mustRun(t, s.Run, txnsim.Schedule{})
		skipped := mustRun(t, s.Run, txnsim.Schedule{FastForward: true})
		if skipped.Verdict() != txnsim.OK || skipped.Stats.Events*30 > full.Stats.Events {
			t.Errorf("group.protocol=%s: got %v in %d events, expected OK in a thirtieth of %d", protocol, skipped.Verdict(), skipped.Stats.Events, full.Stats.Events)
		}
		for c, count := range skipped.Reached {
			if count != full.Reached[c] {
				t.Errorf("group.protocol=%s: reached %q %d times, expected %d", protocol, c, count, full.Reached[c])
			}
		}
	}
}

// The search continues from the prefixes of earlier runs, and traces a run only after it has failed.
func TestFastForwardKeepsThePrefixBeforeAnAddedFault(t *testing.T) {
	const cutoff = 25 * time.Second
	s := newSimulator(t, loadBuiltin("consume-transform-produce", "workload.records=24 workload.interval.ms=15000"))
	for seed := range 10 {
		schedule := drawFastForwardSchedule(s, seed)
		original := mustRun(t, s.Trace, schedule)
		if untraced := mustRun(t, s.Run, schedule); untraced.Digest != original.Digest {
			t.Errorf("seed=%d: the digest is %#x without a trace and %#x with one", seed, untraced.Digest, original.Digest)
		}
		schedule.Faults = append(schedule.Faults,
			sim.Fault{Kind: sim.Crash, Target: "broker-1", At: cutoff, For: time.Second},
			sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "Heartbeat", After: cutoff}, For: time.Second},
			sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "Fetch", Nth: 1_000_000}, For: time.Second},
		)
		extended := mustRun(t, s.Trace, schedule)
		prefixLength := slices.IndexFunc(original.Trace.Entries, func(e sim.Entry) bool { return e.At >= cutoff })
		for i, expected := range original.Trace.Entries[:prefixLength] {
			if got := extended.Trace.Entries[i]; got.At != expected.At || got.Text != expected.Text {
				t.Fatalf("seed=%d: entry %d is %q at %v, expected %q at %v", seed, i, got.Text, got.At, expected.Text, expected.At)
			}
		}
	}
}

func TestTriggersMatchSuspendedExchanges(t *testing.T) {
	const idleAt = 100 * time.Second
	s := newSimulator(t, loadBuiltin("consume", "workload.records=24 workload.interval.ms=1000000"))
	for _, event := range []string{"Fetch", "FetchMetadata", "BrokerHeartbeat", "Heartbeat", "Poll"} {
		result := mustRun(t, s.Run, txnsim.Schedule{FastForward: true, Faults: []sim.Fault{
			{Kind: sim.Pause, Target: sim.Sender, On: &sim.Trigger{Event: event, After: idleAt, Nth: 3}, For: time.Millisecond},
			{Kind: sim.SlowDisk, Target: "broker-1", Delay: 1, At: 2 * idleAt, For: idleAt / 2, Until: &sim.Trigger{Event: event}},
		}})
		if at := result.Firings[0].At; at < idleAt || at > idleAt+9*time.Second {
			t.Errorf("on=%s: the fault fired at %v, expected within three periods of %v", event, at, idleAt)
		}
		if wait := result.Firings[1].End - 2*idleAt - idleAt/2; wait > 3*time.Second {
			t.Errorf("until=%s: the fault waited %v, expected at most one period", event, wait)
		}
	}
}
