package consumer

import (
	"slices"

	"github.com/txnsim/txnsim/model/assignor"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

// performAssignment runs the assignor named protocol on the group leader. It also returns
// the union of the members' subscriptions.
func performAssignment(image *kafka.Image, protocol string, joined []kafka.MemberData) (assignments []kafka.MemberData, topics []string) {
	members := make([]assignor.Member, len(joined))
	for i, m := range joined {
		members[i] = assignor.DecodeSubscription(image, m)
		topics = append(topics, members[i].Topics...)
	}
	switch protocol {
	case config.RoundRobinAssignor:
		assignor.AssignRoundRobin(image, members)
	case config.CooperativeStickyAssignor:
		assignor.AssignCooperativeSticky(image, members)
	default:
		assignor.AssignRange(image, members)
	}
	for _, m := range members {
		assignments = append(assignments, kafka.MemberData{MemberID: m.ID, Data: assignor.EncodePartitions(m.Assigned)})
	}
	slices.Sort(topics)
	return assignments, slices.Compact(topics)
}

// findUnassignedPartitions returns the partitions that a cooperative assignor leaves for the second round.
func findUnassignedPartitions(image *kafka.Image, topics []string, assignments []kafka.MemberData) (partitions kafka.Partitions) {
	var isAssigned kafka.PartitionMap[bool]
	for _, a := range assignments {
		for _, tp := range assignor.DecodePartitions(image, a.Data) {
			isAssigned.Set(tp, true)
		}
	}
	for _, name := range topics {
		for n := range int32(countPartitions(image, name)) {
			if tp := (kafka.TopicPartition{Topic: image.Topic(name).Topic, Partition: n}); !isAssigned.Get(tp) {
				partitions = append(partitions, tp)
			}
		}
	}
	return partitions
}

func countPartitions(image *kafka.Image, topic string) int {
	if t := image.Topic(topic); t != nil {
		return len(t.Partitions)
	}
	return 0
}
