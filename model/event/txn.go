package event

import (
	"strings"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of the transaction coordinator.
var (
	KindTxnDecided             = sim.NewEventKind("txn.decided", sim.Step)
	KindTxnTimedOut            = sim.NewEventKind("txn.timed-out", sim.Notable)
	KindTxnAbortedByInit       = sim.NewEventKind("txn.aborted-by-init", sim.Notable)
	KindTxnKeptByInit          = sim.NewEventKind("txn.kept-by-init", sim.Notable)
	KindEndTxnRejected         = sim.NewEventKind("txn.end-rejected", sim.Notable)
	KindTxnLoaded              = sim.NewEventKind("txn.loaded", sim.Notable)
	KindTransactionalIDExpired = sim.NewEventKind("txn.id-expired", sim.Notable)
	KindMarkerSkipped          = sim.NewEventKind("txn.marker-skipped", sim.Notable)
	KindMarkerAbandoned        = sim.NewEventKind("txn.marker-abandoned", sim.Notable)
)

// TxnDecided is emitted when the coordinator starts the transition to PrepareCommit or PrepareAbort.
type TxnDecided struct {
	TransactionalID kafka.TransactionalID
	Commit          bool
	State           kafka.TxnState
}

// Kind implements sim.Event.
func (TxnDecided) Kind() *sim.EventKind { return KindTxnDecided }

// Subjects implements sim.Event.
func (e TxnDecided) Subjects() []subject.Subject { return collectSubjects(e.TransactionalID) }

// Describe implements sim.Event.
func (e TxnDecided) Describe() sim.Text {
	return sim.Textf("decides to %s the open transaction of %v, and logs %v", describeResult(e.Commit), e.TransactionalID, e.State)
}

// TxnTimedOut is emitted when the coordinator aborts a transaction after transaction.timeout.ms.
type TxnTimedOut struct {
	TransactionalID kafka.TransactionalID
}

// Kind implements sim.Event.
func (TxnTimedOut) Kind() *sim.EventKind { return KindTxnTimedOut }

// Subjects implements sim.Event.
func (e TxnTimedOut) Subjects() []subject.Subject { return collectSubjects(e.TransactionalID) }

// Describe implements sim.Event.
func (e TxnTimedOut) Describe() sim.Text {
	return sim.Textf("aborts the transaction of %v, which is older than transaction.timeout.ms", e.TransactionalID)
}

// TxnAbortedByInit is emitted when an InitProducerId fences a producer that has an open transaction.
type TxnAbortedByInit struct {
	TransactionalID kafka.TransactionalID
}

// Kind implements sim.Event.
func (TxnAbortedByInit) Kind() *sim.EventKind { return KindTxnAbortedByInit }

// Subjects implements sim.Event.
func (e TxnAbortedByInit) Subjects() []subject.Subject { return collectSubjects(e.TransactionalID) }

// Describe implements sim.Event.
func (e TxnAbortedByInit) Describe() sim.Text {
	return sim.Textf("aborts the open transaction of %v, because a producer is initialising that id (InitProducerId)", e.TransactionalID)
}

// TxnKeptByInit is emitted when an InitProducerId keeps a prepared transaction (KIP-939).
type TxnKeptByInit struct {
	TransactionalID kafka.TransactionalID
}

// Kind implements sim.Event.
func (TxnKeptByInit) Kind() *sim.EventKind { return KindTxnKeptByInit }

// Subjects implements sim.Event.
func (e TxnKeptByInit) Subjects() []subject.Subject { return collectSubjects(e.TransactionalID) }

// Describe implements sim.Event.
func (e TxnKeptByInit) Describe() sim.Text {
	return sim.Textf("keeps the open transaction of %v for the producer that is initialising that id", e.TransactionalID)
}

// EndTxnRejected is emitted when an EndTxn fails with a non-retriable error.
type EndTxnRejected struct {
	TransactionalID kafka.TransactionalID
	Commit          bool
	Epoch           int16
	Error           kafka.Error
}

// Kind implements sim.Event.
func (EndTxnRejected) Kind() *sim.EventKind { return KindEndTxnRejected }

// Subjects implements sim.Event.
func (e EndTxnRejected) Subjects() []subject.Subject { return collectSubjects(e.TransactionalID) }

// Describe implements sim.Event.
func (e EndTxnRejected) Describe() sim.Text {
	return sim.Textf("refuses to %s for %v at epoch %d: %v", describeResult(e.Commit), e.TransactionalID, e.Epoch, e.Error)
}

// TxnLoaded is emitted when a new coordinator loads a transactional id.
type TxnLoaded struct {
	TransactionalID kafka.TransactionalID
	State           kafka.TxnState
	Epoch           int16
}

// Kind implements sim.Event.
func (TxnLoaded) Kind() *sim.EventKind { return KindTxnLoaded }

// Subjects implements sim.Event.
func (e TxnLoaded) Subjects() []subject.Subject { return collectSubjects(e.TransactionalID) }

// Describe implements sim.Event.
func (e TxnLoaded) Describe() sim.Text {
	return sim.Textf("takes over as coordinator of %v, and finds it in %v at epoch %d", e.TransactionalID, e.State, e.Epoch)
}

// TransactionalIDExpired is emitted when the coordinator deletes an unused transactional id.
type TransactionalIDExpired struct {
	TransactionalID kafka.TransactionalID
}

// Kind implements sim.Event.
func (TransactionalIDExpired) Kind() *sim.EventKind { return KindTransactionalIDExpired }

// Subjects implements sim.Event.
func (e TransactionalIDExpired) Subjects() []subject.Subject {
	return collectSubjects(e.TransactionalID)
}

// Describe implements sim.Event.
func (e TransactionalIDExpired) Describe() sim.Text {
	return sim.Textf("forgets %v, as transactional.id.expiration.ms has passed", e.TransactionalID)
}

// MarkerSkipped is emitted when the coordinator treats a leaderless partition as deleted (KAFKA-20734).
type MarkerSkipped struct {
	TransactionalID kafka.TransactionalID
	Partition       kafka.TopicPartition
	Commit          bool
}

// Kind implements sim.Event.
func (MarkerSkipped) Kind() *sim.EventKind { return KindMarkerSkipped }

// Subjects implements sim.Event.
func (e MarkerSkipped) Subjects() []subject.Subject {
	return collectSubjects(e.TransactionalID, e.Partition)
}

// Describe implements sim.Event.
func (e MarkerSkipped) Describe() sim.Text {
	return sim.Textf("finds no leader for %v, takes it for deleted and skips the %s marker of %v", e.Partition, strings.ToUpper(describeResult(e.Commit)), e.TransactionalID)
}

// MarkerAbandoned is emitted when the coordinator stops retrying a marker.
type MarkerAbandoned struct {
	TransactionalID kafka.TransactionalID
	Partition       kafka.TopicPartition
	Error           kafka.Error
}

// Kind implements sim.Event.
func (MarkerAbandoned) Kind() *sim.EventKind { return KindMarkerAbandoned }

// Subjects implements sim.Event.
func (e MarkerAbandoned) Subjects() []subject.Subject {
	return collectSubjects(e.TransactionalID, e.Partition)
}

// Describe implements sim.Event.
func (e MarkerAbandoned) Describe() sim.Text {
	return sim.Textf("gives up on a marker for %v after %v from %v", e.TransactionalID, e.Error, e.Partition)
}
