package consumer_test

import (
	"fmt"
	"testing"

	"github.com/txnsim/txnsim/app"
)

// formatListedOffsets calls list for t-1 and t-0, and returns their offsets in that order.
func (a *testConsumer) formatListedOffsets(list func(...app.TopicPartition) ([]app.Offset, error)) string {
	var offsets []app.Offset
	a.requireCallSuccess(func() (err error) {
		offsets, err = list(t1, t0)
		return err
	})
	return fmt.Sprint(offsets[0].Offset, offsets[1].Offset)
}

func TestEndOffsetsDependOnIsolationLevel(t *testing.T) {
	s := newFixture(t)
	s.produceValues(t0, "a b")
	s.produceValues(t1, "c")
	s.allocateConsumer().beginTransaction("d")
	committed := s.newAssignedConsumer("isolation.level=read_committed")
	uncommitted := s.newAssignedConsumer("isolation.level=read_uncommitted")
	requireEqual(s, "the last stable offsets", committed.formatListedOffsets(committed.EndOffsets), "1 2")
	requireEqual(s, "the high watermarks", uncommitted.formatListedOffsets(uncommitted.EndOffsets), "1 3")
	requireEqual(s, "the log start offsets", committed.formatListedOffsets(committed.BeginningOffsets), "0 0")
	committed.pollUntilRecords()
	committed.requireValues("a b")
}

func TestEndOffsetsRetriesUntilTimeout(t *testing.T) {
	s := newFixture(t)
	s.produceValues(t0, "a b")
	a := s.newAssignedConsumer()
	s.findLeader(t0).Exit()
	requireEqual(s, "the offsets after a failover", a.formatListedOffsets(a.EndOffsets), "0 2")
	for _, broker := range s.Brokers {
		broker.Exit()
	}
	s.requireError(a.runCall(func() error {
		_, err := a.EndOffsets(t0)
		return err
	}), app.ErrTimeout)
}
