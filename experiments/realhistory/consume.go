package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/checker"
)

// A consumer reads the whole topic at read_committed.
type consumer struct {
	*client
	nextOffsets []int64 // by partition
}

func (r *recorder) newConsumer(identity checker.Client) (*consumer, error) {
	// A transaction's marker is often the last record of a log, so it is needed to detect the end.
	c, err := r.newClient(identity, kgo.ConsumeTopics(r.topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	return &consumer{c, make([]int64, len(replicas))}, err
}

func (c *consumer) pollRecords(ctx context.Context) error {
	start := c.measureElapsedTime()
	fetches := c.PollFetches(ctx)
	end := c.measureElapsedTime()
	for _, failure := range fetches.Errors() {
		// The client detected log truncation and reset its position.
		if _, ok := errors.AsType[*kgo.ErrDataLoss](failure.Err); ok {
			c.addOp(checker.Op{Kind: checker.Seek, Outcome: checker.OK, Record: checker.Record{Partition: checker.PartitionID(failure.Partition)}, Start: start, End: end})
		}
	}
	for record := range fetches.RecordsAll() {
		c.nextOffsets[record.Partition] = record.Offset + 1
		if record.Attrs.IsControl() {
			continue
		}
		value, err := strconv.ParseInt(string(record.Value), 10, 64)
		if err != nil {
			return err
		}
		c.addOp(checker.Op{
			Kind: checker.Read, Outcome: checker.OK, Offset: record.Offset, Start: start, End: end,
			Record: checker.Record{Partition: checker.PartitionID(record.Partition), Value: value},
		})
	}
	return nil
}

// runConsumer reads concurrently with the producers until workloadCtx is done.
func (r *recorder) runConsumer(workloadCtx context.Context) error {
	c, err := r.newConsumer(checker.Client{Name: "consumer"})
	if err != nil {
		return err
	}
	defer c.Close()
	for err == nil && workloadCtx.Err() == nil {
		err = c.pollRecords(workloadCtx)
	}
	return err
}

// runFinalRead waits for stable end offsets, and reads every partition up to its end offset.
func (r *recorder) runFinalRead(ctx context.Context, admin *kgo.Client) error {
	ends, err := r.waitForStableEndOffsets(ctx, admin)
	if err != nil {
		return err
	}
	c, err := r.newConsumer(checker.Client{Name: "final reader", Final: true})
	if err != nil {
		return err
	}
	defer c.Close()
	for p, end := range ends {
		for c.nextOffsets[p] < end {
			if err := errors.Join(c.pollRecords(ctx), ctx.Err()); err != nil {
				return err
			}
		}
		r.Ends = append(r.Ends, checker.End{Partition: checker.PartitionID(p), HighWatermark: end, LastStableOffset: end})
	}
	return nil
}

// waitForStableEndOffsets returns the high watermarks, once the last stable offsets have
// reached them and both have been constant for steadyStateDuration.
func (r *recorder) waitForStableEndOffsets(ctx context.Context, admin *kgo.Client) ([]int64, error) {
	const readUncommitted, readCommitted = 0, 1
	for {
		stable, stableErr := r.listLatestOffsets(ctx, admin, readCommitted)
		time.Sleep(steadyStateDuration)
		high, highErr := r.listLatestOffsets(ctx, admin, readUncommitted)
		err := errors.Join(stableErr, highErr, ctx.Err())
		switch {
		case err == nil && slices.Equal(stable, high):
			return high, nil
		case ctx.Err() != nil:
			return nil, fmt.Errorf("the last stable offsets did not reach the high watermarks: %w", err)
		}
	}
}

func (r *recorder) listLatestOffsets(ctx context.Context, admin *kgo.Client, isolation int8) ([]int64, error) {
	const latest = -1
	topic := kmsg.ListOffsetsRequestTopic{Topic: r.topic}
	for p := range replicas {
		topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: int32(p), CurrentLeaderEpoch: -1, Timestamp: latest})
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = isolation, []kmsg.ListOffsetsRequestTopic{topic}
	response, err := request.RequestWith(ctx, admin)
	if err != nil {
		return nil, err
	}
	offsets := make([]int64, len(replicas))
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			offsets[p.Partition], err = p.Offset, errors.Join(err, kerr.ErrorForCode(p.ErrorCode))
		}
	}
	return offsets, err
}
