package clients

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type franzClient struct {
	seeds []string
	group []kgo.Opt
}

func (f franzClient) buildOptions(more ...kgo.Opt) []kgo.Opt {
	return append(more, kgo.SeedBrokers(f.seeds...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(100*time.Millisecond), kgo.MetadataMinAge(50*time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }))
}

func (f franzClient) produceValues(ctx context.Context, values valuesByPartition) error {
	client, err := kgo.NewClient(f.buildOptions()...)
	if err != nil {
		return err
	}
	defer client.Close()
	for i := range values[0] {
		var records []*kgo.Record
		for p := range values {
			records = append(records, &kgo.Record{Topic: "in", Partition: int32(p), Value: []byte(values[p][i])})
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return err
		}
	}
	return nil
}

func (f franzClient) copyRecords(ctx context.Context, shouldAbort func() bool) error {
	session, err := kgo.NewGroupTransactSession(append(f.buildOptions(kgo.TransactionalID("copier"), kgo.ConsumerGroup("copiers"), kgo.ConsumeTopics("in"),
		kgo.SessionTimeout(2*time.Second), kgo.HeartbeatInterval(200*time.Millisecond)), f.group...)...)
	if err != nil {
		return err
	}
	defer session.Close()
	// Otherwise the first poll waits for a predecessor's transaction to time out.
	if _, _, err := session.Client().ProducerID(ctx); err != nil {
		return err
	}
	for {
		fetches := session.PollRecords(ctx, 10)
		if err := fetches.Err(); err != nil {
			return err
		}
		if err := session.Begin(); err != nil {
			return err
		}
		var copies []*kgo.Record
		for _, r := range fetches.Records() {
			copies = append(copies, &kgo.Record{Topic: "out", Partition: r.Partition, Value: r.Value})
		}
		sent := session.ProduceSync(ctx, copies...).FirstErr() == nil
		if _, err := session.End(ctx, kgo.TransactionEndTry(sent && !shouldAbort())); err != nil {
			return err
		}
	}
}

func (f franzClient) readValues(ctx context.Context, topic string, n int) (values valuesByPartition, err error) {
	client, err := kgo.NewClient(f.buildOptions(kgo.ConsumeTopics(topic))...)
	if err != nil {
		return values, err
	}
	defer client.Close()
	for values.countValues() < n && err == nil {
		fetches := client.PollFetches(ctx)
		for _, r := range fetches.Records() {
			values[r.Partition] = append(values[r.Partition], string(r.Value))
		}
		err = fetches.Err()
	}
	return values, err
}
