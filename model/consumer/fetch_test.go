package consumer_test

import (
	"errors"
	"testing"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/kafka"
)

func TestOffsetResetPolicySelectsPosition(t *testing.T) {
	for policy, values := range map[string]string{"earliest": "a b c", "latest": "c", "none": ""} {
		t.Run(policy, func(t *testing.T) {
			s := newFixture(t)
			s.produceValues(t0, "a b")
			a := s.newAssignedConsumer("auto.offset.reset=" + policy)
			a.isPolling = true
			s.runFor(second)
			s.produceValues(t0, "c")
			s.runFor(second)
			a.requireValues(values)
			requireEqual(s, "no offset", errors.Is(a.err, app.ErrNoOffset), policy == "none")

			// The policy also applies to an out-of-range offset.
			a.requireCallSuccess(func() error { return a.Seek(newOffset(t0, 9)) })
			a.isPolling = true
			s.runFor(2 * second)
			if policy == "earliest" {
				a.requireValues("a b c")
			} else {
				a.requireValues("")
			}
			requireEqual(s, "no offset", errors.Is(a.err, app.ErrNoOffset), policy == "none")
		})
	}
}

func TestSeekDiscardsFetchedRecords(t *testing.T) {
	s := newFixture(t)
	s.produceValues(t0, "a b c d e")
	a := s.newAssignedConsumer("group.id=g", "max.poll.records=2")
	a.pollUntilRecords()
	a.requireValues("a b")
	a.requireCallSuccess(func() error {
		position, err := a.Position(t0)
		if position != 2 {
			t.Errorf("Position = %d, expected 2", position)
		}
		return errors.Join(err, a.CommitSync(newOffset(t0, 1)), a.Seek(newOffset(t0, 3)))
	})
	a.pollUntilRecords()
	a.requireValues("d e")
	// A Fetch from offset 5 is in flight, and its response must be discarded.
	a.requireCallSuccess(a.SeekToCommitted)
	s.produceValues(t0, "f")
	a.pollUntilRecords()
	a.requireValues("b c")
	a.requireCallSuccess(func() error { return a.SeekToBeginning() })
	a.pollUntilRecords()
	a.requireValues("a b")
	s.requireError(a.runCall(func() error { return a.Seek(newOffset(t1, 0)) }), app.ErrIllegalState)
	s.requireError(a.runCall(func() error { return a.Subscribe("t") }), app.ErrIllegalState)
}

func TestPollAndSeekInsideABatch(t *testing.T) {
	s := newFixture(t)
	s.helper.requireCallSuccess(func() (err error) {
		p := s.helper.p.Producer(nil)
		defer p.Close()
		for _, value := range []string{"a", "b", "c", "d"} {
			_, err = p.Send(app.Record{Topic: "t", Key: keys[0], Value: value})
		}
		return err
	})
	a := s.newAssignedConsumer("max.poll.records=2")
	a.requireCallSuccess(func() error { return a.Seek(newOffset(t0, 1)) })
	a.pollUntilRecords()
	a.requireValues("b c")
	a.pollUntilRecords()
	a.requireValues("d")
}

func TestIsolationLevelFiltersTransactionalRecords(t *testing.T) {
	s := newFixture(t)
	writer := s.allocateConsumer()
	p := writer.beginTransaction("aborted twice")
	s.produceValues(t0, "plain")
	writer.requireCallSuccess(func() error {
		return errors.Join(p.AbortTransaction(), p.BeginTransaction(), sendValues(p, t0, "committed"), p.CommitTransaction(),
			p.BeginTransaction(), sendValues(p, t0, "aborted-too"), p.AbortTransaction(), p.BeginTransaction(), sendValues(p, t0, "open"))
	})
	s.produceValues(t0, "behind")
	readCommitted := s.newAssignedConsumer("isolation.level=read_committed")
	readUncommitted := s.newAssignedConsumer()
	fromLatest := s.newAssignedConsumer("isolation.level=read_committed", "auto.offset.reset=latest")
	readCommitted.isPolling = true
	readUncommitted.isPolling = true
	fromLatest.isPolling = true
	s.runFor(3 * second)
	readCommitted.requireValues("plain committed")
	readUncommitted.requireValues("aborted twice plain committed aborted-too open behind")
	writer.requireCallSuccess(p.CommitTransaction)
	s.runFor(3 * second)
	readCommitted.requireValues("open behind")
	fromLatest.requireValues("open behind") // "latest" was the last stable offset
	readUncommitted.requireValues("")
}

// Without truncation detection (KIP-320), the consumer would never read x and y.
func TestConsumerRewindsAfterTruncation(t *testing.T) {
	for _, policy := range []string{"latest", "none"} {
		t.Run(policy, func(t *testing.T) {
			s := newFixture(t, app.Settings{"topic.replication.factor": "2", "topic.unclean.leader.election.enable": "true"})
			s.produceValues(t0, "a")
			leader := s.findLeader(t0)
			follower := s.Brokers[s.Image().Topic("t").Partitions[0].Replicas[1]-1]
			follower.Exit()
			s.runFor(15 * second)
			s.produceValues(t0, "b c")
			a := s.newAssignedConsumer("auto.offset.reset=" + policy)
			a.requireCallSuccess(func() error { return a.Seek(newOffset(t0, 0)) })
			a.pollUntilRecords()
			a.requireValues("a b c")
			leader.Exit()
			follower.Start()
			s.runFor(30 * second)
			s.produceValues(t0, "x y z")
			a.isPolling = true
			s.runFor(30 * second)
			if policy == "none" {
				s.requireError(a.err, app.ErrNoOffset)
			} else {
				a.requireValues("x y z")
			}
			requireEqual(s, "unclean elections", s.World.Reached()[kafka.UncleanElection] > 0, true)
		})
	}
}

func TestCleanFailoverCausesNoDuplicates(t *testing.T) {
	s := newFixture(t)
	s.produceValues(t0, "a b")
	a := s.newAssignedConsumer()
	a.isPolling = true
	s.runFor(second)
	s.restartBroker(s.findLeader(t0))
	s.produceValues(t0, "c")
	s.runFor(2 * second)
	a.requireValues("a b c")
}
