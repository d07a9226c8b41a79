package event

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// KindLogCompacted is the kind of LogCompacted.
var KindLogCompacted = sim.NewEventKind("broker.log-compacted", sim.Notable)

// LogCompacted is emitted when the cleaner removes records from a replica.
type LogCompacted struct {
	Records   kafka.RecordIDs
	Partition kafka.TopicPartition
	EndOffset int64
}

// Kind implements sim.Event.
func (LogCompacted) Kind() *sim.EventKind { return KindLogCompacted }

// Subjects implements sim.Event.
func (e LogCompacted) Subjects() []subject.Subject { return collectSubjects(e.Records, e.Partition) }

// Describe implements sim.Event.
func (e LogCompacted) Describe() sim.Text {
	return sim.Textf("compacts %v up to offset %d, which removes %v", e.Partition, e.EndOffset, e.Records)
}
