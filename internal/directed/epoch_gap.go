package directed

import (
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// newStaleFollowerOffsetProbe returns the probe for protocol, whose producer completes each write with lastRequest.
func newStaleFollowerOffsetProbe(protocol, lastRequest string) Probe {
	return Probe{
		Defect: "stale-follower-offset", Protocol: protocol, MaxAttempts: 24,
		Workload: func(cfg *config.Config) config.Settings {
			return buildProducerWorkload(2, 2*cfg.Producer.Linger+250*time.Millisecond).With(config.Settings{"workload.consumers": "1"})
		},
		Schedule: func(cfg *config.Config, seed uint64) search.Schedule {
			return buildStaleFollowerOffsetSchedule(cfg, seed, lastRequest)
		},
	}
}

// buildStaleFollowerOffsetSchedule delivers two elections to a leader in one metadata update:
//
//  1. The preferred replica restarts, so the first follower becomes the leader. Record 1 is written, and the producer is paused.
//  2. The controller's periodic check elects the preferred replica. The leader stays in the ISR, and is partitioned from the controller.
//  3. The producer resumes. The leader appends record 2, and only the second follower, whose metadata is delayed, fetches it.
//  4. That follower gets its metadata, truncates record 2, and is partitioned from the leader.
//  5. The preferred replica shuts down, and the leader is elected again. Its metadata arrives, and it acknowledges record 2.
//  6. The leader is paused and is fenced, and the second follower is elected.
//
// An attempt fails if the check of step 2 occurs during step 1.
func buildStaleFollowerOffsetSchedule(cfg *config.Config, seed uint64, lastRequest string) search.Schedule {
	replicas := computeReplicaAssignment(cfg, seed)
	checkInterval := time.Duration(cfg.Broker.LeaderImbalanceSeconds) * time.Second
	hasPreferredElection := cfg.Broker.AutoLeaderRebalance && checkInterval <= maxAwaitedTimeout
	if len(replicas.followers) < 2 || !hasPreferredElection {
		return search.Schedule{Seed: seed}
	}
	const responseLatency = 10 * time.Millisecond // an upper bound
	preferred, leader, follower := replicas.leader, replicas.followers[0], replicas.followers[1]
	rejoinedAt := 6*time.Second + 2*cfg.Broker.HeartbeatInterval
	writeTime := cfg.Producer.Linger + 300*time.Millisecond
	failover := cfg.Broker.SessionTimeout + time.Second
	firstWrite := &sim.Trigger{Event: lastRequest, Reply: true}
	preferredElection := &sim.Trigger{Event: event.KindLeaderElected.String(), After: rejoinedAt}
	truncation := &sim.Trigger{Event: "Truncate", From: follower, After: rejoinedAt}
	acknowledgement := &sim.Trigger{Event: "Produce", Reply: true, Nth: 2}
	return search.Schedule{Seed: seed, Faults: []sim.Fault{
		{Kind: sim.Pause, Target: producerNode, For: rejoinedAt},
		{Kind: sim.Restart, Target: preferred, At: time.Second, For: time.Second},
		{Kind: sim.Pause, Target: producerNode, On: firstWrite, At: responseLatency, For: checkInterval, EndOn: preferredElection},
		{Kind: sim.Partition, Target: leader, Peers: []string{controllerNode}, On: preferredElection, For: writeTime, Until: &sim.Trigger{Event: event.KindLeaderElected.String()}},
		{Kind: sim.Partition, Target: follower, Peers: []string{controllerNode}, On: preferredElection, For: writeTime},
		{Kind: sim.Partition, Target: preferred, Peers: []string{leader}, On: preferredElection, For: 2 * failover},
		{Kind: sim.Partition, Target: follower, Peers: []string{leader}, On: truncation, For: 2 * failover},
		// Otherwise the response with the first election would be retransmitted, and applied separately.
		{Kind: sim.Reset, Target: leader, Peers: []string{controllerNode}, On: truncation},
		{Kind: sim.Restart, Target: preferred, On: truncation, For: time.Second},
		{Kind: sim.Pause, Target: leader, On: acknowledgement, At: responseLatency, For: failover},
	}}
}
