package broker

import (
	"math"
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// deleteTopic stops and discards the local replicas of t, and deletes the offsets that groups have committed for it.
func (b *broker) deleteTopic(t *kafka.Topic) {
	for _, r := range slices.Clone(b.replicaList) {
		if r.tp.Topic != t {
			continue
		}
		b.replicaList = slices.DeleteFunc(b.replicaList, func(other *replica) bool { return other == r })
		b.replicas.Set(r.tp, nil)
		b.files.Set(r.tp, nil)
		// A final state without a leader completes the delayed requests, and supersedes any AlterPartition response.
		stopped := *r.state
		stopped.Leader = kafka.NoBroker
		stopped.LeaderEpoch++
		stopped.PartitionEpoch = math.MaxInt32
		r.applyPartitionState(&stopped)
	}
	b.groupCoordinator.OnTopicDeleted(t)
}
