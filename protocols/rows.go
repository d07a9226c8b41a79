package protocols

import (
	"errors"
	"strconv"

	"github.com/txnsim/txnsim/app"
)

var errFenced = errors.New("another instance has taken over")

// getIntRow locks a keyed row and returns its integer value, or 0 if it is absent.
func getIntRow(tx *app.Tx, key string) int64 {
	n, _ := strconv.ParseInt(tx.Get(key), 10, 64)
	return n
}

// incrementRow adds one to a keyed row, and returns its new value.
func incrementRow(tx *app.Tx, key string) string {
	next := strconv.FormatInt(getIntRow(tx, key)+1, 10)
	tx.Put(key, next)
	return next
}
