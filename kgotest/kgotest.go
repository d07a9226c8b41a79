// Package kgotest tests a service that is written with franz-go against a
// simulated, replicated Kafka with injected faults.
//
// The service's own kgo clients connect in memory, inside testing/synctest, so
// minutes of timeouts take milliseconds. The test feeds it input, starts, kills
// and duplicates its instances, and checks its output for exactly-once.
//
// Run such tests with go test -tags synctests, which franz-go needs there.
// docs/franz-go.md is the manual. Package servicetest, on which this one is built,
// tests services of other shapes.
package kgotest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/servicetest"
	"github.com/txnsim/txnsim/sim"
)

// Service is a program that turns the records of one topic into records of others.
type Service struct {
	// Run runs one instance until ctx ends. If it returns before that, with an
	// error or without, it is started again a second later.
	Run func(ctx context.Context, in Instance) error

	// Input is the topic that the test feeds, and Outputs are those that the service writes.
	Input   string
	Outputs []string

	// Record builds the nth input, counted from 1. Its key, value and headers are
	// used. By default the value is n in decimal, and there are workload.keys keys.
	Record func(n int) *kgo.Record
	// Source returns the n of the input that an output derives from, or 0 for a
	// record that is not to be counted. An input must get one output, or one in
	// each of several topics.
	Source func(output *kgo.Record) (n int)
	// Skips, if set, reports the inputs that are expected to have no output.
	Skips func(n int) bool

	// Settings override those of a safe cluster. workload.consumers is the number of instances.
	Settings txnsim.Settings
	// Accept names defects of Kafka to simulate as fixed, besides those that the scenario consume-transform-produce accepts.
	Accept []string
	// Expect is exactly-once and live by default.
	Expect []txnsim.Guarantee
}

// Instance holds the identity and connection parameters of one start of a service.
type Instance struct {
	// Name is service-1, service-2 and so on. It stays the same across restarts,
	// and a zombie shares it with its replacement, so it can be a transactional id.
	Name string
	// Options connect a client to the cluster. Pass them to every kgo client,
	// after any seed brokers or dialer of the service's own.
	Options []kgo.Opt
}

// Check runs 1,000 fault schedules, or the number that -rapid.checks sets, and fails
// the test with the story of the first violation. As in [txnsim.Check], that is
// shrunk and saved under testdata/txnsim, and replayed first by later tests.
func Check(t *testing.T, s Service) {
	t.Helper()
	scenario := servicetest.NewScenario(t, s.newSystem(t))
	scenario.Protocol.Name = "kgotest" // as in the counterexamples that users have saved
	txnsim.Check(t, scenario)
}

// Play runs one explicit schedule of faults, and fails the test unless they all
// fire and the service satisfies its guarantees.
func Play(t *testing.T, s Service, faults ...sim.Fault) {
	t.Helper()
	servicetest.Play(t, s.newSystem(t), faults...)
}

// Explore searches as Check does, but returns the verdict and saves nothing. Use
// it to test that a defect is detected. Workers defaults to 1, since the
// instances of different runs share the test's memory.
func Explore(t *testing.T, s Service, o txnsim.Options) *txnsim.Report {
	t.Helper()
	return servicetest.Explore(t, s.newSystem(t), o)
}

func (s Service) newSystem(t *testing.T) servicetest.System {
	t.Helper()
	if err := s.validateFields(); err != nil {
		t.Fatal("kgotest:", err)
	}
	run := func(ctx context.Context, in servicetest.Instance) error {
		return s.Run(ctx, Instance{Name: in.Name, Options: NewOptions(in)})
	}
	system := servicetest.System{
		Client:   servicetest.FranzGo,
		Services: []servicetest.Service{{Run: run, Inputs: []string{s.Input}, Outputs: s.Outputs, Skips: s.Skips}},
		Source:   func(output servicetest.Record) int { return s.Source(toKgoRecord(output)) },
		Settings: s.Settings, Accept: s.Accept, Expect: s.Expect,
	}
	if s.Record != nil {
		system.Record = func(n int) servicetest.Record { return fromKgoRecord(s.Record(n)) }
	}
	return system
}

func toKgoRecord(r servicetest.Record) *kgo.Record {
	record := &kgo.Record{Topic: r.Topic, Partition: r.Partition, Timestamp: r.Timestamp, Key: r.Key, Value: r.Value}
	for _, h := range r.Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader(h))
	}
	return record
}

func fromKgoRecord(r *kgo.Record) servicetest.Record {
	record := servicetest.Record{Key: r.Key, Value: r.Value}
	for _, h := range r.Headers {
		record.Headers = append(record.Headers, servicetest.Header(h))
	}
	return record
}

func (s Service) validateFields() error {
	switch {
	case s.Run == nil:
		return errors.New("Service.Run must not be nil")
	case s.Source == nil:
		return errors.New("Service.Source must not be nil: it maps each output to its input")
	case s.Input == "" || len(s.Outputs) == 0:
		return fmt.Errorf("Service.Input and Service.Outputs must not be empty, got Input=%q and Outputs=%q", s.Input, s.Outputs)
	case slices.Contains(s.Outputs, s.Input):
		return fmt.Errorf("topic %q cannot be both the Input and one of the Outputs", s.Input)
	}
	return nil
}
