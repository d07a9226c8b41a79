// Package assignor assigns partitions to the members of a group. It runs in the group
// leader under the classic protocol, and in the coordinator under KIP-848.
package assignor

import (
	"cmp"
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// Member is a subscription, and the assignment that an assignor gives it.
type Member struct {
	ID, InstanceID string
	Topics         []string
	Owned          kafka.Partitions
	Generation     int32 // the generation in which Owned was assigned
	Assigned       kafka.Partitions
}

// subscribedTopic is an existing topic and the members that subscribe to it.
type subscribedTopic struct {
	*kafka.TopicImage
	subscribers []*Member
}

func (t subscribedTopic) buildTopicPartition(i int) kafka.TopicPartition {
	return kafka.TopicPartition{Topic: t.Topic, Partition: int32(i)}
}

// sortMembers returns pointers to members, static members first by InstanceID and then by
// ID, so that a static member's restart does not change the assignment.
func sortMembers(members []Member) []*Member {
	sorted := make([]*Member, len(members))
	for i := range members {
		sorted[i] = &members[i]
	}
	slices.SortFunc(sorted, func(a, b *Member) int {
		if (a.InstanceID == "") != (b.InstanceID == "") {
			return cmp.Compare(b.InstanceID, a.InstanceID)
		}
		return cmp.Or(cmp.Compare(a.InstanceID, b.InstanceID), cmp.Compare(a.ID, b.ID))
	})
	return sorted
}

// listSubscribedTopics returns the topics of image that have a subscriber, sorted by name.
func listSubscribedTopics(image *kafka.Image, members []*Member) (topics []subscribedTopic) {
	for i := range image.Topics {
		t := subscribedTopic{TopicImage: &image.Topics[i]}
		for _, m := range members {
			if slices.Contains(m.Topics, t.Name) {
				t.subscribers = append(t.subscribers, m)
			}
		}
		if t.subscribers != nil && !t.IsDeleted() {
			topics = append(topics, t)
		}
	}
	slices.SortFunc(topics, func(a, b subscribedTopic) int { return cmp.Compare(a.Name, b.Name) })
	return topics
}

// AssignRange gives each subscriber of a topic one contiguous range of its partitions
// (RangeAssignor).
func AssignRange(image *kafka.Image, members []Member) {
	for _, t := range listSubscribedTopics(image, sortMembers(members)) {
		partitionCount := len(t.Partitions)
		subscriberCount := len(t.subscribers)
		next := 0
		for rank, m := range t.subscribers {
			for end := partitionCount/subscriberCount*(rank+1) + min(rank+1, partitionCount%subscriberCount); next < end; next++ {
				m.Assigned = append(m.Assigned, t.buildTopicPartition(next))
			}
		}
	}
}

// AssignRoundRobin assigns the partitions of all topics to their subscribers in rotation
// (RoundRobinAssignor).
func AssignRoundRobin(image *kafka.Image, members []Member) {
	sorted := sortMembers(members)
	cursor := 0
	for _, t := range listSubscribedTopics(image, sorted) {
		for i := 0; i < len(t.Partitions); cursor++ {
			if m := sorted[cursor%len(sorted)]; slices.Contains(m.Topics, t.Name) {
				m.Assigned = append(m.Assigned, t.buildTopicPartition(i))
				i++
			}
		}
	}
}

// AssignUniform balances the members' partition counts and minimises reassignment. Kafka's
// sticky and uniform assignors give the same guarantees, but may move different partitions.
func AssignUniform(image *kafka.Image, members []Member) {
	topics := listSubscribedTopics(image, sortMembers(members))
	owners := resolveOwners(members)
	for _, t := range topics {
		for i := range t.Partitions {
			if m := owners.Get(t.buildTopicPartition(i)); m != nil && slices.Contains(m.Topics, t.Name) {
				m.Assigned = append(m.Assigned, t.buildTopicPartition(i))
			} else {
				owners.Set(t.buildTopicPartition(i), nil)
			}
		}
	}
	findLeastLoaded := func(t subscribedTopic) *Member {
		return slices.MinFunc(t.subscribers, func(a, b *Member) int { return len(a.Assigned) - len(b.Assigned) })
	}
	for _, t := range topics {
		for i := range t.Partitions {
			if owners.Get(t.buildTopicPartition(i)) == nil {
				m := findLeastLoaded(t)
				m.Assigned = append(m.Assigned, t.buildTopicPartition(i))
			}
		}
	}
	// Rebalance from the most loaded member first, so that no member both loses and gains partitions.
	for candidates := sortMembers(members); len(candidates) > 0; {
		donor := slices.MaxFunc(candidates, func(a, b *Member) int { return len(a.Assigned) - len(b.Assigned) })
		if slices.ContainsFunc(topics, func(t subscribedTopic) bool { return donor.transferPartition(t, findLeastLoaded(t)) }) {
			candidates = candidates[:len(members)]
		} else { // exclude the donor until the next transfer
			i := slices.Index(candidates, donor)
			last := len(candidates) - 1
			candidates[i] = candidates[last]
			candidates[last] = donor
			candidates = candidates[:last]
		}
	}
	for _, m := range members {
		m.Assigned.Sort()
	}
}

// transferPartition moves m's last partition of t to recipient if that reduces the
// imbalance, and reports whether it did.
func (m *Member) transferPartition(t subscribedTopic, recipient *Member) bool {
	for i := len(m.Assigned) - 1; i >= 0 && len(m.Assigned) > len(recipient.Assigned)+1; i-- {
		if tp := m.Assigned[i]; tp.Topic == t.Topic {
			m.Assigned = slices.Delete(m.Assigned, i, i+1)
			recipient.Assigned = append(recipient.Assigned, tp)
			return true
		}
	}
	return false
}

// resolveOwners maps each owned partition to its owner. Of two members that report the same
// partition, the higher Generation wins; if the generations are equal, it has no owner.
func resolveOwners(members []Member) (owners kafka.PartitionMap[*Member]) {
	var latest kafka.PartitionMap[*Member]
	for i := range members {
		m := &members[i]
		for _, tp := range m.Owned {
			if previous := latest.Get(tp); previous == nil || m.Generation > previous.Generation {
				latest.Set(tp, m)
				owners.Set(tp, m)
			} else if m.Generation == previous.Generation {
				owners.Set(tp, nil)
			}
		}
	}
	return owners
}

// AssignCooperativeSticky is AssignUniform, except that a partition whose owner changes
// stays unassigned. The owner revokes it and rejoins, and the next generation assigns it
// (KIP-429).
func AssignCooperativeSticky(image *kafka.Image, members []Member) {
	AssignUniform(image, members)
	var owned kafka.PartitionMap[bool]
	for _, m := range members {
		for _, tp := range m.Owned {
			owned.Set(tp, true)
		}
	}
	owners := resolveOwners(members)
	for i := range members {
		m := &members[i]
		m.Assigned = slices.DeleteFunc(m.Assigned, func(tp kafka.TopicPartition) bool { return owned.Get(tp) && owners.Get(tp) != m })
	}
}
