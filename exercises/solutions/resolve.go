package solutions

import "github.com/txnsim/txnsim/app"

// Resolve logs its decision before it applies it. The coordinator may still log one, so
// both create the key xid, and the first write takes precedence.
func Resolve(log, bank *app.DB, xid string) error {
	decision := "abort"
	if err := log.Transact(func(tx *app.Tx) {
		if !tx.Create(xid, decision) {
			decision = tx.Get(xid)
		}
	}); err != nil {
		return err
	}
	if decision == "commit" {
		return bank.CommitPrepared(xid)
	}
	return bank.RollbackPrepared(xid)
}
