package consumer_test

import (
	"errors"
	"testing"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/kafka"
)

const autoCommit, timerTrigger, singleRecordPoll = "enable.auto.commit=true", "auto.commit.trigger=timer", "max.poll.records=1"

func TestNextOwnerStartsFromCommittedOffset(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol)
		s.produceValues(t0, "a b c d")
		a := s.newMember(singleRecordPoll)
		a.pollUntilRecords()
		a.requireCallSuccess(func() error { return a.CommitSync() })
		requireEqual(s, "after CommitSync", s.fetchCommittedOffset(t0), 1)
		records := a.pollUntilRecords()
		a.pollUntilRecords()
		a.requireCallSuccess(func() error { return a.CommitAsync(app.OffsetsAfter(records...)...) })
		a.closeConsumer()
		s.joinGroup().requireValues("c d")
	})
}

func TestCommitsSurviveCoordinatorFailover(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol)
		a := s.joinGroup()
		a.drainListenerCalls()
		a.requireCallSuccess(func() error { return a.CommitSync(newOffset(t1, 3)) })
		s.findCoordinator().Exit()
		a.requireCallSuccess(func() error { return a.CommitSync(newOffset(t0, 7)) })
		s.runFor(2 * time.Minute)
		requireEqual(s, "offsets", [2]int64{s.fetchCommittedOffset(t0), s.fetchCommittedOffset(t1)}, [2]int64{7, 3})
		requireEqual(s, "rebalances", a.drainListenerCalls(), "")
	})
}

func TestAsyncCommitWaitsForACoordinator(t *testing.T) {
	s := newFixture(t)
	requireEqual(s, "offset", s.fetchCommittedOffset(t0), -1)
	a := s.newAssignedConsumer("group.id=g")
	a.requireCallSuccess(func() error { return a.CommitAsync(newOffset(t0, 4)) })
	s.runFor(5 * second)
	requireEqual(s, "offset", s.fetchCommittedOffset(t0), 4)
}

func TestCommittedWaitsForANewMemberEpoch(t *testing.T) {
	s := newFixture(t, kip848)
	a := s.joinGroup()
	before := a.generation()
	a.requireCallSuccess(func() error {
		err := a.Subscribe("t", "u")
		for err == nil && a.generation() == before {
			_, err = a.Committed(t0)
		}
		return err
	})
}

func TestCommitResponseWaitsForReplication(t *testing.T) {
	s := newFixture(t)
	a := s.joinGroup("default.api.timeout.ms=3000")
	for _, broker := range s.Brokers {
		if broker != s.findCoordinator() {
			broker.Pause()
		}
	}
	s.requireError(a.runCall(func() error { return a.CommitSync(newOffset(t0, 1)) }), app.ErrTimeout)
}

func TestJavaAutoCommitsOnlyInPollAndClose(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol)
		s.produceValues(t0, "a b c")
		a := s.newMember(autoCommit, singleRecordPoll)
		a.pollUntilRecords()
		s.runFor(20 * second)
		requireEqual(s, "offset during processing", s.fetchCommittedOffset(t0), -1)
		a.pollUntilRecords()
		requireEqual(s, "after the next poll", s.fetchCommittedOffset(t0), 1)
		a.pollUntilRecords()
		requireEqual(s, "within the interval", s.fetchCommittedOffset(t0), 1)
		a.closeConsumer()
		requireEqual(s, "after Close", s.fetchCommittedOffset(t0), 3)
	})
}

func TestAutoCommitPrecedesARebalance(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol)
		s.produceValues(t0, "a")
		s.produceValues(t1, "b")
		a := s.joinGroup(autoCommit, "auto.commit.interval.ms=600000")
		b := s.joinGroup()
		requireEqual(s, "records of the first", len(a.polledValues), 2)
		b.requireValues("")
	})
}

func TestTimerCommitsUnprocessedRecords(t *testing.T) {
	s := newFixture(t)
	s.produceValues(t0, "a b c")
	a := s.newMember(autoCommit, timerTrigger, singleRecordPoll)
	a.pollUntilRecords()
	s.runFor(6 * second)
	requireEqual(s, "offset during processing", s.fetchCommittedOffset(t0), 1)
	requireEqual(s, "offset of a partition with no records", s.fetchCommittedOffset(t1), -1)
	s.requireError(a.runCall(func() error { return a.StoreOffsets(newOffset(t0, 2)) }), app.ErrIllegalState)

	// librdkafka never commits an offset below the last committed one.
	a.pollUntilRecords()
	s.runFor(6 * second)
	a.requireCallSuccess(func() error { return a.Seek(newOffset(t0, 0)) })
	a.pollUntilRecords()
	s.runFor(6 * second)
	requireEqual(s, "after a seek", s.fetchCommittedOffset(t0), 2)
}

func TestOnlyStoredOffsetsAreAutoCommitted(t *testing.T) {
	for _, trigger := range []string{"poll", "timer"} {
		s := newFixture(t)
		s.produceValues(t0, "a b c")
		a := s.joinGroup(autoCommit, "auto.commit.trigger="+trigger, "enable.auto.offset.store=false")
		requireEqual(s, "with none stored", s.fetchCommittedOffset(t0), -1)
		s.requireError(a.runCall(func() error { return a.StoreOffsets(newOffset(app.TopicPartition{Topic: "u"}, 1), newOffset(t0, 1)) }), app.ErrIllegalState)
		s.runFor(6 * second)
		requireEqual(s, "with one stored", s.fetchCommittedOffset(t0), 1)
		a.requireCallSuccess(func() error { return a.StoreOffsets(newOffset(t0, 2)) })
		a.closeConsumer()
		requireEqual(s, "after Close", s.fetchCommittedOffset(t0), 2)
	}
}

// OffsetFetch with RequireStable waits for the transaction's outcome (KIP-447).
func TestNewOwnerWaitsForOffsetsInATransaction(t *testing.T) {
	for end, values := range map[string]string{"commit": "b", "abort": "a b"} {
		s := newFixture(t)
		s.produceValues(t0, "a b")
		a := s.newMember(singleRecordPoll)
		records := a.pollUntilRecords()
		p := a.beginTransaction("")
		a.requireCallSuccess(func() error { return p.SendOffsetsToTransaction(app.OffsetsAfter(records...), a.GroupMetadata()) })
		a.closeConsumer()
		b := s.joinGroup()
		b.requireValues("")
		if end == "commit" {
			a.requireCallSuccess(p.CommitTransaction)
		} else {
			a.requireCallSuccess(p.AbortTransaction)
		}
		s.runFor(5 * second)
		b.requireValues(values)
	}
}

func TestOffsetsExpireOnlyWithoutSubscribers(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol, app.Settings{"broker.offsets.retention.minutes": "1", "broker.offsets.retention.check.interval.ms": "1000"})
		s.produceValues(t0, "a")
		a := s.joinGroup()
		u0 := app.TopicPartition{Topic: "u"}
		a.requireCallSuccess(func() error { return a.CommitSync(newOffset(t0, 1), newOffset(u0, 1)) })
		s.runFor(50 * second)
		requireEqual(s, "of another topic, at first", s.fetchCommittedOffset(u0), 1)
		s.runFor(20 * second)
		requireEqual(s, "of another topic", s.fetchCommittedOffset(u0), -1)
		requireEqual(s, "of the subscribed topic", s.fetchCommittedOffset(t0), 1)
		a.closeConsumer()
		s.restartBroker(s.findCoordinator())
		// Retention starts when the group becomes empty (classic protocol) or at the commit (KIP-848).
		requireEqual(s, "kept for half a minute", s.fetchCommittedOffset(t0) == 1, !s.Config.Consumer.ConsumerProtocol)
		s.runFor(35 * second)
		requireEqual(s, "after a minute", s.fetchCommittedOffset(t0), -1)
		s.restartBroker(s.findCoordinator())
		b := s.joinGroup()
		b.requireValues("a")
		requireEqual(s, "the generation of the recreated group", b.generation(), a.generation())
		requireEqual(s, "expiries", s.World.Reached()[kafka.OffsetsExpired], 2)
	})
}

func TestCommitWithoutMembershipIsRejected(t *testing.T) {
	s := newFixture(t)
	a := s.newAssignedConsumer()
	s.requireError(a.runCall(func() error { return a.CommitSync() }), app.ErrIllegalState)

	// A non-member cannot commit for a group that has members.
	s.joinGroup()
	b := s.newAssignedConsumer("group.id=g")
	err := b.runCall(func() error { return b.CommitSync(newOffset(t0, 1)) })
	requireEqual(s, "rejected", errors.Is(err, app.ErrCommitFailed) && errors.Is(err, kafka.UnknownMemberID), true)
}
