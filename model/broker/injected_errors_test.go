package broker_test

import (
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

func TestInjectedProduceErrorHasKafkaSideEffects(t *testing.T) {
	const timeout = 3 * time.Second
	for _, c := range []struct {
		injected, expected kafka.Error
		acks               kafka.Acks
		minISR             string
		expectedOffset     int64 // of the next batch
		expectedLatency    time.Duration
	}{
		{kafka.NotEnoughReplicas, kafka.NotEnoughReplicas, kafka.AcksAll, "2", 0, 0},
		{kafka.NotEnoughReplicasAfterAppend, kafka.NotEnoughReplicasAfterAppend, kafka.AcksAll, "2", 1, 0},
		{kafka.RequestTimedOut, kafka.RequestTimedOut, kafka.AcksAll, "1", 1, timeout},
		{kafka.NotLeaderOrFollower, kafka.NotLeaderOrFollower, kafka.AcksLeader, "1", 0, 0},
		{kafka.NotEnoughReplicas, kafka.None, kafka.AcksAll, "1", 1, 0},
		{kafka.RequestTimedOut, kafka.None, kafka.AcksLeader, "2", 1, 0},
	} {
		cfg, err := config.Parse(config.Settings{"topic.replication.factor": "3", "broker.min.insync.replicas": c.minISR})
		if err != nil {
			t.Fatal(err)
		}
		w := sim.New(1)
		testCluster := cluster.New(w, cfg)
		if err := testCluster.CreateTopic("t", 1); err != nil {
			t.Fatal(err)
		}
		testCluster.Start()
		p := testCluster.Image().Topic("t").Partitions[0]
		w.Inject(sim.Fault{Kind: kafka.ErrorCodeFault, Target: p.Leader.String(), Error: c.injected.Error()})
		client := w.AddNode("client", sim.Application, noopProgram{})
		client.Start()
		leader := rpc.NewChannel(client, testCluster.Brokers[p.Leader-1], rpc.Backoff{})
		produceBatch := func() *kafka.ProducePartition {
			batch := kafka.Batch{Producer: kafka.NoProducer, Count: 1, Size: 100, Records: make([]kafka.Record, 1)}
			request := &kafka.Produce{Acks: c.acks, Timeout: timeout, Partitions: []kafka.ProducePartition{{TopicPartition: p.TopicPartition, Batch: batch}}}
			leader.Call(request, time.Minute, func(kafka.Error) { w.Stop() })
			w.RunUntil(sim.Never)
			return &request.Partitions[0]
		}

		first := produceBatch().Reply
		latency, isFired := w.Now().Truncate(time.Second), w.Firings()[0].Fired
		if first.Error != c.expected || latency != c.expectedLatency || isFired != (c.expected != kafka.None) {
			t.Errorf("%+v: got %v after %v, with Fired=%v", c, first.Error, latency, isFired)
		}
		if second := produceBatch().Reply; second.Error != kafka.None || second.BaseOffset != c.expectedOffset {
			t.Errorf("%+v: the next batch got %+v", c, second)
		}
		w.Close()
	}
}

func TestImpossibleErrorsAreRejected(t *testing.T) {
	for expected, fault := range map[string]sim.Fault{
		"cannot be injected into EndTxn":      {Kind: kafka.ErrorCodeFault, Error: "NOT_ENOUGH_REPLICAS", On: &sim.Trigger{Event: "EndTxn"}},
		"cannot be injected into any request": {Kind: kafka.ErrorCodeFault, Error: "PRODUCER_FENCED"},
		"kind=crash injects no error":         {Kind: sim.Crash, Error: "NOT_COORDINATOR"},
	} {
		fault.Target = "broker-1"
		if err := fault.Validate(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("Validate(%+v) = %v, expected an error with %q", fault, err, expected)
		}
	}
}
