package protocols

import (
	"time"

	"github.com/txnsim/txnsim/app"
)

// pollTimeout is the timeout of the protocols' Poll calls.
const pollTimeout = time.Second

// newTopicReader returns a process that reads topic outside any group, so that the history
// shows what a consumer can read while faults are active.
func newTopicReader(topic string) func(*app.Process) error {
	return func(p *app.Process) error {
		consumer := p.Consumer(app.Settings{"enable.auto.commit": "false", "auto.offset.reset": "earliest"})
		defer consumer.Close()
		err := consumer.AssignTopics(topic)
		for err == nil && p.Running() {
			_, err = consumer.PollWhile(p.Running, pollTimeout)
		}
		return err
	}
}

// readerParam selects when a transactional output has a reader: if the scenario's consumers
// are read_uncommitted (auto), or never.
var readerParam = app.Param{Key: "app.reader", Choices: []string{"auto", "none"}}

// startUncommittedReader adds the reader that would see a transactional topic's aborted
// records. It is unnecessary at read_committed, because the final reader reads at that level.
func startUncommittedReader(d *app.Deployment, topic string) {
	if d.Param(readerParam.Key) == "auto" && d.Consumer.Isolation == app.ReadUncommitted {
		d.Start("reader", 1, newTopicReader(topic))
	}
}

// runPollLoop subscribes to topic, and calls handle with the records of each poll until an
// error occurs.
func runPollLoop(p *app.Process, consumer *app.Consumer, topic string, handle func([]app.Record) error) error {
	err := consumer.Subscribe(topic)
	for err == nil && p.Running() {
		var records []app.Record
		records, err = consumer.PollWhile(p.Running, pollTimeout)
		if len(records) > 0 {
			err = handle(records)
		}
	}
	return err
}

// consumeAtLeastOnce calls handle for each record of topic, and then commits the offsets.
// After an error the process must exit, so that the record is polled again.
func consumeAtLeastOnce(p *app.Process, group, topic string, handle func(app.Record) error) error {
	consumer := p.Consumer(app.Settings{"group.id": group, "enable.auto.commit": "false"})
	defer consumer.Close()
	return runPollLoop(p, consumer, topic, func(records []app.Record) error {
		for _, record := range records {
			if err := handle(record); err != nil {
				return err
			}
		}
		if err := consumer.CommitSync(app.OffsetsAfter(records...)...); err != nil {
			p.Logf("could not commit: %v", err) // the next owner will process these records again
		}
		return nil
	})
}

// sendRecordSync sends record, and waits for its acknowledgement.
func sendRecordSync(producer *app.Producer, record app.Record) error {
	delivery, err := producer.Send(record)
	if err == nil {
		_, err = delivery.Wait()
	}
	return err
}
