package directed

import (
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

func newStaleISRExpansionProbe(protocol string) Probe {
	return Probe{Defect: "stale-isr-expansion", Protocol: protocol, MaxAttempts: 8, Workload: buildReplicationWorkload, Schedule: buildStaleISRExpansionSchedule}
}

func newLastReplicaStandingProbe(protocol string) Probe {
	return Probe{Defect: "last-replica-standing", Protocol: protocol, MaxAttempts: 40, Workload: buildReplicationWorkload, Schedule: buildLastReplicaStandingSchedule}
}

func newForgottenISRExpansionProbe(protocol string) Probe {
	return Probe{Defect: "forgotten-isr-expansion", Protocol: protocol, MaxAttempts: 8, Workload: buildForgottenISRExpansionWorkload, Schedule: buildForgottenISRExpansionSchedule}
}

// addProducerStartDelay makes probe pause the producer until the consumer has its position.
// With auto.offset.reset=latest the group would otherwise skip records, on any release.
func addProducerStartDelay(probe Probe) Probe {
	buildSchedule := probe.Schedule
	probe.Schedule = func(cfg *config.Config, seed uint64) search.Schedule {
		schedule := buildSchedule(cfg, seed)
		pause := sim.Fault{Kind: sim.Pause, Target: producerNode, Until: &sim.Trigger{Event: "ListOffsets", Reply: true}}
		schedule.Faults = append([]sim.Fault{pause}, schedule.Faults...)
		return schedule
	}
	return probe
}

// buildReplicationWorkload writes several batches to one partition in under a
// second. A power loss truncates the log at a random batch, so with more batches it is
// less likely to keep them all.
func buildReplicationWorkload(*config.Config) config.Settings {
	return buildProducerWorkload(12, 50*time.Millisecond).With(config.Settings{"workload.consumers": "1"})
}

// findWorkloadEnd returns a trigger, and a delay after it by which every record is
// acknowledged and a consumer group has committed its offsets.
func findWorkloadEnd(cfg *config.Config) (*sim.Trigger, time.Duration) {
	// The page cache is written back every 30 s. The longer the delay, the fewer attempts lose records.
	const maxDelay = 10 * time.Second
	delay := cfg.Consumer.AutoCommitInterval + 2*time.Second
	return &sim.Trigger{Event: "Close", From: producerNode}, min(delay, maxDelay)
}

// buildStaleISRExpansionSchedule sets up KAFKA-14139:
//
//  1. The first follower restarts cleanly, leaves the ISR, and catches up again.
//  2. The leader sends AlterPartition to add it, and the network delays that request.
//  3. The follower loses its disk. It registers under a new broker epoch and is
//     unfenced, but cannot reach the leader, so its log stays empty.
//  4. The request arrives. Without KIP-903 it has no broker epochs, and the
//     partition epoch is unchanged, so the controller adds the empty replica.
//  5. The leader is paused and is fenced. The controller elects the first ISR member in
//     assignment order, which is the empty replica, and the others truncate to match.
//
// Step 3 takes broker.session.timeout.ms. If the broker's request.timeout.ms is
// shorter, the leader retries AlterPartition meanwhile, and each retry is delayed too.
func buildStaleISRExpansionSchedule(cfg *config.Config, seed uint64) search.Schedule {
	replicas := computeReplicaAssignment(cfg, seed)
	if len(replicas.followers) == 0 {
		return search.Schedule{Seed: seed}
	}
	leader, follower := replicas.leader, replicas.followers[0]
	workloadEnd, workloadEndDelay := findWorkloadEnd(cfg)
	expansion := &sim.Trigger{Event: "AlterPartition", From: leader}

	// These times count from the AlterPartition request.
	wipeAt := time.Second
	releaseAt := wipeAt + cfg.Broker.SessionTimeout + cfg.Broker.HeartbeatInterval + time.Second
	leaderResumesAt := releaseAt + cfg.Broker.SessionTimeout + time.Second

	faults := []sim.Fault{
		{Kind: sim.Restart, Target: follower, On: workloadEnd, At: workloadEndDelay, For: time.Second},
		{Kind: sim.Hold, On: expansion, For: releaseAt},
		{Kind: sim.Wipe, Target: follower, On: expansion, At: wipeAt, For: time.Second},
		{Kind: sim.Partition, Target: follower, Peers: []string{leader}, On: expansion, At: wipeAt, For: leaderResumesAt - wipeAt},
		{Kind: sim.Pause, Target: leader, On: expansion, At: releaseAt, For: leaderResumesAt - releaseAt},
	}
	// The leader sends one request for each partition, and may also lead a coordinator's.
	const maxLedPartitions = 2
	const maxRetryCount = 16
	retryCount := min(int(releaseAt/cfg.Broker.RequestTimeout), maxRetryCount)
	if retryCount > 0 {
		for nth := 2; nth <= (retryCount+1)*maxLedPartitions; nth++ {
			faults = append(faults, sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "AlterPartition", From: leader, Nth: nth}, For: releaseAt})
		}
	}
	return search.Schedule{Seed: seed, Faults: faults}
}

// buildLastReplicaStandingSchedule sets up the loss that KIP-966 removes:
//
//  1. Every record is acknowledged and fully replicated, but not yet flushed.
//  2. The followers are partitioned from the controller.
//  3. One heartbeat later the leader loses power, and with it the tail of its log.
//  4. The controller fences the followers, and then the leader, which stays in the
//     ISR as its last member.
//  5. The leader registers again and is elected, and the followers truncate to match.
//
// With eligible leader replicas the controller elects the follower that was fenced
// last. That needs min.insync.replicas of 2 or more: with 1, every release loses the records.
func buildLastReplicaStandingSchedule(cfg *config.Config, seed uint64) search.Schedule {
	replicas := computeReplicaAssignment(cfg, seed)
	if len(replicas.followers) == 0 {
		return search.Schedule{Seed: seed}
	}
	workloadEnd, partitionAt := findWorkloadEnd(cfg)
	powerLossAt := partitionAt + cfg.Broker.HeartbeatInterval + 100*time.Millisecond
	leaderUnfencedAt := powerLossAt + cfg.Broker.SessionTimeout + cfg.Broker.HeartbeatInterval + time.Second
	faults := []sim.Fault{
		{Kind: sim.Partition, Target: controllerNode, Peers: replicas.followers, On: workloadEnd, At: partitionAt, For: leaderUnfencedAt - partitionAt},
		{Kind: sim.PowerLoss, Target: replicas.leader, On: workloadEnd, At: powerLossAt, For: time.Second},
	}
	return search.Schedule{Seed: seed, Faults: faults}
}

// buildForgottenISRExpansionWorkload lasts several times linger.ms, so that a record is acknowledged before the producer calls Close.
func buildForgottenISRExpansionWorkload(cfg *config.Config) config.Settings {
	return buildProducerWorkload(12, 50*time.Millisecond+cfg.Producer.Linger/2).With(config.Settings{"workload.consumers": "1"})
}

// buildForgottenISRExpansionSchedule adds a follower to the ISR after the high watermark has passed it:
//
//  1. Two followers restart cleanly and leave the ISR. The leader proposes to add the second,
//     and that AlterPartition is delayed until the first has caught up too.
//  2. The leader's metadata fetch is delayed, so it learns the new partition epoch from the response.
//  3. It proposes to add the first follower. That request is delayed, and the follower is partitioned from it.
//  4. The metadata of step 2 arrives, and the leader discards the proposal.
//  5. After replica.lag.time.max.ms the producer starts, and its records are acknowledged without that follower.
//  6. The request arrives, and the leader is paused and is fenced. The controller elects the
//     first ISR member in assignment order, which is that follower.
//
// Step 1 is an expansion because before Kafka 3.6 a shrink increments the leader epoch, and the leader ignores the response.
func buildForgottenISRExpansionSchedule(cfg *config.Config, seed uint64) search.Schedule {
	replicas := computeReplicaAssignment(cfg, seed)
	if len(replicas.followers) < 2 {
		return search.Schedule{Seed: seed}
	}
	const metadataDelay = 3 * time.Second // below the timeout of a metadata fetch
	leader, follower := replicas.leader, replicas.followers[0]
	followersReadyAt := 6*time.Second + 2*cfg.Broker.HeartbeatInterval
	firstExpansion := &sim.Trigger{Event: "AlterPartition", From: leader}
	secondExpansion := &sim.Trigger{Event: "AlterPartition", From: leader, After: followersReadyAt}
	metadataFetch := &sim.Trigger{Event: "FetchMetadata", From: leader, After: followersReadyAt}
	workloadEnd, _ := findWorkloadEnd(cfg)
	producerStartsAt := followersReadyAt + 2*metadataDelay + cfg.Broker.ReplicaLagTimeMax
	maxExpansionDelay := producerStartsAt + 10*time.Minute
	return search.Schedule{Seed: seed, Faults: []sim.Fault{
		{Kind: sim.Pause, Target: producerNode, For: producerStartsAt},
		{Kind: sim.Restart, Target: replicas.followers[1], At: time.Second, For: time.Second},
		{Kind: sim.Restart, Target: follower, At: time.Second, For: time.Second, Until: firstExpansion},
		{Kind: sim.Hold, On: firstExpansion, For: followersReadyAt + metadataDelay, EndOn: metadataFetch},
		{Kind: sim.Hold, On: metadataFetch, For: metadataDelay},
		{Kind: sim.Hold, On: secondExpansion, For: maxExpansionDelay, EndOn: workloadEnd},
		{Kind: sim.Partition, Target: follower, Peers: []string{leader}, On: secondExpansion, For: maxExpansionDelay, EndOn: workloadEnd},
		{Kind: sim.Pause, Target: leader, On: workloadEnd, For: cfg.Broker.SessionTimeout + time.Second},
	}}
}
