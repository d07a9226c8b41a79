package directed

import (
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// estimateCoordinatorFailover returns the time in which an unreachable group coordinator is replaced.
func estimateCoordinatorFailover(cfg *config.Config) time.Duration {
	return cfg.Broker.SessionTimeout + 2*time.Second
}

// newLostCommitProbe pauses the coordinator with one member's commit unprocessed. The
// other member retries its own commit at the new coordinator, which writes it at the
// offset that the old coordinator gives the first commit when it resumes.
func (p groupProtocol) newLostCommitProbe() Probe {
	return Probe{
		Defect: "lost-offset-commit", Protocol: p.name, MaxAttempts: 80,
		Workload: func(cfg *config.Config) config.Settings {
			settings := groupWorkload{memberCount: 2, partitionCount: 2, recordCount: 2}.buildSettings()
			if cfg.App["app.commit"] == "async" {
				settings["app.commit"] = "after" // the same request, but retried, which the schedule needs
			}
			return settings
		},
		Schedule: p.buildLostCommitSchedule,
	}
}

// buildLostCommitSchedule returns the faults of newLostCommitProbe.
func (p groupProtocol) buildLostCommitSchedule(cfg *config.Config, seed uint64) search.Schedule {
	const resetCount, resetInterval = 4, 500 * time.Millisecond
	controller := []string{controllerNode}
	firstJoin := &sim.Trigger{Event: "JoinGroup"}
	if cfg.Consumer.ConsumerProtocol {
		firstJoin.Event = "ConsumerGroupHeartbeat"
	}

	// The coordinator's lease starts to expire before the commits are sent, so that the
	// pause is shorter than request.timeout.ms. An auto commit has no predictable time.
	leadTime := max(cfg.Broker.SessionTimeout-cfg.Broker.HeartbeatInterval-time.Second, 0)
	produceAt := estimateGroupStartup(cfg) + leadTime
	var retryDelay time.Duration
	if cfg.App["app.commit"] == "auto" {
		leadTime = 0
		retryDelay = cfg.Consumer.AutoCommitInterval
		produceAt += 2 * cfg.Consumer.AutoCommitInterval
	}
	failover := estimateCoordinatorFailover(cfg) - leadTime
	pause := failover + resetCount*resetInterval + retryDelay
	retried := &sim.Trigger{Event: p.commitRequest}
	lost := &sim.Trigger{Event: p.commitRequest, Nth: 2}
	faults := []sim.Fault{
		{Kind: sim.Pause, Target: producerNode, For: produceAt},
		{Kind: sim.Partition, Target: sim.Receiver, Peers: controller, On: firstJoin, At: produceAt - leadTime, For: min(leadTime+time.Second, 2*leadTime)},
		{Kind: sim.Hold, On: retried, For: pause},
		{Kind: sim.Pause, Target: sim.Receiver, On: lost, For: pause},
		// Before its metadata arrives, the old coordinator appends the commit and loses
		// its delayed replica fetches, so it fetches from the new leader immediately.
		{Kind: sim.Partition, Target: sim.Receiver, Peers: controller, On: lost, For: pause + 200*time.Millisecond},
		{Kind: sim.Reset, Target: sim.Receiver, Peers: listBrokerNames(cfg), On: lost, At: pause + 100*time.Millisecond},
		{Kind: sim.Reset, Target: sim.Receiver, Peers: controller, On: lost, At: pause + 200*time.Millisecond},
		// A second write would advance the new leader's high watermark past the old leader's last write.
		{Kind: sim.Crash, Target: sim.Receiver, On: &sim.Trigger{Event: p.commitRequest, Reply: true}, For: pause},
		// The crash prevents a later commit from overwriting the lost one.
		{Kind: sim.Crash, Target: sim.Sender, On: lost, At: pause + 1500*time.Millisecond, For: time.Second},
	}
	// The reset is repeated because FindCoordinator can go to the paused broker.
	for i := range time.Duration(resetCount) {
		faults = append(faults, sim.Fault{Kind: sim.Reset, Target: sim.Sender, On: retried, At: failover + i*resetInterval})
	}
	return search.Schedule{Seed: seed, Faults: faults}
}

// newStaleInitialFetchProbe isolates the coordinator from the controller, and times out a
// member's first OffsetFetch requests until the new coordinator has given its partition
// to another member. It violates linearizability regardless of app.rewind.
func (p groupProtocol) newStaleInitialFetchProbe() Probe {
	const maxHoldCount = 100
	estimateTakeover := func(cfg *config.Config) time.Duration {
		session, heartbeat := getGroupTimeouts(cfg)
		return estimateCoordinatorFailover(cfg) + session + heartbeat + 10*time.Second
	}
	return Probe{
		Defect: "stale-coordinator-rewind", Protocol: p.name, MaxAttempts: 120,
		Workload: func(cfg *config.Config) config.Settings {
			return groupWorkload{memberCount: 1, partitionCount: 1, recordCount: 10, duration: estimateTakeover(cfg) + cfg.Consumer.RequestTimeout}.buildSettings()
		},
		Schedule: func(cfg *config.Config, seed uint64) search.Schedule {
			// A hold also blocks the heartbeats, so the session can time out first.
			session, _ := getGroupTimeouts(cfg)
			timeout := max(min(cfg.Consumer.RequestTimeout, session), time.Millisecond)
			holdCount := min(int(estimateTakeover(cfg)/timeout)+1, maxHoldCount)
			firstFetch := &sim.Trigger{Event: "OffsetFetch"}
			faults := []sim.Fault{
				{Kind: sim.Partition, Target: sim.Receiver, Peers: []string{controllerNode}, On: firstFetch, For: time.Duration(holdCount) * (timeout + 2*time.Second)},
				{Kind: sim.Join, Target: p.firstMember, On: firstFetch, At: estimateCoordinatorFailover(cfg)},
			}
			for i := range holdCount {
				held := &sim.Trigger{Event: "OffsetFetch", From: p.firstMember, Nth: i + 1}
				if timeout == session {
					// Hold the response, so that a heartbeat still reaches the coordinator in time.
					held.Reply = true
					held.From = p.findOffsetsReplica(cfg, seed, 0)
				}
				faults = append(faults, sim.Fault{Kind: sim.Hold, On: held, For: timeout + time.Second})
			}
			return search.Schedule{Seed: seed, Faults: faults}
		},
	}
}

// newStaleRewindProbe isolates the coordinator from the cluster but not from the consumer.
// The producer commits at the new coordinator until the member's session expires there.
// It then aborts, and the consumer fetches its offsets from the old coordinator.
func (p groupProtocol) newStaleRewindProbe() Probe {
	estimateExpiry := func(cfg *config.Config) time.Duration {
		session, _ := getGroupTimeouts(cfg)
		return estimateCoordinatorFailover(cfg) + session
	}
	return Probe{
		Defect: "stale-coordinator-rewind", Protocol: p.name, MaxAttempts: 120,
		Workload: func(cfg *config.Config) config.Settings {
			return groupWorkload{memberCount: 1, partitionCount: 1, recordCount: 12, duration: estimateExpiry(cfg) * 3 / 2}.buildSettings()
		},
		Schedule: func(cfg *config.Config, seed uint64) search.Schedule {
			servers := append(listBrokerNames(cfg), controllerNode)
			firstFetch := &sim.Trigger{Event: "OffsetFetch", Reply: true}
			return search.Schedule{Seed: seed, Faults: []sim.Fault{
				{Kind: sim.Partition, Target: sim.Sender, Peers: servers, On: firstFetch, For: 2 * estimateExpiry(cfg)},
				// Otherwise the processor would abort and rewind in a loop until the partition heals.
				{Kind: sim.Crash, Target: p.firstMember, On: &sim.Trigger{Event: "OffsetFetch", Reply: true, Nth: 2}, At: 100 * time.Millisecond, For: time.Second},
			}}
		},
	}
}
