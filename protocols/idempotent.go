package protocols

import (
	"fmt"

	"github.com/txnsim/txnsim/app"
)

// IdempotentConsumer turns at-least-once delivery into one effect for each
// record, by storing the ids that it has processed. app.dedupe selects where: in
// the database transaction that has the effect, in memory, or nowhere.
// app.dedupe=offset stores the record's partition and offset instead of its id, which
// does not recognise a record that was published twice.
func IdempotentConsumer() app.Protocol {
	return app.Protocol{
		Name:   "idempotent-consumer",
		Params: withProducerParams(dedupeParam),
		Deploy: func(d *app.Deployment) {
			d.Topics("events")
			d.Database("db", "effects")
			d.Start("producer", d.Workload.Producers, newWorkloadProducer(d, "events").produceRecords)
			d.Start("consumer", d.Workload.Consumers, newDeduplicatingConsumer(d.Param("app.dedupe")))
		},
	}
}

var dedupeParam = app.Param{Key: "app.dedupe", Choices: []string{"database", "memory", "none", "offset"}}

// newDeduplicatingConsumer returns a consumer that copies the topic events to the table
// effects. A record's value is its id, and dedupeMode is app.dedupe.
func newDeduplicatingConsumer(dedupeMode string) func(*app.Process) error {
	return func(p *app.Process) error {
		db := p.Database("db")
		seen := map[string]bool{}
		return consumeAtLeastOnce(p, "workers", "events", func(record app.Record) error {
			id := record.Value
			switch dedupeMode {
			case "offset":
				id = fmt.Sprint(record.Partition, "/", record.Offset)
			case "memory":
				if seen[id] {
					return nil
				}
				seen[id] = true
			}
			return db.Transact(func(tx *app.Tx) {
				if dedupeMode == "memory" || dedupeMode == "none" || tx.Create("processed/"+id, "yes") {
					tx.Insert("effects", record)
				}
			})
		})
	}
}
