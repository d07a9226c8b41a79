//go:build unix

package main

import (
	"time"

	"github.com/txnsim/txnsim/app"
)

// The applications in this file each have a plausible bug, which one of their parameters removes.

// newExpiringDedupeProtocol stores each processed id for app.dedupe.ttl.ms, or indefinitely if that
// is 0. A record that is redelivered after its id has expired takes effect twice.
func newExpiringDedupeProtocol() app.Protocol {
	deploy := func(d *app.Deployment) {
		ttl := d.Millis("app.dedupe.ttl.ms")
		deployWorkers(d, func(p *app.Process, db *app.DB, record app.Record) error {
			return db.Transact(func(tx *app.Tx) {
				key := "processed/" + record.Value
				now := p.Now().String()
				if !tx.Create(key, now) {
					stored := tx.Get(key)
					processedAt, _ := time.ParseDuration(stored) // only Duration.String writes this row
					isExpired := ttl > 0 && p.Now()-processedAt > ttl
					if !isExpired || !tx.Swap(key, stored, now) {
						return
					}
				}
				tx.Insert("effects", record)
			})
		})
	}
	return app.Protocol{Name: "expiring-dedupe", Params: []app.Param{{Key: "app.dedupe.ttl.ms", Default: 120_000}}, Deploy: deploy}
}

// deployWorkers starts producers, and a group that calls handle at least once for each of their records.
func deployWorkers(d *app.Deployment, handle func(*app.Process, *app.DB, app.Record) error) {
	d.Topics("events")
	d.Database("db", "effects")
	d.Start("producer", d.Workload.Producers, produceEvents)
	d.Start("consumer", d.Workload.Consumers, func(p *app.Process) error {
		db := p.Database("db")
		return consumeEvents(p, func(record app.Record) error { return handle(p, db, record) })
	})
}

func produceEvents(p *app.Process) error {
	producer := p.Producer(nil)
	defer producer.Close()
	for batch := range p.Batches("events") {
		for record := range batch {
			if _, err := producer.Send(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// consumeEvents commits the offsets of each poll after handle has succeeded for all its records.
func consumeEvents(p *app.Process, handle func(app.Record) error) error {
	consumer := p.Consumer(app.Settings{"group.id": "workers"})
	defer consumer.Close()
	if err := consumer.Subscribe("events"); err != nil {
		return err
	}
	for p.Running() {
		records, err := consumer.Poll(time.Second)
		if err != nil {
			return err
		}
		if len(records) == 0 {
			continue
		}
		for _, record := range records {
			if err := handle(record); err != nil {
				return err
			}
		}
		if err := consumer.CommitSync(app.OffsetsAfter(records...)...); err != nil {
			p.Logf("could not commit: %v", err) // the next owner will process these records again
		}
	}
	return nil
}
