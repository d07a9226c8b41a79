package solutions

import "github.com/txnsim/txnsim/app"

// Bill stores the order's id, which a duplicate shares, in the same transaction
// as the invoice.
func Bill(db *app.DB, order app.Record) error {
	return db.Transact(func(tx *app.Tx) {
		if tx.Create("billed/"+order.Value, "yes") {
			tx.Insert("invoices", order)
		}
	})
}
