package protocols

import (
	"github.com/txnsim/txnsim/app"
)

// ConsumeTransformProduce is Kafka's exactly-once loop: outputs and input
// offsets commit in one transaction. With app.rewind=false it has the common
// bug of continuing to poll after an abort. app.rewind=committed and
// app.group.metadata=at-commit select two rarer bugs.
func ConsumeTransformProduce() app.Protocol {
	return app.Protocol{
		Name: "consume-transform-produce",
		Params: withProducerParams(
			app.Param{Key: "app.rewind", Choices: []string{"true", "false", "committed"}},
			app.Param{Key: "app.group.metadata", Choices: []string{"after-poll", "at-commit"}},
			readerParam,
		),
		Deploy: func(d *app.Deployment) {
			d.Topics("input", "output")
			d.Start("producer", d.Workload.Producers, newWorkloadProducer(d, "input").produceRecords)
			d.Start("processor", d.Workload.Consumers, func(p *app.Process) error {
				return transformRecords(p, d.Workload.RecordsPerTransaction, d.Param("app.rewind"), d.Param("app.group.metadata") == "at-commit")
			})
			startUncommittedReader(d, "output")
		},
	}
}

// transformRecords copies input to output in transactions of at most recordsPerTxn records.
// rewind is app.rewind.
func transformRecords(p *app.Process, recordsPerTxn int, rewind string, lateMetadata bool) error {
	producer := p.Producer(app.Settings{"transactional.id": p.Name})
	defer producer.Close()
	consumer := p.Consumer(app.Settings{"group.id": "processors", "enable.auto.commit": "false"})
	defer consumer.Close()
	err := retryOnTimeout(producer.InitTransactions)
	if err == nil {
		err = consumer.Subscribe("input")
	}
	for err == nil && p.Running() {
		var records []app.Record
		records, err = consumer.PollWhile(p.Running, pollTimeout)
		// Read the metadata now: by commit time a fenced member may have rejoined with a valid epoch.
		member := consumer.GroupMetadata()
		for committed := true; committed && len(records) > 0; {
			batch := records[:min(recordsPerTxn, len(records))]
			committed, err = runTransaction(producer, func() error {
				for _, record := range batch {
					if _, err := producer.Send(record.To("output")); err != nil {
						return err
					}
				}
				if lateMetadata {
					member = consumer.GroupMetadata()
				}
				return producer.SendOffsetsToTransaction(app.OffsetsAfter(batch...), member)
			})
			if committed {
				records = records[len(batch):]
			}
		}
		if err != nil || len(records) == 0 {
			continue
		}
		// An abort does not rewind the consumer.
		switch rewind {
		case "true":
			err = consumer.Seek(app.OffsetsOf(records...)...)
		case "committed": // as Kafka's example does, but a stale coordinator may respond
			err = consumer.SeekToCommitted()
		}
	}
	return err
}
