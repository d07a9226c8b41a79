//go:build unix

package main

import (
	"errors"
	"slices"
	"strconv"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

// heldOutRows were not used while the search was developed, so they show how well it generalises.
var heldOutRows = []row{
	{
		name: "external-offsets-unfenced", builtin: "consume", expect: []txnsim.Guarantee{txnsim.NoDuplicates},
		settings: txnsim.Settings{"app.commit": "external", "app.fence": "false"}, fix: txnsim.Settings{"app.fence": "true"},
	},
	{
		name: "kafka-2pc-aborts-prepared", builtin: "kafka-2pc", expect: []txnsim.Guarantee{txnsim.Atomic},
		settings: txnsim.Settings{"app.keep": "false"}, fix: txnsim.Settings{"app.keep": "true"},
	},
	{
		name: "dedupe-check-then-act", builtin: "consume", protocol: newCheckThenActProtocol(), expect: []txnsim.Guarantee{txnsim.NoDuplicates},
		fix: txnsim.Settings{"app.check": "in-transaction"},
	},
	{
		name: "poison-record-skip", builtin: "consume", protocol: newPoisonRecordProtocol(), expect: []txnsim.Guarantee{txnsim.NoLoss},
		fix: txnsim.Settings{"app.max.attempts": "0"},
	},
	{
		name: "commit-timeout-resend", builtin: "transactions", protocol: newResendingProtocol(), expect: []txnsim.Guarantee{txnsim.NoDuplicates},
		fix: txnsim.Settings{"app.on.timeout": "retry-commit"},
	},
	newDefectRow("restart-forgets-batches", "idempotent-consumer", txnsim.Settings{"app.dedupe": "offset"}, txnsim.NoDuplicates).withName("offset-dedupe-restart"),
	newDefectRow("refused-commit-drops-offset", transform, txnsim.Settings{"kafka.version": "3.9"}, txnsim.Atomic, txnsim.NoDuplicates),
}

func init() {
	for _, r := range slices.Concat(heldOutRows, multiFaultRows) {
		r.isHeldOut = true
		rows = append(rows, r)
	}
}

// newCheckThenActProtocol reads whether an id was processed before the transaction that stores
// it. Two consumers of a partition can then both read it as absent.
func newCheckThenActProtocol() app.Protocol {
	deploy := func(d *app.Deployment) {
		checksInTransaction := d.Param("app.check") == "in-transaction"
		deployWorkers(d, func(_ *app.Process, db *app.DB, record app.Record) error {
			key := "processed/" + record.Value
			var stored string
			err := db.Transact(func(tx *app.Tx) { stored = tx.Get(key) })
			if err != nil || stored != "" {
				return err
			}
			return db.Transact(func(tx *app.Tx) {
				isFirst := tx.Create(key, "yes")
				if isFirst || !checksInTransaction {
					tx.Insert("effects", record)
				}
			})
		})
	}
	return app.Protocol{Name: "check-then-act", Params: []app.Param{{Key: "app.check", Choices: []string{"before", "in-transaction"}}}, Deploy: deploy}
}

// newPoisonRecordProtocol counts the attempts at each record, and skips it after app.max.attempts,
// or never if that is 0. It also counts attempts that failed for reasons other than the record.
func newPoisonRecordProtocol() app.Protocol {
	deploy := func(d *app.Deployment) {
		maxAttempts := d.Number("app.max.attempts")
		deployWorkers(d, func(_ *app.Process, db *app.DB, record app.Record) error {
			var attemptCount int
			err := db.Transact(func(tx *app.Tx) {
				key := "attempts/" + record.Value
				attemptCount, _ = strconv.Atoi(tx.Get(key)) // a missing row counts as 0
				tx.Put(key, strconv.Itoa(attemptCount+1))
			})
			isPoison := maxAttempts > 0 && attemptCount >= maxAttempts
			if err != nil || isPoison {
				return err
			}
			return db.Transact(func(tx *app.Tx) {
				if tx.Create("processed/"+record.Value, "yes") {
					tx.Insert("effects", record)
				}
			})
		})
	}
	return app.Protocol{Name: "poison-record", Params: []app.Param{{Key: "app.max.attempts", Default: 3}}, Deploy: deploy}
}

// newResendingProtocol treats a timeout of CommitTransaction as a failure, and sends the
// batch again with a new producer. The first commit may have succeeded.
func newResendingProtocol() app.Protocol {
	deploy := func(d *app.Deployment) {
		retriesCommit := d.Param("app.on.timeout") == "retry-commit"
		d.Topics("events")
		d.Start("producer", d.Workload.Producers, func(p *app.Process) error { return writeWithResend(p, retriesCommit) })
	}
	return app.Protocol{Name: "resending", Params: []app.Param{{Key: "app.on.timeout", Choices: []string{"resend", "retry-commit"}}}, Deploy: deploy}
}

func writeWithResend(p *app.Process, retriesCommit bool) error {
	settings := app.Settings{"transactional.id": p.Name}
	producer := p.Producer(settings)
	defer func() { producer.Close() }()
	if err := producer.InitTransactions(); err != nil {
		return err
	}
	for batch := range p.Batches("events") {
		var records []app.Record
		for record := range batch {
			records = append(records, record)
		}
		err := commitRecords(producer, records)
		for retriesCommit && errors.Is(err, app.ErrTimeout) {
			err = producer.CommitTransaction()
		}
		if errors.Is(err, app.ErrTimeout) {
			producer.Close()
			producer = p.Producer(settings)
			err = producer.InitTransactions()
			if err == nil {
				err = commitRecords(producer, records)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func commitRecords(producer *app.Producer, records []app.Record) error {
	if err := producer.BeginTransaction(); err != nil {
		return err
	}
	for _, record := range records {
		if _, err := producer.Send(record); err != nil {
			return err
		}
	}
	return producer.CommitTransaction()
}
