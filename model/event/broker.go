package event

import (
	"strings"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of the broker.
var (
	KindBatchAppended            = sim.NewEventKind("broker.batch-appended", sim.Step)
	KindBatchRejected            = sim.NewEventKind("broker.batch-rejected", sim.Step)
	KindBatchDeduplicated        = sim.NewEventKind("broker.batch-deduplicated", sim.Step)
	KindUnknownProducerAccepted  = sim.NewEventKind("broker.unknown-producer-accepted", sim.Notable)
	KindMarkerWritten            = sim.NewEventKind("broker.marker-written", sim.Step)
	KindMarkerRejected           = sim.NewEventKind("broker.marker-rejected", sim.Notable)
	KindHighWatermarkAdvanced    = sim.NewEventKind("broker.high-watermark-advanced", sim.Step)
	KindLastStableOffsetAdvanced = sim.NewEventKind("broker.last-stable-offset-advanced", sim.Step)
	KindLogTailLost              = sim.NewEventKind("broker.log-tail-lost", sim.Notable)
	KindLogTruncated             = sim.NewEventKind("broker.log-truncated", sim.Notable)
	KindEpochEndOffsetReceived   = sim.NewEventKind("broker.epoch-end-offset-received", sim.Notable)
	KindRecordsDeleted           = sim.NewEventKind("broker.records-deleted", sim.Notable)
	KindRegistrationReplaced     = sim.NewEventKind("broker.registration-replaced", sim.Notable)
	KindTopicConfigIgnored       = sim.NewEventKind("broker.topic-config-ignored", sim.Notable)
	KindSocketFailed             = sim.NewEventKind("broker.socket-failed", sim.Notable)
	KindISRExpansionDiscarded    = sim.NewEventKind("broker.isr-expansion-discarded", sim.Notable)
)

// BatchAppended is emitted when a leader appends a producer's batch.
type BatchAppended struct {
	Records   kafka.RecordIDs
	Partition kafka.TopicPartition
	Offset    int64
}

// Kind implements sim.Event.
func (BatchAppended) Kind() *sim.EventKind { return KindBatchAppended }

// Subjects implements sim.Event.
func (e BatchAppended) Subjects() []subject.Subject { return collectSubjects(e.Records, e.Partition) }

// Describe implements sim.Event.
func (e BatchAppended) Describe() sim.Text {
	return sim.Textf("appends %v to %v at offset %d", e.Records, e.Partition, e.Offset)
}

// BatchRejected is emitted when a broker responds to a batch with an error.
type BatchRejected struct {
	Records   kafka.RecordIDs
	Partition kafka.TopicPartition
	Error     kafka.Error
}

// Kind implements sim.Event.
func (BatchRejected) Kind() *sim.EventKind { return KindBatchRejected }

// Subjects implements sim.Event.
func (e BatchRejected) Subjects() []subject.Subject { return collectSubjects(e.Records, e.Partition) }

// Describe implements sim.Event.
func (e BatchRejected) Describe() sim.Text {
	return sim.Textf("refuses %v for %v: %v", e.Records, e.Partition, e.Error)
}

// BatchDeduplicated is emitted when a leader detects a duplicate batch in its producer state.
type BatchDeduplicated struct {
	Records   kafka.RecordIDs
	Partition kafka.TopicPartition
	Offset    int64
}

// Kind implements sim.Event.
func (BatchDeduplicated) Kind() *sim.EventKind { return KindBatchDeduplicated }

// Subjects implements sim.Event.
func (e BatchDeduplicated) Subjects() []subject.Subject {
	return collectSubjects(e.Records, e.Partition)
}

// Describe implements sim.Event.
func (e BatchDeduplicated) Describe() sim.Text {
	return sim.Textf("recognises %v as a retry, already in %v at offset %d", e.Records, e.Partition, e.Offset)
}

// UnknownProducerAccepted is emitted when a leader with no state for a producer accepts a non-zero sequence.
type UnknownProducerAccepted struct {
	Records   kafka.RecordIDs
	Partition kafka.TopicPartition
	Sequence  int32
}

// Kind implements sim.Event.
func (UnknownProducerAccepted) Kind() *sim.EventKind { return KindUnknownProducerAccepted }

// Subjects implements sim.Event.
func (e UnknownProducerAccepted) Subjects() []subject.Subject {
	return collectSubjects(e.Records, e.Partition)
}

// Describe implements sim.Event.
func (e UnknownProducerAccepted) Describe() sim.Text {
	return sim.Textf("knows nothing of this producer in %v, and so lets %v start at sequence %d", e.Partition, e.Records, e.Sequence)
}

// MarkerWritten is emitted when a leader appends a marker that completes open records.
type MarkerWritten struct {
	Records   kafka.RecordIDs
	Partition kafka.TopicPartition
	Offset    int64
	Commit    bool
	Decision  sim.EntryID // the TxnDecided entry, or 0 if an earlier coordinator decided
}

// Kind implements sim.Event.
func (MarkerWritten) Kind() *sim.EventKind { return KindMarkerWritten }

// Subjects implements sim.Event.
func (e MarkerWritten) Subjects() []subject.Subject { return collectSubjects(e.Records, e.Partition) }

// Describe implements sim.Event.
func (e MarkerWritten) Describe() sim.Text {
	return sim.Textf("writes the %s marker for %v to %v at offset %d", strings.ToUpper(describeResult(e.Commit)), e.Records, e.Partition, e.Offset)
}

// MarkerRejected is emitted when a leader rejects a marker.
type MarkerRejected struct {
	Partition kafka.TopicPartition
	Error     kafka.Error
}

// Kind implements sim.Event.
func (MarkerRejected) Kind() *sim.EventKind { return KindMarkerRejected }

// Subjects implements sim.Event.
func (e MarkerRejected) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e MarkerRejected) Describe() sim.Text {
	return sim.Textf("refuses a marker for %v: %v", e.Partition, e.Error)
}

// HighWatermarkAdvanced is emitted when a leader advances its high watermark.
type HighWatermarkAdvanced struct {
	Partition kafka.TopicPartition
	Offset    int64
}

// Kind implements sim.Event.
func (HighWatermarkAdvanced) Kind() *sim.EventKind { return KindHighWatermarkAdvanced }

// Subjects implements sim.Event.
func (e HighWatermarkAdvanced) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e HighWatermarkAdvanced) Describe() sim.Text {
	return sim.Textf("advances the high watermark of %v to offset %d", e.Partition, e.Offset)
}

// LastStableOffsetAdvanced is emitted when a leader's last stable offset advances past a transaction that bounded it.
type LastStableOffsetAdvanced struct {
	Partition kafka.TopicPartition
	Offset    int64
}

// Kind implements sim.Event.
func (LastStableOffsetAdvanced) Kind() *sim.EventKind { return KindLastStableOffsetAdvanced }

// Subjects implements sim.Event.
func (e LastStableOffsetAdvanced) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e LastStableOffsetAdvanced) Describe() sim.Text {
	return sim.Textf("advances the last stable offset of %v to offset %d", e.Partition, e.Offset)
}

// ISRExpansionDiscarded is emitted when a leader discards a pending ISR expansion that the controller can still commit.
type ISRExpansionDiscarded struct {
	Partition   kafka.TopicPartition
	ProposedISR kafka.Brokers
	// RetryError is the controller's response to a retry of the request, or kafka.None if a metadata update is the cause.
	RetryError kafka.Error
}

// Kind implements sim.Event.
func (ISRExpansionDiscarded) Kind() *sim.EventKind { return KindISRExpansionDiscarded }

// Subjects implements sim.Event.
func (e ISRExpansionDiscarded) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e ISRExpansionDiscarded) Describe() sim.Text {
	if e.RetryError != kafka.None {
		return sim.Textf("discards its pending ISR %v for %v when a retry gets %v, though its first AlterPartition can still arrive", e.ProposedISR, e.Partition, e.RetryError)
	}
	return sim.Textf("discards its pending ISR %v for %v on a metadata update, though its AlterPartition is still valid", e.ProposedISR, e.Partition)
}

// LogTailLost is emitted when log recovery detects that unflushed batches are missing.
type LogTailLost struct {
	Records   kafka.RecordIDs
	Partition kafka.TopicPartition
	EndOffset int64
}

// Kind implements sim.Event.
func (LogTailLost) Kind() *sim.EventKind { return KindLogTailLost }

// Subjects implements sim.Event.
func (e LogTailLost) Subjects() []subject.Subject { return collectSubjects(e.Records, e.Partition) }

// Describe implements sim.Event.
func (e LogTailLost) Describe() sim.Text {
	return sim.Textf("finds that its copy of %v now ends at offset %d%v", e.Partition, e.EndOffset, describeRemoved(e.Records))
}

// LogTruncated is emitted when a follower removes batches from its log.
type LogTruncated struct {
	Records   kafka.RecordIDs
	Partition kafka.TopicPartition
	EndOffset int64
	Target    TruncationTarget
}

// Kind implements sim.Event.
func (LogTruncated) Kind() *sim.EventKind { return KindLogTruncated }

// Subjects implements sim.Event.
func (e LogTruncated) Subjects() []subject.Subject { return collectSubjects(e.Records, e.Partition) }

// Describe implements sim.Event.
func (e LogTruncated) Describe() sim.Text {
	return sim.Textf("truncates %v %v, leaving it at offset %d%v", e.Partition, e.Target, e.EndOffset, describeRemoved(e.Records))
}

// EpochEndOffsetReceived is emitted when a follower receives an OffsetForLeaderEpoch response.
type EpochEndOffsetReceived struct {
	Partition   kafka.TopicPartition
	LeaderEpoch int32
	EndOffset   int64
}

// Kind implements sim.Event.
func (EpochEndOffsetReceived) Kind() *sim.EventKind { return KindEpochEndOffsetReceived }

// Subjects implements sim.Event.
func (e EpochEndOffsetReceived) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e EpochEndOffsetReceived) Describe() sim.Text {
	return sim.Textf("asks its leader where epoch %d of %v ended, and is told offset %d", e.LeaderEpoch, e.Partition, e.EndOffset)
}

// RecordsDeleted is emitted when a leader advances its log start offset.
type RecordsDeleted struct {
	Partition kafka.TopicPartition
	Offset    int64
	Reason    string
}

// Kind implements sim.Event.
func (RecordsDeleted) Kind() *sim.EventKind { return KindRecordsDeleted }

// Subjects implements sim.Event.
func (e RecordsDeleted) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e RecordsDeleted) Describe() sim.Text {
	return sim.Textf("deletes %v up to offset %d, %s", e.Partition, e.Offset, e.Reason)
}

// RegistrationReplaced is emitted when a delayed registration of an earlier incarnation replaces the broker's own.
type RegistrationReplaced struct{}

// Kind implements sim.Event.
func (RegistrationReplaced) Kind() *sim.EventKind { return KindRegistrationReplaced }

// Subjects implements sim.Event.
func (RegistrationReplaced) Subjects() []subject.Subject { return nil }

// Describe implements sim.Event.
func (RegistrationReplaced) Describe() sim.Text {
	return sim.Textf("finds that its registration has been replaced, and is restarted")
}

// TopicConfigIgnored is emitted when a client sets a topic configuration that is not modelled.
type TopicConfigIgnored struct {
	Topic, Key string
}

// Kind implements sim.Event.
func (TopicConfigIgnored) Kind() *sim.EventKind { return KindTopicConfigIgnored }

// Subjects implements sim.Event.
func (TopicConfigIgnored) Subjects() []subject.Subject { return nil }

// Describe implements sim.Event.
func (e TopicConfigIgnored) Describe() sim.Text {
	return sim.Textf("sets %.80q on topic %.80q, which has no effect as txnsim does not model it", e.Key, e.Topic)
}

// SocketFailed is emitted when an operation on a real socket fails.
type SocketFailed struct {
	Operation, Error string
}

// Kind implements sim.Event.
func (SocketFailed) Kind() *sim.EventKind { return KindSocketFailed }

// Subjects implements sim.Event.
func (SocketFailed) Subjects() []subject.Subject { return nil }

// Describe implements sim.Event.
func (e SocketFailed) Describe() sim.Text {
	return sim.Textf("%s: %s", e.Operation, e.Error)
}
