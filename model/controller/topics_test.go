package controller

import (
	"testing"

	"github.com/txnsim/txnsim/model/kafka"
)

func TestInvalidCreateTopicChangesNoMetadata(t *testing.T) {
	f, topic := newFixture(t, "4.4", false), kafka.Topic{Name: "new"}
	image := f.Image()
	for _, c := range []struct {
		request  kafka.CreateTopic
		expected kafka.Error
	}{
		{kafka.CreateTopic{Topic: kafka.Topic{Name: "a b"}, Partitions: 1, ReplicationFactor: 1}, kafka.InvalidTopicException},
		{kafka.CreateTopic{Topic: kafka.Topic{Name: "t"}, Partitions: 1, ReplicationFactor: 1}, kafka.TopicAlreadyExists},
		{kafka.CreateTopic{Topic: topic, ReplicationFactor: 1}, kafka.InvalidPartitions},
		{kafka.CreateTopic{Topic: topic, Partitions: 1, ReplicationFactor: 4}, kafka.InvalidReplicationFactor},
		{kafka.CreateTopic{Topic: topic, Assignment: []kafka.Brokers{{1, 1}}}, kafka.InvalidReplicaAssignment},
		{kafka.CreateTopic{Topic: topic, Assignment: []kafka.Brokers{{1, 2}, {3}}}, kafka.InvalidReplicaAssignment},
		{kafka.CreateTopic{Topic: topic, Partitions: 1, ReplicationFactor: 1, ValidateOnly: true}, kafka.None},
	} {
		err := f.CreateTopic(&c.request)
		f.publishImage()
		if err != c.expected || f.Image() != image {
			t.Errorf("CreateTopic(%+v) = %v, expected %v and no new image", c.request, err, c.expected)
		}
	}
}

func TestCreatePartitionsSpreadsReplicasAndExcludesFencedBrokersFromISR(t *testing.T) {
	f := newFixture(t, "4.4", false)
	f.expireSession(2)
	previous := f.Image()
	f.expectError(f.CreatePartitions(&kafka.CreatePartitions{Topic: "t", Count: 1}), kafka.InvalidPartitions)
	f.expectError(f.CreatePartitions(&kafka.CreatePartitions{Topic: "t", Count: 4}), kafka.None)
	preferredLeaders := map[kafka.BrokerID]bool{}
	for _, p := range f.Image().Topic("t").Partitions[1:] {
		preferredLeaders[p.Replicas[0]] = true
		if len(p.Replicas) != 3 || len(p.ISR) != 2 || p.ISR.Has(2) || p.Leader != p.ISR[0] {
			t.Errorf("partition %d has replicas %v, ISR %v and leader %v", p.Partition, p.Replicas, p.ISR, p.Leader)
		}
	}
	if len(preferredLeaders) != 3 {
		t.Errorf("preferred leaders %v, expected one partition for each broker", preferredLeaders)
	}
	if count := len(previous.Topic("t").Partitions); count != 1 {
		t.Errorf("the previous image now has %d partitions, expected 1", count)
	}
}
