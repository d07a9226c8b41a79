package directed

import (
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// replicaPlacement has the replicas, preferred leader first, of the partitions that a
// protocol uses in the run with a given seed.
type replicaPlacement struct {
	seed uint64
	// data is partition 0 of the last topic that the protocol creates. It is empty
	// if the settings do not allow the topic.
	data kafka.Brokers
	// coordinator is the partition of __transaction_state or __consumer_offsets.
	coordinator kafka.Brokers
}

// protocolLayout holds a protocol's topics and coordinator key, which with the seed determine the replica placement.
type protocolLayout struct {
	topics          []string // in order of creation
	coordinatorType kafka.CoordinatorType
	coordinatorKey  string
}

var (
	producerLayout       = protocolLayout{[]string{"events"}, kafka.TransactionCoordinator, producerNode}
	consumeGroupLayout   = protocolLayout{[]string{"events"}, kafka.GroupCoordinator, "workers"}
	transformGroupLayout = protocolLayout{[]string{"input", "output"}, kafka.GroupCoordinator, "processors"}
)

// findPlacement returns the first acceptable placement in a sequence of seeds
// that starts with seed. It reports false if it finds none.
func (l protocolLayout) findPlacement(cfg *config.Config, seed uint64, isAcceptable func(replicaPlacement) bool) (replicaPlacement, bool) {
	// A condition on two leaders holds for at least one seed in cfg.Brokers.
	for range 16 * cfg.Brokers {
		placement := l.computePlacement(cfg, seed)
		if len(placement.data) > 0 && isAcceptable(placement) {
			return placement, true
		}
		seed = sim.HashCombine(seed, 1)
	}
	return replicaPlacement{}, false
}

// computePlacement creates the protocol's topics in a temporary cluster with that seed, and
// returns the controller's assignments. They are empty if cfg does not allow the topics.
func (l protocolLayout) computePlacement(cfg *config.Config, seed uint64) replicaPlacement {
	world := sim.New(seed)
	defer world.Close()
	kafkaCluster := cluster.New(world, cfg)
	placement := replicaPlacement{seed: seed}
	for _, topic := range l.topics {
		if kafkaCluster.CreateTopic(topic, cfg.Workload.Partitions) != nil {
			return replicaPlacement{}
		}
		placement.data = kafkaCluster.Image().Topic(topic).Partitions[0].Replicas
	}

	placement.coordinator = kafkaCluster.ComputeCoordinatorReplicas(l.coordinatorType, l.coordinatorKey)
	return placement
}

// replicaAssignment has the node names of the replicas of one partition.
type replicaAssignment struct {
	leader string
	// followers are in assignment order, which is the order in which the controller elects them.
	followers []string
}

// computeReplicaAssignment returns the assignment of the producer's partition 0 in the
// run with that seed. It is empty if cfg does not allow the topic.
func computeReplicaAssignment(cfg *config.Config, seed uint64) replicaAssignment {
	var names []string
	for _, id := range producerLayout.computePlacement(cfg, seed).data {
		names = append(names, id.String())
	}
	if len(names) == 0 {
		return replicaAssignment{}
	}
	return replicaAssignment{leader: names[0], followers: names[1:]}
}

func listBrokerNames(cfg *config.Config) (names []string) {
	for i := range cfg.Brokers {
		names = append(names, kafka.BrokerID(i+1).String())
	}
	return names
}
