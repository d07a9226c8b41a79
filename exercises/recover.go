package exercises

import "github.com/txnsim/txnsim/app"

// Recover prepares the local store of an exactly-once counter that is starting, and returns the
// changelog offset to restore from. The counter writes to the store before each transaction commits,
// and writes a checkpoint at a clean shutdown. A store that was shut down cleanly must be reused.
// It is the exercise of lesson 12.
func Recover(store *app.Store) int64 {
	offset, _ := store.Checkpoint()
	return offset
}
