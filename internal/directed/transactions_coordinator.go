package directed

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// buildExtraBrokerWorkload adds a broker if every broker is a replica of the data
// partition. That is needed only if no replica can stay up while the partition has
// no leader: when min.insync.replicas equals the replication factor, or with
// unclean leader election.
func buildExtraBrokerWorkload(cfg *config.Config) config.Settings {
	settings := buildTwoTxnWorkload(cfg)
	if cfg.Brokers == cfg.Topic.ReplicationFactor && cfg.Brokers < config.MaxBrokers {
		settings["cluster.brokers"] = strconv.Itoa(cfg.Brokers + 1)
	}
	return settings
}

// buildSkippedMarkerSchedule sets up KAFKA-20734:
//
//  1. The producer crashes in transaction 1. Its successor's InitProducerId makes
//     the coordinator log PrepareAbort.
//  2. Every in-sync replica of the data partition crashes before the ABORT marker
//     arrives. After broker.session.timeout.ms the partition has no leader.
//  3. The coordinator skips the marker, and logs CompleteAbort when it can.
//  4. The replicas return. The COMMIT marker of transaction 2 also commits the
//     records of transaction 1.
//
// Step 3 needs a coordinator that is up and outside the data partition's ISR. If
// every broker is a replica, the schedule first removes one from that ISR alone:
// it restarts, and cannot fetch from the data partition's leader. It rejoins the ISR
// of __transaction_state, and becomes the coordinator in step 2.
func buildSkippedMarkerSchedule(cfg *config.Config, seed uint64) search.Schedule {
	hasSpareBroker := cfg.Brokers > cfg.Topic.ReplicationFactor
	placement, found := producerLayout.findPlacement(cfg, seed, func(p replicaPlacement) bool {
		if hasSpareBroker {
			return !p.data.Has(p.coordinator[0])
		}
		return len(p.coordinator.Without(p.data[0])) >= 2 && p.coordinator[0] != p.data[0]
	})
	if !found {
		return search.Schedule{Seed: seed}
	}

	faults := []sim.Fault{{Kind: sim.Crash, Target: producerNode, On: &sim.Trigger{Event: "Send", From: producerNode, Nth: 2}, For: txnStepTime}}
	inSyncReplicas := placement.data
	if !hasSpareBroker {
		survivor := placement.coordinator.Without(placement.data[0])[1]
		inSyncReplicas = inSyncReplicas.Without(survivor)
		const restartTime = 3 * time.Second
		faults = append(faults,
			sim.Fault{Kind: sim.Pause, Target: producerNode, For: restartTime},
			sim.Fault{Kind: sim.Restart, Target: survivor.String(), For: txnStepTime},
			sim.Fault{
				Kind: sim.Partition, Target: survivor.String(), Peers: []string{placement.data[0].String()},
				For: restartTime + 2*computeAckTime(cfg), Until: &sim.Trigger{Event: "WriteTxnMarkers"},
			},
		)
	}
	// The margin covers the coordinator's load, and its backoff between two attempts of a marker.
	downtime := capTimeout(cfg.Broker.SessionTimeout) + 2*time.Second
	for _, replica := range inSyncReplicas {
		faults = append(faults, sim.Fault{Kind: sim.Crash, Target: replica.String(), On: &sim.Trigger{Event: "WriteTxnMarkers"}, For: downtime})
	}
	return search.Schedule{Seed: placement.seed, Faults: faults}
}

// buildUnreplicatedLoadWorkload has one transaction, which is very likely to
// write to a partition on every broker.
func buildUnreplicatedLoadWorkload(cfg *config.Config) config.Settings {
	recordCount := 4 * cfg.Brokers
	settings := buildTxnWorkload(1, recordCount, 0)
	settings["workload.partitions"] = strconv.Itoa(cfg.Brokers)
	settings["workload.keys"] = strconv.Itoa(10 * recordCount)
	return settings
}

// buildUnreplicatedLoadSchedule sets up KAFKA-21349. A, B and C are the replicas of
// the transaction's partition of __transaction_state, in order of election.
//
//  1. A appends PrepareCommit, and B replicates it. C is partitioned from A, too briefly
//     to leave the ISR, so the record stays above the high watermark.
//  2. A shuts down. B loads the log to its end, and sends COMMIT markers. C is also
//     partitioned from the controller, so it fetches from B none of the partitions that
//     A led: it lacks PrepareCommit, and the marker of A's data partition.
//  3. B shuts down. C becomes the coordinator, and loads the state Ongoing.
//  4. The producer has crashed, so its successor's InitProducerId aborts the
//     transaction. It is aborted in A's data partition, and committed in the others.
//
// With two replicas and min.insync.replicas=1, C is no replica of A's data partition,
// which keeps its marker. C is then partitioned from B instead of the controller, so that
// its own data partition gets none.
func buildUnreplicatedLoadSchedule(cfg *config.Config, seed uint64) search.Schedule {
	replicas := producerLayout.computePlacement(cfg, seed).coordinator
	if len(replicas) < 3 {
		return search.Schedule{Seed: seed} // no replica can both lack the record and succeed B
	}
	first, second, third := replicas[0].String(), replicas[1].String(), replicas[2].String()
	const downtime = 5 * time.Second
	endTxn := &sim.Trigger{Event: "EndTxn", From: producerNode}
	secondPartition := sim.Fault{Kind: sim.Partition, Target: third, Peers: []string{controllerNode}, On: endTxn, For: 3 * txnStepTime}
	if cfg.Topic.ReplicationFactor == 2 && cfg.Topic.MinInsyncReplicas == 1 {
		secondPartition.Peers = []string{second}
		secondPartition.For = downtime
	}
	return search.Schedule{Seed: seed, Faults: []sim.Fault{
		{Kind: sim.Partition, Target: third, Peers: []string{first}, On: endTxn, For: downtime},
		secondPartition,
		{Kind: sim.Crash, Target: producerNode, On: endTxn, For: downtime},
		{Kind: sim.Restart, Target: first, On: endTxn, At: txnStepTime, For: downtime},
		{Kind: sim.Restart, Target: second, On: endTxn, At: 2 * txnStepTime, For: downtime},
	}}
}
