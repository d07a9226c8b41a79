//go:build synctests

package services

import (
	"context"
	"database/sql"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/examples/services/counter"
	"github.com/txnsim/txnsim/kgotest"
	"github.com/txnsim/txnsim/servicetest"
	"github.com/txnsim/txnsim/servicetest/pgtest"
)

func newCounterSystem(database *pgtest.Database, runCounter func(context.Context, *sql.DB, ...kgo.Opt) error) servicetest.System {
	run := func(ctx context.Context, in servicetest.Instance) error {
		config, err := pgx.ParseConfig(in.DatabaseURL)
		if err != nil {
			return err
		}
		config.DialFunc = in.DialContext
		db := stdlib.OpenDB(*config)
		defer db.Close()
		return runCounter(ctx, db, kgotest.NewOptions(in)...)
	}
	return servicetest.System{
		Client:    servicetest.FranzGo,
		Services:  []servicetest.Service{{Name: "counter", Run: run, Inputs: []string{counter.Topic}, Aggregates: true}},
		Database:  database,
		Invariant: func(state servicetest.State) error { return checkCounts(database, state) },
	}
}

// checkCounts compares each partition's checkpoint with its committed records.
func checkCounts(database *pgtest.Database, state servicetest.State) error {
	expectedCounts := map[int32]int{}
	for _, record := range state.ListRecords(counter.Topic) {
		expectedCounts[record.Partition]++
	}
	return database.Inspect(func(ctx context.Context, conn *pgx.Conn) error {
		for partition, expected := range expectedCounts {
			var actual int
			err := conn.QueryRow(ctx, "SELECT coalesce(max(record_count), 0) FROM checkpoints WHERE partition = $1", partition).Scan(&actual)
			if err != nil {
				return err
			}
			if actual != expected {
				err = fmt.Errorf("%s-%d has %d records, but its count is %d", counter.Topic, partition, expected, actual)
				return pgtest.WithRow(servicetest.WithPartition(err, counter.Topic, partition), checkpointRows.Table, partition)
			}
		}
		return nil
	})
}

var checkpointRows = pgtest.Watch{Table: "checkpoints", Query: "SELECT partition, next_offset, record_count FROM checkpoints"}

func TestCounter(t *testing.T) {
	database := pgtest.New(t, pgtest.Options{Schema: counter.Schema, Watches: []pgtest.Watch{checkpointRows}})
	t.Run("correct", func(t *testing.T) { requirePass(t, newCounterSystem(database, counter.Run)) })
	t.Run("without-restore", func(t *testing.T) {
		system := newCounterSystem(database, counter.RunWithoutRestore)
		requireViolation(t, system)
		requireStory(t, system, newCrashFaults("OffsetCommit", 5), txnsim.BrokenInvariant, "but its count is", "is told to resume at", "commits row checkpoints[", "overwriting")
	})
	t.Run("without-offset", func(t *testing.T) {
		system := newCounterSystem(database, counter.RunWithoutOffset)
		requireViolation(t, system)
		requireStory(t, system, newCrashFaults("INSERT", 5), txnsim.BrokenInvariant, "but its count is", "commits row checkpoints[", "overwriting")
	})
}
