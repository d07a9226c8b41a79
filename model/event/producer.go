package event

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of the producer.
var (
	KindRecordSent           = sim.NewEventKind("producer.record-sent", sim.Step)
	KindSendRejected         = sim.NewEventKind("producer.send-rejected", sim.Notable)
	KindBatchAcknowledged    = sim.NewEventKind("producer.batch-acknowledged", sim.Step)
	KindBatchFailed          = sim.NewEventKind("producer.batch-failed", sim.Step)
	KindBatchRetried         = sim.NewEventKind("producer.batch-retried", sim.Step)
	KindProduceErrorReceived = sim.NewEventKind("producer.error-received", sim.Step)
	KindEpochBumped          = sim.NewEventKind("producer.epoch-bumped", sim.Notable)
	KindSequenceReset        = sim.NewEventKind("producer.sequence-reset", sim.Notable)
	KindProducerInitialized  = sim.NewEventKind("producer.initialized", sim.Step)
	KindTxnOffsetsAdded      = sim.NewEventKind("producer.offsets-added", sim.Step)
	KindTxnEndRequested      = sim.NewEventKind("producer.end-requested", sim.Step)
	KindTxnPrepared          = sim.NewEventKind("producer.transaction-prepared", sim.Step)
	KindTxnEnded             = sim.NewEventKind("producer.transaction-ended", sim.Step)
	KindTxnCallFailed        = sim.NewEventKind("producer.call-failed", sim.Notable)
)

// RecordSent is emitted when a producer accepts a record.
type RecordSent struct {
	Record      int64
	Source      int64 // the record that it was derived from, or 0
	Original    int64 // the record that it is a resend of, or 0
	Partition   kafka.TopicPartition
	Transaction int64
}

// Kind implements sim.Event.
func (RecordSent) Kind() *sim.EventKind { return KindRecordSent }

// Subjects implements sim.Event.
func (e RecordSent) Subjects() []subject.Subject {
	return collectSubjects(listLineageSubjects(e.Record, e.Source, e.Original), e.Partition, listTransactionSubjects(e.Transaction))
}

// Describe implements sim.Event.
func (e RecordSent) Describe() sim.Text {
	text := sim.Textf("sends %v to %v", describeLineage(e.Record, e.Source, e.Original), e.Partition)
	if e.Transaction == 0 {
		return text
	}
	return sim.Textf("%v in transaction %d", text, e.Transaction)
}

// SendRejected is emitted when Send fails before the record enters the buffer.
type SendRejected struct {
	Error string
}

// Kind implements sim.Event.
func (SendRejected) Kind() *sim.EventKind { return KindSendRejected }

// Subjects implements sim.Event.
func (SendRejected) Subjects() []subject.Subject { return nil }

// Describe implements sim.Event.
func (e SendRejected) Describe() sim.Text {
	return sim.Textf("cannot send a record: %s", e.Error)
}

// BatchAcknowledged is emitted when a producer completes a batch successfully.
type BatchAcknowledged struct {
	Records kafka.RecordIDs
	Offset  int64 // negative if the broker reported none
}

// Kind implements sim.Event.
func (BatchAcknowledged) Kind() *sim.EventKind { return KindBatchAcknowledged }

// Subjects implements sim.Event.
func (e BatchAcknowledged) Subjects() []subject.Subject { return collectSubjects(e.Records) }

// Describe implements sim.Event.
func (e BatchAcknowledged) Describe() sim.Text {
	if e.Offset < 0 {
		return sim.Textf("counts %v as sent, with no acknowledgement (acks=0)", e.Records)
	}
	return sim.Textf("has %v acknowledged at offset %d", e.Records, e.Offset)
}

// BatchFailed is emitted when a producer fails a batch permanently.
type BatchFailed struct {
	Records kafka.RecordIDs
	Error   string
	Expired bool // delivery.timeout.ms has elapsed
}

// Kind implements sim.Event.
func (BatchFailed) Kind() *sim.EventKind { return KindBatchFailed }

// Subjects implements sim.Event.
func (e BatchFailed) Subjects() []subject.Subject { return collectSubjects(e.Records) }

// Describe implements sim.Event.
func (e BatchFailed) Describe() sim.Text {
	return sim.Textf("gives up on %v: %s", e.Records, e.Error)
}

// BatchRetried is emitted when a producer queues a batch for a retry.
type BatchRetried struct {
	Records kafka.RecordIDs
	Error   kafka.Error
}

// Kind implements sim.Event.
func (BatchRetried) Kind() *sim.EventKind { return KindBatchRetried }

// Subjects implements sim.Event.
func (e BatchRetried) Subjects() []subject.Subject { return collectSubjects(e.Records) }

// Describe implements sim.Event.
func (e BatchRetried) Describe() sim.Text {
	return sim.Textf("will retry %v after %v", e.Records, e.Error)
}

// ProduceErrorReceived is emitted when a real client receives an error for a batch.
type ProduceErrorReceived struct {
	Records kafka.RecordIDs
	Error   kafka.Error
}

// Kind implements sim.Event.
func (ProduceErrorReceived) Kind() *sim.EventKind { return KindProduceErrorReceived }

// Subjects implements sim.Event.
func (e ProduceErrorReceived) Subjects() []subject.Subject { return collectSubjects(e.Records) }

// Describe implements sim.Event.
func (e ProduceErrorReceived) Describe() sim.Text {
	return sim.Textf("gets %v for %v", e.Error, e.Records)
}

// EpochBumped is emitted when an idempotent producer increments its epoch locally (KIP-360).
type EpochBumped struct {
	Partition kafka.TopicPartition
	Epoch     int16
}

// Kind implements sim.Event.
func (EpochBumped) Kind() *sim.EventKind { return KindEpochBumped }

// Subjects implements sim.Event.
func (e EpochBumped) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e EpochBumped) Describe() sim.Text {
	return sim.Textf("raises its own epoch to %d, and numbers its records for %v from 0 again", e.Epoch, e.Partition)
}

// SequenceReset is emitted when a producer restarts its sequences after UNKNOWN_PRODUCER_ID.
type SequenceReset struct {
	Partition kafka.TopicPartition
}

// Kind implements sim.Event.
func (SequenceReset) Kind() *sim.EventKind { return KindSequenceReset }

// Subjects implements sim.Event.
func (e SequenceReset) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e SequenceReset) Describe() sim.Text {
	return sim.Textf("is unknown to %v, and numbers its records from 0 again at the same epoch", e.Partition)
}

// ProducerInitialized is emitted when InitProducerId succeeds for a transactional producer.
type ProducerInitialized struct {
	TransactionalID kafka.TransactionalID
	Epoch           int16
}

// Kind implements sim.Event.
func (ProducerInitialized) Kind() *sim.EventKind { return KindProducerInitialized }

// Subjects implements sim.Event.
func (e ProducerInitialized) Subjects() []subject.Subject { return collectSubjects(e.TransactionalID) }

// Describe implements sim.Event.
func (e ProducerInitialized) Describe() sim.Text {
	return sim.Textf("holds %v at epoch %d", e.TransactionalID, e.Epoch)
}

// TxnOffsetsAdded is emitted when a producer adds consumer offsets to its transaction.
type TxnOffsetsAdded struct {
	Offsets     Offsets
	Transaction int64
	Group       kafka.GroupID
}

// Kind implements sim.Event.
func (TxnOffsetsAdded) Kind() *sim.EventKind { return KindTxnOffsetsAdded }

// Subjects implements sim.Event.
func (e TxnOffsetsAdded) Subjects() []subject.Subject {
	return collectSubjects(e.Offsets, listTransactionSubjects(e.Transaction), e.Group)
}

// Describe implements sim.Event.
func (e TxnOffsetsAdded) Describe() sim.Text {
	return sim.Textf("adds %v to transaction %d, for group %v", e.Offsets, e.Transaction, e.Group)
}

// TxnEndRequested is emitted when the application calls commit or abort.
type TxnEndRequested struct {
	Transaction int64
	Commit      bool
	Records     kafka.RecordIDs
}

// Kind implements sim.Event.
func (TxnEndRequested) Kind() *sim.EventKind { return KindTxnEndRequested }

// Subjects implements sim.Event.
func (e TxnEndRequested) Subjects() []subject.Subject {
	return collectSubjects(e.Records, listTransactionSubjects(e.Transaction))
}

// Describe implements sim.Event.
func (e TxnEndRequested) Describe() sim.Text {
	return sim.Textf("asks to %s transaction %d, with %v", describeResult(e.Commit), e.Transaction, e.Records)
}

// TxnPrepared is emitted when a producer prepares its transaction (KIP-939).
type TxnPrepared struct {
	Transaction int64
	Records     kafka.RecordIDs
}

// Kind implements sim.Event.
func (TxnPrepared) Kind() *sim.EventKind { return KindTxnPrepared }

// Subjects implements sim.Event.
func (e TxnPrepared) Subjects() []subject.Subject {
	return collectSubjects(e.Records, listTransactionSubjects(e.Transaction))
}

// Describe implements sim.Event.
func (e TxnPrepared) Describe() sim.Text {
	return sim.Textf("has prepared transaction %d, with %v", e.Transaction, e.Records)
}

// TxnEnded is emitted when a producer's commit or abort succeeds.
type TxnEnded struct {
	Transaction int64
	Commit      bool
	Records     kafka.RecordIDs
}

// Kind implements sim.Event.
func (TxnEnded) Kind() *sim.EventKind { return KindTxnEnded }

// Subjects implements sim.Event.
func (e TxnEnded) Subjects() []subject.Subject {
	return collectSubjects(e.Records, listTransactionSubjects(e.Transaction))
}

// Describe implements sim.Event.
func (e TxnEnded) Describe() sim.Text {
	if e.Commit {
		return sim.Textf("has committed transaction %d, with %v", e.Transaction, e.Records)
	}
	return sim.Textf("has aborted transaction %d, with %v", e.Transaction, e.Records)
}

// TxnCallFailed is emitted when a transactional call returns an error.
type TxnCallFailed struct {
	Call            string
	TransactionalID kafka.TransactionalID
	Error           string
}

// Kind implements sim.Event.
func (TxnCallFailed) Kind() *sim.EventKind { return KindTxnCallFailed }

// Subjects implements sim.Event.
func (e TxnCallFailed) Subjects() []subject.Subject { return collectSubjects(e.TransactionalID) }

// Describe implements sim.Event.
func (e TxnCallFailed) Describe() sim.Text {
	return sim.Textf("gets an error from %s for %v: %s", e.Call, e.TransactionalID, e.Error)
}
