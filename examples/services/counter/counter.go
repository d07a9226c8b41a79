// Package counter counts the records of each partition in memory, and checkpoints each
// count in PostgreSQL with the offset that it covers. It uses database/sql and franz-go.
package counter

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Schema creates the service's table.
const Schema = `CREATE TABLE checkpoints (partition int PRIMARY KEY, next_offset bigint NOT NULL, record_count bigint NOT NULL)`

// Topic has the records that are counted.
const Topic = "clicks"

const operationTimeout = 10 * time.Second

// state is the count of one partition's records below nextOffset.
type state struct{ nextOffset, recordCount int64 }

type restoreFunc func(ctx context.Context, database *sql.DB, partition int32) (state, error)

// Run counts until ctx ends or an operation fails. options must include the seed brokers.
func Run(ctx context.Context, database *sql.DB, options ...kgo.Opt) error {
	return countRecords(ctx, database, options, restoreCheckpoint)
}

func restoreCheckpoint(ctx context.Context, database *sql.DB, partition int32) (restored state, err error) {
	row := database.QueryRowContext(ctx, "SELECT next_offset, record_count FROM checkpoints WHERE partition = $1", partition)
	err = row.Scan(&restored.nextOffset, &restored.recordCount)
	if errors.Is(err, sql.ErrNoRows) {
		return state{}, nil
	}
	return restored, err
}

// saveCheckpoint never decreases next_offset, so a delayed write or a zombie's has no effect.
const saveCheckpoint = `INSERT INTO checkpoints VALUES ($1, $2, $3) ON CONFLICT (partition)
	DO UPDATE SET next_offset = $2, record_count = $3 WHERE checkpoints.next_offset < $2`

func countRecords(ctx context.Context, database *sql.DB, options []kgo.Opt, restore restoreFunc) error {
	states := map[int32]state{} // of the partitions that have been restored since they were assigned
	dropStates := func(context.Context, *kgo.Client, map[string][]int32) { clear(states) }
	client, err := kgo.NewClient(slices.Concat(options, []kgo.Opt{
		kgo.ConsumerGroup("counter"), kgo.ConsumeTopics(Topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.DisableAutoCommit(),
		kgo.BlockRebalanceOnPoll(), kgo.OnPartitionsRevoked(dropStates), kgo.OnPartitionsLost(dropStates),
	})...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()

	countPartition := func(p kgo.FetchTopicPartition) (err error) {
		ctx, cancel := context.WithTimeout(ctx, operationTimeout)
		defer cancel()
		current, isRestored := states[p.Partition]
		if !isRestored {
			current, err = restore(ctx, database, p.Partition)
			if err != nil {
				return err
			}
		}
		for _, record := range p.Records {
			if record.Offset >= current.nextOffset { // the group's offset can be behind the checkpoint
				current = state{nextOffset: record.Offset + 1, recordCount: current.recordCount + 1}
			}
		}
		states[p.Partition] = current
		_, err = database.ExecContext(ctx, saveCheckpoint, p.Partition, current.nextOffset, current.recordCount)
		return err
	}
	for {
		fetches := client.PollFetches(ctx)
		err := fetches.Err()
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			if err == nil && len(p.Records) > 0 {
				err = countPartition(p)
			}
		})
		if err == nil {
			err = client.CommitUncommittedOffsets(ctx)
		}
		if err != nil {
			return err
		}
		client.AllowRebalance()
	}
}
