package broker

import (
	"math"
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// fetchSession makes the cost of a follower's Fetch proportional to the number of changed
// partitions (KIP-227). A partition is idle while its follower is in the ISR and fetches at
// the log end offset. Fetching an idle partition would only update the follower's timestamps,
// so that update is deferred until the replica changes. The result equals that of a full
// Fetch.
type fetchSession struct {
	cycle   sim.Cycle // of the empty fetches
	request *kafka.Fetch
	image   *kafka.Image
	sources []fetchSource // indexed like request.Partitions
	// listedSources has the partitions of the next response, sorted by index: those that are not
	// idle, and those that have changed since the last response.
	listedSources []*fetchSource

	// Serving one partition can modify another, so the position of the iteration is recorded.
	cursor                             int   // index into listedSources
	currentIndex                       int32 // index into request.Partitions; MaxInt32 after the last one
	latestFetchTime, previousFetchTime time.Duration
}

// fetchSource is one partition of a Fetch, and the replica from which it is read.
type fetchSource struct {
	*replica  // nil until it is resolved, and after an error
	partition *kafka.FetchPartition
	follower  *follower // nil for a consumer
	session   *fetchSession
	index     int32 // into session.request.Partitions
	isIdle    bool
	isListed  bool
}

// beginFetch starts to iterate over the partitions of r that are not idle. It returns the first one, or nil.
func (s *fetchSession) beginFetch(r *kafka.Fetch, b *broker) *fetchSource {
	continuesSession := r.Incremental && r == s.request && b.image == s.image
	if !continuesSession {
		s.resetSession(r, b)
	}
	s.cursor = -1
	s.previousFetchTime = s.latestFetchTime
	s.latestFetchTime = b.Node.Now()
	return s.nextSource()
}

// resetSession replaces the session with a new one for r, in which no partition is idle.
func (s *fetchSession) resetSession(r *kafka.Fetch, b *broker) {
	for i := range s.sources {
		if s.sources[i].isIdle {
			s.sources[i].clearIdleState()
		}
	}
	if r.Replica != kafka.NoBroker {
		s.cycle.Resume() // the follower may not have received the high watermark of a new partition
	}
	s.request = r
	s.image = b.image
	s.sources = sourceSlab.Resize(b.Node.Arena(), s.sources, len(r.Partitions))
	s.listedSources = listedSourceSlab.Resize(b.Node.Arena(), s.listedSources, len(r.Partitions))
	for i := range s.sources {
		s.sources[i] = fetchSource{partition: &r.Partitions[i], session: s, index: int32(i), isListed: true}
		s.listedSources[i] = &s.sources[i]
	}
}

// nextSource returns the next partition that is not idle, or nil.
func (s *fetchSession) nextSource() *fetchSource {
	for s.cursor++; s.cursor < len(s.listedSources); s.cursor++ {
		if src := s.listedSources[s.cursor]; !src.isIdle {
			s.currentIndex = src.index
			return src
		}
	}
	s.currentIndex = math.MaxInt32
	return nil
}

// finishResponse completes the reply of each listed partition, and omits the idle ones from the next response.
func (s *fetchSession) finishResponse() {
	indexes, retainedCount := s.request.ResponseIndexes[:0], 0
	for _, src := range s.listedSources {
		indexes = append(indexes, src.index)
		src.setReplyOffsets()
		src.isListed = !src.isIdle
		if src.isListed {
			s.listedSources[retainedCount] = src
			retainedCount++
		}
	}
	s.request.ResponseIndexes = indexes
	s.listedSources = s.listedSources[:retainedCount]
}

// addToResponse inserts src into listedSources, adjusting cursor for an iteration in progress.
func (src *fetchSource) addToResponse() {
	s := src.session
	s.cycle.Resume()
	if src.isListed {
		return
	}
	src.isListed = true
	position := len(s.listedSources)
	s.listedSources = s.listedSources[:position+1]
	for ; position > 0 && s.listedSources[position-1].index > src.index; position-- {
		s.listedSources[position] = s.listedSources[position-1]
	}
	s.listedSources[position] = src
	if position <= s.cursor {
		s.cursor++
	}
}

// isFollowerIdle reports whether the follower is in the ISR and at the log end offset.
func (src *fetchSource) isFollowerIdle() bool {
	return src.follower.endOffset == src.log.EndOffset() && src.follower.isInISR
}

func (src *fetchSource) markIdle() {
	src.isIdle = true
	src.follower.idleSource = src
}

// clearIdleState applies the deferred update: it sets the follower's timestamps to the time of the last
// Fetch that skipped the partition.
func (src *fetchSource) clearIdleState() {
	s, f := src.session, src.follower
	src.addToResponse()
	f.lastFetchTime = s.latestFetchTime
	if src.index > s.currentIndex {
		f.lastFetchTime = s.previousFetchTime
	}
	f.lastCaughtUpTime = f.lastFetchTime
	f.idleSource = nil
	src.isIdle = false
}

// markFollowersDirty includes the partition in each follower's next Fetch. Call it after every
// change to the replica, other than to its high watermark.
func (r *replica) markFollowersDirty() {
	for i := range r.followers {
		r.followers[i].markDirty()
	}
}

func (f *follower) markDirty() {
	if f.idleSource != nil {
		f.idleSource.clearIdleState()
	}
}

// publishHighWatermark includes the partition in the next response to each follower, which remains idle.
func (r *replica) publishHighWatermark() {
	for i := range r.followers {
		if src := r.followers[i].idleSource; src != nil {
			src.addToResponse()
		}
	}
}
