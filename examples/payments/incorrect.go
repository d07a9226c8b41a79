package payments

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Three variants of Run, each with one common bug. Do not copy them.

// RunUncommitted leaves the isolation level at the default of every Kafka client,
// read_uncommitted, and so creates payments for aborted orders.
func RunUncommitted(ctx context.Context, id string, options ...kgo.Opt) error {
	return Run(ctx, id, append(options, kgo.FetchIsolationLevel(kgo.ReadUncommitted()))...)
}

// RunOffsetsApart writes its payments in a transaction, but commits its offsets
// after the transaction. A failure between the two commits duplicates a payment.
func RunOffsetsApart(ctx context.Context, id string, options ...kgo.Opt) error {
	producer, err := kgo.NewClient(append(options, kgo.TransactionalID(id))...)
	if err != nil {
		return err
	}
	defer producer.Close()
	consumer, err := kgo.NewClient(slices.Concat(consumerOptions, options, []kgo.Opt{kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll()})...)
	if err != nil {
		return err
	}
	defer consumer.CloseAllowingRebalance()
	for ; ; consumer.AllowRebalance() {
		fetches := consumer.PollRecords(ctx, maxPollRecords)
		payments, err := buildPayments(fetches.Records())
		err = cmp.Or(fetches.Err(), err, producer.BeginTransaction())
		if err == nil {
			err = producer.ProduceSync(ctx, payments...).FirstErr()
		}
		if err == nil {
			err = producer.EndTransaction(ctx, kgo.TryCommit)
		}
		if err == nil {
			err = consumer.CommitUncommittedOffsets(ctx) // bug: see the function comment
		}
		if err != nil {
			return err
		}
	}
}

// RunRetrying retries an aborted transaction. End has already rewound
// to the committed offsets, so the same orders are polled again and duplicated.
func RunRetrying(ctx context.Context, id string, options ...kgo.Opt) error {
	return runPollLoop(ctx, id, options, func(session *kgo.GroupTransactSession, orders []*kgo.Record) error {
		for {
			committed, err := runTransaction(ctx, session, orders)
			if committed || err != nil { // bug: see the function comment
				return err
			}
		}
	})
}
