package directed

import (
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

func newFalseTruncationProbe() Probe {
	return Probe{
		Defect: "false-truncation", Protocol: transformProtocol, MaxAttempts: 64, Schedule: buildFalseTruncationSchedule,
		Workload: func(*config.Config) config.Settings {
			return groupWorkload{memberCount: 1, partitionCount: 1, recordCount: 1, duration: time.Second}.buildSettings()
		},
	}
}

// buildFalseTruncationSchedule makes a processor validate its committed offset at a deposed leader:
//
//  1. The first follower of the input partition is partitioned from the other brokers, which replicate the record.
//  2. The leader restarts. That follower is elected without the record, and is partitioned from the controller.
//  3. It is fenced, and the next leader commits the record. The processor commits offset 1 with leader epoch 0, and restarts.
//  4. The processor gets metadata from the deposed leader, which responds that epoch 0 ends at offset 0.
//  5. The partitions heal, and the processor transforms the record again.
//
// The seed determines which broker the processor requests metadata from, so it is restarted again if it validates at another replica.
func buildFalseTruncationSchedule(cfg *config.Config, seed uint64) search.Schedule {
	inputLayout := transformGroupLayout
	inputLayout.topics = inputLayout.topics[:1]
	replicas := inputLayout.computePlacement(cfg, seed).data
	if len(replicas) < 3 {
		return search.Schedule{Seed: seed}
	}
	const (
		roundTrip        = 20 * time.Millisecond // an upper bound
		maxExtraRestarts = 4
	)
	leader, successor := replicas[0].String(), replicas[1].String()
	processor := transactionalGroup.firstMember
	maxDuration := cfg.Broker.SessionTimeout + 2*time.Minute
	write := newProduceRequestTrigger(1)
	rewind := &sim.Trigger{Event: event.KindTruncationDetected.String()}
	faults := []sim.Fault{
		{Kind: sim.Partition, Target: successor, Peers: listBrokerNames(cfg), On: write, For: maxDuration, EndOn: rewind},
		{Kind: sim.Restart, Target: leader, On: write, At: roundTrip, For: time.Second},
		{Kind: sim.Partition, Target: successor, Peers: []string{controllerNode}, On: &sim.Trigger{Event: "BecomeLeader", From: successor}, For: maxDuration, EndOn: rewind},
		{Kind: sim.Restart, Target: processor, On: &sim.Trigger{Event: "EndTxn", Reply: true}, At: roundTrip, For: time.Second},
	}
	for _, otherReplica := range []string{leader, replicas[2].String()} {
		for i := range maxExtraRestarts {
			validation := &sim.Trigger{Event: "OffsetForLeaderEpoch", Reply: true, From: otherReplica, Nth: i + 1}
			faults = append(faults, sim.Fault{Kind: sim.Restart, Target: processor, On: validation, For: 100 * time.Millisecond})
		}
	}
	return search.Schedule{Seed: seed, Faults: faults}
}
