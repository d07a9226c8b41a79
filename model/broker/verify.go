package broker

import (
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// verification is the AddPartitionsToTxn request that a leader sends before a producer's first
// transactional write to a partition (KIP-890). Under protocol v1 it verifies that the
// producer added the partitions; under v2 it adds them.
type verification struct {
	b                 *broker
	request           *kafka.AddPartitionsToTxn
	guards            []log.VerificationGuard
	retry             sim.Retry
	onResponse        rpc.Callback
	onComplete        func()
	onOffsetsVerified func(log.VerificationGuard, kafka.Error) // the callback of VerifyOffsetsPartition; unused for Produce
}

func (b *broker) requiresVerification(v2 bool) bool { return v2 || b.cfg.Broker.TxnVerification }

// selectDefaultGuard returns the guard for a write that had no verification request.
func (b *broker) selectDefaultGuard() log.VerificationGuard {
	if b.cfg.Broker.TxnVerification {
		return log.NoGuard
	}
	return log.Unverified
}

// startVerification returns the leader log's verification guard for the producer, or NoGuard
// if no request is needed.
func (b *broker) startVerification(tp kafka.TopicPartition, from kafka.Producer, sequence int32, v2 bool) (log.VerificationGuard, kafka.Error) {
	leader, err := b.getLeaderReplica(tp, kafka.NoEpoch)
	if err != kafka.None {
		return log.NoGuard, err
	}
	return leader.log.StartVerification(from, sequence, v2)
}

func (b *broker) newVerification(done func()) *verification {
	v := &verification{b: b, request: &kafka.AddPartitionsToTxn{}, onComplete: done}
	v.onResponse = v.handleReply
	v.retry.Timer = b.Node.NewTimer(v.sendRequest)
	return v
}

// resetRequest prepares v for reuse. The previous request must have completed.
func (v *verification) resetRequest(id kafka.TransactionalID, from kafka.Producer, v2 bool, tags kafka.Tags) {
	*v.request = kafka.AddPartitionsToTxn{Tags: tags, TransactionalID: id, Producer: from, VerifyOnly: !v2, Partitions: v.request.Partitions[:0]}
	v.guards = v.guards[:0]
	v.retry.Deadline = v.b.Node.Now() + v.b.cfg.Broker.AddPartitionsTimeout
}

func (v *verification) addPartition(tp kafka.TopicPartition, guard log.VerificationGuard) {
	v.request.Partitions = append(v.request.Partitions, kafka.PartitionResult{TopicPartition: tp})
	v.guards = append(v.guards, guard)
}

// sendRequest sends the request to the transaction coordinator, or fails every partition if
// there is none.
func (v *verification) sendRequest() {
	coordinatorID := v.b.image.Leader(v.b.txnCoordinator.LookupPartition(string(v.request.TransactionalID)))
	if coordinatorID == kafka.NoBroker {
		kafka.SetErrors(v.request.Partitions, kafka.CoordinatorNotAvailable)
		v.onComplete()
		return
	}
	v.b.verificationChannels.GetOrCreateChannel(coordinatorID).Call(v.request, v.b.cfg.Broker.RequestTimeout, v.onResponse)
}

// handleReply completes the verification, or under protocol v2 retries CONCURRENT_TRANSACTIONS
// until retry.Deadline.
func (v *verification) handleReply(err kafka.Error) {
	if err != kafka.None {
		// The coordinator may still write to the request that was sent, so it is not reused.
		v.request = &kafka.AddPartitionsToTxn{Partitions: slices.Clone(v.request.Partitions)}
		kafka.SetErrors(v.request.Partitions, kafka.NetworkException)
		v.onComplete()
		return
	}
	// The previous transaction's markers, or another leader's partitions, are still being written.
	isConcurrent := !v.request.VerifyOnly && v.request.Partitions[0].Error == kafka.ConcurrentTransactions
	if isConcurrent && v.b.Node.Now() < v.retry.Deadline {
		v.retry.ScheduleAfterFailure(v.b.cfg.Broker.AddPartitionsBackoff)
		return
	}
	v.onComplete()
}

// findPartitionResult returns the guard with which to append to tp, and the coordinator's error mapped
// to a code that the client supports.
func (v *verification) findPartitionResult(tp kafka.TopicPartition) (log.VerificationGuard, kafka.Error) {
	i := slices.IndexFunc(v.request.Partitions, func(p kafka.PartitionResult) bool { return p.TopicPartition == tp })
	guard := v.b.selectDefaultGuard()
	if i < 0 {
		return guard, kafka.None
	}
	if guard == log.NoGuard {
		guard = v.guards[i]
	}
	switch err := v.request.Partitions[i].Error; {
	case err == kafka.ProducerFenced:
		return guard, kafka.InvalidProducerEpoch
	case err == kafka.TransactionAbortable && !v.b.cfg.Library.TransactionV2:
		// The libraries without protocol v2 send Produce before v11 and TxnOffsetCommit before v4 by default.
		return guard, kafka.InvalidTxnState
	default:
		return guard, err
	}
}
