package invoices

import (
	"context"

	"github.com/IBM/sarama"
)

// RunWithReadUncommitted reads at sarama's default isolation level, so it invoices aborted orders.
func RunWithReadUncommitted(ctx context.Context, brokers []string, config *sarama.Config) error {
	config.Consumer.IsolationLevel = sarama.ReadUncommitted
	return Run(ctx, brokers, config)
}

// RunWithSeparateOffsetCommit commits each offset after its transaction, and not in it.
func RunWithSeparateOffsetCommit(ctx context.Context, brokers []string, config *sarama.Config) error {
	commit := func(producer sarama.SyncProducer, session sarama.ConsumerGroupSession, last *sarama.ConsumerMessage) error {
		if err := producer.CommitTxn(); err != nil {
			return err
		}
		session.MarkMessage(last, "")
		session.Commit()
		return nil
	}
	return consumeOrders(ctx, processor{brokers: brokers, config: config, commit: commit})
}
