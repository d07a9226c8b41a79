package consumer_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

const second = time.Second

// The settings that select each membership protocol.
var (
	eager       = app.Settings{}
	cooperative = app.Settings{"consumer.partition.assignment.strategy": "cooperative-sticky"}
	kip848      = app.Settings{"consumer.group.protocol": "consumer"}
)

func forEachProtocol(t *testing.T, test func(*testing.T, app.Settings)) {
	t.Run("eager", func(t *testing.T) { test(t, eager) })
	t.Run("cooperative", func(t *testing.T) { test(t, cooperative) })
	t.Run("kip848", func(t *testing.T) { test(t, kip848) })
}

// fixture is a cluster with the topics t and u, of two partitions each, and the processes
// that the test controls.
type fixture struct {
	*testing.T
	*cluster.Cluster
	consumers     []*testConsumer
	consumerCount int
	helper        *testConsumer
}

// testConsumer is a process that runs the test's calls, and polls between them if isPolling
// is set.
type testConsumer struct {
	*app.Consumer
	s             *fixture
	p             *app.Process
	pendingCall   func()
	isPolling     bool
	polledValues  []string // the values of the polled records
	listenerCalls []string // the listener callbacks, in order
	err           error    // the Poll error that cleared isPolling
}

func newFixture(t *testing.T, settings ...app.Settings) *fixture {
	t.Helper()
	cfg, err := config.Parse(app.Settings{
		"topic.replication.factor": "3", "workload.partitions": "2", "consumer.auto.offset.reset": "earliest", "consumer.enable.auto.commit": "false",
	}.With(settings...))
	requireNoError(t, err)
	s := &fixture{T: t, Cluster: cluster.New(sim.New(1), cfg)}
	recorder := &history.Recorder{}
	t.Cleanup(s.World.Close)
	recorder.Reset(s.World)
	for range 6 {
		s.consumers = append(s.consumers, &testConsumer{s: s})
	}
	_, err = apphost.LaunchDeployment(s.Cluster, recorder, "test", func(state *apphost.Deployment) {
		d := (*app.Deployment)(state)
		d.Topics("t", "u")
		d.Start("consumer", len(s.consumers), func(p *app.Process) error { return s.consumers[p.Index].runLoop(p) })
	})
	requireNoError(t, err)
	s.helper = s.allocateConsumer()
	return s
}

func (a *testConsumer) runLoop(p *app.Process) error {
	for a.p = p; ; {
		switch {
		case a.pendingCall != nil:
			a.pendingCall()
			a.pendingCall = nil
		case a.isPolling:
			_, a.err = a.pollAndRecord(200 * time.Millisecond)
			a.isPolling = a.isPolling && a.err == nil
		default:
			p.Sleep(200 * time.Millisecond)
		}
	}
}

func (a *testConsumer) pollAndRecord(timeout time.Duration) ([]app.Record, error) {
	records, err := a.Poll(timeout)
	for _, r := range records {
		a.polledValues = append(a.polledValues, r.Value)
	}
	return records, err
}

func (s *fixture) allocateConsumer() *testConsumer {
	s.consumerCount++
	return s.consumers[s.consumerCount-1]
}

func (s *fixture) runFor(d time.Duration) {
	s.Helper()
	s.World.RunUntil(s.World.Now() + d)
	requireNoError(s.T, s.World.Failure())
}

// runCall runs call in the consumer's process and returns its error.
func (a *testConsumer) runCall(call func() error) (err error) {
	a.s.Helper()
	a.pendingCall = func() { err = call() }
	for deadline := a.s.World.Now() + 10*time.Minute; a.pendingCall != nil; a.s.runFor(time.Millisecond) {
		if a.s.World.Now() > deadline {
			a.s.Fatal("the call did not return within 10 minutes of simulated time")
		}
	}
	return err
}

func (a *testConsumer) requireCallSuccess(call func() error) {
	a.s.Helper()
	requireNoError(a.s.T, a.runCall(call))
}

func (a *testConsumer) closeConsumer() {
	a.isPolling = false
	a.requireCallSuccess(func() error { a.Close(); return nil })
}

// pollUntilRecords polls until there are records.
func (a *testConsumer) pollUntilRecords() (records []app.Record) {
	a.s.Helper()
	a.requireCallSuccess(func() (err error) {
		for deadline := a.p.Now() + 2*time.Minute; err == nil && records == nil && a.p.Now() < deadline; {
			records, err = a.pollAndRecord(second)
		}
		return err
	})
	return records
}

func (a *testConsumer) node() *sim.Node { return a.s.World.Node(a.p.Name) }

// pauseProcess is a listener callback that pauses the process and never returns.
func (a *testConsumer) pauseProcess([]app.TopicPartition) {
	a.node().Pause()
	a.p.Sleep(1)
}

func (a *testConsumer) formatAssignment() string { return fmt.Sprint(a.Assignment()) }

func (a *testConsumer) generation() int32 { return a.GroupMetadata().Generation }

// drainListenerCalls returns and clears the recorded listener calls, omitting empty
// assignments.
func (a *testConsumer) drainListenerCalls() string {
	calls := slices.DeleteFunc(a.listenerCalls, func(s string) bool { return s == "assigned []" })
	a.listenerCalls = nil
	return strings.Join(calls, ", ")
}

func parseSettings(pairs []string) app.Settings {
	overrides := app.Settings{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		overrides[key] = value
	}
	return overrides
}

// newAssignedConsumer returns a consumer with the manual assignment t-0.
func (s *fixture) newAssignedConsumer(overrides ...string) *testConsumer {
	a := s.allocateConsumer()
	a.requireCallSuccess(func() error {
		a.Consumer = a.p.Consumer(parseSettings(overrides))
		return a.Assign(t0)
	})
	return a
}

// newMember subscribes to t in the group g, with a listener, and does not poll.
func (s *fixture) newMember(overrides ...string) *testConsumer {
	a := s.allocateConsumer()
	a.subscribeToTopic(overrides...)
	return a
}

func (a *testConsumer) subscribeToTopic(overrides ...string) {
	recordCall := func(label string) func([]app.TopicPartition) {
		return func(partitions []app.TopicPartition) {
			a.listenerCalls = append(a.listenerCalls, fmt.Sprint(label, " ", partitions))
		}
	}
	a.requireCallSuccess(func() error {
		a.Consumer = a.p.Consumer(parseSettings(append(overrides, "group.id=g")))
		a.Listener = app.Listener{Assigned: recordCall("assigned"), Revoked: recordCall("revoked"), Lost: recordCall("lost")}
		return a.Subscribe("t")
	})
}

// rebalanceDuration is longer than any rebalance and shorter than the session timeout.
const rebalanceDuration = 20 * second

// joinGroup creates a member and polls for rebalanceDuration.
func (s *fixture) joinGroup(overrides ...string) *testConsumer {
	a := s.newMember(overrides...)
	a.isPolling = true
	s.runFor(rebalanceDuration)
	return a
}

var t0, t1 = app.TopicPartition{Topic: "t"}, app.TopicPartition{Topic: "t", Partition: 1}

func newOffset(tp app.TopicPartition, offset int64) app.Offset {
	return app.Offset{TopicPartition: tp, Offset: offset}
}

// keys holds, for each of two partitions, a key that hashes to it.
var keys = [2]string{"a", "d"}

func sendValues(p *app.Producer, tp app.TopicPartition, values string) error {
	for value := range strings.FieldsSeq(values) {
		delivery, err := p.Send(app.Record{Topic: tp.Topic, Key: keys[tp.Partition], Value: value})
		if err == nil {
			_, err = delivery.Wait()
		}
		if err != nil {
			return err
		}
		if delivery.Partition() != tp.Partition {
			return fmt.Errorf("key %s maps to partition %d, expected %d", keys[tp.Partition], delivery.Partition(), tp.Partition)
		}
	}
	return nil
}

func (s *fixture) produceValues(tp app.TopicPartition, values string) {
	s.Helper()
	s.helper.requireCallSuccess(func() error {
		p := s.helper.p.Producer(nil)
		defer p.Close()
		return sendValues(p, tp, values)
	})
}

// beginTransaction opens a transaction, with values for t-0.
func (a *testConsumer) beginTransaction(values string) (p *app.Producer) {
	a.s.Helper()
	a.requireCallSuccess(func() error {
		p = a.p.Producer(app.Settings{"transactional.id": a.p.Name, "transaction.timeout.ms": "600000"})
		return errors.Join(p.InitTransactions(), p.BeginTransaction(), sendValues(p, t0, values))
	})
	return p
}

// fetchCommittedOffset returns the offset of the group g, or -1.
func (s *fixture) fetchCommittedOffset(tp app.TopicPartition) int64 {
	s.Helper()
	offsets := []app.Offset{newOffset(tp, -1)}
	s.helper.requireCallSuccess(func() error {
		c := s.helper.p.Consumer(app.Settings{"group.id": "g"})
		defer c.Close()
		found, err := c.Committed(tp)
		copy(offsets, found)
		return err
	})
	return offsets[0].Offset
}

func (s *fixture) findLeader(tp app.TopicPartition) *sim.Node {
	return s.Brokers[s.Image().Topic(tp.Topic).Partitions[tp.Partition].Leader-1]
}

func (s *fixture) findCoordinator() *sim.Node {
	return s.Brokers[s.Image().Leader(s.Image().ComputeCoordinatorPartition(kafka.GroupCoordinator, "g"))-1]
}

// restartBroker stops broker, and restarts it after its partitions have failed over.
func (s *fixture) restartBroker(broker *sim.Node) {
	broker.Exit()
	s.runFor(15 * second)
	broker.Start()
	s.runFor(15 * second)
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireEqual[T comparable](s *fixture, label string, actual, expected T) {
	s.Helper()
	if actual != expected {
		s.Fatalf("%s: got %v, expected %v", label, actual, expected)
	}
}

func (a *testConsumer) requireValues(values string) {
	a.s.Helper()
	requireEqual(a.s, "records", strings.Join(a.polledValues, " "), values)
	a.polledValues = nil
}

func (s *fixture) requireError(actual error, expectedErrors ...error) {
	s.Helper()
	for _, err := range expectedErrors {
		if !errors.Is(actual, err) {
			s.Fatalf("error = %v, expected %v", actual, err)
		}
	}
}
