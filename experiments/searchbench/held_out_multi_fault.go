//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

// multiFaultRows are held-out rows that need a second fault while the effect of the first lasts.
var multiFaultRows = []row{
	{
		name: "batch-fallback", builtin: "consume", protocol: newBatchFallbackProtocol(), expect: []txnsim.Guarantee{txnsim.NoLoss},
		fix: txnsim.Settings{"app.fallback.commit": "record"},
	},
	{
		name: "importer-checkpoint", builtin: "consume", protocol: newImporterProtocol(), expect: []txnsim.Guarantee{txnsim.NoDuplicates},
		fix: txnsim.Settings{"app.checkpoint": "all"},
	},
	{
		name: "processor-retry", builtin: transform, protocol: newRetryProtocol(), expect: []txnsim.Guarantee{txnsim.NoDuplicates},
		fix: txnsim.Settings{"app.clear": "every-commit"},
	},
	// A coordinator that is alone in the ISR acknowledges a commit, and loses it before it has written the markers.
	{
		name: "transactions-broker-setting", builtin: "transactions", expect: []txnsim.Guarantee{txnsim.NoLoss, txnsim.Atomic, txnsim.Live},
		settings: txnsim.Settings{"broker.transaction.state.log.min.isr": "1"}, fix: txnsim.Settings{"broker.transaction.state.log.min.isr": "2"},
	},
}

// runPollLoop calls handle with the records of each non-empty poll, until an error or a clean shutdown.
func runPollLoop(p *app.Process, consumer *app.Consumer, handle func([]app.Record) error) error {
	for p.Running() {
		records, err := consumer.PollWhile(p.Running, time.Second)
		if err == nil && len(records) > 0 {
			err = handle(records)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// newBatchFallbackProtocol stores each poll in one database transaction. If that fails, it stores and commits
// one record at a time, but commits the consumer's positions, which are past the whole poll.
func newBatchFallbackProtocol() app.Protocol {
	deploy := func(d *app.Deployment) {
		commitsPositions := d.Param("app.fallback.commit") == "positions"
		d.Topics("events")
		d.Database("db", "effects")
		d.Start("producer", d.Workload.Producers, produceEvents)
		d.Start("consumer", d.Workload.Consumers, func(p *app.Process) error { return storeWithFallback(p, commitsPositions) })
	}
	return app.Protocol{Name: "batch-fallback", Params: []app.Param{{Key: "app.fallback.commit", Choices: []string{"positions", "record"}}}, Deploy: deploy}
}

func storeWithFallback(p *app.Process, commitsPositions bool) error {
	db := p.Database("db")
	consumer := p.Consumer(app.Settings{"group.id": "workers"})
	defer consumer.Close()
	storeRecords := func(records ...app.Record) error {
		return db.Transact(func(tx *app.Tx) {
			for _, record := range records {
				if tx.Create("processed/"+record.Value, "yes") {
					tx.Insert("effects", record)
				}
			}
		})
	}
	commitOffsets := func(offsets ...app.Offset) {
		if err := consumer.CommitSync(offsets...); err != nil {
			p.Logf("could not commit: %v", err) // the next owner will deduplicate these records
		}
	}
	if err := consumer.Subscribe("events"); err != nil {
		return err
	}
	return runPollLoop(p, consumer, func(records []app.Record) error {
		if storeRecords(records...) == nil {
			commitOffsets()
			return nil
		}
		for _, record := range records {
			for storeRecords(record) != nil {
				p.Sleep(time.Second)
			}
			if commitsPositions {
				commitOffsets()
			} else {
				commitOffsets(app.OffsetsAfter(record)...)
			}
		}
		return nil
	})
}

// newImporterProtocol stores records in one database transaction with a checkpoint of their offsets. A checkpoint
// has only the partitions that this process has read, so after a restart it omits the restored offsets of the others.
func newImporterProtocol() app.Protocol {
	deploy := func(d *app.Deployment) {
		keepsRestored := d.Param("app.checkpoint") == "all"
		d.Topics("events")
		d.Database("db", "effects")
		d.MustProcess("importer", "events")
		d.Start("producer", d.Workload.Producers, produceEvents)
		d.StartStateful("importer", 1, func(p *app.Process) error { return importEvents(p, keepsRestored) })
	}
	return app.Protocol{Name: "importer", Params: []app.Param{{Key: "app.checkpoint", Choices: []string{"read", "all"}}}, Deploy: deploy}
}

func importEvents(p *app.Process, keepsRestored bool) error {
	db := p.Database("db")
	consumer := p.Consumer(app.Settings{"group.id": "importer"})
	defer consumer.Close()
	var checkpoint string
	if err := db.Transact(func(tx *app.Tx) { checkpoint = tx.Get("checkpoint") }); err != nil {
		return err
	}
	restored, nextOffsets := map[int32]int64{}, map[int32]int64{} // by partition
	mergeCheckpoint(restored, checkpoint)
	if keepsRestored {
		nextOffsets = maps.Clone(restored)
	}
	if err := consumer.AssignTopics("events"); err != nil {
		return err
	}
	for _, tp := range consumer.Assignment() {
		if err := consumer.Seek(app.Offset{TopicPartition: tp, Offset: restored[tp.Partition]}); err != nil {
			return err
		}
	}
	return runPollLoop(p, consumer, func(records []app.Record) error {
		return db.Transact(func(tx *app.Tx) {
			stored := tx.Get("checkpoint")
			if stored != checkpoint { // a zombie, or its replacement, has advanced it
				mergeCheckpoint(nextOffsets, stored)
			}
			for _, record := range records {
				if record.Offset >= max(restored[record.Partition], nextOffsets[record.Partition]) {
					tx.Insert("effects", record)
					nextOffsets[record.Partition] = record.Offset + 1
				}
			}
			encoded, _ := json.Marshal(nextOffsets) // it cannot fail for a map of integers
			checkpoint = string(encoded)
			tx.Put("checkpoint", checkpoint)
		})
	})
}

// mergeCheckpoint overwrites the entries of offsets for the partitions that checkpoint has.
func mergeCheckpoint(offsets map[int32]int64, checkpoint string) {
	_ = json.Unmarshal([]byte(checkpoint), &offsets) // it fails only for a missing row, which has no partitions
}

// newRetryProtocol is the exactly-once loop. It retries an aborted transaction once, unless the previous one was a retry,
// and otherwise rewinds. A retry does not clear the list of uncommitted records, so an abort that follows it rewinds too far.
func newRetryProtocol() app.Protocol {
	deploy := func(d *app.Deployment) {
		clearsAfterRetry := d.Param("app.clear") == "every-commit"
		d.Topics("events", "output")
		d.Start("producer", d.Workload.Producers, produceEvents)
		d.Start("processor", d.Workload.Consumers, func(p *app.Process) error { return copyWithRetry(p, clearsAfterRetry) })
	}
	return app.Protocol{Name: "retry", Params: []app.Param{{Key: "app.clear", Choices: []string{"first-attempt", "every-commit"}}}, Deploy: deploy}
}

func copyWithRetry(p *app.Process, clearsAfterRetry bool) error {
	producer := p.Producer(app.Settings{"transactional.id": p.Name})
	defer producer.Close()
	consumer := p.Consumer(app.Settings{"group.id": "processors"})
	defer consumer.Close()
	if err := producer.InitTransactions(); err != nil {
		return err
	}
	if err := consumer.Subscribe("events"); err != nil {
		return err
	}
	var uncommitted []app.Record
	isRetry := false
	return runPollLoop(p, consumer, func(records []app.Record) error {
		uncommitted = append(uncommitted, records...)
		isCommitted, err := copyInTransaction(producer, consumer, records)
		isRetry = !isCommitted && err == nil && !isRetry
		if isRetry {
			isCommitted, err = copyInTransaction(producer, consumer, records)
		}
		if !isCommitted && err == nil {
			err = consumer.Seek(app.OffsetsOf(uncommitted...)...)
		}
		if !isCommitted || !isRetry || clearsAfterRetry {
			uncommitted = nil
		}
		return err
	})
}

// copyInTransaction commits a copy of records, which are from the last poll, together with their offsets,
// or else aborts. After an error the outcome is unknown.
func copyInTransaction(producer *app.Producer, consumer *app.Consumer, records []app.Record) (isCommitted bool, err error) {
	err = producer.BeginTransaction()
	for _, record := range records {
		if err == nil {
			_, err = producer.Send(record.To("output"))
		}
	}
	if err == nil {
		err = producer.SendOffsetsToTransaction(app.OffsetsAfter(records...), consumer.GroupMetadata())
	}
	if err == nil {
		err = producer.CommitTransaction()
		for errors.Is(err, app.ErrTimeout) {
			err = producer.CommitTransaction()
		}
	}
	if err == nil || errors.Is(err, app.ErrFatal) {
		return err == nil, err
	}
	return false, producer.AbortTransaction()
}
