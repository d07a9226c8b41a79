package directed

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// statefulProtocol is a built-in protocol whose tasks restore their state from a topic.
type statefulProtocol struct {
	name string
	// firstMember is a node name.
	firstMember string
	// commitIntervalKey is the parameter that bounds the time between two commits.
	commitIntervalKey string
	// topics are in order of creation. The last holds the state.
	topics []string
}

var (
	streamProcessor = statefulProtocol{"stream-processor", "processor-1", "app.commit.interval.ms", []string{"input", "counter-repartition", "output", "changelog"}}
	sourceConnector = statefulProtocol{"source-connector", "worker-1", "app.offset.flush.interval.ms", []string{"input", "output", "connect-tasks", "connect-configs", "connect-offsets"}}
)

// estimateFirstCommit returns the time that a member needs from its start to commit some state.
func (p statefulProtocol) estimateFirstCommit(cfg *config.Config) time.Duration {
	commitIntervalMillis, _ := strconv.Atoi(cfg.App[p.commitIntervalKey]) // config.Parse validated it
	// A record of stream-processor needs one commit in each of its two stages.
	return estimateGroupStartup(cfg) + 2*time.Duration(commitIntervalMillis)*time.Millisecond + 5*time.Second
}

func (p statefulProtocol) newStaleRestoreTargetProbe() Probe {
	return Probe{
		Defect: "stale-restore-target", Protocol: p.name, MaxAttempts: 240,
		Workload: func(cfg *config.Config) config.Settings {
			workload := groupWorkload{memberCount: 1, partitionCount: 1, recordCount: 8, duration: 2 * p.estimateFirstCommit(cfg)}
			return workload.buildSettings().With(config.Settings{"workload.keys": "1"})
		},
		Schedule: p.buildStaleRestoreTargetSchedule,
	}
}

// buildStaleRestoreTargetSchedule isolates the leader of the state topic from the cluster, but not from the clients.
// The first member commits state at the new leader and crashes, and a new member restores that state.
// The seed determines whether that member gets its metadata, and so its restore target, from the stale leader.
func (p statefulProtocol) buildStaleRestoreTargetSchedule(cfg *config.Config, seed uint64) search.Schedule {
	replicas := protocolLayout{topics: p.topics}.computePlacement(cfg, seed).data
	if len(replicas) < 2 {
		return search.Schedule{Seed: seed}
	}
	session, heartbeat := getGroupTimeouts(cfg)
	failover := estimateCoordinatorFailover(cfg)
	crashAt := failover + p.estimateFirstCommit(cfg)
	takeover := session + heartbeat + estimateGroupStartup(cfg)
	return search.Schedule{Seed: seed, Faults: []sim.Fault{
		{Kind: sim.Partition, Target: replicas[0].String(), Peers: append(listBrokerNames(cfg), controllerNode), For: crashAt + takeover},
		{Kind: sim.Pause, Target: producerNode, For: failover},
		{Kind: sim.Pause, Target: p.firstMember, For: failover},
		{Kind: sim.Join, Target: p.firstMember, At: crashAt},
		{Kind: sim.Crash, Target: p.firstMember, At: crashAt, For: takeover},
	}}
}
