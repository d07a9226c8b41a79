package event

import (
	"github.com/dustin/go-humanize/english"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// The event kinds of the controller.
var (
	KindBrokerFenced     = sim.NewEventKind("controller.broker-fenced", sim.Notable)
	KindISRChanged       = sim.NewEventKind("controller.isr-changed", sim.Notable)
	KindPartitionOffline = sim.NewEventKind("controller.partition-offline", sim.Notable)
	KindLeaderElected    = sim.NewEventKind("controller.leader-elected", sim.Notable)
)

// BrokerFenced is emitted when a broker's session expires.
type BrokerFenced struct {
	Broker kafka.BrokerID
}

// Kind implements sim.Event.
func (BrokerFenced) Kind() *sim.EventKind { return KindBrokerFenced }

// Subjects implements sim.Event.
func (e BrokerFenced) Subjects() []subject.Subject {
	return collectSubjects(listNodeSubjects(e.Broker.String()))
}

// Describe implements sim.Event.
func (e BrokerFenced) Describe() sim.Text {
	return sim.Textf("fences %v, whose heartbeats have stopped", e.Broker)
}

// ISRChanged is emitted when a partition's ISR changes under the same leader.
type ISRChanged struct {
	Partition kafka.TopicPartition
	From, To  kafka.Brokers
}

// Kind implements sim.Event.
func (ISRChanged) Kind() *sim.EventKind { return KindISRChanged }

// Subjects implements sim.Event.
func (e ISRChanged) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e ISRChanged) Describe() sim.Text {
	return sim.Textf("changes the ISR of %v from %v to %v", e.Partition, e.From, e.To)
}

// PartitionOffline is emitted when no replica can be elected.
type PartitionOffline struct {
	Partition kafka.TopicPartition
}

// Kind implements sim.Event.
func (PartitionOffline) Kind() *sim.EventKind { return KindPartitionOffline }

// Subjects implements sim.Event.
func (e PartitionOffline) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e PartitionOffline) Describe() sim.Text {
	return sim.Textf("finds no leader for %v", e.Partition)
}

// LeaderElected is emitted when the controller elects a new leader for a partition.
type LeaderElected struct {
	Partition kafka.TopicPartition
	Leader    kafka.BrokerID
	ISR       kafka.Brokers
	Election  Election
	Lag       int64 // offsets by which the leader's log is shorter than the longest replica's, which is not in the controller's metadata
}

// Kind implements sim.Event.
func (LeaderElected) Kind() *sim.EventKind { return KindLeaderElected }

// Subjects implements sim.Event.
func (e LeaderElected) Subjects() []subject.Subject { return collectSubjects(e.Partition) }

// Describe implements sim.Event.
func (e LeaderElected) Describe() sim.Text {
	text := sim.Textf("makes %v leader of %v%v, with ISR %v", e.Leader, e.Partition, e.Election, e.ISR)
	if e.Lag == 0 {
		return text
	}
	return sim.Textf("%v, though its log is %s behind", text, english.Plural(int(e.Lag), "offset", ""))
}
