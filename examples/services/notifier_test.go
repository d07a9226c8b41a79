//go:build synctests

package services

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/examples/services/notifier"
	"github.com/txnsim/txnsim/servicetest"
)

func newNotifierSystem(runNotifier func(notifier.Service, context.Context) error) servicetest.System {
	run := func(ctx context.Context, in servicetest.Instance) error {
		notify := func(_ context.Context, value []byte) error {
			n, err := strconv.Atoi(string(value))
			if err != nil {
				return err
			}
			time.Sleep(time.Duration(n%4) * 50 * time.Millisecond) // the latency of a mail server
			return in.ReportEffect(n)
		}
		dialer := &kafka.Dialer{Timeout: 10 * time.Second, DialFunc: in.DialContext}
		return runNotifier(notifier.Service{Brokers: in.Brokers, Dialer: dialer, Notify: notify}, ctx)
	}
	return servicetest.System{
		Client:   servicetest.KafkaGo,
		Services: []servicetest.Service{{Run: run, Inputs: []string{notifier.Topic}}},
		Settings: txnsim.Settings{"app.input": "plain"}, // see TestKafkaGoReturnsAbortedRecords
		Expect:   []txnsim.Guarantee{txnsim.NoLoss, txnsim.Live},
	}
}

func TestNotifier(t *testing.T) {
	t.Run("correct", func(t *testing.T) { requirePass(t, newNotifierSystem(notifier.Service.Run)) })
	t.Run("read-message", func(t *testing.T) {
		system := newNotifierSystem(notifier.Service.RunWithReadMessage)
		requireViolation(t, system)
		requireStory(t, system, newCrashFaults("OffsetCommit", 1), checker.Unprocessed, "without having processed that record")
	})
	t.Run("concurrently", func(t *testing.T) {
		system := newNotifierSystem(notifier.Service.RunConcurrently)
		requireViolation(t, system)
		requireStory(t, system, newCrashFaults("OffsetCommit", 2), checker.Unprocessed, "without having processed that record")
	})
}

// Even with ReadCommitted, kafka-go returns transaction markers and the records of aborted transactions.
func TestKafkaGoReturnsAbortedRecords(t *testing.T) {
	var markerCount atomic.Int64
	system := newNotifierSystem(func(service notifier.Service, ctx context.Context) error {
		notify := service.Notify
		service.Notify = func(ctx context.Context, value []byte) error {
			if value[0] == 0 { // the version of a marker, whereas an input begins with a digit
				markerCount.Add(1)
				return nil
			}
			return notify(ctx, value)
		}
		return service.Run(ctx)
	})
	system.Settings = txnsim.Settings{"app.input": "transactional"}
	system.Expect = []txnsim.Guarantee{txnsim.Atomic}
	requireStory(t, system, nil, checker.OrphanEffect, "with the kafka-go client")
	if markerCount.Load() == 0 {
		t.Error("the Reader returned 0 markers, expected at least 1")
	}
}
