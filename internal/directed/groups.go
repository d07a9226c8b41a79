package directed

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// groupProtocol is a built-in protocol with one consumer group.
type groupProtocol struct {
	name string
	// firstMember and secondMember are node names.
	firstMember, secondMember string
	// commitRequest is the request that commits offsets.
	commitRequest string
	layout        protocolLayout
}

var (
	plainGroup         = groupProtocol{consumeProtocol, "consumer-1", "consumer-2", "OffsetCommit", consumeGroupLayout}
	transactionalGroup = groupProtocol{transformProtocol, "processor-1", "processor-2", "TxnOffsetCommit", transformGroupLayout}
)

// findOffsetsReplica returns the name of a replica of the group's __consumer_offsets
// partition in the run with that seed. Index 0 is the first coordinator, and index
// wraps around. It returns broker 1 if the topics cannot be created under cfg.
func (p groupProtocol) findOffsetsReplica(cfg *config.Config, seed uint64, index int) string {
	replicas := p.layout.computePlacement(cfg, seed).coordinator
	if len(replicas) == 0 {
		return kafka.BrokerID(1).String()
	}
	return replicas[index%len(replicas)].String()
}

// groupWorkload has one producer write single records, spread over about duration.
type groupWorkload struct {
	memberCount, partitionCount, recordCount int
	duration                                 time.Duration
}

func (w groupWorkload) buildSettings() config.Settings {
	meanInterval := w.duration / time.Duration(w.recordCount)
	return buildProducerWorkload(w.recordCount, meanInterval).With(config.Settings{
		"workload.consumers":  strconv.Itoa(w.memberCount),
		"workload.partitions": strconv.Itoa(w.partitionCount),
		"workload.keys":       "1000",
	})
}

// estimateGroupStartup returns the time by which the initial members have their partitions.
func estimateGroupStartup(cfg *config.Config) time.Duration {
	_, heartbeat := getGroupTimeouts(cfg)
	if cfg.Consumer.ConsumerProtocol {
		return cfg.Broker.ConsumerAssignmentInterval + 3*heartbeat + time.Second
	}
	return 2*cfg.Broker.InitialRebalanceDelay + time.Second
}

// newStaticRestartProbe adds a member, and crashes the leader as it sends the
// assignment of the first round, so that it never requests the second.
func (p groupProtocol) newStaticRestartProbe() Probe {
	return Probe{
		Defect: "static-cooperative-orphan", Protocol: p.name, MaxAttempts: 8,
		Workload: func(cfg *config.Config) config.Settings {
			duration := 3 * (estimateGroupStartup(cfg) + cfg.Consumer.HeartbeatInterval)
			return groupWorkload{memberCount: 1, partitionCount: 2, recordCount: 20, duration: duration}.buildSettings()
		},
		Schedule: func(cfg *config.Config, seed uint64) search.Schedule {
			return search.Schedule{Seed: seed, Faults: []sim.Fault{
				{Kind: sim.Join, Target: p.firstMember, At: estimateGroupStartup(cfg)},
				{Kind: sim.Crash, Target: sim.Sender, On: &sim.Trigger{Event: "SyncGroup", From: p.firstMember, Nth: 2}, For: time.Second},
			}}
		},
	}
}

// newLateHeartbeatProbe holds a heartbeat of a member that is waiting for a partition.
// The owner is paused, and releases the partition after the member has retried that
// heartbeat. The held copy then arrives before the member's next one.
func (p groupProtocol) newLateHeartbeatProbe() Probe {
	const heartbeatRequest = "ConsumerGroupHeartbeat"
	return Probe{
		Defect: "late-heartbeat-orphan", Protocol: p.name, MaxAttempts: 8,
		Workload: func(*config.Config) config.Settings {
			return groupWorkload{memberCount: 2, partitionCount: 2, recordCount: 8}.buildSettings()
		},
		Schedule: func(cfg *config.Config, seed uint64) search.Schedule {
			_, heartbeat := getGroupTimeouts(cfg)
			retryAt := cfg.Consumer.RequestTimeout + cfg.Consumer.RetryBackoff
			return search.Schedule{Seed: seed, Faults: []sim.Fault{
				{Kind: sim.Pause, Target: producerNode, For: estimateGroupStartup(cfg) + retryAt + heartbeat},
				{Kind: sim.Crash, Target: p.secondMember, For: estimateGroupStartup(cfg)},
				{Kind: sim.Pause, Target: p.firstMember, On: &sim.Trigger{Event: heartbeatRequest, From: p.secondMember}, For: retryAt + heartbeat/3},
				{Kind: sim.Hold, On: &sim.Trigger{Event: heartbeatRequest, From: p.secondMember, Nth: 2}, For: retryAt + 3*heartbeat/4},
			}}
		},
	}
}

// newZombieRejoinProbe pauses a processor past its session between two transactions
// of one poll. The held EndTxn response delays its next transaction until it has rejoined.
func (p groupProtocol) newZombieRejoinProbe() Probe {
	const backlogTime = 3 * time.Second
	return Probe{
		Defect: "rejoin-revives-zombie", Protocol: p.name, MaxAttempts: 20,
		Workload: func(*config.Config) config.Settings {
			return groupWorkload{memberCount: 1, partitionCount: 1, recordCount: 8, duration: backlogTime}.buildSettings()
		},
		Schedule: func(cfg *config.Config, seed uint64) search.Schedule {
			session, heartbeat := getGroupTimeouts(cfg)
			pause := session + 2*heartbeat + cfg.Broker.ConsumerAssignmentInterval
			firstCommit := &sim.Trigger{Event: "EndTxn", Reply: true}
			return search.Schedule{Seed: seed, Faults: []sim.Fault{
				{Kind: sim.Hold, On: &sim.Trigger{Event: "Fetch", From: p.firstMember}, For: backlogTime},
				{Kind: sim.Join, Target: p.firstMember, On: firstCommit},
				{Kind: sim.Pause, Target: p.firstMember, On: firstCommit, For: pause},
				{Kind: sim.Hold, On: firstCommit, For: pause + time.Second},
			}}
		},
	}
}

// newDroppedOffsetProbe pauses a follower of the offsets partition until the write of a
// TxnOffsetCommit has timed out. The retry, sent after a reset, is still pending then.
func (p groupProtocol) newDroppedOffsetProbe() Probe {
	return Probe{
		Defect: "refused-commit-drops-offset", Protocol: p.name, MaxAttempts: 60,
		Workload: func(*config.Config) config.Settings {
			return groupWorkload{memberCount: 1, partitionCount: 1, recordCount: 1}.buildSettings()
		},
		Schedule: func(cfg *config.Config, seed uint64) search.Schedule {
			timeout := cfg.Broker.OffsetsCommitTimeout
			firstCommit := &sim.Trigger{Event: p.commitRequest}
			return search.Schedule{Seed: seed, Faults: []sim.Fault{
				{Kind: sim.Pause, Target: p.findOffsetsReplica(cfg, seed, 1+int(seed%2)), On: firstCommit, For: timeout * 11 / 10},
				{Kind: sim.Reset, Target: sim.Sender, On: firstCommit, At: timeout / 2},
			}}
		},
	}
}
