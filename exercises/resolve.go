package exercises

import "github.com/txnsim/txnsim/app"

// Resolve must end a transaction that is in doubt at bank, with the same outcome
// as at the other bank. After an error it is called again.
//
// Once both banks have prepared, a coordinator calls tx.Create(xid, "commit") in
// the log, and sends the banks the decision that the log then holds, "commit"
// or "abort". It may have crashed at any point, or it may only be slow.
// It is the exercise of lesson 10.
func Resolve(log, bank *app.DB, xid string) error {
	var decision string
	if err := log.Transact(func(tx *app.Tx) { decision = tx.Get(xid) }); err != nil {
		return err
	}
	if decision == "commit" {
		return bank.CommitPrepared(xid)
	}
	return bank.RollbackPrepared(xid)
}
