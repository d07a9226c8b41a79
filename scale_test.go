package txnsim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/sim"
)

func TestTraceOfALongOutageIsBounded(t *testing.T) {
	s := newSimulator(t, loadBuiltin("produce", "workload.records=8"))
	outage := sim.Fault{Kind: sim.Crash, Target: "broker-1", At: time.Second, For: 2 * time.Hour}
	trace := mustRun(t, s.Trace, txnsim.Schedule{Faults: []sim.Fault{outage}}).Trace
	if len(trace.Entries) > 55_000 || trace.OmittedDeliveryCount < 50_000 {
		t.Errorf("got %d entries and %d omitted deliveries, expected at most 55000 and at least 50000", len(trace.Entries), trace.OmittedDeliveryCount)
	}
	if !slices.ContainsFunc(trace.Entries, func(e sim.Entry) bool { return e.Message == "BrokerRegistration" && e.At > outage.For }) {
		t.Error("the trace has no BrokerRegistration, expected the deliveries that follow the end of the fault")
	}
}

func TestLivelockStopsAtACertainDuplicate(t *testing.T) {
	const settings = "app.processing.ms=4000 consumer.max.poll.interval.ms=10000"
	s := newSimulator(t, loadBuiltin("consume", settings, txnsim.NoLoss, txnsim.NoDuplicates))
	result := mustRun(t, s.Run, txnsim.Schedule{FastForward: true})
	if !result.HasAnomaly(checker.DuplicateEffect) || len(result.History.Ops) > 12_000 {
		t.Errorf("got %v after %d operations, expected a duplicate effect within 12000", result.Anomalies, len(result.History.Ops))
	}
	if !slices.Equal(result.Undecided, []txnsim.Guarantee{txnsim.NoLoss}) {
		t.Errorf("Undecided=%v, expected [no-loss]", result.Undecided)
	}
}
