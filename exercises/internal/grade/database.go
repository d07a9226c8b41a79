package grade

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

// Bill returns the scenario for bill. It delivers each order at least once, from a topic that contains duplicates.
func Bill(bill func(*app.DB, app.Record) error) txnsim.Scenario {
	return newScenario("bill", txnsim.Settings{"faults": "crash,pause"}, exactlyOnce, func(d *app.Deployment) {
		d.Topics("orders")
		d.Database("db", "invoices")
		d.Start("shop", 1, (&orderPublisher{repeatOneIn: 4}).publishOrders)
		d.Start("biller", 2, wrapWithGroupConsumer("billers", func(p *app.Process, consumer *app.Consumer) error {
			db := p.Database("db")
			return runPollLoop(p, consumer, func(orders []app.Record) error {
				for _, order := range orders {
					if err := bill(db, order); err != nil {
						return err
					}
				}
				return consumer.CommitSync()
			})
		}))
	})
}

// Post returns the scenario for post. It stores the group's offsets in the
// database, and adds 100 ms of processing time to each poll.
func Post(post func(*app.DB, string, []app.Record) error) txnsim.Scenario {
	settings := txnsim.Settings{"faults": "pause,twin,crash", "consumer.session.timeout.ms": "6000", "consumer.heartbeat.interval.ms": "1000"}
	return newScenario("post", settings, exactlyOnce, func(d *app.Deployment) {
		d.Topics("orders")
		d.Database("db", "ledger")
		d.Start("shop", 1, new(orderPublisher).publishOrders)
		d.Start("poster", 2, wrapWithGroupConsumer("posters", func(p *app.Process, consumer *app.Consumer) error {
			db := p.Database("db")
			consumer.Listener.Assigned = func(partitions []app.TopicPartition) {
				for _, tp := range partitions {
					next := app.Offset{TopicPartition: tp}
					for db.Transact(func(tx *app.Tx) { next.Offset, _ = strconv.ParseInt(tx.Get(formatOffsetKey(tp)), 10, 64) }) != nil {
						p.Sleep(time.Second)
					}
					_ = consumer.Seek(next) // it fails only for a partition that is not assigned
				}
			}
			return runPollLoop(p, consumer, func(records []app.Record) error {
				p.Sleep(100 * time.Millisecond)
				for _, next := range app.OffsetsAfter(records...) {
					isOtherPartition := func(r app.Record) bool { return r.TopicPartition() != next.TopicPartition }
					if err := post(db, formatOffsetKey(next.TopicPartition), slices.DeleteFunc(slices.Clone(records), isOtherPartition)); err != nil {
						return err
					}
				}
				return nil
			})
		}))
	})
}

func formatOffsetKey(tp app.TopicPartition) string { return "offset/" + tp.String() }

// Relay returns the scenario for relay. It also checks for unmarked rows,
// because a relay that never marks rows satisfies no-loss.
func Relay(relay func(*app.Process, *app.DB, *app.Producer) error) txnsim.Scenario {
	return newScenario("relay", txnsim.Settings{"faults": "crash,pause"}, atLeastOnce, func(d *app.Deployment) {
		d.Topics("events")
		d.Database("db", "outbox")
		d.MustProcess("relay", "outbox")
		var placed []app.Record
		d.Start("shop", 3, func(p *app.Process) error {
			db := p.Database("db")
			for orders := range p.Requests() {
				if err := db.Transact(func(tx *app.Tx) {
					tx.Insert("outbox", orders...)
					p.Sleep(p.Rand().Between(0, 200*time.Millisecond)) // other work in the transaction
				}); err != nil {
					return err
				}
				placed = append(placed, orders...)
			}
			return nil
		})
		d.Start("relay", 1, func(p *app.Process) error {
			producer := p.CarefulProducer(nil)
			defer producer.Close()
			return relay(p, p.Database("db"), producer)
		})
		var unmarked []app.Record
		d.Start("auditor", 1, func(p *app.Process) error {
			db := p.Database("db")
			return runPeriodicAction(p, func() (err error) {
				unmarked, err = db.Unmarked("outbox")
				return err
			})
		})
		seen := startReader(d, "events")
		d.Invariant("every order is announced", func() error {
			for _, order := range placed {
				if !seen[order.Value] {
					return fmt.Errorf("order %s is missing from topic events", order.Value)
				}
			}
			return nil
		})
		d.Invariant("the relay marks what it has published", func() error {
			if len(unmarked) > 0 {
				return fmt.Errorf("table outbox has %d unmarked rows, expected 0", len(unmarked))
			}
			return nil
		})
	})
}
