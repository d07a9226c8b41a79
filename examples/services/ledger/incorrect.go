package ledger

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/twmb/franz-go/pkg/kgo"
)

// RunWithoutTransaction commits the inbox row before the entry. After a failure in between, the redelivery is ignored.
func RunWithoutTransaction(ctx context.Context, database *pgxpool.Pool, options ...kgo.Opt) error {
	return consumeOrders(ctx, options, func(ctx context.Context, id int) error {
		tag, err := database.Exec(ctx, insertInboxRow, id)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		_, err = database.Exec(ctx, insertEntry, id)
		return err
	})
}

// RunCheckThenInsert queries for the entry before it inserts one, with no unique key. A delayed
// INSERT, or a zombie's, can commit after another session's check.
func RunCheckThenInsert(ctx context.Context, database *pgxpool.Pool, options ...kgo.Opt) error {
	return consumeOrders(ctx, options, func(ctx context.Context, id int) error {
		var exists bool
		err := database.QueryRow(ctx, "SELECT EXISTS (SELECT FROM entries WHERE order_id = $1)", id).Scan(&exists)
		if err != nil || exists {
			return err
		}
		_, err = database.Exec(ctx, insertEntry, id)
		return err
	})
}
