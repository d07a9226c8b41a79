package protocols_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/sim"
)

// exactlyOnceSteps maps each variant that satisfies every guarantee to its critical messages.
var exactlyOnceSteps = map[string]string{
	"produce":                           "Produce",
	"transactions":                      "Produce EndTxn",
	"consume-transform-produce":         "Produce TxnOffsetCommit EndTxn",
	"consume app.commit=external":       "SELECT_FOR_UPDATE INSERT COMMIT",
	"idempotent-consumer":               "INSERT_ON_CONFLICT COMMIT OffsetCommit",
	"outbox":                            "INSERT COMMIT SELECT Produce UPDATE",
	"kafka-2pc":                         "InitProducerId Produce UPDATE_WHERE COMMIT EndTxn",
	"checkpoint-sink":                   "InitProducerId CheckpointBarrier UPDATE_WHERE COMMIT CheckpointComplete EndTxn",
	"checkpoint-sink app.sink=database": "CheckpointBarrier PREPARE_TRANSACTION COMMIT CheckpointComplete COMMIT_PREPARED",
	"two-phase-commit":                  "PREPARE_TRANSACTION INSERT_ON_CONFLICT COMMIT COMMIT_PREPARED",
	"stream-processor":                  "Produce EndTxn",
	"source-connector":                  "InitProducerId EndTxn",
	"saga app.stock=1":                  "INSERT COMMIT Produce OffsetCommit",
}

// TestGuaranteesHoldWithFaultAtEveryStep injects faults into each process just before and just after each
// critical message. A short random search can miss those windows.
func TestGuaranteesHoldWithFaultAtEveryStep(t *testing.T) {
	for variant, steps := range exactlyOnceSteps {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			s := newSimulator(t, variant, "workload.records=40", "workload.interval.ms=1000", "workload.keys=4")
			faultFree, err := s.Trace(txnsim.Schedule{})
			if err != nil {
				t.Fatal(err)
			}
			for step := range strings.FieldsSeq(steps) {
				triggers := buildTriggers(faultFree.Trace, strings.ReplaceAll(step, "_", " "))
				if len(triggers) == 0 {
					t.Errorf("no process sends the message %s", step)
				}
				for _, on := range triggers {
					for _, fault := range buildFaults(on) {
						r := runSchedule(t, s, txnsim.Schedule{Faults: []sim.Fault{fault}})
						if r.Verdict() != txnsim.OK || !r.Firings[0].Fired {
							t.Fatalf("fault kind=%s for=%v on=%+v (firing %+v): result = %+v, expected OK", fault.Kind, fault.For, on, r.Firings[0], r.Result)
						}
					}
				}
			}
		})
	}
}

// buildTriggers returns, for the first instance of each application that sends a
// message, a trigger on each of two such messages, and on their replies.
func buildTriggers(trace *sim.Trace, message string) (triggers []sim.Trigger) {
	var senders []string
	replies := map[string][]sim.Trigger{}
	replyCounts := map[string]int{}
	for _, e := range trace.Entries {
		if e.Level != sim.Delivery || e.Message != message {
			continue
		}
		switch {
		case e.Reply:
			replyCounts[e.From]++
			replies[e.Node] = append(replies[e.Node], sim.Trigger{Event: message, Reply: true, From: e.From, Nth: replyCounts[e.From]})
		case trace.Roles[e.From].Base() == sim.Application && strings.HasSuffix(e.From, "-1"):
			if !slices.Contains(senders, e.From) {
				senders = append(senders, e.From)
			}
		}
	}
	for _, from := range senders {
		middle := (len(replies[from]) - 1) / 2
		for _, i := range []int{middle, middle + 1} {
			if i < len(replies[from]) {
				triggers = append(triggers, sim.Trigger{Event: message, From: from, Nth: i + 1}, replies[from][i])
			}
		}
	}
	return triggers
}

func buildFaults(on sim.Trigger) []sim.Fault {
	process := sim.Sender
	if on.Reply {
		process = sim.Receiver
	}
	return []sim.Fault{
		{Kind: sim.Crash, Target: process, On: &on, For: time.Second},
		{Kind: sim.Twin, Target: process, On: &on, For: 2 * time.Second},
		{Kind: sim.Twin, Target: process, On: &on, For: 75 * time.Second},
		{Kind: sim.Hold, On: &on, For: 12 * time.Second},
		{Kind: sim.Hold, On: &on, For: 35 * time.Second},
	}
}
