package txn

import (
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// abortTimedOutTransactions aborts each ongoing transaction that has exceeded its timeout. The
// timeout starts when the first partition is added, and later requests do not extend it.
// isIdle is true if no transaction is ongoing.
func (c *Coordinator) abortTimedOutTransactions() (isIdle bool) {
	isIdle = true
	for _, s := range c.All {
		for _, t := range s.State.all {
			isIdle = isIdle && t.state != kafka.Ongoing
			hasTimedOut := t.timeout != noTimeout && t.startTime+t.timeout < c.Node.Now()
			if t.state == kafka.Ongoing && !t.hasPendingTransition && hasTimedOut {
				c.Node.World().Reach(kafka.TransactionTimedOut)
				sim.EmitCause(c.Node, event.TxnTimedOut{TransactionalID: t.id})
				c.fenceProducer(t, func(kafka.Error) {})
			}
		}
	}
	return isIdle
}

// expireTransactionalIDs removes the ids that have been idle for
// transactional.id.expiration.ms. Their producers get a fatal error in their next transaction.
func (c *Coordinator) expireTransactionalIDs() {
	for _, s := range c.All {
		for _, t := range s.State.all {
			if t.isInProgress() || t.lastUpdateTime > c.Node.Now()-c.cfg.Broker.TxnIDExpiration {
				continue
			}
			next := t.record
			next.state = kafka.Dead
			c.writeTransition(t, nil, next, func(err kafka.Error) {
				if err == kafka.None {
					sim.Emit(c.Node, event.TransactionalIDExpired{TransactionalID: t.id})
					removeTransaction(t)
				}
			})
		}
	}
}
