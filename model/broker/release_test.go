package broker_test

import (
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// A follower misses batches that the leader releases, and later restarts and becomes the leader.
func TestReleasedLogIsReplicatedAndRetainsProducerState(t *testing.T) {
	const batchCount = 100
	for _, kind := range []sim.FaultKind{sim.Crash, sim.Wipe, sim.PowerLoss} {
		cfg, err := config.Parse(config.Settings{"topic.replication.factor": "2", "topic.retention.ms": "2000", "broker.log.retention.check.interval.ms": "1000"})
		if err != nil {
			t.Fatal(err)
		}
		cfg.Broker.ReleasesDeletedBatches = true
		w := sim.New(1)
		c := cluster.New(w, cfg)
		if err := c.CreateTopic("t", 1); err != nil {
			t.Fatal(err)
		}
		c.Start()
		p := c.Image().Topic("t").Partitions[0]
		client := w.AddNode("client", sim.Observer, noopProgram{})
		client.Start()
		produceBatch := func(sequence int32) (offset int64) {
			batch := kafka.Batch{Producer: kafka.Producer{ID: 7}, BaseSequence: sequence, Count: 1, Size: 100, Records: make([]kafka.Record, 1)}
			request := &kafka.Produce{Acks: kafka.AcksLeader, Partitions: []kafka.ProducePartition{{TopicPartition: p.TopicPartition, Batch: batch}}}
			rpc.NewChannel(client, c.Brokers[c.Image().Leader(p.TopicPartition)-1], rpc.Backoff{}).Call(request, time.Minute, func(kafka.Error) {})
			w.RunUntil(w.Now() + 20*time.Millisecond)
			return request.Partitions[0].Reply.BaseOffset
		}
		w.Inject(sim.Fault{Kind: kind, Target: p.Replicas[1].String(), At: time.Second, For: 20 * time.Second})
		for sequence := range int32(batchCount) {
			produceBatch(sequence)
		}
		w.RunUntil(time.Minute)
		if _, work, _ := c.FindPendingWork(); work != "" {
			t.Fatalf("kind=%s: a broker %s, expected a replicated log", kind, work)
		}

		w.Inject(sim.Fault{Kind: sim.Restart, Target: p.Leader.String(), For: time.Second})
		w.RunUntil(2 * time.Minute)
		if l := c.LeaderLog(p.TopicPartition); l.EndOffset() != batchCount || len(l.Batches()) > 2 {
			t.Errorf("kind=%s: the new leader has %d batches up to offset %d, expected at most 2 up to %d", kind, len(l.Batches()), l.EndOffset(), batchCount)
		}
		w.Inject(sim.Fault{Kind: sim.Restart, Target: p.Replicas[1].String(), For: time.Second})
		w.RunUntil(3 * time.Minute)
		if offset := produceBatch(batchCount - 1); offset != batchCount-1 {
			t.Errorf("kind=%s: the restarted leader returned offset %d for a retry, expected %d", kind, offset, batchCount-1)
		}
		w.Close()
	}
}
