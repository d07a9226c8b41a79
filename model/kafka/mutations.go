package kafka

import "github.com/txnsim/txnsim/subject"

// Mutation is a Request that modifies server state, so that a late delivery can affect a run's outcome.
type Mutation interface {
	Request
	// ChangedSubjects returns the entities whose state the request modifies.
	ChangedSubjects() []subject.Subject
}

// ChangedSubjects implements Mutation.
func (r *Produce) ChangedSubjects() (subjects []subject.Subject) {
	for i := range r.Partitions {
		subjects = append(subjects, CollectRecordIDs(&r.Partitions[i].Batch).Subjects()...)
	}
	return subjects
}

// ChangedSubjects implements Mutation.
func (r *WriteTxnMarkers) ChangedSubjects() (subjects []subject.Subject) {
	for _, marker := range r.Markers {
		for _, partition := range marker.Partitions {
			subjects = append(subjects, partition.Subjects()...)
		}
	}
	return subjects
}

// ChangedSubjects implements Mutation.
func (r *AlterPartition) ChangedSubjects() []subject.Subject { return r.Subjects() }

// ChangedSubjects implements Mutation.
func (r *EndTxn) ChangedSubjects() []subject.Subject { return r.TransactionalID.Subjects() }

// ChangedSubjects implements Mutation.
func (r *InitProducerID) ChangedSubjects() []subject.Subject { return r.TransactionalID.Subjects() }

// ChangedSubjects implements Mutation.
func (r *AddPartitionsToTxn) ChangedSubjects() []subject.Subject { return r.TransactionalID.Subjects() }

// ChangedSubjects implements Mutation.
func (r *AddOffsetsToTxn) ChangedSubjects() []subject.Subject { return r.TransactionalID.Subjects() }

// ChangedSubjects implements Mutation.
func (r *TxnOffsetCommit) ChangedSubjects() []subject.Subject { return r.Group.Subjects() }

// ChangedSubjects implements Mutation.
func (r *ConsumerGroupHeartbeat) ChangedSubjects() []subject.Subject { return r.Group.Subjects() }

// ChangedSubjects implements Mutation.
func (r *OffsetCommit) ChangedSubjects() []subject.Subject { return r.Group.Subjects() }

// Argument returns the requested result, which trace events print after the name.
func (r *EndTxn) Argument() string { return r.Result.String() }
