package consumer_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/txnsim/txnsim/app"
)

var errCallback = errors.New("the callback failed")

// failCallbackOnce installs a FallibleListener whose first call of the callback failingLabel fails.
func (a *testConsumer) failCallbackOnce(failingLabel string) {
	a.listenerCalls = nil
	newCallback := func(label string) func([]app.TopicPartition) error {
		return func(partitions []app.TopicPartition) error {
			a.listenerCalls = append(a.listenerCalls, fmt.Sprint(label, " ", partitions))
			if label != failingLabel {
				return nil
			}
			failingLabel = ""
			return errCallback
		}
	}
	a.FallibleListener = app.FallibleListener{Assigned: newCallback("assigned"), Revoked: newCallback("revoked"), Lost: newCallback("lost")}
}

func TestFailedAssignedCallbackIsRepeatedWithNoPartitions(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol)
		s.produceValues(t0, "a")
		a := s.newMember()
		a.failCallbackOnce("assigned")
		a.isPolling = true
		s.runFor(rebalanceDuration)
		s.requireError(a.err, errCallback)
		a.pollUntilRecords()
		a.requireValues("a")
		requireEqual(s, "the callbacks", strings.Join(a.listenerCalls, ", "), "assigned "+bothPartitions+", assigned []")
	})
}

func TestFailedRevokedCallbackKeepsPartitionsOnlyUnderKIP848(t *testing.T) {
	for name, c := range map[string]struct {
		protocol                    app.Settings
		assignmentAfterError, calls string
	}{
		"eager":       {eager, "[]", "revoked " + bothPartitions + ", assigned [t-0]"},
		"cooperative": {cooperative, "[t-0]", "revoked [t-1]"},
		"kip848":      {kip848, bothPartitions, "revoked [t-1], revoked [t-1]"},
	} {
		s := newFixture(t, c.protocol)
		a := s.joinGroup()
		a.failCallbackOnce("revoked")
		b := s.joinGroup()
		s.requireError(a.err, errCallback)
		requireEqual(s, name+": the assignment after the error", a.formatAssignment(), c.assignmentAfterError)
		requireEqual(s, name+": the new member before the next Poll", b.formatAssignment(), "[]")
		a.isPolling = true
		s.runFor(rebalanceDuration)
		requireEqual(s, name+": the callbacks", a.drainListenerCalls(), c.calls)
		requireEqual(s, name+": the new member", b.formatAssignment(), "[t-1]")
	}
}

func TestMemberRejoinsAfterFailedLostCallback(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s := newFixture(t, protocol)
		a := s.joinGroup("max.poll.interval.ms=10000")
		a.failCallbackOnce("lost")
		a.requireCallSuccess(func() error { a.p.Sleep(11 * second); return nil })
		s.runFor(rebalanceDuration)
		s.requireError(a.err, errCallback)
		a.isPolling = true
		s.runFor(rebalanceDuration)
		requireEqual(s, "the callbacks", a.drainListenerCalls(), "lost "+bothPartitions+", assigned "+bothPartitions)
	})
}
