package protocols

import "github.com/txnsim/txnsim/app"

// DualWrite stores orders in a database and publishes them to Kafka, in two
// transactions that commit one after the other, as Spring's chained transaction
// managers do. app.first selects which commits first. Neither order is atomic:
// see Outbox and Kafka2PC.
func DualWrite() app.Protocol {
	return app.Protocol{
		Name:   "dual-write",
		Params: []app.Param{{Key: "app.first", Choices: []string{"database", "kafka"}}, readerParam},
		Deploy: func(d *app.Deployment) {
			declareOrdersAndEvents(d)
			d.Start("service", d.Workload.Producers, newChainedCommitService(d.Param("app.first") == "database"))
			startUncommittedReader(d, "events")
		},
	}
}

// declareOrdersAndEvents creates the table orders and the topic events, and requires writes to
// them to be atomic.
func declareOrdersAndEvents(d *app.Deployment, moreTables ...string) {
	d.Topics("events")
	d.Database("db", append(moreTables, "orders")...)
	d.AllOrNothing("orders", "events")
}

// newChainedCommitService returns a service that commits the database and Kafka transactions
// one after the other.
func newChainedCommitService(databaseFirst bool) func(*app.Process) error {
	return func(p *app.Process) error {
		db := p.Database("db")
		producer := p.Producer(app.Settings{"transactional.id": p.Name})
		defer producer.Close() // aborts any open transaction
		if err := retryOnTimeout(producer.InitTransactions); err != nil {
			return err
		}
		for orders := range p.Requests() {
			if err := sendOrderEvents(producer, orders); err != nil {
				return err
			}
			tx := db.Begin()
			tx.Insert("orders", orders...)
			first := tx.Commit
			second := func() error { return retryOnTimeout(producer.CommitTransaction) }
			if !databaseFirst {
				first, second = second, first
			}
			if err := first(); err != nil {
				return err
			}
			if err := second(); err != nil {
				return err // the first commit cannot be rolled back
			}
		}
		return nil
	}
}

// sendOrderEvents begins a Kafka transaction with an event for each order.
func sendOrderEvents(producer *app.Producer, orders []app.Record) error {
	err := producer.BeginTransaction()
	for _, order := range orders {
		if err == nil {
			_, err = producer.Send(order.To("events"))
		}
	}
	return err
}
