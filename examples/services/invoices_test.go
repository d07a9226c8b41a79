//go:build synctests

package services

import (
	"context"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/rcrowley/go-metrics"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/examples/services/invoices"
	"github.com/txnsim/txnsim/servicetest"
	"github.com/txnsim/txnsim/sim"
)

// sarama's meters share a goroutine that never ends.
func init() { metrics.UseNilMetrics = true }

func newInvoicesSystem(runInvoices func(context.Context, []string, *sarama.Config) error) servicetest.System {
	run := func(ctx context.Context, in servicetest.Instance) error {
		config := invoices.NewConfig()
		config.Net.Proxy.Enable, config.Net.Proxy.Dialer = true, in
		return runInvoices(ctx, in.Brokers, config)
	}
	service := servicetest.Service{Run: run, Inputs: []string{invoices.InputTopic}, Outputs: []string{invoices.OutputTopic}}
	return servicetest.System{
		Client: servicetest.Sarama, Services: []servicetest.Service{service}, Source: parseRecordNumber,
		Accept: []string{"late-end-txn"}, // see TestSaramaIsExposedToLateEndTxn
	}
}

func TestInvoices(t *testing.T) {
	t.Run("correct", func(t *testing.T) { requirePass(t, newInvoicesSystem(invoices.Run)) })
	t.Run("read-uncommitted", func(t *testing.T) {
		system := newInvoicesSystem(invoices.RunWithReadUncommitted)
		requireViolation(t, system)
		requireStory(t, system, nil, checker.OrphanEffect, "with the sarama client")
	})
	t.Run("separate-offset-commit", func(t *testing.T) {
		system := newInvoicesSystem(invoices.RunWithSeparateOffsetCommit)
		requireViolation(t, system)
		requireStory(t, system, newCrashFaults("EndTxn", 1), checker.DuplicateEffect, "took effect twice")
	})
}

// sarama has only transaction protocol v1, and always retries an EndTxn after a network error. So on
// any Kafka release the first attempt can arrive late and commit the next transaction (KAFKA-17754).
func TestSaramaIsExposedToLateEndTxn(t *testing.T) {
	system := newInvoicesSystem(invoices.Run)
	system.Settings = txnsim.Settings{"workload.consumers": "1", "workload.partitions": "1"}
	faults := []sim.Fault{
		{Kind: sim.Hold, On: &sim.Trigger{Event: "EndTxn"}, For: 35 * time.Second}, // longer than Net.ReadTimeout
		{Kind: sim.Crash, Target: sim.Sender, On: &sim.Trigger{Event: "AddOffsetsToTxn", Nth: 2}, For: 10 * time.Second},
	}
	servicetest.Play(t, system, faults...)
	system.Accept = nil
	requireStory(t, system, faults, checker.AbortedRead, "but ends transaction")
}
