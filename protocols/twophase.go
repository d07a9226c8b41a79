package protocols

import (
	"strings"
	"time"

	"github.com/txnsim/txnsim/app"
)

// TwoPhaseCommit transfers money between two databases, as an XA coordinator does:
// both prepare, the decision is logged, and then it is sent to both. A prepared
// transaction holds its locks until its coordinator ends it, so every transaction
// that needs those rows blocks while that coordinator is down.
//
// Recovery resolves in-doubt transactions from the log. app.recovery=abort rolls them
// back regardless (a heuristic rollback), and app.recovery=none leaves them in doubt.
func TwoPhaseCommit() app.Protocol {
	return app.Protocol{
		Name:   "two-phase-commit",
		Params: []app.Param{{Key: "app.recovery", Choices: []string{"log", "abort", "none"}}},
		Deploy: func(d *app.Deployment) {
			d.Database("bank-a", "debits")
			d.Database("bank-b", "credits")
			d.Database("log")
			d.AllOrNothing("debits", "credits")
			d.StartStateful("coordinator", d.Workload.Producers, newCoordinatorProcess(d.Param("app.recovery")))
		},
	}
}

// newCoordinatorProcess returns a process that runs the transfers in one task, and recovery in
// another.
func newCoordinatorProcess(recovery string) func(*app.Process) error {
	return func(p *app.Process) error {
		var current string
		p.Go(func() error {
			c := newCoordinator(p)
			for transfers := range p.Requests() {
				for _, transfer := range transfers {
					current = p.Name + "/" + transfer.Value
					c.logDecision(current, c.prepareTransfer(current, transfer))
					current = ""
				}
			}
			return nil
		})
		// Recovery runs continuously, because a PREPARE can arrive after its sender has crashed.
		for c := newCoordinator(p); p.Running(); p.Idle(time.Second) {
			for _, bank := range c.banks {
				inDoubt, _ := bank.Prepared()
				for _, xid := range inDoubt {
					if xid == current || !strings.HasPrefix(xid, p.Name+"/") {
						continue
					}
					switch recovery {
					case "log":
						c.logDecision(xid, "abort") // a logged commit takes precedence
					case "abort":
						c.sendDecision(xid, "abort")
					}
				}
			}
		}
		return nil
	}
}

// coordinator holds one task's database connections.
type coordinator struct {
	p     *app.Process
	log   *app.DB
	banks [2]*app.DB
}

func newCoordinator(p *app.Process) coordinator {
	return coordinator{p, p.Database("log"), [2]*app.DB{p.Database("bank-a"), p.Database("bank-b")}}
}

// prepareTransfer runs the first phase, and returns the vote.
func (c coordinator) prepareTransfer(xid string, transfer app.Record) string {
	for i, table := range []string{"debits", "credits"} {
		tx := c.banks[i].Begin()
		tx.Put("account/"+transfer.Key, transfer.Value)
		tx.Insert(table, transfer)
		if tx.Prepare(xid) != nil {
			return "abort"
		}
	}
	return "commit"
}

// logDecision stores decision unless xid already has one, and then sends the stored one.
func (c coordinator) logDecision(xid, decision string) {
	err := c.log.Transact(func(tx *app.Tx) {
		if !tx.Create(xid, decision) {
			decision = tx.Get(xid)
		}
	})
	if err == nil {
		c.sendDecision(xid, decision)
	}
}

// sendDecision runs the second phase. Recovery repeats it for a bank that did not receive it.
func (c coordinator) sendDecision(xid, decision string) {
	end := (*app.DB).RollbackPrepared
	if decision == "commit" {
		end = (*app.DB).CommitPrepared
	}
	debitErr := end(c.banks[0], xid)
	creditErr := end(c.banks[1], xid)
	if debitErr == nil && creditErr == nil {
		_, transfer, _ := strings.Cut(xid, "/")
		c.p.Measure("outcome.seconds", c.p.Age(transfer).Seconds())
	}
}
