package broker

import (
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
)

// VerifyOffsetsPartition implements group.Broker. It verifies (v1) or adds (v2) the offsets partition tp for a
// TxnOffsetCommit, and calls done with the guard for the append.
func (b *broker) VerifyOffsetsPartition(r *kafka.TxnOffsetCommit, tp kafka.TopicPartition, done func(log.VerificationGuard, kafka.Error)) {
	if b.features.Has(config.RejectLateProduce) {
		done = b.rejectLateOffsets(tp, r.Producer, r.Origin, done)
	}
	guard, err := log.NoGuard, kafka.None
	if b.requiresVerification(r.V2) {
		guard, err = b.startVerification(tp, r.Producer, -1, r.V2)
	}
	if guard == log.NoGuard {
		done(b.selectDefaultGuard(), err)
		return
	}
	var v *verification
	if n := len(b.freeVerifications); n > 0 {
		v = b.freeVerifications[n-1]
		b.freeVerifications = b.freeVerifications[:n-1]
	} else {
		v = b.newVerification(nil)
		v.onComplete = v.completeOffsetsVerification
	}
	v.resetRequest(r.TransactionalID, r.Producer, r.V2, r.Tags)
	v.addPartition(tp, guard)
	v.onOffsetsVerified = done
	v.sendRequest()
}

// rejectLateOffsets wraps done for config.RejectLateProduce. The rejection precedes the
// append, because a failed append makes a coordinator before 4.0 drop the pending offsets.
func (b *broker) rejectLateOffsets(tp kafka.TopicPartition, from kafka.Producer, origin kafka.WriteOrigin, done func(log.VerificationGuard, kafka.Error)) func(log.VerificationGuard, kafka.Error) {
	return func(guard log.VerificationGuard, err kafka.Error) {
		leader, leaderErr := b.getLeaderReplica(tp, kafka.NoEpoch)
		canAppend := err == kafka.None && leaderErr == kafka.None
		if canAppend && leader.log.JoinsLaterTxn(from, origin, guard) {
			err = kafka.InvalidTxnState
		}
		done(guard, err)
	}
}

// completeOffsetsVerification passes the result to the caller of VerifyOffsetsPartition, and returns v to the
// free list.
func (v *verification) completeOffsetsVerification() {
	v.onOffsetsVerified(v.findPartitionResult(v.request.Partitions[0].TopicPartition))
	v.b.freeVerifications = append(v.b.freeVerifications, v)
}
