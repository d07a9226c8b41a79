package grade_test

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/exercises/internal/grade"
)

// incorrectSolutions holds solutions that are no-ops, omit a requirement, or fix only one of two bugs.
var incorrectSolutions = []struct {
	name         string
	scenario     txnsim.Scenario
	expectedText string
}{
	{"does nothing", grade.Publish(func(*app.Process, iter.Seq[app.Record]) error { return nil }), "every order"},
	{"does not retry", grade.Publish(publishOrdersWithoutRetry), "every order"},

	{"does nothing", grade.Mail(func(*app.Process, *app.Consumer) error { return nil }), "no-loss"},
	{"never commits", grade.Mail(mailOrdersWithoutCommit), "commits what it has mailed"},

	{"does nothing", grade.Bill(func(*app.DB, app.Record) error { return nil }), "no-loss"},
	{"stores no id", grade.Bill(insertInvoice), "no-duplicates"},
	{"stores the offset", grade.Bill(billOrderByOffset), "no-duplicates"},
	{"stores the id first", grade.Bill(billOrderAfterStoringID), "no-loss"},
	{"stores the id last", grade.Bill(billOrderBeforeStoringID), "no-duplicates"},

	{"does nothing", grade.Transform(func(*app.Process, *app.Consumer, *app.Producer) error { return nil }), "no-loss"},
	{"does not rewind", grade.Transform(transformer{offsets: true}.transformRecords), "no-loss"},
	{"commits no offsets", grade.Transform(transformer{rewind: true}.transformRecords), "no-duplicates"},

	{"does nothing", grade.Post(func(*app.DB, string, []app.Record) error { return nil }), "no-loss"},
	{"checks outside the transaction", grade.Post(postPaymentsAfterOffsetCheck), "no-duplicates"},

	{"does nothing", grade.Relay(func(*app.Process, *app.DB, *app.Producer) error { return nil }), "no-loss"},
	{"does not wait", grade.Relay(relayer{}.relayRows), "no-loss"},
	{"keeps the cursor", grade.Relay(relayer{wait: true, cursor: true}.relayRows), "no-loss"},
	{"never publishes", grade.Relay(markRowsWithoutPublishing), "every order"},
	{"never marks", grade.Relay(relayRowsWithoutMarking), "marks what it has published"},

	{"does nothing", grade.Resolve(func(_, _ *app.DB, _ string) error { return nil }), "live"},
	{"always commits", grade.Resolve(func(_, bank *app.DB, xid string) error { return bank.CommitPrepared(xid) }), "atomic"},
	{"always aborts", grade.Resolve(func(_, bank *app.DB, xid string) error { return bank.RollbackPrepared(xid) }), "atomic"},
	{"waits for a decision", grade.Resolve(commitDecidedTxn), "live"},

	{"always wipes", grade.Recover(func(store *app.Store) int64 { store.Wipe(); return 0 }), "is reused"},
	{"keeps the checkpoint", grade.Recover(recoverWithoutDeletingCheckpoint), "overcount"},
}

func TestIncorrectSolutionsFail(t *testing.T) {
	for _, c := range incorrectSolutions {
		t.Run(c.scenario.Name+" "+c.name, func(t *testing.T) { expectViolation(t, c.scenario, c.expectedText) })
	}
}

func publishOrdersWithoutRetry(p *app.Process, orders iter.Seq[app.Record]) error {
	producer := p.Producer(app.Settings{"request.timeout.ms": "2000", "delivery.timeout.ms": "5000"})
	defer producer.Close()
	for order := range orders {
		if delivery, err := producer.Send(order.To("orders")); err == nil {
			_, _ = delivery.Wait()
		}
	}
	return nil
}

func mailOrdersWithoutCommit(p *app.Process, consumer *app.Consumer) error {
	for p.Running() {
		orders, _ := consumer.Poll(time.Second)
		for _, order := range orders {
			p.Process(order)
		}
	}
	return nil
}

func insertInvoice(db *app.DB, order app.Record) error {
	return db.Transact(func(tx *app.Tx) { tx.Insert("invoices", order) })
}

func billOrderByOffset(db *app.DB, order app.Record) error {
	return db.Transact(func(tx *app.Tx) {
		if tx.Create(fmt.Sprint(order.Partition, "/", order.Offset), "yes") {
			tx.Insert("invoices", order)
		}
	})
}

func billOrderAfterStoringID(db *app.DB, order app.Record) error {
	var first bool
	if err := db.Transact(func(tx *app.Tx) { first = tx.Create(order.Value, "yes") }); err != nil || !first {
		return err
	}
	return insertInvoice(db, order)
}

func billOrderBeforeStoringID(db *app.DB, order app.Record) error {
	var billed string
	if err := db.Transact(func(tx *app.Tx) { billed = tx.Get(order.Value) }); err != nil || billed != "" {
		return err
	}
	if err := insertInvoice(db, order); err != nil {
		return err
	}
	return db.Transact(func(tx *app.Tx) { tx.Put(order.Value, "yes") })
}

type transformer struct{ offsets, rewind bool }

func (t transformer) transformRecords(p *app.Process, consumer *app.Consumer, producer *app.Producer) error {
	err := producer.InitTransactions()
	for err == nil && p.Running() {
		var records []app.Record
		records, err = consumer.Poll(time.Second)
		if len(records) == 0 {
			continue
		}
		member := consumer.GroupMetadata()
		err = producer.BeginTransaction()
		for _, record := range records {
			_, sendErr := producer.Send(record.To("output"))
			err = errors.Join(err, sendErr)
		}
		if err == nil && t.offsets {
			err = producer.SendOffsetsToTransaction(app.OffsetsAfter(records...), member)
		}
		if err == nil {
			err = producer.CommitTransaction()
		}
		if err != nil {
			err = producer.AbortTransaction()
			if err == nil && t.rewind {
				err = consumer.SeekToCommitted()
			}
		}
	}
	return err
}

func postPaymentsAfterOffsetCheck(db *app.DB, offsetKey string, payments []app.Record) error {
	var next int64
	if err := db.Transact(func(tx *app.Tx) { next, _ = strconv.ParseInt(tx.Get(offsetKey), 10, 64) }); err != nil {
		return err
	}
	return db.Transact(func(tx *app.Tx) {
		for _, payment := range payments {
			if payment.Offset >= next {
				tx.Insert("ledger", payment)
				tx.Put(offsetKey, strconv.FormatInt(payment.Offset+1, 10))
			}
		}
	})
}

type relayer struct{ wait, cursor bool }

func (r relayer) relayRows(p *app.Process, db *app.DB, producer *app.Producer) error {
	for last := int64(0); p.Running(); p.Idle(100 * time.Millisecond) {
		rows, _ := db.Unmarked("outbox")
		for _, row := range rows {
			if r.cursor && row.Offset <= last {
				continue
			}
			delivery, err := producer.Send(row.To("events"))
			if err == nil && r.wait {
				_, err = delivery.Wait()
			}
			if err == nil {
				err = db.Mark(row)
			}
			if err != nil {
				return err
			}
			last = row.Offset
		}
	}
	return nil
}

func relayRowsWithoutMarking(p *app.Process, db *app.DB, producer *app.Producer) error {
	for sent := map[int64]bool{}; p.Running(); p.Idle(time.Second) {
		rows, _ := db.After("outbox", 0)
		for _, row := range rows {
			if !sent[row.Offset] {
				_, err := producer.Send(row.To("events"))
				sent[row.Offset] = err == nil
			}
		}
	}
	return nil
}

func markRowsWithoutPublishing(p *app.Process, db *app.DB, _ *app.Producer) error {
	for ; p.Running(); p.Idle(time.Second) {
		rows, _ := db.Unmarked("outbox")
		for _, row := range rows {
			p.Process(row)
			_ = db.Mark(row)
		}
	}
	return nil
}

func commitDecidedTxn(log, bank *app.DB, xid string) error {
	var decision string
	if err := log.Transact(func(tx *app.Tx) { decision = tx.Get(xid) }); err != nil || decision == "" {
		return err
	}
	return bank.CommitPrepared(xid)
}

func recoverWithoutDeletingCheckpoint(store *app.Store) int64 {
	offset, hasCheckpoint := store.Checkpoint()
	if !hasCheckpoint {
		store.Wipe()
	}
	return offset
}
