package solutions

import "github.com/txnsim/txnsim/app"

// Recover wipes a store that has no checkpoint, because it may hold aborted writes. It deletes
// the checkpoint, so that the store has none after a crash.
func Recover(store *app.Store) int64 {
	offset, hasCheckpoint := store.Checkpoint()
	if !hasCheckpoint {
		store.Wipe()
	}
	store.DeleteCheckpoint()
	return offset
}
