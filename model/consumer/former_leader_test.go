package consumer_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// isolateLeader partitions the leader of t-0 from the other servers but not from clients, so its metadata becomes stale.
func (s *fixture) isolateLeader() {
	leader := s.findLeader(t0)
	peers := []string{"controller"}
	for _, broker := range s.Brokers {
		if broker != leader {
			peers = append(peers, broker.Name)
		}
	}
	s.World.Inject(sim.Fault{Kind: sim.Partition, Target: leader.Name, Peers: peers, At: s.World.Now(), For: 600 * second})
	s.runFor(40 * second)
}

func TestOnlyFranzGoResetsOffsetAtFormerLeader(t *testing.T) {
	for _, c := range []struct {
		client, reset, expectedValues string
		expectedErr                   error
	}{
		{"java", "earliest", "[]", nil},
		{"franz-go", "earliest", "[a]", nil},
		{"franz-go", "none", "[]", app.ErrNoOffset},
	} {
		t.Run(c.client+"/"+c.reset, func(t *testing.T) {
			s := newFixture(t, app.Settings{"kafka.client": c.client})
			s.produceValues(t0, "a")
			stale := s.newAssignedConsumer("auto.offset.reset=" + c.reset)
			stale.pollUntilRecords() // under none too, franz-go starts at the log start
			stale.requireValues("a")
			s.isolateLeader()
			s.produceValues(t0, "b c")
			topic := s.Image().Topic("t")
			committed := client.NewOffset(kafka.PartitionOffset{
				TopicPartition: kafka.TopicPartition{Topic: topic.Topic}, Offset: 3, LeaderEpoch: topic.Partitions[0].LeaderEpoch,
			})
			stale.requireCallSuccess(func() error { return stale.Seek(committed) })
			stale.polledValues = nil
			stale.isPolling = true
			s.runFor(5 * second)
			requireEqual(s, "the polled values", fmt.Sprint(stale.polledValues), c.expectedValues)
			requireEqual(s, "the error", errors.Is(stale.err, c.expectedErr), true)
		})
	}
}

// listFormerLeaderAnomalies runs the exactly-once loop once for each isolated broker and leaving member. That
// member restarts, so it commits at the new leader's epoch, and its partitions then move to one with stale metadata.
func listFormerLeaderAnomalies(t *testing.T, settings txnsim.Settings) (kinds []checker.Kind) {
	t.Helper()
	simulator, err := txnsim.New(txnsim.Builtin("consume-transform-produce").With(settings).With(txnsim.Settings{
		"workload.records": "150", "workload.records.per.transaction": "1", "workload.interval.ms": "1000",
		"workload.producers": "1", "workload.consumers": "2", "workload.partitions": "1",
	}))
	requireNoError(t, err)
	servers := []string{"broker-1", "broker-2", "broker-3", "controller"}
	for i, broker := range servers[:3] {
		for _, member := range []string{"processor-1", "processor-2"} {
			result, err := simulator.Run(txnsim.Schedule{Seed: 1, Faults: []sim.Fault{
				{Kind: sim.Partition, Target: broker, Peers: slices.Concat(servers[:i], servers[i+1:]), At: 20 * second, For: 130 * second},
				{Kind: sim.Restart, Target: member, At: 40 * second, For: second},
				{Kind: sim.Leave, Target: member, At: 120 * second},
			}})
			requireNoError(t, err)
			for _, anomaly := range result.Anomalies {
				kinds = append(kinds, anomaly.Kind)
			}
		}
	}
	return slices.Compact(kinds)
}

func TestFranzGoOffsetResetBreaksExactlyOnce(t *testing.T) {
	for _, c := range []struct {
		client, reset string
		expected      []checker.Kind
	}{
		{"franz-go", "earliest", []checker.Kind{checker.DuplicateEffect}},
		{"franz-go", "none", nil},
		{"java", "earliest", nil},
	} {
		actual := listFormerLeaderAnomalies(t, txnsim.Settings{"kafka.client": c.client, "consumer.auto.offset.reset": c.reset})
		if !slices.Equal(actual, c.expected) {
			t.Errorf("kafka.client=%s, auto.offset.reset=%s: anomalies = %v, expected %v", c.client, c.reset, actual, c.expected)
		}
	}
}
