//go:build synctests

package services

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/examples/services/ledger"
	"github.com/txnsim/txnsim/examples/services/outbox"
	"github.com/txnsim/txnsim/kgotest"
	"github.com/txnsim/txnsim/servicetest"
	"github.com/txnsim/txnsim/servicetest/pgtest"
	"github.com/txnsim/txnsim/sim"
)

type ledgerFunc func(context.Context, *pgxpool.Pool, ...kgo.Opt) error

func newLedgerSystem(database *pgtest.Database, runLedger ledgerFunc) servicetest.System {
	run := func(ctx context.Context, in servicetest.Instance) error {
		pool, err := openPool(ctx, in)
		if err != nil {
			return err
		}
		defer pool.Close()
		return runLedger(ctx, pool, kgotest.NewOptions(in)...)
	}
	service := servicetest.Service{Name: "ledger", Run: run, Inputs: []string{ledger.Topic}}
	return servicetest.System{Client: servicetest.FranzGo, Services: []servicetest.Service{service}, Database: database}
}

var entryRows = pgtest.Effects{Service: "ledger", Table: "entries", Query: "SELECT order_id FROM entries"}

func TestLedger(t *testing.T) {
	database := pgtest.New(t, pgtest.Options{Schema: ledger.Schema, Effects: []pgtest.Effects{entryRows}})
	t.Run("correct", func(t *testing.T) { requirePass(t, newLedgerSystem(database, ledger.Run)) })
	t.Run("without-transaction", func(t *testing.T) {
		system := newLedgerSystem(database, ledger.RunWithoutTransaction)
		requireViolation(t, system)
		requireStory(t, system, newCrashFaults("INSERT", 1), checker.Unprocessed, "INSERT INTO inbox", "(past record")
	})
	t.Run("check-then-insert", func(t *testing.T) {
		system := newLedgerSystem(database, ledger.RunCheckThenInsert)
		requireViolation(t, system)
		hold := sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "INSERT"}, For: 2 * time.Minute}
		requireStory(t, system, []sim.Fault{hold}, checker.DuplicateEffect, "to table entries")
	})
}

// The outbox repeats events and the ledger ignores the repeats, so the chain is exactly-once.
func TestOutboxAndLedgerChain(t *testing.T) {
	database := pgtest.New(t, pgtest.Options{Schema: outbox.Schema + ";" + ledger.Schema, Effects: []pgtest.Effects{orderRows, entryRows}})
	system := newLedgerSystem(database, ledger.Run)
	system.Services = append(system.Services, newOutboxService(outbox.Service.PlaceOrder, outbox.Service.RunRelay))
	system.Source = parseRecordNumber
	system.AtomicSets = [][]string{{orderRows.Table, outbox.Topic}}
	requirePass(t, system)
}
