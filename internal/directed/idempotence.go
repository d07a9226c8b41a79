package directed

import (
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// buildPipelinedWorkload is buildProducerWorkload with sends that do not wait for acknowledgements.
func buildPipelinedWorkload(recordCount int, meanInterval time.Duration) config.Settings {
	return buildProducerWorkload(recordCount, meanInterval).With(config.Settings{"app.first.write": "pipeline"})
}

// buildTwoBatchWorkload sends two records, in most runs more than linger.ms apart.
func buildTwoBatchWorkload(cfg *config.Config) config.Settings {
	return buildPipelinedWorkload(2, 2*cfg.Producer.Linger+250*time.Millisecond)
}

// buildExpiryWorkload sends three records, as far apart as two requests on one
// connection can be. The interval between two batches is also that between their expiries.
func buildExpiryWorkload(cfg *config.Config) config.Settings {
	const maxInterval = 30 * time.Second
	return buildPipelinedWorkload(3, min(cfg.Producer.RequestTimeout, maxInterval)/2)
}

func newProduceRequestTrigger(nth int) *sim.Trigger {
	return &sim.Trigger{Event: "Produce", From: producerNode, Nth: nth}
}

func newProduceResponseTrigger(nth int) *sim.Trigger {
	return &sim.Trigger{Event: "Produce", Reply: true, Nth: nth}
}

// buildFirstBatchOvertakenSchedule sets up KAFKA-15591:
//
//  1. The producer fetches metadata, and is paused. The leader's heartbeats are delayed,
//     so it is fenced, and loses the leadership.
//  2. The producer resumes, and sends batches 1 and 2 to that broker. Batch 1 gets
//     NOT_LEADER_OR_FOLLOWER, and the network delays batch 2 and every response.
//  3. The broker is unfenced and leads again: at once if it has the only replica, and
//     otherwise when its successor restarts.
//  4. Batch 2 arrives. The leader has no state for the producer, so it accepts
//     any sequence number. The connection is reset, and both responses are lost.
//  5. The retry of batch 1 gets OUT_OF_ORDER_SEQUENCE_NUMBER. The producer bumps its
//     epoch and resends both, which leaves 2, 1, 2 in the log.
//
// Step 2 needs stale metadata, so metadata.max.age.ms must exceed broker.session.timeout.ms.
func buildFirstBatchOvertakenSchedule(cfg *config.Config, seed uint64) search.Schedule {
	const (
		// By this time the producer has its metadata, and in most runs has sent no record.
		metadataFetchedAt = 20 * time.Millisecond
		// A heartbeat times out after half a session, so three span more than one.
		delayedHeartbeatCount = 3
	)
	replicas := computeReplicaAssignment(cfg, seed)
	leader := replicas.leader
	fencedAt := cfg.Broker.SessionTimeout

	faults := []sim.Fault{{Kind: sim.Pause, Target: producerNode, At: metadataFetchedAt, For: fencedAt}}
	for i := range delayedHeartbeatCount {
		heartbeat := &sim.Trigger{Event: "BrokerHeartbeat", From: leader, Nth: i + 1}
		// All are released at about the same time, after batch 1 has been rejected.
		timeUntilFenced := fencedAt - time.Duration(i)*cfg.Broker.SessionTimeout/2
		faults = append(faults, sim.Fault{Kind: sim.Hold, On: heartbeat, For: timeUntilFenced + cfg.Producer.Linger + time.Second})
	}
	leaderAcceptsWrites := &sim.Trigger{Event: "BecomeLeader", From: leader}
	if len(replicas.followers) > 0 {
		successor := replicas.followers[0]
		faults = append(faults, sim.Fault{Kind: sim.Restart, Target: successor, On: &sim.Trigger{Event: "ExpandIsr", From: successor}, For: time.Second})
		// min.insync.replicas may require the successor to be back in the ISR.
		leaderAcceptsWrites = &sim.Trigger{Event: "ExpandIsr", From: leader}
	}
	faults = append(faults,
		sim.Fault{Kind: sim.Partition, Target: producerNode, Direction: sim.Inbound, On: newProduceRequestTrigger(1), Until: leaderAcceptsWrites},
		sim.Fault{Kind: sim.Hold, On: newProduceRequestTrigger(2), Until: leaderAcceptsWrites},
		// This is after the delivery of batch 2, and before that of any response.
		sim.Fault{Kind: sim.Reset, Target: producerNode, On: leaderAcceptsWrites, At: sim.MinLatency / 2},
	)
	return search.Schedule{Seed: seed, Faults: faults}
}

// buildRestartForgetsBatchesSchedule sets up a rolling restart under two unacknowledged batches:
//
//  1. Batches 1 and 2 are appended and replicated, but no response reaches the producer.
//  2. The first follower restarts cleanly. It loads the producer's state from a
//     snapshot, which holds only the last batch, and rejoins the ISR.
//  3. The leader restarts, and that follower is elected. With one replica there is
//     no step 2, and the leader loads the snapshot itself.
//  4. The retry of batch 1 is not recognised, and gets OUT_OF_ORDER_SEQUENCE_NUMBER.
//     The producer bumps its epoch, and both batches are appended again.
func buildRestartForgetsBatchesSchedule(cfg *config.Config, seed uint64) search.Schedule {
	replicas := computeReplicaAssignment(cfg, seed)
	faults := []sim.Fault{
		{Kind: sim.Partition, Target: producerNode, Direction: sim.Inbound, On: newProduceRequestTrigger(1), Until: &sim.Trigger{Event: "BecomeLeader"}},
		// Otherwise the responses would be retransmitted when the partition heals.
		{Kind: sim.Reset, Target: producerNode, On: newProduceResponseTrigger(2)},
	}
	leaderRestart := newProduceResponseTrigger(2)
	if len(replicas.followers) > 0 {
		faults = append(faults, sim.Fault{Kind: sim.Restart, Target: replicas.followers[0], On: newProduceResponseTrigger(2), For: time.Second})
		leaderRestart = &sim.Trigger{Event: "ExpandIsr", From: replicas.leader}
	}
	faults = append(faults, sim.Fault{Kind: sim.Restart, Target: replicas.leader, On: leaderRestart, For: time.Second})
	return search.Schedule{Seed: seed, Faults: faults}
}

// buildExpiryRenumbersBatchesSchedule sets up KAFKA-14397:
//
//  1. Batch 1 is acknowledged, so the leader has state for the producer.
//  2. The network delays batch 2, and batch 3 behind it. Both time out, and no retry
//     reaches a broker until delivery.timeout.ms has expired batch 2.
//  3. The retry of batch 3 gets OUT_OF_ORDER_SEQUENCE_NUMBER. The producer treats
//     batch 3 as not appended, and bumps its epoch.
//  4. The first copies of batches 2 and 3 arrive, and are appended under the old epoch.
//  5. Batch 3 is appended again under the new epoch.
//
// An attempt fails if batch 3 also expires before the producer reconnects, or if
// the leader detects the closed connection between the two batches of step 4.
func buildExpiryRenumbersBatchesSchedule(cfg *config.Config, seed uint64) search.Schedule {
	deliveryTimeout := cfg.Producer.DeliveryTimeout
	if deliveryTimeout > maxAwaitedTimeout {
		return search.Schedule{Seed: seed}
	}
	var faults []sim.Fault
	delayedRequest := newProduceRequestTrigger(2)
	expiresInFirstAttempt := deliveryTimeout <= cfg.Producer.RequestTimeout+cfg.Producer.Linger
	if expiresInFirstAttempt {
		// The producer marks a sequence as unresolved only if the expired batch was being retried.
		faults = append(faults, sim.Fault{Kind: sim.Reset, Target: producerNode, On: delayedRequest})
		delayedRequest = newProduceRequestTrigger(3)
	}
	faults = append(faults,
		sim.Fault{Kind: sim.Hold, On: delayedRequest, For: deliveryTimeout, Until: newProduceResponseTrigger(1)},
		sim.Fault{Kind: sim.Partition, Target: producerNode, Direction: sim.Outbound, On: delayedRequest, For: deliveryTimeout},
	)
	return search.Schedule{Seed: seed, Faults: faults}
}

// buildThreeBatchWorkload sends three records, in most runs more than linger.ms apart.
func buildThreeBatchWorkload(cfg *config.Config) config.Settings {
	return buildTwoBatchWorkload(cfg).With(config.Settings{"workload.records": "3"})
}

// buildDeposedLeaderRenumbersSchedule sends a retry to a deposed leader:
//
//  1. Batch 1 is replicated, so every replica has state for the producer. The producer is paused.
//  2. The leader is partitioned from the controller, and the first follower succeeds it.
//  3. The former leader rejoins the ISR. The successor is partitioned from the cluster, so the former leader is elected again.
//  4. The producer resumes. The leader acknowledges batch 2 and appends batch 3, whose response is lost.
//  5. The producer gets metadata from the successor, and retries batch 3 there. That broker lacks batch 2,
//     and responds with OUT_OF_ORDER_SEQUENCE_NUMBER.
//  6. The producer bumps its epoch, the partition heals, and the leader appends batch 3 again.
//
// The seed determines whether the producer requests that metadata from the successor.
func buildDeposedLeaderRenumbersSchedule(cfg *config.Config, seed uint64) search.Schedule {
	replicas := computeReplicaAssignment(cfg, seed)
	if len(replicas.followers) == 0 {
		return search.Schedule{Seed: seed}
	}
	const responseLatency = 10 * time.Millisecond // an upper bound
	leader, successor := replicas.leader, replicas.followers[0]
	failover := cfg.Broker.SessionTimeout + time.Second
	maxDuration := 3*failover + time.Minute
	firstResponse := newProduceResponseTrigger(1)
	lostResponse := newProduceResponseTrigger(3)
	faults := []sim.Fault{
		{Kind: sim.Pause, Target: producerNode, On: firstResponse, At: responseLatency, For: maxDuration, EndOn: &sim.Trigger{Event: "BecomeLeader", From: leader}},
		{Kind: sim.Partition, Target: leader, Peers: []string{controllerNode}, On: firstResponse, For: failover},
		{
			Kind: sim.Partition, Target: successor, Peers: append(listBrokerNames(cfg), controllerNode),
			On: &sim.Trigger{Event: "ExpandIsr", From: successor}, For: maxDuration, EndOn: newProduceResponseTrigger(4),
		},
		{Kind: sim.Reset, Target: producerNode, Peers: []string{leader}, On: lostResponse},
	}
	if cfg.Producer.MetadataMaxAge < maxDuration {
		// The periodic refresh would otherwise report an election before step 5.
		refresh := &sim.Trigger{Event: "Metadata", From: producerNode, After: failover}
		faults = append(faults, sim.Fault{Kind: sim.Hold, On: refresh, For: cfg.Producer.RequestTimeout / 2, EndOn: lostResponse})
	}
	return search.Schedule{Seed: seed, Faults: faults}
}
