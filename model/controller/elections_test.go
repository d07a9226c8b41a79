package controller

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// fixture is a controller with one partition on brokers 1, 2 and 3, and min.insync.replicas=2.
type fixture struct {
	*Controller
	t               *testing.T
	lastIncarnation uint64
}

func newFixture(t *testing.T, kafkaVersion string, uncleanElection bool) *fixture {
	t.Helper()
	cfg, err := config.Parse(config.Settings{"kafka.version": kafkaVersion})
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{Controller: New(sim.New(1), cfg), t: t}
	f.Node.Start()
	topic := kafka.Topic{Name: "t", MinInsyncReplicas: 2, UncleanLeaderElection: uncleanElection}
	f.expectError(f.CreateTopic(&kafka.CreateTopic{Topic: topic, Assignment: []kafka.Brokers{{1, 2, 3}}}), kafka.None)
	return f
}

func (f *fixture) partitionState() *kafka.PartitionState { return f.Image().Topic("t").Partitions[0] }

func (f *fixture) expectError(actual, expected kafka.Error) {
	f.t.Helper()
	if actual != expected {
		f.t.Fatalf("error code = %v, expected %v", actual, expected)
	}
}

func (f *fixture) expectPartition(leader kafka.BrokerID, isr, elr kafka.Brokers) {
	f.t.Helper()
	if p := f.partitionState(); p.Leader != leader || !slices.Equal(p.ISR, isr) || !slices.Equal(p.ELR, elr) {
		f.t.Fatalf("leader %v, ISR %v, ELR %v; expected %v, %v, %v", p.Leader, p.ISR, p.ELR, leader, isr, elr)
	}
}

// sendHeartbeat sends the heartbeat of a broker that has the latest metadata.
func (f *fixture) sendHeartbeat(b kafka.BrokerID, wantShutDown bool) (shouldShutDown bool) {
	f.t.Helper()
	request := &kafka.BrokerHeartbeat{Broker: b, Epoch: f.Image().Broker(b).Epoch, MetadataOffset: f.Image().Offset, WantShutDown: wantShutDown}
	f.expectError(f.processHeartbeat(request), kafka.None)
	f.publishImage()
	return request.Reply.ShouldShutDown
}

// expireSession advances the clock past the session timeout, with heartbeats from every
// unfenced broker except expiredBroker.
func (f *fixture) expireSession(expiredBroker kafka.BrokerID) {
	f.t.Helper()
	world := f.Node.World()
	for range 2 {
		for _, b := range f.partitionState().Replicas {
			if b != expiredBroker && !f.Image().Broker(b).Fenced {
				f.sendHeartbeat(b, false)
			}
		}
		world.RunUntil(world.Now() + f.cfg.Broker.SessionTimeout/2 + time.Millisecond)
	}
	if !f.Image().Broker(expiredBroker).Fenced {
		f.t.Fatalf("%v is not fenced after its session timeout", expiredBroker)
	}
}

// restartBroker registers a new incarnation of a fenced broker, and unfences it.
func (f *fixture) restartBroker(b kafka.BrokerID, cleanShutdown bool) {
	f.t.Helper()
	f.lastIncarnation++
	request := &kafka.BrokerRegistration{Broker: b, Incarnation: f.lastIncarnation, PreviousEpoch: kafka.NoEpoch}
	if cleanShutdown {
		request.PreviousEpoch = f.Image().Broker(b).Epoch
	}
	f.expectError(f.registerBroker(request), kafka.None)
	f.publishImage()
	f.sendHeartbeat(b, false)
}

// expandISR sends the leader's AlterPartition that adds b.
func (f *fixture) expandISR(b kafka.BrokerID) kafka.Error {
	p := f.partitionState()
	request := &kafka.AlterPartition{
		TopicPartition: p.TopicPartition, Broker: p.Leader, BrokerEpoch: f.Image().Broker(p.Leader).Epoch,
		LeaderEpoch: p.LeaderEpoch, PartitionEpoch: p.PartitionEpoch, ISR: append(slices.Clone(p.ISR), b),
	}
	for _, member := range request.ISR {
		request.BrokerEpochs = append(request.BrokerEpochs, f.Image().Broker(member).Epoch)
	}
	defer f.publishImage()
	return f.alterPartition(request)
}

func TestFailoverAndPreferredLeaderElection(t *testing.T) {
	f := newFixture(t, "4.4", false)
	f.expireSession(1)
	f.expectPartition(2, kafka.Brokers{2, 3}, nil)
	f.expectError(f.expandISR(1), kafka.IneligibleReplica)
	f.restartBroker(1, false)
	f.expectError(f.expandISR(1), kafka.None)
	f.expectPartition(2, kafka.Brokers{2, 3, 1}, nil)
	f.electPreferredLeaders()
	f.expectPartition(1, kafka.Brokers{2, 3, 1}, nil)
}

func TestElectionAfterEveryReplicaWasFenced(t *testing.T) {
	const noLeader = kafka.NoBroker
	for name, c := range map[string]struct {
		kafkaVersion                   string
		uncleanElection, cleanShutdown bool
		restarted, leader              kafka.BrokerID
		isr, elr                       kafka.Brokers
	}{
		"eligible leader replica":       {kafkaVersion: "4.4", restarted: 2, cleanShutdown: true, leader: 2, isr: kafka.Brokers{2}, elr: kafka.Brokers{1}},
		"unclean shutdown leaves ELR":   {kafkaVersion: "4.4", restarted: 1, leader: noLeader, elr: kafka.Brokers{2}},
		"replica outside ELR":           {kafkaVersion: "4.4", restarted: 3, cleanShutdown: true, leader: noLeader, elr: kafka.Brokers{1, 2}},
		"unclean election":              {kafkaVersion: "4.4", restarted: 3, uncleanElection: true, leader: 3, isr: kafka.Brokers{3}},
		"last ISR member without ELR":   {kafkaVersion: "3.6", restarted: 1, leader: 1, isr: kafka.Brokers{1}},
		"former ISR member without ELR": {kafkaVersion: "3.6", restarted: 2, cleanShutdown: true, leader: noLeader, isr: kafka.Brokers{1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.kafkaVersion, c.uncleanElection)
			f.expireSession(3)
			f.expireSession(2)
			f.expireSession(1)
			f.restartBroker(c.restarted, c.cleanShutdown)
			f.expectPartition(c.leader, c.isr, c.elr)
		})
	}
}

func TestLastKnownLeaderIsElectedWhenISRAndELRAreEmpty(t *testing.T) {
	f := newFixture(t, "4.4", false)
	f.expireSession(1)
	f.expireSession(2)
	f.expireSession(3)
	f.restartBroker(2, false)
	f.expectPartition(kafka.NoBroker, nil, kafka.Brokers{3})
	f.restartBroker(3, false)
	f.expectPartition(3, kafka.Brokers{3}, nil)
}

func TestControlledShutdownWaitsForMetadataPropagation(t *testing.T) {
	f := newFixture(t, "4.4", false)
	f.sendHeartbeat(1, true)
	f.expectPartition(2, kafka.Brokers{2, 3}, nil)
	for _, b := range []kafka.BrokerID{2, 3} {
		if f.sendHeartbeat(1, true) {
			t.Fatalf("ShouldShutDown is set before %v has the new metadata", b)
		}
		f.sendHeartbeat(b, false)
	}
	if !f.sendHeartbeat(1, true) || !f.Image().Broker(1).Fenced {
		t.Errorf("broker 1: Fenced = %t, expected ShouldShutDown and Fenced after every active broker has the new metadata", f.Image().Broker(1).Fenced)
	}
}

func TestRegistrationInvalidatesThePreviousEpoch(t *testing.T) {
	f := newFixture(t, "4.4", false)
	request := &kafka.BrokerRegistration{Broker: 1, Incarnation: 1}
	f.expectError(f.registerBroker(request), kafka.DuplicateBrokerRegistration)
	f.expireSession(1)
	f.expectError(f.registerBroker(request), kafka.None)
	f.publishImage()
	epoch := request.Reply.Epoch
	f.expectError(f.registerBroker(request), kafka.None)
	if request.Reply.Epoch != epoch {
		t.Errorf("a retried registration changed the epoch from %d to %d", epoch, request.Reply.Epoch)
	}
	f.expectError(f.processHeartbeat(&kafka.BrokerHeartbeat{Broker: 1}), kafka.StaleBrokerEpoch)

	lagging := &kafka.BrokerHeartbeat{Broker: 1, Epoch: epoch, MetadataOffset: epoch - 1}
	f.expectError(f.processHeartbeat(lagging), kafka.None)
	if !lagging.Reply.Fenced {
		t.Errorf("Reply.Fenced = false for MetadataOffset %d, expected true below broker epoch %d", lagging.MetadataOffset, epoch)
	}
}

// checkTransition returns the invariant that the step from previous to the current state violates, or "".
func (f *fixture) checkTransition(previous *kafka.PartitionState) string {
	p := f.partitionState()
	hasNewLeader := p.Leader != previous.Leader
	wasCandidate := previous.ISR.Has(p.Leader) || previous.ELR.Has(p.Leader) || previous.LastKnownLeader == p.Leader
	switch {
	case p.Leader != kafka.NoBroker && (!p.ISR.Has(p.Leader) || !f.Image().Broker(p.Leader).IsActive()):
		return "the leader is an active member of the ISR"
	case p.Leader != kafka.NoBroker && !wasCandidate:
		return "elections are clean"
	case hasNewLeader && p.LeaderEpoch <= previous.LeaderEpoch:
		return "a change of leader increments the leader epoch"
	case (hasNewLeader || !slices.Equal(p.ISR, previous.ISR)) && p.PartitionEpoch <= previous.PartitionEpoch:
		return "every change increments the partition epoch"
	case slices.ContainsFunc(p.ELR, p.ISR.Has):
		return "the ISR and the ELR are disjoint"
	case len(p.ISR) >= p.MinISR() && len(p.ELR) > 0:
		return "the ELR is empty at min.insync.replicas"
	}
	return ""
}

func TestInvariantsHoldUnderRandomFailures(t *testing.T) {
	operations := rapid.SliceOfN(rapid.IntRange(0, 5), 30, 30)
	electionCount := 0
	for seed := range 200 {
		f := newFixture(t, []string{"3.6", "4.4"}[seed%2], false)
		for step, code := range operations.Example(seed) {
			b, isVariant := kafka.BrokerID(code%3+1), code >= 3
			image, previous := f.Image(), f.partitionState()
			formatImage := func() string { return fmt.Sprintf("%#v %#v", image.Brokers, *image.Topic("t").Partitions[0]) }
			published := formatImage()
			switch {
			case image.Broker(b).Fenced:
				f.restartBroker(b, isVariant)
			case isVariant && previous.Leader != kafka.NoBroker && !previous.ISR.Has(b):
				f.expectError(f.expandISR(b), kafka.None)
			default:
				f.expireSession(b)
			}
			if invariant := f.checkTransition(previous); invariant != "" {
				t.Fatalf("seed %d, step %d: %#v became %#v, which violates: %s", seed, step, *previous, *f.partitionState(), invariant)
			}
			if formatImage() != published {
				t.Fatalf("seed %d, step %d: a published image was modified", seed, step)
			}
			if f.partitionState().Leader != previous.Leader {
				electionCount++
			}
		}
	}
	if electionCount == 0 {
		t.Error("electionCount = 0, expected at least one leader change")
	}
}
