//go:build synctests

package servicetest_test

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/kgotest"
	"github.com/txnsim/txnsim/servicetest"
	"github.com/txnsim/txnsim/sim"
)

func parseRecordNumber(r servicetest.Record) int {
	n, _ := strconv.Atoi(string(r.Value))
	return n
}

func newSystem(services ...servicetest.Service) servicetest.System {
	return servicetest.System{Client: servicetest.FranzGo, Services: services, Source: parseRecordNumber, Settings: txnsim.Settings{"workload.records": "30"}}
}

// runProcessor consumes inputs, and produces the results of transform in transactions.
func runProcessor(ctx context.Context, in servicetest.Instance, inputs []string, transform func(*kgo.Record) []*kgo.Record) error {
	session, err := kgo.NewGroupTransactSession(append(kgotest.NewOptions(in), kgo.TransactionalID(in.Name), kgo.ConsumerGroup(inputs[0]), kgo.ConsumeTopics(inputs...),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ConsumeResetOffset(kgo.NoResetOffset().AtStart()))...)
	if err != nil {
		return err
	}
	defer session.Close()
	for err == nil {
		var outputs []*kgo.Record
		fetches := session.PollFetches(ctx)
		fetches.EachRecord(func(r *kgo.Record) { outputs = append(outputs, transform(r)...) })
		err = cmp.Or(fetches.Err(), session.Begin())
		if err == nil {
			_, err = session.End(ctx, session.ProduceSync(ctx, outputs...).FirstErr() == nil)
		}
	}
	return err
}

// newCopier returns a service that copies every input but the one with the value dropped.
func newCopier(name string, inputs []string, output, dropped string) servicetest.Service {
	return servicetest.Service{Name: name, Inputs: inputs, Outputs: []string{output}, Run: func(ctx context.Context, in servicetest.Instance) error {
		return runProcessor(ctx, in, inputs, func(r *kgo.Record) []*kgo.Record {
			if string(r.Value) == dropped {
				return nil
			}
			return []*kgo.Record{{Topic: output, Key: r.Key, Value: r.Value}}
		})
	}}
}

// newProducer returns a service that produces every request but dropped, which it only acknowledges.
func newProducer(dropped int) servicetest.Service {
	return servicetest.Service{ServesRequests: true, Outputs: []string{"out"}, Run: func(ctx context.Context, in servicetest.Instance) error {
		client, err := kgo.NewClient(kgotest.NewOptions(in)...)
		if err != nil {
			return err
		}
		defer client.Close()
		return in.ServeRequests(ctx, func(n int) error {
			if n == dropped {
				return nil
			}
			return client.ProduceSync(ctx, &kgo.Record{Topic: "out", Value: []byte(strconv.Itoa(n))}).FirstErr()
		})
	}}
}

// newConsumer returns a service that reports an effect for every input, and two for repeated.
func newConsumer(repeated string) servicetest.Service {
	return servicetest.Service{Inputs: []string{"in"}, InstanceCount: 1, Run: func(ctx context.Context, in servicetest.Instance) error {
		return runProcessor(ctx, in, []string{"in"}, func(r *kgo.Record) []*kgo.Record {
			n, _ := strconv.Atoi(string(r.Value))
			if in.ReportEffect(n) == nil && string(r.Value) == repeated {
				_ = in.ReportEffect(n)
			}
			return nil
		})
	}}
}

// newVolatileCounter returns a system whose one instance keeps its count only in memory.
func newVolatileCounter() servicetest.System {
	run := func(ctx context.Context, in servicetest.Instance) error {
		count := 0
		return runProcessor(ctx, in, []string{"in"}, func(*kgo.Record) []*kgo.Record {
			count++
			return []*kgo.Record{{Topic: "counts", Key: []byte("total"), Value: []byte(strconv.Itoa(count))}}
		})
	}
	system := newSystem(servicetest.Service{Run: run, InstanceCount: 1, Inputs: []string{"in"}, Outputs: []string{"counts"}, Aggregates: true})
	system.Invariant = func(state servicetest.State) error {
		counts, expected := state.ListRecords("counts"), len(state.ListRecords("in"))
		if len(counts) == 0 || parseRecordNumber(counts[len(counts)-1]) != expected {
			return servicetest.WithRecords(fmt.Errorf("the last count is not %d", expected), counts[max(len(counts)-1, 0):]...)
		}
		return nil
	}
	return system
}

func TestCorrectServicesPassUnderFaults(t *testing.T) {
	for name, system := range map[string]servicetest.System{
		"producer":             newSystem(newProducer(0)),
		"two inputs and chain": newSystem(newCopier("first", []string{"a", "b"}, "middle", ""), newCopier("second", []string{"middle"}, "out", "")),
	} {
		t.Run(name, func(t *testing.T) {
			var setUpCount atomic.Int64
			system.SetUp = func() error {
				setUpCount.Add(1)
				return nil
			}
			report := servicetest.Explore(t, system, txnsim.Options{Runs: 10})
			if report.Verdict != txnsim.OK || report.Stats.FaultsFired == 0 || setUpCount.Load() < 10 {
				t.Errorf("expected fired faults, no violation and 10 calls of SetUp, got %d calls and %v", setUpCount.Load(), report)
			}
		})
	}
}

func TestConsumerAndCounterPassWithoutFaults(t *testing.T) {
	servicetest.Play(t, newSystem(newConsumer("")))
	servicetest.Play(t, newVolatileCounter())
}

func TestIncorrectServicesYieldAnomalies(t *testing.T) {
	crash := sim.Fault{Kind: sim.Crash, Target: "service-1", On: &sim.Trigger{Event: "EndTxn", Reply: true}, For: time.Second}
	for _, c := range []struct {
		name   string
		system servicetest.System
		faults []sim.Fault
		kind   checker.Kind
		text   string
	}{
		{"producer drops a request", newSystem(newProducer(7)), nil, checker.Unprocessed, "incoming requests"},
		{"consumer repeats an effect", newSystem(newConsumer("7")), nil, checker.DuplicateEffect, "record 7 "},
		{"second input is dropped", newSystem(newCopier("first", []string{"a", "b"}, "out", "8")), nil, checker.Unprocessed, "(b-"},
		{"second stage drops", newSystem(newCopier("first", []string{"a"}, "middle", ""), newCopier("second", []string{"middle"}, "out", "7")), nil, checker.Unprocessed, "(middle-"},
		{"counter loses its state", newVolatileCounter(), []sim.Fault{crash}, txnsim.BrokenInvariant, "the last count is not"},
	} {
		t.Run(c.name, func(t *testing.T) {
			simulator, err := txnsim.New(servicetest.NewScenario(t, c.system))
			if err != nil {
				t.Fatal(err)
			}
			report, err := simulator.Replay(txnsim.Schedule{Faults: c.faults})
			if err != nil {
				t.Fatal(err)
			}
			if report.Verdict != txnsim.Violated || report.Counterexample.Anomaly.Kind != c.kind || !strings.Contains(report.Counterexample.Anomaly.Text, c.text) {
				t.Errorf("expected %s and %q, got %v", c.kind, c.text, report)
			}
		})
	}
}
