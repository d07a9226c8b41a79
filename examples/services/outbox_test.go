//go:build synctests

package services

import (
	"context"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/examples/services/outbox"
	"github.com/txnsim/txnsim/kgotest"
	"github.com/txnsim/txnsim/servicetest"
	"github.com/txnsim/txnsim/servicetest/pgtest"
)

func newOutboxService(placeOrder func(outbox.Service, context.Context, int) error, runRelay func(outbox.Service, context.Context)) servicetest.Service {
	run := func(ctx context.Context, in servicetest.Instance) error {
		pool, err := openPool(ctx, in)
		if err != nil {
			return err
		}
		defer pool.Close()
		producer, err := kgo.NewClient(kgotest.NewOptions(in)...)
		if err != nil {
			return err
		}
		defer producer.Close()
		service := outbox.Service{Database: pool, Producer: producer}
		var relay sync.WaitGroup
		defer relay.Wait()
		relay.Go(func() { runRelay(service, ctx) })
		return in.ServeRequests(ctx, func(n int) error { return placeOrder(service, ctx, n) })
	}
	return servicetest.Service{Name: "shop", Run: run, ServesRequests: true, Outputs: []string{outbox.Topic}}
}

var (
	orderRows  = pgtest.Effects{Service: "shop", Table: "orders", Query: "SELECT id FROM orders"}
	outboxRows = pgtest.Watch{Table: "outbox", Query: "SELECT order_id FROM outbox", IsKeyedByInput: true}
)

func TestOutbox(t *testing.T) {
	database := pgtest.New(t, pgtest.Options{Schema: outbox.Schema, Effects: []pgtest.Effects{orderRows}, Watches: []pgtest.Watch{outboxRows}})
	newSystem := func(service servicetest.Service) servicetest.System {
		return servicetest.System{
			Client: servicetest.FranzGo, Services: []servicetest.Service{service}, Database: database, Source: parseRecordNumber,
			AtomicSets: [][]string{{orderRows.Table, outbox.Topic}},
			Expect:     []txnsim.Guarantee{txnsim.NoLoss, txnsim.Atomic, txnsim.Live}, // an outbox may repeat an event
		}
	}
	t.Run("correct", func(t *testing.T) {
		requirePass(t, newSystem(newOutboxService(outbox.Service.PlaceOrder, outbox.Service.RunRelay)))
	})
	t.Run("dual-write", func(t *testing.T) {
		system := newSystem(newOutboxService(outbox.Service.PlaceOrderWithDualWrite, outbox.Service.RunRelay))
		requireViolation(t, system)
		requireStory(t, system, newCrashFaults("INSERT", 1), checker.TornTransaction, "to table orders")
	})
	t.Run("relay-without-transaction", func(t *testing.T) {
		system := newSystem(newOutboxService(outbox.Service.PlaceOrder, outbox.Service.RunRelayWithoutTransaction))
		requireViolation(t, system)
		faults := append(newCrashFaults("DELETE", 1), newCrashFaults("DELETE", 2)...) // of both relays
		requireStory(t, system, faults, checker.TornTransaction, "commits the deletion of row outbox[")
	})
}
