package controller

import (
	"testing"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

func TestAlterPartitionRejectsStaleEpochs(t *testing.T) {
	cfg, err := config.Parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	c := New(sim.New(1), cfg)
	c.Node.Start()
	if err := c.CreateTopic(&kafka.CreateTopic{Topic: kafka.Topic{Name: "t", MinInsyncReplicas: 1}, Assignment: []kafka.Brokers{{1, 2, 3}}}); err != kafka.None {
		t.Fatal(err)
	}
	tp := kafka.TopicPartition{Topic: c.Image().Topic("t").Topic}
	for i, step := range []struct {
		request  kafka.AlterPartition
		expected kafka.Error
	}{
		{kafka.AlterPartition{Broker: 1, ISR: kafka.Brokers{1, 2}, BrokerEpochs: []int64{0, 0}}, kafka.None},
		{kafka.AlterPartition{Broker: 1, ISR: kafka.Brokers{1}, BrokerEpochs: []int64{0}}, kafka.InvalidUpdateVersion},
		{kafka.AlterPartition{Broker: 2, PartitionEpoch: 1, ISR: kafka.Brokers{2}, BrokerEpochs: []int64{0}}, kafka.InvalidRequest},
		{kafka.AlterPartition{Broker: 1, BrokerEpoch: 7, PartitionEpoch: 1}, kafka.StaleBrokerEpoch},
		{kafka.AlterPartition{Broker: 1, LeaderEpoch: -1, PartitionEpoch: 1}, kafka.FencedLeaderEpoch},
		{kafka.AlterPartition{Broker: 1, PartitionEpoch: 1, ISR: kafka.Brokers{1, 2, 3}, BrokerEpochs: []int64{0, 0, 7}}, kafka.IneligibleReplica},
	} {
		step.request.TopicPartition = tp
		actual := c.alterPartition(&step.request)
		if actual != step.expected || len(c.image.Partition(tp).ISR) != 2 {
			t.Errorf("request %d: error = %v, expected %v; ISR = %v, expected 2 members", i, actual, step.expected, c.image.Partition(tp).ISR)
		}
	}
}
