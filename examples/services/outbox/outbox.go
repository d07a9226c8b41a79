// Package outbox stores orders in PostgreSQL, and publishes an event for each at least once
// through a transactional outbox. It uses pgx and franz-go.
package outbox

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Schema creates the service's tables.
const Schema = `CREATE TABLE orders (id int PRIMARY KEY); CREATE TABLE outbox (order_id int NOT NULL)`

// Topic gets the id of each order in decimal.
const Topic = "order-events"

const (
	operationTimeout = 10 * time.Second
	relayInterval    = 2 * time.Second
)

// Service accepts orders. Several instances may share one database.
type Service struct {
	Database *pgxpool.Pool
	Producer *kgo.Client
}

// PlaceOrder commits an order together with its outbox row.
func (s Service) PlaceOrder(ctx context.Context, id int) error {
	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()
	return pgx.BeginFunc(ctx, s.Database, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "INSERT INTO orders VALUES ($1)", id); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "INSERT INTO outbox VALUES ($1)", id)
		return err
	})
}

// RunRelay publishes the outbox until ctx ends.
func (s Service) RunRelay(ctx context.Context) {
	runPeriodically(ctx, func(ctx context.Context) error {
		// The deletion commits only after Kafka has acknowledged the events.
		return pgx.BeginFunc(ctx, s.Database, func(tx pgx.Tx) error {
			rows, _ := tx.Query(ctx, deleteOutboxRows)
			return s.publishRows(ctx, rows)
		})
	})
}

const deleteOutboxRows = "DELETE FROM outbox RETURNING order_id"

func runPeriodically(ctx context.Context, attempt func(context.Context) error) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(relayInterval):
		}
		attemptCtx, cancel := context.WithTimeout(ctx, operationTimeout)
		_ = attempt(attemptCtx) // the next attempt is the retry
		cancel()
	}
}

func (s Service) publishRows(ctx context.Context, rows pgx.Rows) error {
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int])
	if err != nil {
		return err
	}
	return s.publishEvents(ctx, ids...)
}

func (s Service) publishEvents(ctx context.Context, ids ...int) error {
	var events []*kgo.Record
	for _, id := range ids {
		events = append(events, &kgo.Record{Topic: Topic, Value: []byte(strconv.Itoa(id))})
	}
	return s.Producer.ProduceSync(ctx, events...).FirstErr()
}
