package broker

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// handleFetch responds immediately if r has MinBytes of data or any partition error. Otherwise
// it delays the response for up to r.MaxWait, like Kafka's DelayedFetch.
func (s *session) handleFetch(r *kafka.Fetch) {
	s.needsRevalidation = false
	isFromFollower := r.Replica != kafka.NoBroker
	for src := s.beginFetch(r, s.b); src != nil; src = s.nextSource() {
		p := src.partition
		p.Reply = kafka.FetchPartitionReply{}
		// In an incremental Fetch, the metadata is the same and the position follows from this leader's response.
		if src.replica == nil {
			src.replica = s.resolveFetchSource(r, p)
			if isFromFollower && src.replica != nil {
				src.follower = src.findFollower(r.Replica)
			}
		}
		if isFromFollower && src.replica != nil && !p.Reply.Diverged {
			p.Reply.Error = src.updateFollowerFetchState(src.follower, r.ReplicaEpoch, p)
		}
	}
	isComplete := s.readPartitions(r)
	if isComplete || r.MaxWait <= 0 {
		s.sendFetchReply()
		return
	}
	if s.fetchRetryTimer == nil {
		s.fetchRetryTimer = s.b.Node.NewTimer(func() { s.tryCompleteFetch(false) })
		s.fetchExpiryTimer = s.b.Node.NewTimer(s.handleFetchExpiry)
		s.cycle = sim.Cycle{Event: r.Name(), Timer: s.fetchExpiryTimer, Timestamps: [3]*time.Duration{&s.latestFetchTime}}
	}
	s.delayedFetch = r
	s.awaitedChanges = selectAwaitedChanges(r)
	s.fetchExpiryTimer.ScheduleIn(r.MaxWait)
	for _, src := range s.listedSources {
		if src.isIdle {
			continue // it is already watched
		}
		if !slices.Contains(src.fetchWatchers, s) {
			src.fetchWatchers = append(src.fetchWatchers, s)
		}
		if isFromFollower && src.isFollowerIdle() {
			src.markIdle()
		}
	}
	// A follower first needs an empty response, from which it learns the high watermark.
	if (!isFromFollower || s.cycle.IsSteady()) && s.isFetchIdle() {
		s.TrySuspend(&s.cycle, r.MaxWait)
	}
}

func (s *session) sendFetchReply() {
	s.finishResponse()
	s.Reply()
}

// handleFetchExpiry responds to the delayed Fetch, unless it can be fast-forwarded.
func (s *session) handleFetchExpiry() {
	isSkipped := s.isFetchIdle() && s.TrySkipRound(&s.cycle, s.delayedFetch.MaxWait)
	if !isSkipped {
		s.tryCompleteFetch(true)
	}
}

// isFetchIdle reports whether fast-forwarding is on, the delayed Fetch is empty, and repeating it
// would not change the leader's state.
func (s *session) isFetchIdle() bool {
	if !s.b.Node.World().FastForward {
		return false
	}
	for _, src := range s.listedSources {
		isBusyFollower := src.follower != nil && !src.isFollowerIdle()
		if isBusyFollower || len(src.partition.Reply.Batches) > 0 {
			return false
		}
	}
	return true
}

// tryCompleteFetch reads the delayed Fetch again, and responds if it is complete or MaxWait
// has expired.
func (s *session) tryCompleteFetch(expired bool) {
	if s.delayedFetch == nil {
		return
	}
	if s.needsRevalidation {
		for _, src := range s.listedSources {
			s.resolveFetchSource(s.delayedFetch, src.partition)
		}
	}
	isComplete := s.readPartitions(s.delayedFetch)
	if isComplete || expired {
		s.delayedFetch = nil
		s.awaitedChanges = 0
		s.fetchExpiryTimer.Stop()
		s.sendFetchReply()
	}
}

// replicaChange is a kind of change to a replica, or a set of them.
type replicaChange uint8

const (
	logEndAdvanced        replicaChange = 1 << iota
	highWatermarkAdvanced               // but not the last stable offset
	lastStableOffsetAdvanced
	roleOrLogStartChanged
)

// selectAwaitedChanges returns the changes that can affect the response to r.
func selectAwaitedChanges(r *kafka.Fetch) replicaChange {
	switch {
	case r.Replica != kafka.NoBroker:
		return roleOrLogStartChanged | logEndAdvanced
	case r.Isolation == kafka.ReadCommitted:
		return roleOrLogStartChanged | lastStableOffsetAdvanced
	default:
		return roleOrLogStartChanged | lastStableOffsetAdvanced | highWatermarkAdvanced
	}
}

// notifyDelayedFetches schedules a new read for each delayed Fetch that c affects. The read
// runs after the current event, so it includes all of that event's writes.
func (r *replica) notifyDelayedFetches(c replicaChange) {
	if c == highWatermarkAdvanced || c == lastStableOffsetAdvanced {
		r.publishHighWatermark()
	} else {
		r.markFollowersDirty()
	}
	for _, s := range r.fetchWatchers {
		s.cycle.Resume()
		if s.awaitedChanges&c == 0 {
			continue
		}
		if c == roleOrLogStartChanged {
			s.needsRevalidation = true
		}
		s.fetchRetryTimer.ScheduleNow()
	}
	// Most sessions send another Fetch immediately, so inactive ones are purged only above a threshold.
	const purgeThreshold = 8
	if len(r.fetchWatchers) > purgeThreshold {
		r.markFollowersDirty() // so that a purged session watches the partition again
		r.fetchWatchers = slices.DeleteFunc(r.fetchWatchers, func(s *session) bool { return s.delayedFetch == nil })
	}
}

// resolveFetchSource returns the replica to read for p, or nil with the error in p.Reply.
// Consumers may fetch from a follower (KIP-392).
func (s *session) resolveFetchSource(r *kafka.Fetch, p *kafka.FetchPartition) *replica {
	source, err := s.b.getReplica(p.TopicPartition, p.CurrentLeaderEpoch)
	if err == kafka.None {
		err = s.validateFetchPosition(r, p, source)
	}
	p.Reply.Error = err
	if err != kafka.None {
		return nil
	}
	return source
}

// validateFetchPosition checks p.Offset and p.LastFetchedEpoch against the log of source.
// A diverging epoch is not an error, and is returned in p.Reply (KIP-595).
func (s *session) validateFetchPosition(r *kafka.Fetch, p *kafka.FetchPartition, source *replica) kafka.Error {
	isFromFollower := r.Replica != kafka.NoBroker
	switch {
	case isFromFollower && !source.isLeader:
		return kafka.NotLeaderOrFollower
	case p.Offset < 0, !isFromFollower && p.Offset < s.computeVisibleStartOffset(source):
		return kafka.OffsetOutOfRange
	case p.LastFetchedEpoch != kafka.NoEpoch:
		end := source.log.FindEndOffsetForEpoch(p.LastFetchedEpoch)
		if end.EndOffset == kafka.NoOffset {
			return kafka.OffsetOutOfRange
		}
		if end.Epoch < p.LastFetchedEpoch || end.EndOffset < p.Offset {
			p.Reply.Diverged = true
			p.Reply.Diverging = end
		}
	case p.Offset > source.log.EndOffset():
		return kafka.OffsetOutOfRange
	}
	return kafka.None
}

// readPartitions reads the batches of each partition that is not idle, and reports whether the Fetch is
// complete.
func (s *session) readPartitions(r *kafka.Fetch) (isComplete bool) {
	var totalBytes int32
	for _, src := range s.listedSources {
		if src.isIdle {
			continue
		}
		p := src.partition
		if p.Reply.Error != kafka.None || p.Reply.Diverged {
			isComplete = true
		} else if p.Offset < src.log.EndOffset() {
			totalBytes += s.readBatches(r, src, totalBytes)
		}
	}
	return isComplete || totalBytes >= r.MinBytes || len(r.Partitions) == 0
}

// readBatches sets the batches in the reply of src, and returns their size. totalBytes is the size of the preceding
// partitions' batches. Aborted records are returned with the list of aborted transactions; the client filters them.
func (s *session) readBatches(r *kafka.Fetch, src *fetchSource, totalBytes int32) (size int32) {
	p := src.partition
	maxBytes := min(p.MaxBytes, r.MaxBytes-totalBytes)
	if r.Replica != kafka.NoBroker {
		p.Reply.Batches, size = src.log.ReadBatches(p.Offset, src.log.EndOffset(), maxBytes, totalBytes == 0)
		return size
	}
	limit := src.computeFetchUpperBound(r.Isolation)
	if p.Offset >= limit {
		return 0
	}
	// An observer reads the original batches, which followers replicate for it, so that the checker does
	// not report compaction as data loss.
	read := (*log.Log).ReadOriginalBatches
	if p.Offset < src.log.CleanedEndOffset() && s.Peer().Role != sim.Observer {
		read = (*log.Log).ReadCleanedBatches
	}
	p.Reply.Batches, p.Reply.Aborted, size = read(src.log, p.Offset, limit, maxBytes, totalBytes == 0, r.Isolation)
	return size
}

// setReplyOffsets copies the log's offsets into the reply, or clears a reply that has an error.
func (src *fetchSource) setReplyOffsets() {
	reply := &src.partition.Reply
	if reply.Error != kafka.None {
		*reply = kafka.FetchPartitionReply{Error: reply.Error, HighWatermark: kafka.NoOffset, LastStableOffset: kafka.NoOffset, LogStartOffset: kafka.NoOffset}
		return
	}
	l := src.log
	reply.HighWatermark = l.HighWatermark()
	reply.LastStableOffset = l.LastStableOffset()
	reply.LogStartOffset = l.StartOffset()
}
