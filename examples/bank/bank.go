// Package bank applies payments from a topic to accounts in a database, and checks that money is conserved.
package bank

import (
	"fmt"
	"strconv"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/protocols"
)

// NewProtocol returns the bank. Unless holdsLocks is set, a teller reads and writes in separate transactions.
func NewProtocol(holdsLocks bool) app.Protocol {
	return app.Protocol{Name: "bank", Deploy: func(d *app.Deployment) {
		d.Topics("payments")
		d.Database("db")
		d.Start("customer", 1, protocols.NewWorkloadProducer("payments"))
		d.Start("teller", 2, func(p *app.Process) error {
			db, policy := p.Database("db"), app.ErrorPolicy{MaxAttempts: -1, Backoff: time.Second}
			return p.HandleRecords("tellers", "payments", policy, func(r app.Record) error { return applyPayment(db, r, holdsLocks) })
		})
		d.FinalInvariant("money is conserved", func(s *app.FinalState) error {
			total, keys := 0, []string{}
			for _, account := range s.ListRows("db", "account/") {
				total += parseBalance(account.Value)
				keys = append(keys, account.Key)
			}
			if total != 0 {
				return app.WithRows(fmt.Errorf("the balances sum to %d, expected 0", total), keys...)
			}
			return nil
		})
	}}
}

// applyPayment moves 10 from the account of the payment's partition to the shop, at most once.
func applyPayment(db *app.DB, payment app.Record, holdsLocks bool) error {
	tx, payer := db.Begin(), fmt.Sprint("account/", payment.Partition)
	payerBalance, shopBalance := parseBalance(tx.Get(payer)), parseBalance(tx.Get("account/shop"))
	if !holdsLocks {
		if err := tx.Commit(); err != nil {
			return err
		}
		tx = db.Begin()
	}
	if tx.Create("payment/"+payment.Value, "applied") {
		tx.Put(payer, strconv.Itoa(payerBalance-10))
		tx.Put("account/shop", strconv.Itoa(shopBalance+10))
		tx.Process(payment)
	}
	return tx.Commit()
}

func parseBalance(value string) int {
	balance, _ := strconv.Atoi(value) // an absent row is an empty account
	return balance
}
