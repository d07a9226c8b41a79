//go:build unix

package main

import (
	"maps"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/directed"
	"github.com/txnsim/txnsim/sim"
)

func init() { maps.Copy(explicitProbes, heldOutProbes) }

// newCrashAtCommit returns a fault that crashes the only consumer before its nth database commit.
func newCrashAtCommit(nth int) sim.Fault {
	return sim.Fault{Kind: sim.Crash, Target: sim.Sender, On: &sim.Trigger{Event: "Commit", Nth: nth}, For: time.Second}
}

var heldOutProbes = map[string]directed.Probe{
	// A consumer resumes with polled records after its partitions have moved.
	"external-offsets-unfenced": newFixedProbe(nil,
		sim.Fault{Kind: sim.Pause, Target: sim.Sender, On: &sim.Trigger{Event: "Commit", From: "consumer-1", Nth: 5}, For: 2 * time.Minute},
	),
	// The service crashes between the database's commit and Kafka's.
	"kafka-2pc-aborts-prepared": newFixedProbe(nil,
		sim.Fault{Kind: sim.Crash, Target: sim.Receiver, On: &sim.Trigger{Event: "COMMIT", Reply: true, Nth: 5}, For: time.Second},
	),
	// A consumer is paused after its check, for longer than session.timeout.ms.
	"dedupe-check-then-act": newFixedProbe(nil,
		sim.Fault{Kind: sim.Pause, Target: sim.Sender, On: &sim.Trigger{Event: "Commit", From: "consumer-1"}, For: time.Minute},
	),
	// Three attempts in a row commit their count, and crash before they commit the effect.
	"poison-record-skip": newFixedProbe(oneRecord.With(txnsim.Settings{"workload.consumers": "1"}),
		newCrashAtCommit(2), newCrashAtCommit(4), newCrashAtCommit(6),
	),
	// The commit succeeds, but the producer gets no response within max.block.ms.
	"commit-timeout-resend": newFixedProbe(nil,
		sim.Fault{Kind: sim.Partition, Target: sim.Receiver, On: &sim.Trigger{Event: "EndTxn", Reply: true}, For: 70 * time.Second},
	),
}
