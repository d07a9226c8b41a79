package clients

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

type saramaClient []string

func newSaramaConfig(transactionalID string) *sarama.Config {
	const retries, backoff = 100, 50 * time.Millisecond
	c := sarama.NewConfig()
	c.Version = sarama.V3_6_0_0
	c.Net.MaxOpenRequests = 1
	c.Metadata.Retry.Max, c.Metadata.Retry.Backoff = retries, backoff
	p := &c.Producer
	p.Idempotent, p.RequiredAcks, p.Return.Successes = true, sarama.WaitForAll, true
	p.Partitioner, p.Compression, p.Transaction.ID = sarama.NewManualPartitioner, sarama.CompressionLZ4, transactionalID
	p.Retry.Max, p.Retry.Backoff = retries, backoff
	c.Consumer.IsolationLevel, c.Consumer.Retry.Backoff, c.Consumer.MaxWaitTime = sarama.ReadCommitted, backoff, 2*backoff
	c.Consumer.Offsets.Initial, c.Consumer.Offsets.AutoCommit.Enable = sarama.OffsetOldest, false
	c.Consumer.Group.Rebalance.Retry.Backoff = backoff
	c.Consumer.Group.Session.Timeout, c.Consumer.Group.Heartbeat.Interval = 2*time.Second, 200*time.Millisecond
	return c
}

func (seeds saramaClient) produceValues(_ context.Context, values valuesByPartition) error {
	producer, err := sarama.NewSyncProducer(seeds, newSaramaConfig(""))
	if err != nil {
		return err
	}
	defer producer.Close()
	for i := range values[0] {
		for p := range values {
			if _, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: "in", Partition: int32(p), Value: sarama.StringEncoder(values[p][i])}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (seeds saramaClient) copyRecords(ctx context.Context, shouldAbort func() bool) error {
	producer, err := sarama.NewSyncProducer(seeds, newSaramaConfig("copier"))
	if err != nil {
		return err
	}
	defer producer.Close()
	group, err := sarama.NewConsumerGroup(seeds, "copiers", newSaramaConfig(""))
	if err != nil {
		return err
	}
	defer group.Close()
	copier := &saramaCopier{producer: producer, shouldAbort: shouldAbort}
	return errors.Join(group.Consume(ctx, []string{"in"}, copier), copier.err)
}

// saramaCopier has one transaction open at a time, and none after a failure.
type saramaCopier struct {
	sync.Mutex
	producer    sarama.SyncProducer
	shouldAbort func() bool
	err         error
}

func (*saramaCopier) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*saramaCopier) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (c *saramaCopier) ConsumeClaim(_ sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for m := range claim.Messages() {
		c.Lock()
		for committed := false; c.err == nil && !committed; {
			committed, c.err = c.copyMessageInTransaction(m)
		}
		err := c.err
		c.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *saramaCopier) copyMessageInTransaction(m *sarama.ConsumerMessage) (committed bool, err error) {
	p := c.producer
	if err := p.BeginTxn(); err != nil {
		return false, err
	}
	if _, _, err := p.SendMessage(&sarama.ProducerMessage{Topic: "out", Partition: m.Partition, Value: sarama.ByteEncoder(m.Value)}); err != nil {
		return false, err
	}
	if err := p.AddMessageToTxn(m, "copiers", nil); err != nil {
		return false, err
	}
	if c.shouldAbort() {
		return false, p.AbortTxn()
	}
	return true, p.CommitTxn()
}

func (seeds saramaClient) readValues(ctx context.Context, topic string, n int) (values valuesByPartition, err error) {
	consumer, err := sarama.NewConsumer(seeds, newSaramaConfig(""))
	if err != nil {
		return values, err
	}
	defer consumer.Close()
	for p := range values {
		var from sarama.PartitionConsumer
		for from == nil { // sarama does not wait for a new leader here
			from, err = consumer.ConsumePartition(topic, int32(p), sarama.OffsetOldest)
			if err != nil {
				if ctx.Err() != nil {
					return values, err
				}
				time.Sleep(50 * time.Millisecond)
			}
		}
		defer from.Close()
		for len(values[p]) < n/partitionCount {
			select {
			case m := <-from.Messages():
				values[p] = append(values[p], string(m.Value))
			case <-ctx.Done():
				return values, ctx.Err()
			}
		}
	}
	return values, nil
}
