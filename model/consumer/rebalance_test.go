package consumer_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

const bothPartitions = "[t-0 t-1]"

func TestListenerReceivesReassignedPartitions(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol)
		a := s.joinGroup()
		requireEqual(s, "the only member", a.drainListenerCalls(), "assigned "+bothPartitions)
		b := s.joinGroup()
		requireEqual(s, "the new member", b.drainListenerCalls(), "assigned [t-1]")
		joined := "revoked [t-1]"
		left := "assigned [t-1]"
		if len(protocol) == 0 {
			joined = "revoked " + bothPartitions + ", assigned [t-0]"
			left = "revoked [t-0], assigned " + bothPartitions
		}
		requireEqual(s, "on a join", a.drainListenerCalls(), joined)
		requireEqual(s, "the third of two partitions", s.joinGroup().formatAssignment(), "[]")
		s.consumers[3].closeConsumer()
		s.runFor(rebalanceDuration)
		a.drainListenerCalls()
		b.drainListenerCalls()
		b.closeConsumer()
		s.runFor(rebalanceDuration)
		requireEqual(s, "the leaving member", b.drainListenerCalls(), "revoked [t-1]")
		requireEqual(s, "on a leave", a.drainListenerCalls(), left)
	})
}

func TestReassignmentWaitsForRevocation(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol)
		s.produceValues(t1, "a b")
		a := s.joinGroup()
		b := s.newMember()
		a.Listener.Revoked = func([]app.TopicPartition) {
			a.p.Sleep(30 * second)
			if err := a.CommitSync(newOffset(t1, 1)); err != nil || b.formatAssignment() != "[]" {
				t.Errorf("new member's assignment = %s and CommitSync error = %v, expected [] and nil", b.formatAssignment(), err)
			}
		}
		b.isPolling = true
		s.runFor(30*second + rebalanceDuration)
		b.requireValues("b")
	})
}

func TestCooperativeMemberFetchesDuringRebalance(t *testing.T) {
	s := newFixture(t, cooperative)
	a := s.joinGroup()
	slow := s.joinGroup()
	slow.isPolling = false
	s.joinGroup()
	s.produceValues(t0, "a")
	s.runFor(second)
	a.requireValues("a")
	s.requireError(a.runCall(func() error { return a.CommitSync() }), app.ErrCommitFailed, kafka.RebalanceInProgress)
}

func TestCooperativeMemberRemovedWhileJoiningLosesRetainedPartitions(t *testing.T) {
	s := newFixture(t, cooperative)
	a := s.joinGroup()
	a.requireCallSuccess(func() error { return a.Subscribe("t", "u") })
	s.runFor(rebalanceDuration)
	a.drainListenerCalls()
	a.Listener.Revoked = func([]app.TopicPartition) {
		s.World.After(time.Minute, a.node().Pause())
		a.p.Sleep(1)
	}
	a.requireCallSuccess(func() error { return a.Subscribe("t") })
	s.runFor(time.Minute + rebalanceDuration)
	requireEqual(s, "its listener", a.drainListenerCalls(), "lost "+bothPartitions+", assigned "+bothPartitions)
}

func TestSlowMemberLosesItsPartitions(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol, app.Settings{"consumer.max.poll.interval.ms": "60000"})
		a := s.joinGroup()
		b := s.joinGroup()
		a.isPolling = false
		a.drainListenerCalls()
		s.runFor(55 * second) // exceeds the session timeout, but heartbeats continue
		requireEqual(s, "within max.poll.interval.ms", b.formatAssignment(), "[t-1]")
		s.runFor(rebalanceDuration)
		requireEqual(s, "after the timeout", b.formatAssignment(), bothPartitions)
		s.requireError(a.runCall(func() error { return a.CommitSync(newOffset(t0, 1)) }), app.ErrCommitFailed)
		a.isPolling = true
		s.runFor(rebalanceDuration)
		requireEqual(s, "its listener", strings.HasPrefix(a.drainListenerCalls(), "lost [t-0], assigned [t-"), true)
	})
}

func TestZombieIsFenced(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol)
		a := s.joinGroup()
		b := s.joinGroup()
		a.isPolling = false
		a.Listener.Lost = nil
		a.drainListenerCalls()
		p := a.beginTransaction("")
		resume := a.node().Pause()
		s.runFor(35 * second)
		requireEqual(s, "within the session", b.formatAssignment(), "[t-1]")
		s.runFor(rebalanceDuration)
		requireEqual(s, "after the timeout", b.formatAssignment(), bothPartitions)
		resume()
		s.runFor(rebalanceDuration)
		s.requireError(a.runCall(func() error { return p.SendOffsetsToTransaction([]app.Offset{newOffset(t0, 1)}, a.GroupMetadata()) }), app.ErrAbortable, kafka.UnknownMemberID)
		a.isPolling = true
		s.runFor(rebalanceDuration)
		requireEqual(s, "a listener with no Lost", strings.HasPrefix(a.drainListenerCalls(), "revoked [t-0], assigned [t-"), true)
	})
}

func TestOlderGenerationIsRejected(t *testing.T) {
	for name, c := range map[string]struct {
		settings           app.Settings
		isRetainedAccepted bool // the old generation may commit for a retained partition
	}{"cooperative": {cooperative, false}, "4.2": {kip848.With(app.Settings{"kafka.version": "4.2"}), false}, "KIP-1251": {kip848, true}} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, c.settings)
			a := s.joinGroup()
			before := a.GroupMetadata()
			s.joinGroup()
			for _, tp := range []app.TopicPartition{t0, t1} {
				p := a.beginTransaction("")
				err := a.runCall(func() error { return p.SendOffsetsToTransaction([]app.Offset{newOffset(tp, 1)}, before) })
				requireEqual(s, "rejected for "+tp.String(), errors.Is(err, kafka.IllegalGeneration), tp == t1 || !c.isRetainedAccepted)
			}
		})
	}
}

func TestSubscriptionOrTopicChangeTriggersRebalance(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol, app.Settings{"consumer.metadata.max.age.ms": "2000"})
		a := s.joinGroup()
		a.drainListenerCalls()
		a.requireCallSuccess(func() error { return a.Subscribe("u") })
		s.runFor(rebalanceDuration)
		requireEqual(s, "another topic", a.drainListenerCalls(), "revoked "+bothPartitions+", assigned [u-0 u-1]")
		s.World.Inject(sim.Fault{Kind: kafka.AddPartitionsFault, Target: "u"})
		s.runFor(s.World.Now() + rebalanceDuration)
		requireEqual(s, "another partition", a.formatAssignment(), "[u-0 u-1 u-2]")
		a.drainListenerCalls()
		a.isPolling = false
		a.requireCallSuccess(func() error { a.Unsubscribe(); return a.Subscribe("t") })
		a.isPolling = true
		s.runFor(rebalanceDuration)
		requireEqual(s, "after Unsubscribe", a.drainListenerCalls(), "revoked [u-0 u-1 u-2], assigned "+bothPartitions)
	})
}

func TestGroupSelectsCommonAssignor(t *testing.T) {
	for _, c := range []struct {
		settings     app.Settings
		first, other string
		assignment   string
	}{
		{eager, "partition.assignment.strategy=range,roundrobin", "partition.assignment.strategy=roundrobin", "[t-0 t-2 u-1]"},
		{eager, "partition.assignment.strategy=range,roundrobin", "partition.assignment.strategy=range", "[t-0 t-1 u-0 u-1]"},
		{kip848, "group.remote.assignor=range", "group.remote.assignor=range", "[t-0 t-1 u-0 u-1]"},
		{kip848, "group.remote.assignor=uniform", "group.remote.assignor=uniform", "[u-0 u-1 u-2]"},
	} {
		s := newFixture(t, c.settings, app.Settings{"workload.partitions": "3"})
		members := []*testConsumer{s.newMember(c.first), s.newMember(c.other)}
		for _, m := range members {
			m.requireCallSuccess(func() error { return m.Subscribe("t", "u") })
			m.isPolling = true
			s.runFor(rebalanceDuration)
		}
		requireEqual(s, c.other, members[0].formatAssignment(), c.assignment)
	}
	s := newFixture(t)
	s.joinGroup("partition.assignment.strategy=roundrobin")
	s.requireError(s.joinGroup().err, kafka.InconsistentGroupProtocol)
	s.requireError(s.joinGroup("group.protocol=consumer").err, kafka.GroupIDNotFound)
}

func TestStaticMemberRestartsWithoutARebalance(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol, app.Settings{"consumer.group.instance.id": "box"})
		a := s.joinGroup()
		b := s.joinGroup()
		b.drainListenerCalls()
		a.closeConsumer()
		s.runFor(rebalanceDuration)
		a.subscribeToTopic()
		a.isPolling = true
		s.runFor(rebalanceDuration)
		requireEqual(s, "after the restart", a.formatAssignment(), "[t-0]")
		generation := b.generation()
		s.restartBroker(s.findCoordinator())
		s.runFor(time.Minute)
		requireEqual(s, "the other member", b.drainListenerCalls(), "")
		requireEqual(s, "its generation", b.generation(), generation)
		requireNoError(t, a.err)
		a.closeConsumer()
		s.runFor(45*second + rebalanceDuration)
		requireEqual(s, "after the session", b.formatAssignment(), bothPartitions)
	})
}

// Real Kafka has this defect: see static-restart-skips-the-second-round in the conformance suite.
func TestStaticRestartBetweenCooperativeRoundsOrphansAPartition(t *testing.T) {
	s := newFixture(t, cooperative)
	a := s.joinGroup("group.instance.id=a")
	a.Listener.Revoked = a.pauseProcess
	b := s.joinGroup("group.instance.id=b")
	restarted := s.joinGroup("group.instance.id=a")
	s.runFor(10 * time.Minute)
	requireEqual(s, "assignments", restarted.formatAssignment()+b.formatAssignment(), "[t-0][]")
}

// The classic protocol fences the older consumer; KIP-848 rejects the newer one.
func TestDuplicateInstanceIDIsRejected(t *testing.T) {
	s := newFixture(t)
	older := s.joinGroup("group.instance.id=i")
	newer := s.joinGroup("group.instance.id=i")
	s.requireError(older.err, kafka.FencedInstanceID)
	requireEqual(s, "the newer", newer.formatAssignment(), bothPartitions)

	s = newFixture(t, kip848)
	older = s.joinGroup("group.instance.id=i")
	newer = s.joinGroup("group.instance.id=i")
	s.requireError(newer.err, kafka.UnreleasedInstanceID)
	requireEqual(s, "the older", older.formatAssignment(), bothPartitions)
}

func TestMemberThatDoesNotRevokeInTimeIsDropped(t *testing.T) {
	for _, failover := range []bool{false, true} {
		s := newFixture(t, kip848, app.Settings{"consumer.max.poll.interval.ms": "60000", "broker.group.consumer.session.timeout.ms": "600000"})
		a := s.joinGroup()
		a.Listener.Revoked = a.pauseProcess
		b := s.joinGroup()
		if failover {
			s.restartBroker(s.findCoordinator())
		}
		s.runFor(time.Minute + rebalanceDuration)
		requireEqual(s, "the new member", b.formatAssignment(), bothPartitions)
	}
}

func TestNewCoordinatorExpiresMemberWithoutHeartbeats(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol)
		a := s.joinGroup()
		b := s.joinGroup()
		a.node().Pause()
		s.restartBroker(s.findCoordinator())
		s.runFor(time.Minute)
		requireEqual(s, "the remaining member", b.formatAssignment(), bothPartitions)
	})
}

func TestRevocationOutsidePollWithoutListener(t *testing.T) {
	for version, assignment := range map[string]string{"4.1": "[t-1]", "4.2": "[]"} {
		s := newFixture(t, kip848, app.Settings{"kafka.version": version})
		a := s.joinGroup()
		a.isPolling = false
		a.Listener = app.Listener{}
		requireEqual(s, "the new member on "+version, s.joinGroup().formatAssignment(), assignment)
	}
}
