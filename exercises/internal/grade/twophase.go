package grade

import (
	"slices"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

// Resolve returns the scenario for resolve, which is called for each transaction
// that a bank has held prepared in two consecutive polls.
func Resolve(resolve func(log, bank *app.DB, xid string) error) txnsim.Scenario {
	return newScenario("resolve", txnsim.Settings{"faults": "crash,pause,hold"}, exactlyOnce, func(d *app.Deployment) {
		d.Database("bank-a", "debits")
		d.Database("bank-b", "credits")
		d.Database("log")
		d.AllOrNothing("debits", "credits")
		d.Start("coordinator", 1, runCoordinator)
		d.Start("resolver", 1, func(p *app.Process) error {
			log, banks := p.Database("log"), connectBanks(p)
			var previouslyInDoubt [2][]string
			return runPeriodicAction(p, func() error {
				for i, bank := range banks {
					inDoubt, err := bank.Prepared()
					for _, xid := range inDoubt {
						if err == nil && slices.Contains(previouslyInDoubt[i], xid) {
							err = resolve(log, bank, xid)
						}
					}
					if err != nil {
						return err
					}
					previouslyInDoubt[i] = inDoubt
				}
				return nil
			})
		})
	})
}

func connectBanks(p *app.Process) [2]*app.DB {
	return [2]*app.DB{p.Database("bank-a"), p.Database("bank-b")}
}

// runCoordinator runs two-phase commit without recovery, so that only the resolver ends in-doubt transactions.
func runCoordinator(p *app.Process) error {
	log, banks := p.Database("log"), connectBanks(p)
	for transfers := range p.Requests() {
		xid := "transfer/" + transfers[0].Value
		for i, table := range []string{"debits", "credits"} {
			tx := banks[i].Begin()
			tx.Insert(table, transfers...)
			if err := tx.Prepare(xid); err != nil {
				return err
			}
		}
		end := (*app.DB).CommitPrepared
		if err := log.Transact(func(tx *app.Tx) {
			if !tx.Create(xid, "commit") && tx.Get(xid) != "commit" {
				end = (*app.DB).RollbackPrepared
			}
		}); err != nil {
			return err
		}
		for _, bank := range banks {
			if err := end(bank, xid); err != nil {
				return err
			}
		}
	}
	return nil
}
