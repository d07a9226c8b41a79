package log

import (
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

// VerificationGuard is Kafka's VerificationGuard. It associates a transactional write with the
// verification that its partition is in the transaction. A marker appended between the two
// invalidates it (KIP-890).
type VerificationGuard int32

// Sentinel guards, for writes without a verification.
const (
	NoGuard    VerificationGuard = 0  // none was obtained
	Unverified VerificationGuard = -1 // none is required
)

// Validator returns the result of a validation for which the log has computed err. lastBatch is
// the producer id's last batch or marker, or nil.
type Validator interface {
	ValidateAppend(lastBatch, b *kafka.Batch, err kafka.Error) kafka.Error
	ValidateMarker(lastBatch *kafka.Batch, m *kafka.TxnMarker, err kafka.Error) kafka.Error
}

// verificationState is Kafka's VerificationStateEntry: a producer's verification in progress.
type verificationState struct {
	guard          VerificationGuard
	lowestSequence int32
	epoch          int16
	v2             bool
}

// StartVerification returns the guard for a verification request to the coordinator, or
// NoGuard if the producer already has an ongoing transaction in this log.
func (l *Log) StartVerification(from kafka.Producer, sequence int32, v2 bool) (VerificationGuard, kafka.Error) {
	p := l.getOrCreateProducer(from.ID)
	v := &p.verification
	switch {
	case from.Epoch < p.Epoch && l.features.Has(config.StaleEpochBeforeVerification):
		return NoGuard, kafka.InvalidProducerEpoch
	case l.isVerified(p, from.Epoch):
		return NoGuard, kafka.None
	case v.guard == NoGuard:
		l.lastGuard++
		*v = verificationState{guard: l.lastGuard, lowestSequence: sequence, epoch: from.Epoch, v2: v2}
	case from.Epoch > v.epoch, from.Epoch == v.epoch && sequence < v.lowestSequence:
		v.epoch = from.Epoch
		v.lowestSequence = sequence
	}
	return v.guard, kafka.None
}

// isVerified reports whether p has an ongoing transaction that exempts a write at epoch from
// verification. Older releases ignore the epoch.
func (l *Log) isVerified(p *producerState, epoch int16) bool {
	if l.features.Has(config.EpochInVerification) || l.features.Has(config.TransactionV2) {
		return p.hasOngoingTxn(epoch)
	}
	return p.hasOngoingTxn(p.Epoch)
}

// AppendAsLeader validates a data batch against the producer state and assigns its offsets. It
// returns the stored batch, which for a duplicate is the original.
func (l *Log) AppendAsLeader(b *kafka.Batch, leaderEpoch int32, guard VerificationGuard) (*kafka.Batch, kafka.Error) {
	if b.Producer.ID >= 0 {
		p := l.getOrCreateProducer(b.Producer.ID)
		if original := p.findDuplicateBatch(b); isFromClient(b) && original != nil {
			return original, kafka.None
		}
		b.Overtaking = b.Pipelined && p.Epoch < 0
		err := l.validateBatch(p, b, guard)
		if l.Validator != nil {
			err = l.Validator.ValidateAppend(p.lastAppended, b, err)
		}
		if err != kafka.None {
			return nil, err
		}
	}
	l.assignOffsetsAndAppend(b, leaderEpoch)
	return b, kafka.None
}

// isFromClient reports whether b has sequence numbers, which a coordinator's batches do not.
func isFromClient(b *kafka.Batch) bool { return b.State == nil }

// validateBatch checks the producer epoch, verification guard, sequence and transaction state of b.
func (l *Log) validateBatch(p *producerState, b *kafka.Batch, guard VerificationGuard) kafka.Error {
	hasValidGuard := guard == Unverified || guard != NoGuard && guard == p.verification.guard
	isUnknownProducer := isFromClient(b) && p.Epoch < 0 && b.BaseSequence != 0
	switch {
	case b.Producer.Epoch < p.Epoch:
		return kafka.InvalidProducerEpoch
	case b.Transactional && !hasValidGuard && !l.isVerified(p, b.Producer.Epoch):
		return kafka.InvalidTxnState
	case isUnknownProducer && !l.features.Has(config.KeepProducerState):
		return kafka.UnknownProducerID
	case isFromClient(b) && !l.isInSequence(p, b):
		return kafka.OutOfOrderSequenceNumber
	case !b.Transactional && p.txnFirstOffset != kafka.NoOffset:
		return kafka.InvalidTxnState
	case b.Transactional && l.JoinsLaterTxn(b.Producer, b.Origin, guard):
		return kafka.InvalidTxnState
	default:
		return kafka.None
	}
}

// isInSequence reports whether b.BaseSequence is valid for p, like Kafka's
// ProducerAppendInfo.checkSequence.
func (l *Log) isInSequence(p *producerState, b *kafka.Batch) bool {
	v := p.verification
	isFirstV2Batch := v.v2 && p.batchCount == 0
	switch {
	case isFirstV2Batch && b.BaseSequence != 0 && l.features.Has(config.FirstSequenceIsZero):
		return false
	case v.guard != NoGuard && b.BaseSequence > v.lowestSequence:
		return false
	case p.Epoch < 0:
		// Kafka accepts any first sequence number from a producer that has no state.
		return !b.Overtaking || !l.features.Has(config.RejectOvertakingFirstBatch)
	case b.Producer.Epoch != p.Epoch:
		return b.BaseSequence == 0
	default:
		return b.BaseSequence == kafka.AddSequence(p.lastSequence(), 1)
	}
}

// markerSize is the size of a control batch, in bytes.
const markerSize = 78

// AppendMarker validates the producer and coordinator epochs of m, and appends it. Markers
// have no sequence number, so a retry is appended again.
func (l *Log) AppendMarker(m *kafka.TxnMarker, leaderEpoch int32) (*kafka.Batch, kafka.Error) {
	p := l.getOrCreateProducer(m.Producer.ID)
	err := kafka.None
	switch {
	case m.Producer.Epoch < p.Epoch, l.endsLaterTxn(p, m):
		err = kafka.InvalidProducerEpoch
	case m.CoordinatorEpoch < p.coordinatorEpoch:
		err = kafka.TransactionCoordinatorFenced
	}
	if l.Validator != nil {
		err = l.Validator.ValidateMarker(p.lastAppended, m, err)
	}
	if err != kafka.None {
		return nil, err
	}
	b := batchSlab.New(l.files.arena)
	*b = kafka.Batch{
		Producer: m.Producer, BaseSequence: -1, CoordinatorEpoch: m.CoordinatorEpoch, Tags: m.Tags,
		Count: 1, Size: markerSize, Transactional: true, Control: m.Result, Origin: kafka.WriteOrigin{Ordinal: m.Ordinal},
	}
	l.assignOffsetsAndAppend(b, leaderEpoch)
	return b, kafka.None
}

func (l *Log) assignOffsetsAndAppend(b *kafka.Batch, leaderEpoch int32) {
	b.BaseOffset = l.endOffset
	b.LeaderEpoch = leaderEpoch
	l.AppendAsFollower(b)
}
