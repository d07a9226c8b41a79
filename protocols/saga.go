package protocols

import "github.com/txnsim/txnsim/app"

// Saga fulfils orders by local transactions, connected by topics: charge, then ship,
// or refund if the item is out of stock (app.stock of each key). No lock is held between
// steps, so a crash blocks no other order, but a charge is visible before its refund.
//
// A step stores its result under the order's id, and when the order is redelivered
// it only resends its message. app.replay=redo runs the step again, and app.replay=skip
// sends nothing.
func Saga() app.Protocol {
	return app.Protocol{
		Name: "saga",
		Params: withProducerParams(
			app.Param{Key: "app.replay", Choices: []string{"resend", "redo", "skip"}},
			app.Param{Key: "app.stock", Default: 4},
		),
		Deploy: func(d *app.Deployment) {
			d.Topics("orders", "charged", "refused")
			d.Database("bank", "payments", "refunds")
			d.Database("warehouse", "shipments")
			d.AllOrNothing("payments", "shipments")
			d.AllOrNothing("payments", "refunds")
			d.Start("customer", d.Workload.Producers, newWorkloadProducer(d, "orders").produceRecords)

			startStep := func(s sagaStep) {
				d.Start(s.name, d.Workload.Consumers, func(p *app.Process) error { return s.serveOrders(p, getProducerFactory(d), d.Param("app.replay")) })
			}
			startStep(sagaStep{"payment", "orders", "bank", func(tx *app.Tx, order app.Record) string {
				tx.Insert("payments", order)
				return "charged"
			}})
			startStep(sagaStep{"shipping", "charged", "warehouse", func(tx *app.Tx, order app.Record) string {
				if getIntRow(tx, "shipped/"+order.Key) >= int64(d.Number("app.stock")) {
					return "refused"
				}
				incrementRow(tx, "shipped/"+order.Key)
				tx.Insert("shipments", order)
				return sagaFinished
			}})
			startStep(sagaStep{"refund", "refused", "bank", func(tx *app.Tx, order app.Record) string {
				tx.Insert("refunds", order)
				return sagaFinished
			}})
		},
	}
}

// sagaStep is a service that consumes orders from a topic. Its local transaction returns the
// order's next topic, or sagaFinished.
type sagaStep struct {
	name, topic, database string
	run                   func(tx *app.Tx, order app.Record) (next string)
}

const sagaFinished = "finished"

// serveOrders runs the step for each order, and forwards the order to the next topic. replay
// is app.replay.
func (s sagaStep) serveOrders(p *app.Process, newProducer producerFactory, replay string) error {
	db := p.Database(s.database)
	producer := newProducer(p, nil)
	defer producer.Close()
	return consumeAtLeastOnce(p, s.name, s.topic, func(order app.Record) error {
		var next string
		var isRedelivery bool
		err := db.Transact(func(tx *app.Tx) {
			result := s.name + "/" + order.Value
			next = tx.Get(result)
			isRedelivery = next != ""
			if !isRedelivery || replay == "redo" {
				next = s.run(tx, order)
				tx.Put(result, next)
			}
		})
		switch {
		case err != nil || isRedelivery && replay == "skip":
			return err
		case next != sagaFinished:
			return sendRecordSync(producer, order.To(next))
		case !isRedelivery:
			p.Measure("outcome.seconds", p.Age(order.Value).Seconds())
		}
		return nil
	})
}
