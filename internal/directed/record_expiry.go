package directed

import (
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// computeResponseDelay returns how long a Produce response can be delayed without a retry or an expiry.
func computeResponseDelay(cfg *config.Config) time.Duration {
	return min(cfg.Producer.RequestTimeout, cfg.Producer.DeliveryTimeout/2, 30*time.Second) * 9 / 10
}

// buildRecordExpiryWorkload sends four records, most of them within the delay of the first response.
func buildRecordExpiryWorkload(cfg *config.Config) config.Settings {
	return buildPipelinedWorkload(4, computeResponseDelay(cfg)/3)
}

// buildRecordExpirySchedule sets up KAFKA-14397 for a library that expires single records:
//
//  1. The response to batch 1 is delayed, so with one request in flight the next records share batch 2.
//  2. Batch 2 is appended, and no response reaches the producer until its first record has expired.
//  3. The producer bumps its epoch, and resends the records that have not expired.
//
// The time of that expiry depends on the workload's random intervals, so the outage duration varies with seed.
func buildRecordExpirySchedule(cfg *config.Config, seed uint64) search.Schedule {
	if !cfg.Library.PerRecordExpiry || cfg.Producer.DeliveryTimeout > maxAwaitedTimeout {
		return search.Schedule{Seed: seed}
	}
	const stepCount = 8
	delay := computeResponseDelay(cfg)
	outage := cfg.Producer.DeliveryTimeout - delay*time.Duration(seed%stepCount)/stepCount
	secondRequest := newProduceRequestTrigger(2)
	return search.Schedule{Seed: seed, Faults: []sim.Fault{
		{Kind: sim.Hold, On: newProduceResponseTrigger(1), For: delay},
		{Kind: sim.Partition, Target: producerNode, Direction: sim.Inbound, On: secondRequest, For: outage},
		// Otherwise the response would be retransmitted when the partition heals.
		{Kind: sim.Reset, Target: producerNode, On: secondRequest, At: outage - time.Millisecond},
	}}
}
