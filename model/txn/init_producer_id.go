package txn

import (
	"math"
	"time"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// InitProducerID handles an InitProducerId request, and calls reply when r.Reply is set.
func (c *Coordinator) InitProducerID(r *kafka.InitProducerID, reply func()) {
	respond := func(err kafka.Error, producer kafka.Producer) {
		if err != kafka.None {
			producer = kafka.NoProducer
		}
		r.Reply = kafka.ProducerReply{Error: err, Producer: producer}
		reply()
	}
	if r.TransactionalID == "" {
		id, err := c.allocateProducerID()
		respond(err, kafka.Producer{ID: id})
		return
	}
	t, err := c.findOrCreateTransaction(r)
	if err == kafka.None {
		err = t.validateInitProducerID(r.Expected)
	}
	switch {
	case err != kafka.None:
		respond(err, kafka.NoProducer)
	case t.state != kafka.Ongoing:
		c.bumpEpoch(t, r, respond)
	case r.KeepPrepared:
		c.keepPreparedTxn(t, r, respond)
	default:
		c.abortOngoingTxn(t, respond)
	}
}

// validateInitProducerID rejects the request during a transition, or if expected has a producer
// id that is neither the current one nor the one before an epoch overflow (KIP-360).
func (t *transaction) validateInitProducerID(expected kafka.Producer) kafka.Error {
	isOtherProducerID := expected.ID >= 0 && t.producer.Epoch >= 0 && expected.ID != t.producer.ID
	isRetryAfterOverflow := expected.ID == t.previousProducerID && isEpochExhausted(expected.Epoch) && !t.hasDualIdentity
	switch {
	case t.hasPendingTransition:
		return kafka.ConcurrentTransactions
	case isOtherProducerID && !isRetryAfterOverflow:
		return kafka.ProducerFenced
	case t.isPreparing():
		return kafka.ConcurrentTransactions
	default:
		return kafka.None
	}
}

// bumpEpoch writes an Empty record with the next epoch, and responds with that epoch.
func (c *Coordinator) bumpEpoch(t *transaction, r *kafka.InitProducerID, respond func(kafka.Error, kafka.Producer)) {
	next, err := c.prepareEpochBump(t, r)
	if err != kafka.None {
		respond(err, kafka.NoProducer)
		return
	}
	c.writeTransition(t, r, next, func(err kafka.Error) { respond(err, t.producer) })
}

// abortOngoingTxn fences the previous producer. It responds with CONCURRENT_TRANSACTIONS,
// so that the client retries InitProducerId after the abort completes.
func (c *Coordinator) abortOngoingTxn(t *transaction, respond func(kafka.Error, kafka.Producer)) {
	sim.EmitCause(c.Node, event.TxnAbortedByInit{TransactionalID: t.id})
	c.fenceProducer(t, func(err kafka.Error) {
		if err == kafka.None {
			err = kafka.ConcurrentTransactions
		}
		respond(err, kafka.NoProducer)
	})
}

// noTimeout is the timeout of a transaction that an external two-phase-commit coordinator
// completes (KIP-939).
const noTimeout = math.MaxInt32 * time.Millisecond

func computeEffectiveTimeout(r *kafka.InitProducerID) time.Duration {
	if r.TwoPhaseCommit {
		return noTimeout
	}
	return r.Timeout
}

func (c *Coordinator) allocateProducerID() (int64, kafka.Error) {
	if id, ok := c.broker.GenerateProducerID(); ok {
		return id, kafka.None
	}
	return -1, kafka.CoordinatorLoadInProgress
}

// findOrCreateTransaction validates the options of r, and returns the state of its
// transactional id. A new id starts at epoch -1, in memory only.
func (c *Coordinator) findOrCreateTransaction(r *kafka.InitProducerID) (*transaction, kafka.Error) {
	switch {
	case r.TwoPhaseCommit && !c.cfg.Broker.TxnTwoPhaseCommit:
		return nil, kafka.TransactionalIDAuthorizationFailed
	case r.KeepPrepared && c.validateKeepPrepared(r) != kafka.None:
		return nil, c.validateKeepPrepared(r)
	case !r.TwoPhaseCommit && (r.Timeout <= 0 || r.Timeout > c.cfg.Broker.TxnMaxTimeout):
		return nil, kafka.InvalidTransactionTimeout
	}
	t, err := c.findTransaction(r.TransactionalID)
	if err != kafka.InvalidProducerIDMapping {
		return t, err
	}
	id, err := c.allocateProducerID()
	if err != kafka.None {
		return nil, err
	}
	s, _ := c.FindShardByKey(string(r.TransactionalID))
	return c.addTransaction(s, record{
		id:                 r.TransactionalID,
		producer:           kafka.Producer{ID: id, Epoch: -1},
		previousProducerID: -1,
		nextProducerID:     -1,
		lastEpoch:          -1,
		timeout:            computeEffectiveTimeout(r),
		startTime:          -1,
		lastUpdateTime:     c.Node.Now(),
	}), kafka.None
}

// prepareEpochBump returns the Empty record with the next epoch, or with a new producer id if
// the epoch is exhausted.
func (c *Coordinator) prepareEpochBump(t *transaction, r *kafka.InitProducerID) (next record, err kafka.Error) {
	next = t.record
	next.state = kafka.Empty
	next.timeout = computeEffectiveTimeout(r)
	next.startTime = -1
	next.partitions = nil
	switch epoch := t.producer.Epoch; {
	case r.Expected.ID < 0:
		next.lastEpoch = -1
	case r.Expected.Epoch == epoch || epoch < 0:
		next.lastEpoch = epoch
	case r.Expected.Epoch == t.lastEpoch:
		return next, kafka.None // a retry of the previous bump (KIP-360)
	default:
		return next, kafka.ProducerFenced
	}
	next.producer.Epoch++
	if isEpochExhausted(t.producer.Epoch) {
		next.producer.Epoch = 0
		next.producer.ID, err = c.allocateProducerID()
	}
	return next, err
}
