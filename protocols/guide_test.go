package protocols_test

import (
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

func TestBilling(t *testing.T) {
	scenario := txnsim.Builtin("consume") // for its safe settings
	scenario.Expect = []txnsim.Guarantee{txnsim.ExactlyOnce, txnsim.Live}
	scenario.Protocol = app.Protocol{Name: "billing", Deploy: func(d *app.Deployment) {
		d.Topics("orders")
		d.Database("db", "invoices")
		d.Start("shop", 1, publishOrders)
		d.Start("billing", 2, billOrders)
	}}
	txnsim.Check(t, scenario.With(txnsim.Settings{"workload.records": "40"}))
}

func publishOrders(p *app.Process) error {
	producer := p.CarefulProducer(nil)
	defer producer.Close()
	for batch := range p.Batches("orders") {
		for order := range batch {
			if _, err := producer.Send(order); err != nil {
				return err // a supervisor restarts the process
			}
		}
	}
	return nil
}

func billOrders(p *app.Process) error {
	db, consumer := p.Database("db"), p.Consumer(app.Settings{"group.id": "billing"})
	defer consumer.Close()
	if err := consumer.Subscribe("orders"); err != nil { // the checker now requires one effect for each order
		return err
	}
	for p.Running() {
		orders, err := consumer.Poll(time.Second)
		if err == nil && len(orders) > 0 {
			err = db.Transact(func(tx *app.Tx) {
				for _, order := range orders {
					if tx.Create("billed/"+order.Value, "yes") { // without this, an order is billed twice
						tx.Insert("invoices", order)
					}
				}
			})
			if err == nil {
				err = consumer.CommitSync()
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
