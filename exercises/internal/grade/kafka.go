package grade

import (
	"fmt"
	"iter"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

// Publish returns the scenario for publish. It has only network faults: without durable storage, a process that
// crashes has no record of which orders it sent.
func Publish(publish func(*app.Process, iter.Seq[app.Record]) error) txnsim.Scenario {
	expect := append([]txnsim.Guarantee{txnsim.Ordered}, exactlyOnce...)
	return newScenario("publish", txnsim.Settings{"faults": "hold,partition,reset"}, expect, func(d *app.Deployment) {
		d.Topics("orders")
		d.Start("shop", 1, func(p *app.Process) error {
			return publish(p, func(yield func(app.Record) bool) {
				for orders := range p.Requests() {
					for _, order := range orders {
						if !yield(order) {
							return
						}
					}
				}
			})
		})
		seen := startReader(d, "orders")
		d.Invariant("every order is in the topic", func() error {
			if len(seen) < d.Workload.Records {
				return fmt.Errorf("topic orders has %d distinct orders, expected %d", len(seen), d.Workload.Records)
			}
			return nil
		})
	})
}

// Mail returns the scenario for mail. It also checks the committed offsets,
// because a consumer that never commits satisfies no-loss.
func Mail(mail func(*app.Process, *app.Consumer) error) txnsim.Scenario {
	return newScenario("mail", txnsim.Settings{"faults": "crash"}, atLeastOnce, func(d *app.Deployment) {
		var shop orderPublisher
		d.Topics("orders")
		d.Start("shop", 1, shop.publishOrders)
		d.Start("mailer", 2, wrapWithGroupConsumer("mailers", mail))
		var committed []app.Offset
		d.Start("auditor", 1, func(p *app.Process) error {
			consumer := p.Consumer(app.Settings{"group.id": "mailers"})
			defer consumer.Close()
			partitions := make([]app.TopicPartition, d.Workload.Partitions)
			for i := range partitions {
				partitions[i] = app.TopicPartition{Topic: "orders", Partition: int32(i)}
			}
			return runPeriodicAction(p, func() (err error) {
				committed, err = consumer.Committed(partitions...)
				return err
			})
		})
		d.Invariant("the group commits what it has mailed", func() error {
			lag := shop.acknowledged
			for _, next := range committed {
				lag -= next.Offset
			}
			if lag > 0 {
				return fmt.Errorf("the committed offsets of group mailers lag by %d records, expected 0", lag)
			}
			return nil
		})
	})
}

// Transform returns the scenario for transform. It has a short transaction.timeout.ms, so that some transactions abort.
func Transform(transform func(*app.Process, *app.Consumer, *app.Producer) error) txnsim.Scenario {
	settings := txnsim.Settings{"faults": "crash,pause,hold", "producer.transaction.timeout.ms": "5000", "consumer.max.poll.records": "4"}
	return newScenario("transform", settings, exactlyOnce, func(d *app.Deployment) {
		d.Topics("orders", "output")
		d.Start("shop", 1, new(orderPublisher).publishOrders)
		d.Start("processor", 2, wrapWithGroupConsumer("processors", func(p *app.Process, consumer *app.Consumer) error {
			producer := p.Producer(app.Settings{"transactional.id": p.Name})
			defer producer.Close()
			return transform(p, consumer, producer)
		}))
	})
}
