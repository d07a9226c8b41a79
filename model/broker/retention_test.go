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

type noopProgram struct{}

func (noopProgram) Start() {}
func (noopProgram) Stop()  {}

// With slow links, the DeleteRecords request arrives between two fetches in some iterations, and during one in others.
func TestDeleteRecordsCompletesWithIdleFollowers(t *testing.T) {
	cfg, err := config.Parse(config.Settings{"topic.replication.factor": "3"})
	if err != nil {
		t.Fatal(err)
	}
	for iteration := range 10 {
		w := sim.New(1)
		c := cluster.New(w, cfg)
		if err := c.CreateTopic("t", 1); err != nil {
			t.Fatal(err)
		}
		c.Start()
		p := c.Image().Topic("t").Partitions[0]
		w.Inject(sim.Fault{Kind: sim.SlowLink, Target: p.Leader.String(), Delay: 200 * time.Millisecond, For: time.Hour})
		admin := w.AddNode("admin", sim.Observer, noopProgram{})
		admin.Start()
		leader := rpc.NewChannel(admin, c.Brokers[p.Leader-1], rpc.Backoff{})

		batch := kafka.Batch{Producer: kafka.NoProducer, Count: 1, Size: 100, Records: make([]kafka.Record, 1)}
		leader.Call(&kafka.Produce{Acks: kafka.AcksLeader, Partitions: []kafka.ProducePartition{{TopicPartition: p.TopicPartition, Batch: batch}}}, time.Minute, func(kafka.Error) {})
		w.RunUntil(5*time.Second + time.Duration(iteration)*100*time.Millisecond)

		deletion := &kafka.DeleteRecords{TopicPartition: p.TopicPartition, Offset: 1, Timeout: 5 * time.Second}
		leader.Call(deletion, time.Minute, func(kafka.Error) { w.Stop() })
		w.RunUntil(sim.Never)
		if deletion.Reply.Error != kafka.None || deletion.Reply.LowWatermark != 1 {
			t.Errorf("DeleteRecords reply at %v = %+v, expected no error and LowWatermark 1", w.Now(), deletion.Reply)
		}
		if firing := w.Firings()[0]; !firing.Fired {
			t.Errorf("slow-link fault = %+v, expected it to fire", firing)
		}
		w.Close()
	}
}
