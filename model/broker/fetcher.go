package broker

import (
	"slices"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// The defaults of replica.fetch.max.bytes and replica.fetch.response.max.bytes.
const (
	partitionMaxBytes = 1 << 20
	responseMaxBytes  = 10 << 20
)

// fetcher replicates all the partitions that this broker follows from one leader. It
// corresponds to Kafka's ReplicaFetcherThread.
type fetcher struct {
	b                 *broker
	channel           *rpc.Channel
	replicas          []*replica // a removed one is nil until compactReplicas
	request           *kafka.Fetch
	requestedReplicas []*replica // indexed like request.Partitions
	requestInFlight   bool
	// isSessionValid is true if request lists every replica, and only its responses have
	// modified them. The next Fetch can then be incremental.
	isSessionValid bool
	retryTimer     *sim.Timer
	onResponse     rpc.Callback
}

// assignFetcher removes r from its current fetcher, and adds it to the fetcher for leader
// unless that is this broker or NoBroker.
func (r *replica) assignFetcher(leader kafka.BrokerID) {
	b := r.b
	if f := r.fetcher; f != nil {
		f.isSessionValid = false
		f.replicas[r.fetcherIndex] = nil
	}
	r.fetcher = nil
	r.nextFetchTime = 0
	r.needsTruncation = false
	if leader == b.ID || leader == kafka.NoBroker {
		return
	}
	f := b.fetchers[leader-1]
	if f == nil {
		f = &fetcher{b: b, channel: rpc.NewChannel(b.Node, b.addresses.Brokers[leader-1], reconnectBackoff), request: &kafka.Fetch{}}
		f.channel.RepeatsCalls = true
		f.retryTimer = b.Node.NewTimer(f.maybeSendFetch)
		f.onResponse = f.handleFetchReply
		b.fetchers[leader-1] = f
	}
	r.fetcher = f
	r.fetcherIndex = len(f.replicas)
	f.replicas = append(f.replicas, r)
	f.isSessionValid = false
	r.prepareTruncation()
}

// compactReplicas drops the removed replicas in one pass, since a failover removes many.
func (f *fetcher) compactReplicas() {
	f.replicas = slices.DeleteFunc(f.replicas, func(r *replica) bool { return r == nil })
	for i, r := range f.replicas {
		r.fetcherIndex = i
	}
}

// maybeSendFetch sends a Fetch from each replica's log end offset, unless a request is in
// flight. The Fetch carries the last fetched epoch, from which the leader detects divergence.
func (f *fetcher) maybeSendFetch() {
	if f.requestInFlight {
		return
	}
	f.request.Incremental = f.isSessionValid
	if f.isSessionValid || f.buildFullFetch() {
		f.requestInFlight = true
		f.channel.Call(f.request, f.b.cfg.Broker.RequestTimeout, f.onResponse)
		if f.isSessionValid && sim.IsNegligibleDelay(f.b.Node.Disk.Delay(), f.request.MaxWait) {
			f.channel.AllowSkip()
		}
	}
}

// buildFullFetch builds a non-incremental request, and reports whether to send it. If a
// replica must be truncated first, it sends OffsetForLeaderEpoch and returns false.
func (f *fetcher) buildFullFetch() bool {
	b := f.b
	r := f.request
	arena := f.b.Node.Arena()
	f.compactReplicas()
	replicaCount := len(f.replicas)
	r.Partitions = fetchPartitionSlab.Resize(arena, r.Partitions, replicaCount)[:0]
	r.ResponseIndexes = slices.Grow(r.ResponseIndexes[:0], replicaCount)[:replicaCount]
	f.requestedReplicas = slices.Grow(f.requestedReplicas[:0], replicaCount)
	for _, replica := range f.replicas {
		if replica.nextFetchTime > b.Node.Now() {
			f.retryTimer.ScheduleBy(replica.nextFetchTime)
			continue
		}
		if replica.needsTruncation {
			f.sendOffsetForLeaderEpoch(replica)
			return false
		}
		// Reslicing avoids copying a FetchPartition. The leader resets its Reply.
		r.Partitions = r.Partitions[:len(r.Partitions)+1]
		f.requestedReplicas = append(f.requestedReplicas, replica)
		p := &r.Partitions[len(r.Partitions)-1]
		p.TopicPartition = replica.tp
		p.MaxBytes = partitionMaxBytes
		p.CurrentLeaderEpoch = replica.selectRequestLeaderEpoch()
		p.LastFetchedEpoch = kafka.NoEpoch
		replica.setFetchPosition(p)
	}
	r.Replica = b.ID
	r.ReplicaEpoch = kafka.NoEpoch
	if b.features.Has(config.BrokerEpochInAlterPartition) {
		r.ReplicaEpoch = b.epoch
	}
	r.MaxWait = b.cfg.Broker.ReplicaFetchWaitMax
	r.MinBytes = int32(b.cfg.Broker.ReplicaFetchMinBytes)
	r.MaxBytes = responseMaxBytes
	f.isSessionValid = len(f.requestedReplicas) > 0 && len(f.requestedReplicas) == len(f.replicas)
	return len(f.requestedReplicas) > 0
}

// setFetchPosition copies the log's offsets and latest leader epoch into p.
func (r *replica) setFetchPosition(p *kafka.FetchPartition) {
	p.Offset = r.log.EndOffset()
	p.LogStartOffset = r.log.StartOffset()
	if r.b.truncatesOnFetch() {
		p.LastFetchedEpoch = r.log.LatestEpoch()
	}
}

// invalidateFetchSession makes the next Fetch a full one. Call it after any change to a
// follower replica other than an append from its leader.
func (r *replica) invalidateFetchSession() {
	if r.fetcher != nil {
		r.fetcher.isSessionValid = false
		r.fetcher.channel.ResumeCycle()
	}
}

// handleFetchReply backs off after a connection error, and otherwise processes the response
// after the disk latency.
func (f *fetcher) handleFetchReply(err kafka.Error) {
	switch delay := f.b.Node.Disk.Delay(); {
	case err != kafka.None:
		f.request = &kafka.Fetch{} // the leader may still write to the previous request
		f.requestInFlight = false
		f.isSessionValid = false
		f.compactReplicas()
		for _, r := range f.replicas {
			r.delayNextFetch()
		}
		f.maybeSendFetch()
	case delay > 0:
		f.b.Node.After(delay, f.processFetchReply)
	default:
		f.processFetchReply()
	}
}

// processFetchReply applies each partition's data, and then sends the next Fetch.
func (f *fetcher) processFetchReply() {
	for _, i := range f.request.ResponseIndexes {
		r, p := f.requestedReplicas[i], &f.request.Partitions[i]
		if f.isSessionValid || f.isFetchStateCurrent(r, p) {
			r.processPartitionData(&p.Reply)
			r.setFetchPosition(p)
		}
	}
	f.requestInFlight = false
	f.maybeSendFetch()
}

// isFetchStateCurrent reports whether r still has the leader, epoch and offset with which p
// was requested. A metadata update can change them while the Fetch is in flight.
func (f *fetcher) isFetchStateCurrent(r *replica, p *kafka.FetchPartition) bool {
	return r.fetcher == f && !r.needsTruncation &&
		r.selectRequestLeaderEpoch() == p.CurrentLeaderEpoch && r.log.EndOffset() == p.Offset
}

// delayNextFetch excludes r from fetches for replica.fetch.backoff.ms.
func (r *replica) delayNextFetch() {
	r.invalidateFetchSession()
	r.nextFetchTime = max(r.nextFetchTime, r.b.Node.Now()+r.b.cfg.Broker.ReplicaFetchBackoff)
}

// canAppendAt reports whether a fetched batch continues the log. Only a leader's deleted prefix may have gaps.
func (r *replica) canAppendAt(baseOffset, leaderStartOffset int64) bool {
	return baseOffset == r.log.EndOffset() || r.log.EndOffset() < baseOffset && baseOffset < leaderStartOffset
}

// processPartitionData handles one partition of a Fetch response: an error, a diverging epoch,
// or batches to append.
func (r *replica) processPartitionData(reply *kafka.FetchPartitionReply) {
	switch {
	case reply.Error == kafka.FencedLeaderEpoch:
		r.invalidateFetchSession()
		r.nextFetchTime = sim.Never // until new metadata arrives (KIP-320)
	case reply.Error == kafka.OffsetOutOfRange && !r.b.truncatesOnFetch():
		r.fetcher.truncateToLeaderEndOffset(r)
	case reply.Error != kafka.None, len(reply.Batches) > 0 && !r.canAppendAt(reply.Batches[0].BaseOffset, reply.LogStartOffset):
		r.delayNextFetch()
	case reply.Diverged:
		r.truncateToEpochEnd(reply.Diverging)
	default:
		fetchOffset := r.log.EndOffset()
		for _, batch := range reply.Batches {
			r.log.AppendAsFollower(batch)
			r.b.scheduleCleaning(r.tp.Topic)
		}
		if reply.HighWatermark != r.log.HighWatermark() {
			r.setHighWatermark(reply.HighWatermark)
		}
		if reply.LogStartOffset > r.log.StartOffset() {
			r.applyLeaderLogStart(reply.LogStartOffset, fetchOffset)
		}
	}
}
