package assignor

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim/model/kafka"
)

func newImage(partitionCounts ...int) *kafka.Image {
	image := &kafka.Image{}
	for id, size := range partitionCounts {
		image.Topics = append(image.Topics, kafka.TopicImage{Topic: &kafka.Topic{ID: id, Name: "tuv"[id : id+1]}, Partitions: make([]*kafka.PartitionState, size)})
	}
	return image
}

func TestRangeOrdersStaticMembersFirst(t *testing.T) {
	topics := []string{"t", "missing"}
	members := []Member{{ID: "a", Topics: topics}, {ID: "b", InstanceID: "j", Topics: topics}, {ID: "c", InstanceID: "i", Topics: topics}}
	AssignRange(newImage(4), members)
	for i, expected := range []string{"t-3", "t-2", "t-0, t-1"} {
		if actual := members[i].Assigned.String(); actual != expected {
			t.Errorf("member %s: Assigned = %s, expected %s", members[i].ID, actual, expected)
		}
	}
}

func TestHigherGenerationResolvesOwnershipConflict(t *testing.T) {
	image := newImage(1)
	owned := kafka.Partitions{{Topic: image.Topics[0].Topic}}
	for generation, expected := range []string{"t-0; no partitions", "no partitions; no partitions", "no partitions; t-0"} {
		members := []Member{{ID: "a", Topics: []string{"t"}, Owned: owned, Generation: 1}, {ID: "b", Topics: []string{"t"}, Owned: owned, Generation: int32(generation)}}
		AssignCooperativeSticky(image, members)
		if actual := members[0].Assigned.String() + "; " + members[1].Assigned.String(); actual != expected {
			t.Errorf("member b at generation %d: assignments = %q, expected %q", generation, actual, expected)
		}
	}
}

// drawGroup returns members with random owned partitions; no partition has two owners.
func drawGroup(t *rapid.T, hasSameSubscriptions bool) (*kafka.Image, []Member) {
	image := newImage(rapid.SliceOfN(rapid.IntRange(1, 9), 3, 3).Draw(t, "sizes")...)
	members := make([]Member, rapid.IntRange(1, 6).Draw(t, "members"))
	for i := range members {
		members[i] = (Member{ID: strconv.Itoa(i), Topics: []string{"t", "u", "v"}})
		if i > 0 && !hasSameSubscriptions {
			members[i].Topics = rapid.SliceOfDistinct(rapid.SampledFrom(members[0].Topics), rapid.ID).Draw(t, "topics")
		}
	}
	for _, topic := range image.Topics {
		for p := range topic.Partitions {
			if i := rapid.IntRange(-1, len(members)-1).Draw(t, "owner"); i >= 0 {
				members[i].Owned = append(members[i].Owned, kafka.TopicPartition{Topic: topic.Topic, Partition: int32(p)})
			}
		}
	}
	return image, members
}

// requireCompleteAssignment fails t unless each partition of image is assigned to exactly
// one subscriber.
func requireCompleteAssignment(t *rapid.T, image *kafka.Image, members []Member) {
	missing := 0
	seen := map[kafka.TopicPartition]bool{}
	for _, topic := range image.Topics {
		missing += len(topic.Partitions)
	}
	for _, m := range members {
		for _, tp := range m.Assigned {
			if seen[tp] || !slices.Contains(m.Topics, tp.Topic.Name) {
				t.Fatalf("member %s: %v is assigned twice or is not in a subscribed topic", m.ID, tp)
			}
			seen[tp] = true
			missing--
		}
	}
	if missing != 0 {
		t.Fatalf("%d partitions have no owner", missing)
	}
}

func TestEveryPartitionIsAssignedToOneSubscriber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		image, members := drawGroup(t, false)
		for _, assign := range []func(*kafka.Image, []Member){AssignRange, AssignRoundRobin, AssignUniform} {
			group := slices.Clone(members)
			assign(image, group)
			requireCompleteAssignment(t, image, group)
		}
	})
}

func TestCooperativeGroupIsBalancedAfterTwoRounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		image, members := drawGroup(t, true)
		AssignCooperativeSticky(image, members)
		for _, m := range members {
			for _, other := range members {
				isOwnedByOther := func(tp kafka.TopicPartition) bool { return slices.Contains(other.Owned, tp) }
				if other.ID != m.ID && slices.ContainsFunc(m.Assigned, isOwnedByOther) {
					t.Fatalf("member %s: Assigned = %v overlaps member %s's Owned = %v", m.ID, m.Assigned, other.ID, other.Owned)
				}
			}
		}
		before := slices.Clone(members)
		for i := range members {
			members[i].Owned = members[i].Assigned
			members[i].Assigned = nil
		}
		AssignCooperativeSticky(image, members)
		requireCompleteAssignment(t, image, members)
		for i, m := range members {
			hasRevoked := slices.ContainsFunc(before[i].Owned, func(tp kafka.TopicPartition) bool { return !slices.Contains(m.Assigned, tp) })
			hasAcquired := slices.ContainsFunc(m.Assigned, func(tp kafka.TopicPartition) bool { return !slices.Contains(before[i].Owned, tp) })
			isUnbalanced := slices.ContainsFunc(members, func(other Member) bool { return len(m.Assigned) > len(other.Assigned)+1 })
			if hasRevoked && hasAcquired || isUnbalanced {
				t.Fatalf("member %s: reassignment from %v to %v is unbalanced or not minimal", m.ID, before[i].Owned, m.Assigned)
			}
		}
	})
}
