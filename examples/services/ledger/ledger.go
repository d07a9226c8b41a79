// Package ledger is an idempotent consumer: it writes one ledger entry for each order event,
// however often that is delivered. It uses pgx and franz-go.
package ledger

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Schema creates the service's tables. inbox has the ids of the orders that have been applied.
const Schema = `CREATE TABLE inbox (order_id int PRIMARY KEY); CREATE TABLE entries (order_id int NOT NULL)`

// Topic has the id of each order in decimal.
const Topic = "order-events"

const (
	operationTimeout = 10 * time.Second
	insertInboxRow   = "INSERT INTO inbox VALUES ($1) ON CONFLICT DO NOTHING"
	insertEntry      = "INSERT INTO entries VALUES ($1)"
)

// Run consumes until ctx ends or an operation fails. options must include the seed brokers.
func Run(ctx context.Context, database *pgxpool.Pool, options ...kgo.Opt) error {
	return consumeOrders(ctx, options, func(ctx context.Context, id int) error {
		return pgx.BeginFunc(ctx, database, func(tx pgx.Tx) error {
			// A concurrent insert of the same id makes this one wait for its outcome.
			tag, err := tx.Exec(ctx, insertInboxRow, id)
			if err != nil || tag.RowsAffected() == 0 {
				return err
			}
			_, err = tx.Exec(ctx, insertEntry, id)
			return err
		})
	})
}

// consumeOrders calls apply at least once for each order.
func consumeOrders(ctx context.Context, options []kgo.Opt, apply func(ctx context.Context, id int) error) error {
	client, err := kgo.NewClient(slices.Concat(options, []kgo.Opt{
		kgo.ConsumerGroup("ledger"), kgo.ConsumeTopics(Topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.DisableAutoCommit(),
	})...)
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			id, err := strconv.Atoi(string(record.Value))
			if err != nil {
				return err
			}
			applyCtx, cancel := context.WithTimeout(ctx, operationTimeout)
			err = apply(applyCtx, id)
			cancel()
			if err != nil {
				return err // the next start resumes at the committed offsets
			}
		}
		if err := client.CommitUncommittedOffsets(ctx); err != nil {
			return err
		}
	}
}
