package protocols

import (
	"errors"
	"time"

	"github.com/txnsim/txnsim/app"
)

// producerParam chooses the producers that write outside transactions: with Kafka's
// defaults, or with one request in flight (Process.CarefulProducer).
var producerParam = app.Param{Key: "app.producer", Choices: []string{"plain", "careful"}}

type producerFactory func(*app.Process, app.Settings) *app.Producer

func getProducerFactory(d *app.Deployment) producerFactory {
	if d.Param(producerParam.Key) == "careful" {
		return (*app.Process).CarefulProducer
	}
	return (*app.Process).Producer
}

// withProducerParams adds the parameters of a workloadProducer. With app.first.write=wait it
// waits for the first record in each partition, which is a workaround for KAFKA-15591.
func withProducerParams(params ...app.Param) []app.Param {
	return append(params, producerParam, app.Param{Key: "app.first.write", Choices: []string{"pipeline", "wait"}})
}

// workloadProducer sends the workload to a topic.
type workloadProducer struct {
	topic                   string
	newProducer             producerFactory
	drop, pipeline, measure bool
	minInterval             time.Duration // between two records
}

func newWorkloadProducer(d *app.Deployment, topic string) workloadProducer {
	return workloadProducer{topic: topic, newProducer: getProducerFactory(d), pipeline: d.Param("app.first.write") == "pipeline"}
}

// NewWorkloadProducer returns a process, for Deployment.Start, that sends the workload to topic.
func NewWorkloadProducer(topic string) func(*app.Process) error {
	return workloadProducer{topic: topic, newProducer: (*app.Process).Producer, pipeline: true}.produceRecords
}

// produceRecords sends every record of the workload.
func (f workloadProducer) produceRecords(p *app.Process) error {
	var settings app.Settings
	if f.drop {
		settings = app.Settings{"max.block.ms": "0"}
	}
	producer := f.newProducer(p, settings)
	defer producer.Close()
	var next time.Duration
	written := map[int32]bool{}
	for batch := range p.Batches(f.topic) {
		for record := range batch {
			if wait := next - p.Now(); wait > 0 {
				p.Sleep(wait)
			}
			delivery, err := f.sendRecord(p, producer, record)
			next = p.Now() + f.minInterval
			switch {
			case f.drop && errors.Is(err, app.ErrTimeout):
				p.Measure("dropped", 1)
			case err != nil:
				return err
			case !f.pipeline && !written[delivery.Partition()]:
				// A leader with no state for the producer accepts any sequence number, so a later
				// batch can be appended before the first, even with idempotence (KAFKA-15591).
				_, err := delivery.Wait()
				written[delivery.Partition()] = err == nil
			}
		}
	}
	return nil
}

// sendRecord retries while the buffer is full. If f.drop is set it returns ErrTimeout instead,
// and the record is not sent.
func (f workloadProducer) sendRecord(p *app.Process, producer *app.Producer, record app.Record) (app.Delivery, error) {
	start := p.Now()
	delivery, err := producer.Send(record)
	for !f.drop && errors.Is(err, app.ErrTimeout) {
		p.Sleep(10 * time.Millisecond) // max.block.ms may be 0
		delivery, err = producer.Send(record)
	}
	blocked := p.Now() - start
	if f.measure && blocked > 0 {
		p.Measure("blocked.seconds", blocked.Seconds())
	}
	return delivery, err
}
