package database

import (
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/client"
)

func insertRows(c *Client, count int) error {
	return c.Transact(func(tx *Tx) { tx.Insert("t", make([]client.Record, count)...) })
}

func lockTwoRows(tx *Tx) string { return formatRows(tx.LockUnmarked("t", 2), nil) }

// The expected results are those of the same statements on PostgreSQL 15.
func TestLockUnmarkedSkipsOnlyOtherTransactionsLocks(t *testing.T) {
	f := newFixture(t, 1)
	f.startClient(0, func(c *Client, _ func(time.Duration)) {
		f.assertEqual("insert", insertRows(c, 5), nil)
		tx := c.Begin()
		rows := tx.LockUnmarked("t", 2)
		f.assertEqual("its own locks", lockTwoRows(tx), "12")
		tx.Mark(rows[0])
		f.assertEqual("after its own mark", lockTwoRows(tx), "23")
		f.assertEqual("prepare", tx.Prepare("a"), nil)
	})
	f.startClient(second, func(c *Client, _ func(time.Duration)) {
		tx := c.Begin()
		f.assertEqual("another transaction", lockTwoRows(tx), "45")
		tx.Rollback()
		rows, err := c.Unmarked("t")
		f.assertEqual("a plain SELECT", formatRows(rows, err), "12345")
		f.assertEqual("marking a locked row", c.Mark(rows[1]), errLockTimeout)
		f.assertEqual("commit", c.CommitPrepared("a"), nil)
		tx = c.Begin()
		f.assertEqual("after the commit", lockTwoRows(tx), "23")
		tx.Rollback()
	})
	f.runAndCheckHistory()
}

func TestRollbackDiscardsMarksAndGrantsRowLock(t *testing.T) {
	f := newFixture(t, 1)
	f.startClient(0, func(c *Client, sleep func(time.Duration)) {
		f.assertEqual("insert", insertRows(c, 2), nil)
		tx := c.Begin()
		for _, r := range tx.LockUnmarked("t", 2) {
			tx.Mark(r)
		}
		sleep(2 * second)
		tx.Rollback()
	})
	for range 2 { // the first waiter must pass the lock to the second
		f.startClient(second, func(c *Client, _ func(time.Duration)) {
			rows, _ := c.Unmarked("t")
			f.assertEqual("mark", c.Mark(rows[0]), nil)
			f.assertEqual("it waited for the rollback", f.world.Now() > 2*second, true)
			f.assertEqual("the unmarked rows", formatRows(c.Unmarked("t")), "2")
		})
	}
	f.runAndCheckHistory()
}
