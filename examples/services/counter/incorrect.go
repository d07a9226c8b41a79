package counter

import (
	"context"
	"database/sql"

	"github.com/twmb/franz-go/pkg/kgo"
)

// RunWithoutRestore counts from zero after each restart or rebalance, while the group resumes at its committed offsets.
func RunWithoutRestore(ctx context.Context, database *sql.DB, options ...kgo.Opt) error {
	return countRecords(ctx, database, options, func(context.Context, *sql.DB, int32) (state, error) { return state{}, nil })
}

// RunWithoutOffset restores the count but not its offset, so it counts a redelivered record again.
func RunWithoutOffset(ctx context.Context, database *sql.DB, options ...kgo.Opt) error {
	return countRecords(ctx, database, options, func(ctx context.Context, database *sql.DB, partition int32) (state, error) {
		restored, err := restoreCheckpoint(ctx, database, partition)
		return state{recordCount: restored.recordCount}, err
	})
}
