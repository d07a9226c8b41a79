// Package payments is a franz-go service that converts each order into one
// payment, exactly once. Only its tests import txnsim.
package payments

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Order is a record of the topic orders.
type Order struct {
	ID       int `json:"id"`
	Quantity int `json:"quantity"`
	Price    int `json:"price"`
}

// Payment is a record of the topic payments.
type Payment struct {
	Order  int `json:"order"`
	Amount int `json:"amount"`
}

// maxPollRecords is the maximum number of orders in one transaction.
const maxPollRecords = 100

var consumerOptions = []kgo.Opt{
	kgo.ConsumerGroup("payments"),
	kgo.ConsumeTopics("orders"),
	kgo.FetchIsolationLevel(kgo.ReadCommitted()),
	// A stale leader can return OFFSET_OUT_OF_RANGE for a valid offset. By default
	// the client would then reset to the start of the partition.
	kgo.ConsumeResetOffset(kgo.NoResetOffset().AtStart()),
}

// Run processes orders until ctx is done or the client fails. id is the instance's
// transactional.id, and options must include the seed brokers.
func Run(ctx context.Context, id string, options ...kgo.Opt) error {
	return runPollLoop(ctx, id, options, func(session *kgo.GroupTransactSession, orders []*kgo.Record) error {
		_, err := runTransaction(ctx, session, orders) // after an abort, the orders are polled again
		return err
	})
}

func runPollLoop(ctx context.Context, id string, options []kgo.Opt, handle func(*kgo.GroupTransactSession, []*kgo.Record) error) error {
	session, err := kgo.NewGroupTransactSession(slices.Concat(consumerOptions, options, []kgo.Opt{kgo.TransactionalID(id)})...)
	if err != nil {
		return err
	}
	defer session.Close()
	for {
		fetches := session.PollRecords(ctx, maxPollRecords)
		if err := fetches.Err(); err != nil {
			return err // the next start resumes at the committed offsets
		}
		if err := handle(session, fetches.Records()); err != nil {
			return err
		}
	}
}

// runTransaction commits the payments together with the polled offsets. On failure
// it aborts, and the session rewinds to the last committed offsets.
func runTransaction(ctx context.Context, session *kgo.GroupTransactSession, orders []*kgo.Record) (committed bool, err error) {
	payments, err := buildPayments(orders)
	if err != nil {
		return false, err
	}
	if err := session.Begin(); err != nil {
		return false, err
	}
	sent := session.ProduceSync(ctx, payments...).FirstErr() == nil
	return session.End(ctx, kgo.TransactionEndTry(sent))
}

func buildPayments(orders []*kgo.Record) (payments []*kgo.Record, err error) {
	for _, r := range orders {
		var order Order
		if err := json.Unmarshal(r.Value, &order); err != nil {
			return nil, fmt.Errorf("offset %d of %s-%d: %w", r.Offset, r.Topic, r.Partition, err)
		}
		value, err := json.Marshal(Payment{Order: order.ID, Amount: order.Quantity * order.Price})
		if err != nil {
			return nil, err
		}
		payments = append(payments, &kgo.Record{Topic: "payments", Key: r.Key, Value: value})
	}
	return payments, nil
}
