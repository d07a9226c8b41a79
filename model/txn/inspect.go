package txn

import (
	"slices"

	"github.com/txnsim/txnsim/model/kafka"
)

// Status is a snapshot of a transactional id's in-memory state, for the trace.
type Status struct {
	ID         kafka.TransactionalID
	State      kafka.TxnState
	Producer   kafka.Producer
	Partitions []kafka.TopicPartition
	Pending    bool // a transition or the markers are being written
}

// Key implements sim.StateSnapshot.
func (s Status) Key() string { return "transactional id " + string(s.ID) }

// Equal reports whether s and o have the same state, producer, partitions and pending flag.
func (s Status) Equal(o Status) bool {
	return s.State == o.State && s.Producer == o.Producer && s.Pending == o.Pending && slices.Equal(s.Partitions, o.Partitions)
}

// Statuses yields every transactional id that the coordinator has loaded, for a trace.
func (c *Coordinator) Statuses(yield func(Status) bool) {
	for _, s := range c.All {
		for _, t := range s.State.all {
			if !yield(Status{t.id, t.state, t.producer, slices.Clone(t.partitions), t.hasPendingTransition}) {
				return
			}
		}
	}
}

// Summary returns the record's label in a timeline.
func (r *record) Summary() string { return r.state.String() }

// FindUnfinishedTxn returns the id and state of a transaction in progress, or an empty id.
func (c *Coordinator) FindUnfinishedTxn() (kafka.TransactionalID, kafka.TxnState) {
	for _, s := range c.All {
		for _, t := range s.State.all {
			if t.isInProgress() {
				return t.id, t.state
			}
		}
	}
	return "", kafka.Empty
}

// DescribeTransactions sets r.Reply. In a Prepare state it lists only the partitions
// that have no marker yet.
func (c *Coordinator) DescribeTransactions(r *kafka.DescribeTransactions) {
	t, err := c.findTransaction(r.TransactionalID)
	r.Reply.Error = err
	switch err {
	case kafka.InvalidProducerIDMapping:
		r.Reply.Error = kafka.TransactionalIDNotFound
	case kafka.None:
		r.Reply.State = t.state
		r.Reply.Producer = t.computeWriterIdentity()
		r.Reply.Timeout = t.timeout
		r.Reply.Started = t.startTime
		r.Reply.Partitions = t.partitions
		if t.isPreparing() {
			r.Reply.Partitions = append([]kafka.TopicPartition(nil), t.pendingMarkerPartitions...)
		}
	}
}
