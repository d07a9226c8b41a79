package consumer

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/kafka"
)

// BeginningOffsets returns the log start offset of each of partitions, in order. They
// need not be assigned, and no position changes.
func (c *Consumer) BeginningOffsets(partitions ...client.TopicPartition) ([]client.Offset, error) {
	return c.fetchOffsetsByTime("BeginningOffsets", partitions, kafka.Earliest)
}

// EndOffsets is like BeginningOffsets, for the last stable offset if the consumer's
// isolation.level is read_committed, and otherwise for the high watermark.
func (c *Consumer) EndOffsets(partitions ...client.TopicPartition) ([]client.Offset, error) {
	return c.fetchOffsetsByTime("EndOffsets", partitions, kafka.Latest)
}

// fetchOffsetsByTime models OffsetFetcher.fetchOffsetsByTimes. It retries ListOffsets for the
// partitions without a result, for up to default.api.timeout.ms.
func (c *Consumer) fetchOffsetsByTime(callName string, partitions []client.TopicPartition, timestamp int64) ([]client.Offset, error) {
	task, deadline := c.beginCall(callName)
	if c.isClosed {
		return nil, fmt.Errorf("%w: %s requires an open consumer", client.ErrIllegalState, callName)
	}
	resolved, err := c.resolvePartitions(task, partitions, deadline)
	if err != nil {
		return nil, err
	}
	// Each lookup has a state outside the assignment, which holds its retry backoff and its result.
	lookups := make([]topicPartitionState, len(resolved))
	for i, tp := range resolved {
		lookups[i] = topicPartitionState{tp: tp, state: resetting, resetTo: timestamp}
	}
	// A rebalance listener may make this call inside Poll, whose own wake-up time must survive it.
	defer func(wakeAt time.Duration) { c.wakeAt = wakeAt }(c.wakeAt)
	for {
		c.wakeAt = deadline
		var offsets []client.Offset
		for i := range lookups {
			lookup := &lookups[i]
			if lookup.state == fetching {
				offsets = append(offsets, client.Offset{TopicPartition: partitions[i], Offset: lookup.position})
			} else if !lookup.isRequestInFlight && c.checkDue(lookup.retryAt) {
				c.sendOffsetLookup(lookup)
			}
		}
		if len(offsets) == len(lookups) {
			return offsets, nil
		}
		if c.node.Now() >= deadline {
			return nil, c.newTimeoutError()
		}
		c.changed.Wait(task, c.wakeAt)
	}
}

// sendOffsetLookup stores the offset for lookup.resetTo in lookup.position, or requests
// metadata if the partition has no leader.
func (c *Consumer) sendOffsetLookup(lookup *topicPartitionState) {
	state := c.net.Image.Partition(lookup.tp)
	if state == nil || state.Leader == kafka.NoBroker {
		c.net.RequestMetadataUpdate()
		return
	}
	r := c.newListOffsets(lookup, state)
	c.sendToLeader(lookup, state.Leader, r, &r.Reply.Error, func() {
		lookup.state = fetching
		lookup.position = r.Reply.Offset
	})
}
