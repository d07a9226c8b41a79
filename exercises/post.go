package exercises

import (
	"strconv"

	"github.com/txnsim/txnsim/app"
)

// Post must give each payment exactly one row in the table "ledger". The
// payments are one poll's, from one partition, in order. The next owner of that
// partition starts at the offset in the keyed row offsetKey, or at 0.
// It is the exercise of lesson 8.
func Post(db *app.DB, offsetKey string, payments []app.Record) error {
	next := payments[len(payments)-1].Offset + 1
	return db.Transact(func(tx *app.Tx) {
		tx.Insert("ledger", payments...)
		tx.Put(offsetKey, strconv.FormatInt(next, 10))
	})
}
