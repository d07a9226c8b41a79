package protocols

import (
	"cmp"

	"github.com/txnsim/txnsim/app"
)

// Kafka2PC makes a dual write atomic by KIP-939, which is proposed: no release
// of Kafka can keep a prepared transaction. The service prepares in Kafka, and
// commits the id of that transaction with its rows. The database commit is thus
// the decision, and after a restart it determines how the prepared transaction ends.
//
// app.prepare=false is DualWrite. With app.keep=false a restart aborts the
// prepared transaction, and with app.fence=false a zombie can still commit rows.
func Kafka2PC() app.Protocol {
	return app.Protocol{
		Name:   "kafka-2pc",
		Params: []app.Param{newBoolParam("app.prepare"), newBoolParam("app.keep"), newBoolParam("app.fence"), readerParam},
		Deploy: func(d *app.Deployment) {
			declareOrdersAndEvents(d)
			service := newTwoPhaseService(isParamTrue(d, "app.keep"), isParamTrue(d, "app.fence"))
			if !isParamTrue(d, "app.prepare") {
				service = newChainedCommitService(true)
			}
			d.StartStateful("service", d.Workload.Producers, service)
			startUncommittedReader(d, "events")
		},
	}
}

// newTwoPhaseService returns the service of Kafka2PC. It first completes any transaction that
// its predecessor prepared.
func newTwoPhaseService(keepPrepared, fence bool) func(*app.Process) error {
	return func(p *app.Process) error {
		db := p.Database("db")
		producer := p.Producer(app.Settings{"transactional.id": p.Name})
		defer producer.Close() // does not abort a prepared transaction
		initialize := producer.InitTransactionsKeepPrepared
		if !keepPrepared {
			initialize = producer.InitTransactions
		}
		if err := retryOnTimeout(initialize); err != nil {
			return err
		}

		// Kafka has fenced the previous instance, and the database must do so too. The row
		// lock also waits for any commit of that instance that is still in flight.
		var ownerEpoch, stored string
		err := db.Transact(func(tx *app.Tx) {
			ownerEpoch = incrementRow(tx, "owner/"+p.Name)
			stored = tx.Get("prepared/" + p.Name)
		})
		if err != nil {
			return err
		}
		decided, err := app.ParsePreparedTxn(stored)
		complete := func() error { return producer.CompleteTransaction(decided) }
		if err == nil {
			err = retryOnTimeout(complete)
		}
		if err != nil {
			return err
		}

		for orders := range p.Requests() {
			if err := sendOrderEvents(producer, orders); err != nil {
				return err
			}
			decided, err = producer.PrepareTransaction()
			if err != nil {
				return err
			}
			tx := db.Begin()
			if fence && !tx.Swap("owner/"+p.Name, ownerEpoch, ownerEpoch) {
				return cmp.Or(tx.Commit(), errFenced)
			}
			tx.Insert("orders", orders...)
			tx.Put("prepared/"+p.Name, decided.String())
			if err := tx.Commit(); err != nil {
				return err // the outcome is unknown until recovery reads the row
			}
			if err := retryOnTimeout(complete); err != nil {
				return err
			}
		}
		return nil
	}
}
