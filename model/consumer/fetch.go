package consumer

import (
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/fifo"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// fetcher keeps at most one Fetch in flight to each broker.
type fetcher struct {
	brokerFetchers []*brokerFetcher // indexed by broker ID minus 1
	fetchersToSend []*brokerFetcher // reused by sendFetches
	buffered       fifo.Queue[*topicPartitionState]
	polled         []client.Record // the records that the current Poll returns
	polledCount    int             // also counts for the final reader, whose polled is nil
}

// brokerFetcher holds the Fetch request to one broker.
type brokerFetcher struct {
	c                   *Consumer
	channel             *rpc.Channel
	request             *kafka.Fetch
	requestedPartitions []requestedPartition
	isInFlight          bool
	onResponse          rpc.Callback
}

// requestedPartition is a partition in a Fetch, with its version when the request was sent.
type requestedPartition struct {
	*topicPartitionState
	version int
}

// sendFetches requests each of partitions that has a valid position and no buffered batches.
func (c *Consumer) sendFetches(partitions []*topicPartitionState) {
	c.fetchersToSend = c.fetchersToSend[:0]
	for _, assigned := range partitions {
		if assigned.state != fetching || assigned.isRequestInFlight || len(assigned.batches) > 0 || !c.checkRetryDue(assigned.retryAt) {
			continue
		}
		state := c.net.Image.Partition(assigned.tp)
		if state == nil || state.Leader == kafka.NoBroker {
			assigned.isAtEnd = false
			c.net.RequestMetadataUpdate()
			continue
		}
		s := c.getOrCreateFetcher(state.Leader)
		if s.isInFlight {
			s.channel.ResumeCycle() // the next Fetch will include this partition
			continue
		}
		if !s.channel.EnsureConnected() {
			continue
		}
		if len(s.requestedPartitions) == 0 {
			c.fetchersToSend = append(c.fetchersToSend, s)
			s.request.Partitions = s.request.Partitions[:0]
		}
		assigned.isRequestInFlight = true
		s.requestedPartitions = append(s.requestedPartitions, requestedPartition{assigned, assigned.version})
		s.request.Partitions = append(s.request.Partitions, kafka.FetchPartition{
			TopicPartition: assigned.tp, Offset: assigned.position, CurrentLeaderEpoch: state.LeaderEpoch,
			LastFetchedEpoch: kafka.NoEpoch, MaxBytes: int32(c.cfg.MaxPartitionFetchBytes),
		})
	}
	for _, s := range c.fetchersToSend {
		s.isInFlight = true
		s.channel.Call(s.request, c.cfg.RequestTimeout, s.onResponse)
		if !slices.ContainsFunc(s.requestedPartitions, func(p requestedPartition) bool { return !p.isAtEnd }) {
			s.channel.AllowSkip()
		}
	}
}

// getOrCreateFetcher returns the brokerFetcher for leader.
func (c *Consumer) getOrCreateFetcher(leader kafka.BrokerID) *brokerFetcher {
	if c.brokerFetchers == nil {
		c.brokerFetchers = make([]*brokerFetcher, c.net.Size())
	}
	s := c.brokerFetchers[leader-1]
	if s == nil {
		s = &brokerFetcher{c: c, channel: c.net.GetOrCreateChannel(leader), request: c.newFetch()}
		s.onResponse = s.handleResponse
		c.brokerFetchers[leader-1] = s
	}
	return s
}

func (c *Consumer) newFetch() *kafka.Fetch {
	return &kafka.Fetch{
		Replica: kafka.NoBroker, Isolation: c.cfg.Isolation,
		MaxWait: c.cfg.FetchMaxWait, MinBytes: int32(c.cfg.FetchMinBytes), MaxBytes: int32(c.cfg.FetchMaxBytes),
	}
}

// handleResponse buffers the fetched batches, except for partitions whose version has
// changed since the request.
func (s *brokerFetcher) handleResponse(err kafka.Error) {
	c := s.c
	for i, requested := range s.requestedPartitions {
		if requested.version != requested.topicPartitionState.version {
			continue
		}
		requested.isRequestInFlight = false
		if err == kafka.None {
			c.handleFetchedPartition(requested.topicPartitionState, &s.request.Partitions[i].Reply)
		} else {
			requested.isAtEnd = false
		}
	}
	s.requestedPartitions = s.requestedPartitions[:0]
	s.isInFlight = false
	c.requireFullScan()
	if err != kafka.None {
		s.request = c.newFetch() // the broker may still reference the previous request
	}
	c.changed.Broadcast()
}

// handleFetchedPartition buffers reply. An out-of-range offset resets the position, and any
// other error causes a backoff.
func (c *Consumer) handleFetchedPartition(assigned *topicPartitionState, reply *kafka.FetchPartitionReply) {
	switch reply.Error {
	case kafka.None:
		assigned.failureCount = 0
		assigned.fetchBuffer = fetchBuffer{batches: reply.Batches, aborted: reply.Aborted, abortedProducerIDs: assigned.abortedProducerIDs[:0]}
		assigned.end = checker.End{Partition: assigned.id, HighWatermark: reply.HighWatermark, LastStableOffset: reply.LastStableOffset}
		next := assigned.position
		if n := len(assigned.batches); n > 0 {
			next = assigned.batches[n-1].EndOffset()
			c.buffered.Push(assigned)
		}
		assigned.isAtEnd = next >= reply.HighWatermark || c.cfg.Isolation == kafka.ReadCommitted && next >= reply.LastStableOffset
	case kafka.OffsetOutOfRange:
		sim.Emit(c.node, event.OffsetOutOfRange{Partition: assigned.tp, Offset: assigned.position})
		c.requestOffsetReset(assigned)
	default:
		c.scheduleRetry(assigned)
	}
}

// isCaughtUp reports whether every partition has been read to its end and the group is
// stable.
func (c *Consumer) isCaughtUp() bool {
	for _, assigned := range c.assignment {
		if !assigned.isAtEnd || len(assigned.batches) > 0 {
			return false
		}
	}
	return c.group == nil || c.group.isStable()
}

// ListEndOffsets returns the end offsets of the partitions that have been read to their end.
func (c *Consumer) ListEndOffsets() (ends []checker.End) {
	for _, assigned := range c.assignment {
		if assigned.isAtEnd && len(assigned.batches) == 0 {
			ends = append(ends, assigned.end)
		}
	}
	return ends
}
