package solutions

import (
	"strconv"

	"github.com/txnsim/txnsim/app"
)

// Post fences with the stored offset. Get locks the row, so a zombie and
// its successor are serialised, and each skips what the other has posted.
func Post(db *app.DB, offsetKey string, payments []app.Record) error {
	return db.Transact(func(tx *app.Tx) {
		next, _ := strconv.ParseInt(tx.Get(offsetKey), 10, 64) // 0 if there is no row
		for _, payment := range payments {
			if payment.Offset >= next {
				tx.Insert("ledger", payment)
				next = payment.Offset + 1
			}
		}
		tx.Put(offsetKey, strconv.FormatInt(next, 10))
	})
}
