package protocols

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim/app"
)

// Consume runs app.groups groups that process a topic, with effects outside Kafka that take
// app.processing.ms each. app.commit selects when a consumer commits offsets: after
// processing, before it, after it without waiting (async), by enable.auto.commit, or in a
// database together with the effects (external).
func Consume() app.Protocol {
	return app.Protocol{
		Name: "consume",
		Params: withProducerParams(
			app.Param{Key: "app.commit", Choices: []string{"after", "before", "async", "auto", "external"}},
			app.Param{Key: "app.processing.ms"},
			app.Param{Key: "app.groups", Default: 1, Least: 1},
			newBoolParam("app.fence"),
		),
		Deploy: func(d *app.Deployment) {
			d.Topics("events")
			d.Start("producer", d.Workload.Producers, newWorkloadProducer(d, "events").produceRecords)
			m := groupMember{group: "workers", commitMode: d.Param("app.commit"), processingTime: d.Millis("app.processing.ms"), storesOffsets: !d.Consumer.AutoOffsetStore, checksStoredOffset: isParamTrue(d, "app.fence")}
			run := groupMember.consumeRecords
			if m.commitMode == "external" {
				d.Database("db", "effects")
				run = groupMember.consumeWithExternalOffsets
			}
			for i := range d.Number("app.groups") {
				m := m
				name := "consumer"
				if i > 0 {
					m.group += strconv.Itoa(i + 1)
					name += strconv.Itoa(i + 1)
				}
				d.Start(name, d.Workload.Consumers, func(p *app.Process) error { return run(m, p) })
			}
		},
	}
}

// groupMember is the configuration of a consumer in Consume.
type groupMember struct {
	group, commitMode  string
	processingTime     time.Duration
	storesOffsets      bool // enable.auto.offset.store is off
	checksStoredOffset bool
}

// consumeRecords processes the topic, and commits offsets to Kafka according to commitMode.
func (m groupMember) consumeRecords(p *app.Process) error {
	consumer := p.Consumer(app.Settings{"group.id": m.group, "enable.auto.commit": strconv.FormatBool(m.commitMode == "auto")})
	defer consumer.Close()
	consumer.Listener.Assigned = func([]app.TopicPartition) { p.Measure("partitions", float64(len(consumer.Assignment()))) }
	return runPollLoop(p, consumer, "events", func(records []app.Record) (err error) {
		if m.commitMode == "before" {
			if err := consumer.CommitSync(app.OffsetsAfter(records...)...); err != nil {
				return err // at most once: without the commit, process nothing
			}
		}
		for _, record := range records {
			if m.processingTime > 0 {
				p.Sleep(m.processingTime)
			}
			p.Process(record)
			if m.storesOffsets {
				if err := consumer.StoreOffsets(app.OffsetsAfter(record)...); err != nil {
					return err
				}
			}
		}
		switch m.commitMode {
		case "after":
			err = consumer.CommitSync()
		case "async":
			err = consumer.CommitAsync()
		}
		if err != nil {
			p.Logf("could not commit: %v", err) // the next owner will process these records again
		}
		return nil
	})
}
