package txn

import (
	"math"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// EndTxn handles an EndTxn request, and calls reply when r.Reply is set. A commit is
// acknowledged once PrepareCommit is replicated, before any marker is written.
func (c *Coordinator) EndTxn(r *kafka.EndTxn, reply func()) {
	t, err := c.findTransaction(r.TransactionalID)
	respond := func(err kafka.Error) {
		r.Reply = kafka.ProducerReply{Error: err, Producer: kafka.NoProducer}
		if err == kafka.None && r.V2 {
			r.Reply.Producer = t.buildCompletedRecord().producer
		}
		if err != kafka.None && !err.IsRetriable() {
			sim.Emit(c.Node, event.EndTxnRejected{TransactionalID: r.TransactionalID, Commit: r.Result == kafka.Commit, Epoch: r.Producer.Epoch, Error: err})
		}
		reply()
	}
	startsTransition := false
	switch err {
	case kafka.None:
		startsTransition, err = c.validateEndTxn(t, r)
	case kafka.NotCoordinator:
		err = c.validateAgainstStaleCache(r)
	}
	switch {
	case !startsTransition:
		respond(err)
	case !r.Ordinal.Precedes(t.ordinal):
		c.prepareEndTxn(t, r, r.Result, r.V2, r.Ordinal, respond)
	case c.cfg.Features.Has(config.RejectLateEndTxn):
		respond(kafka.InvalidTxnState) // an idealised fix: Kafka's EndTxn has no ordinal
	default:
		// The markers get no ordinal, so that the fixes for late markers and writes do not hide this defect.
		c.prepareEndTxn(t, r, r.Result, r.V2, 0, respond)
	}
}

func (c *Coordinator) validateEndTxn(t *transaction, r *kafka.EndTxn) (startsTransition bool, err kafka.Error) {
	if r.V2 {
		startsTransition, err = t.validateEndTxnV2(r, c.cfg.Features)
	} else {
		startsTransition, err = t.validateEndTxnV1(r)
	}
	if c.cfg.Extension == nil || t.hasPendingTransition {
		return startsTransition, err
	}
	decision := c.cfg.Extension.ValidateEndTxn(c.exportTransaction(t), r, extension.EndTxnDecision{EndsTransaction: startsTransition, Error: err})
	return decision.EndsTransaction && decision.Error == kafka.None, decision.Error
}

// validateEndTxnV1 accepts a delayed EndTxn for the previous transaction, because protocol v1
// uses one producer epoch for both transactions (KAFKA-17754).
func (t *transaction) validateEndTxnV1(r *kafka.EndTxn) (startsTransition bool, err kafka.Error) {
	switch {
	case t.hasDualIdentity:
		return false, kafka.ProducerFenced
	case r.Producer.ID != t.producer.ID:
		return false, kafka.InvalidProducerIDMapping
	case r.Producer.Epoch != t.producer.Epoch:
		return false, kafka.ProducerFenced
	case t.hasPendingTransition:
		return false, kafka.ConcurrentTransactions
	case t.state == kafka.Ongoing:
		return true, kafka.None
	default:
		return false, t.validateEndTxnRetry(r.Result)
	}
}

// validateEndTxnV2 validates r under protocol v2, in which each EndTxn bumps the epoch
// (KIP-890). A request with the previous epoch is therefore a retry.
func (t *transaction) validateEndTxnV2(r *kafka.EndTxn, features config.FeatureSet) (startsTransition bool, err kafka.Error) {
	isRetryAfterOverflow := r.Producer.ID == t.previousProducerID && r.Producer.Epoch == math.MaxInt16-1 && t.producer.Epoch == 0
	isRetry := isRetryAfterOverflow || int(r.Producer.Epoch)+1 == int(t.producer.Epoch)
	// Only the coordinator's own abort can bump the epoch while a commit is in flight.
	racedWithAbort := isRetry && t.state == kafka.CompleteAbort && r.Result == kafka.Commit
	switch {
	case t.hasPendingTransition:
		return false, kafka.ConcurrentTransactions
	case r.Producer.ID != t.producer.ID && !isRetryAfterOverflow:
		return false, kafka.InvalidProducerIDMapping
	case racedWithAbort && features.Has(config.FenceCommitAfterTimeoutAbort):
		return false, kafka.ProducerFenced
	case isRetry && t.state != kafka.Ongoing && t.state != kafka.Empty:
		return false, t.validateEndTxnRetry(r.Result)
	case r.Producer.Epoch != t.producer.Epoch || t.isPreparing():
		return false, kafka.ProducerFenced
	case t.state == kafka.Ongoing || r.Result == kafka.Abort:
		// The client cannot determine whether a failed write started a transaction, so an abort is always valid.
		return true, kafka.None
	case features.Has(config.CommitEmptyTransaction):
		// A former coordinator has no record of a newer transaction. It cannot replicate this commit, so the client retries.
		return true, kafka.None
	default:
		return false, kafka.InvalidTxnState
	}
}

// validateEndTxnRetry returns None if the last transaction completed with result.
func (t *transaction) validateEndTxnRetry(result kafka.Control) kafka.Error {
	switch {
	case t.state == kafka.Empty || t.computeTxnResult() != result:
		return kafka.InvalidTxnState
	case t.isPreparing():
		return kafka.ConcurrentTransactions
	default:
		return kafka.None
	}
}

// fenceProducer aborts the ongoing transaction with a bumped epoch. Under protocol v1 the
// epoch is bumped in memory before the write, and not again if the write fails.
func (c *Coordinator) fenceProducer(t *transaction, done func(kafka.Error)) {
	if c.cfg.Features.Has(config.TransactionV2) {
		c.prepareEndTxn(t, nil, kafka.Abort, true, 0, done)
		return
	}
	if !t.hasFailedEpochFence && t.producer.Epoch < math.MaxInt16 {
		t.producer.Epoch++
	}
	t.lastEpoch = -1
	t.hasFailedEpochFence = true
	c.prepareEndTxn(t, nil, kafka.Abort, false, 0, done)
}

// prepareEndTxn writes PrepareCommit or PrepareAbort, which is the commit point, and then
// sends markers with ordinal.
func (c *Coordinator) prepareEndTxn(t *transaction, request extension.Request, result kafka.Control, v2 bool, ordinal kafka.TxnOrdinal, done func(kafka.Error)) {
	next := t.record
	next.state = kafka.PrepareAbort
	next.v2 = v2
	next.ordinal = ordinal
	if result == kafka.Commit {
		next.state = kafka.PrepareCommit
	}
	if t.state != kafka.Ongoing {
		next.startTime = c.Node.Now()
	}
	if v2 && isEpochExhausted(t.producer.Epoch) {
		var err kafka.Error
		next.nextProducerID, err = c.allocateProducerID()
		if err != kafka.None {
			done(err)
			return
		}
	}
	if v2 && t.producer.Epoch < math.MaxInt16 {
		next.lastEpoch = t.producer.Epoch
		next.producer.Epoch++
	}
	t.decision = sim.Emit(c.Node, event.TxnDecided{TransactionalID: t.id, Commit: result == kafka.Commit, State: next.state})
	t.onDecided = done
	c.writeTransition(t, request, next, t.onPrepared)
}

func (t *transaction) finishPrepare(err kafka.Error) {
	t.onDecided(err)
	if err == kafka.None && t.isPreparing() { // an extension may have chosen another state
		t.c.sendMarkers(t)
	}
}

// completeTransaction writes the Complete record after the last marker, and retries until that
// succeeds or the shard resigns.
func (c *Coordinator) completeTransaction(t *transaction) {
	t.hasFailedEpochFence = false
	c.writeTransition(t, nil, t.buildCompletedRecord(), t.onCompleted)
}

func (t *transaction) maybeRetryCompletion(err kafka.Error) {
	if err != kafka.CoordinatorNotAvailable {
		return
	}
	t.hasPendingTransition = true
	t.c.Node.After(markerBackoff.Max, func() {
		if !t.shard.Resigned {
			t.c.completeTransaction(t)
		}
	})
}
