package protocols

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim/app"
)

// Outbox stores each order and its event in one database transaction. A relay
// publishes the events at least once, and a group deduplicates them as
// IdempotentConsumer does (app.dedupe).
//
// The relay flags each row once Kafka acknowledges it. With app.relay=flag-first it flags
// before it publishes, and with app.relay=cursor it reads the rows after the last published id.
func Outbox() app.Protocol {
	return app.Protocol{
		Name: "outbox",
		Params: []app.Param{
			{Key: "app.relay", Choices: []string{"flag", "flag-first", "cursor"}},
			{Key: "app.poll.ms", Default: 500, Least: 1},
			dedupeParam,
			producerParam,
		},
		Deploy: func(d *app.Deployment) {
			declareOrdersAndEvents(d, "outbox", "effects")
			d.MustProcess("relay", "outbox")
			d.Start("service", d.Workload.Producers, placeOrders)
			d.Start("relay", 1, newRelay(getProducerFactory(d), d.Param("app.relay"), d.Millis("app.poll.ms")))
			d.Start("consumer", d.Workload.Consumers, newDeduplicatingConsumer(d.Param("app.dedupe")))
		},
	}
}

// placeOrders inserts each order and its outbox row in one transaction.
func placeOrders(p *app.Process) error {
	db := p.Database("db")
	for orders := range p.Requests() {
		for _, order := range orders {
			err := db.Transact(func(tx *app.Tx) {
				tx.Put("customer/"+order.Key, order.Value) // the lock makes one key's rows commit in order of id
				tx.Insert("orders", order)
				tx.Insert("outbox", order)
			})
			if err != nil {
				p.Logf("gives up on an order: %v", err)
			}
		}
	}
	return nil
}

// newRelay returns a process that publishes the outbox rows. relayMode is app.relay, and
// interval is the polling and retry interval.
func newRelay(newProducer producerFactory, relayMode string, interval time.Duration) func(*app.Process) error {
	return func(p *app.Process) error {
		db := p.Database("db")
		producer := newProducer(p, nil)
		defer producer.Close()
		listUnsentRows := func() ([]app.Record, error) { return db.Unmarked("outbox") }
		// Rows are published one at a time, so that a failure cannot reorder them.
		first := func(row app.Record) error { return sendRecordSync(producer, row.To("events")) }
		second := db.Mark
		switch relayMode {
		case "flag-first":
			first, second = second, first
		case "cursor":
			listUnsentRows = cursor{db}.listUnsentRows
			second = cursor{db}.advanceCursor
		}
		for p.Running() {
			rows, err := listUnsentRows()
			for _, row := range rows {
				if err == nil {
					err = first(row)
				}
				for err == nil && second(row) != nil {
					p.Sleep(interval)
				}
			}
			if err != nil {
				return err
			}
			if len(rows) == 0 {
				p.IdleUntilCommit(interval)
			}
		}
		return nil
	}
}

// cursor stores the last published id. Ids are allocated at insert, so a row with a lower id
// can commit later and be skipped.
type cursor struct{ db *app.DB }

func (c cursor) listUnsentRows() ([]app.Record, error) {
	var last int64
	if err := c.db.Transact(func(tx *app.Tx) { last = getIntRow(tx, "cursor") }); err != nil {
		return nil, err
	}
	return c.db.After("outbox", last)
}

func (c cursor) advanceCursor(row app.Record) error {
	return c.db.Transact(func(tx *app.Tx) { tx.Put("cursor", strconv.FormatInt(row.Offset, 10)) })
}
