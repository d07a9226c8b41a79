package directed

import (
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// buildTransformWorkload has one input partition with two records, and two
// processors, of which one is idle. The owner handles each record in a transaction
// of its own. The first commits an offset, so that the next owner does not depend
// on auto.offset.reset. The schedules apply to the second.
func buildTransformWorkload(*config.Config) config.Settings {
	return buildProducerWorkload(2, 0).With(config.Settings{"workload.consumers": "2"})
}

// buildZombieCommitSchedule sets up KAFKA-9365:
//
//  1. The owner of the partition has polled record 2, and is paused before it
//     begins the transaction, so transaction.timeout.ms has not started.
//  2. Its session expires. The other processor takes the partition, and commits
//     the output of record 2.
//  3. The old owner resumes. Its TxnOffsetCommit has no member id or generation,
//     so it commits the output of record 2 again.
func buildZombieCommitSchedule(cfg *config.Config, seed uint64) search.Schedule {
	secondTransaction := &sim.Trigger{Event: "BeginTransaction", Nth: 2}
	return search.Schedule{Seed: seed, Faults: []sim.Fault{
		newInitialProducerPause(cfg),
		{Kind: sim.Pause, Target: sim.Sender, On: secondTransaction, For: computeTakeoverTime(cfg)},
	}}
}

// buildUnstableFetchSchedule sets up KAFKA-9346:
//
//  1. The owner of the partition commits the transaction of record 2, and shuts down.
//  2. The COMMIT marker is delayed in the network, as is each retry of it, so the
//     offset stays pending in the group coordinator.
//  3. The other processor takes the partition. Its OffsetFetch lacks RequireStable
//     and returns the offset of record 2, whose output it commits again.
//
// No transaction aborts, so the duplicate is visible at either isolation level.
func buildUnstableFetchSchedule(cfg *config.Config, seed uint64) search.Schedule {
	// With one leader for both partitions, each transaction has one WriteTxnMarkers.
	placement, found := transformGroupLayout.findPlacement(cfg, seed, func(p replicaPlacement) bool { return p.data[0] == p.coordinator[0] })
	if !found {
		return search.Schedule{Seed: seed}
	}
	faults := []sim.Fault{
		newInitialProducerPause(cfg),
		{Kind: sim.Leave, Target: sim.Receiver, On: &sim.Trigger{Event: "EndTxn", Reply: true, Nth: 2}},
	}
	// A static member sends no LeaveGroup, so the takeover can need a session timeout.
	const maxRetryCount = 32
	takeoverTime := computeTakeoverTime(cfg)
	retryCount := int(min(takeoverTime/cfg.Broker.RequestTimeout, maxRetryCount))
	for retry := range retryCount + 1 {
		faults = append(faults, sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "WriteTxnMarkers", Nth: 2 + retry}, For: takeoverTime})
	}
	return search.Schedule{Seed: placement.seed, Faults: faults}
}

// newInitialProducerPause delays the input until the first owner has its
// position, so that auto.offset.reset=latest skips no record.
func newInitialProducerPause(cfg *config.Config) sim.Fault {
	// The coordinator waits for a second initial delay if a member joined during the first.
	joinTime := 2*capTimeout(cfg.Broker.InitialRebalanceDelay) + computeRebalanceTime(cfg)
	return sim.Fault{Kind: sim.Pause, Target: producerNode, For: joinTime}
}

// computeTakeoverTime returns the time from a member's last heartbeat until
// another member has processed the records of its partition.
func computeTakeoverTime(cfg *config.Config) time.Duration {
	sessionTimeout, _ := getGroupTimeouts(cfg)
	return capTimeout(sessionTimeout) + computeRebalanceTime(cfg)
}

// computeRebalanceTime returns the time in which a member is notified of a rebalance,
// joins, and fetches from its new partition.
func computeRebalanceTime(cfg *config.Config) time.Duration {
	_, heartbeatInterval := getGroupTimeouts(cfg)
	return capTimeout(heartbeatInterval) + 2*time.Second
}
