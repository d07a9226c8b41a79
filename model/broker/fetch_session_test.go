package broker

import (
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

// sessionFixture is broker 2's fetch session with the leader of four empty partitions.
type sessionFixture struct {
	fetchSession
	b        *broker
	fetch    *kafka.Fetch
	replicas []*replica
}

func newSessionFixture() *sessionFixture {
	h := NewHost(sim.New(1), 1, &config.Config{}, nil)
	f := &sessionFixture{b: &broker{Host: h, image: &kafka.Image{}}, fetch: &kafka.Fetch{Partitions: make([]kafka.FetchPartition, 4), Incremental: true}}
	for range f.fetch.Partitions {
		f.replicas = append(f.replicas, &replica{
			log: log.Open(log.NewFiles(&h.Node.Disk), 0), followers: []follower{{id: 2, isInISR: true}},
		})
	}
	return f
}

// checkFetch runs a Fetch one second after the previous one, and checks the indexes that it
// serves. Serving any partition marks the partitions in dirtyIndexes as changed.
func (f *sessionFixture) checkFetch(t *testing.T, dirtyIndexes []int, expected ...int32) {
	t.Helper()
	f.b.Node.World().RunUntil(f.b.Node.Now() + time.Second)
	var served []int32
	for src := f.beginFetch(f.fetch, f.b); src != nil; src = f.nextSource() {
		served = append(served, src.index)
		src.replica = f.replicas[src.index]
		src.follower = src.findFollower(2)
		for _, other := range dirtyIndexes {
			f.replicas[other].markFollowersDirty()
		}
	}
	for _, i := range served {
		if f.sources[i].isFollowerIdle() {
			f.sources[i].markIdle()
		}
	}
	f.finishResponse()
	if !slices.Equal(served, expected) {
		t.Fatalf("Fetch at %v: served partitions = %v, expected %v", f.b.Node.Now(), served, expected)
	}
}

func TestIncrementalFetchSkipsIdlePartitions(t *testing.T) {
	f := newSessionFixture()
	f.replicas[3].followers[0].isInISR = false
	f.checkFetch(t, nil, 0, 1, 2, 3)
	f.checkFetch(t, nil, 3) // a follower outside the ISR is never idle
	f.replicas[1].markFollowersDirty()
	f.checkFetch(t, nil, 1, 3)
	f.b.image = &kafka.Image{} // the follower's broker epoch may have changed
	f.checkFetch(t, nil, 0, 1, 2, 3)
	f.fetch.Incremental = false
	f.checkFetch(t, nil, 0, 1, 2, 3)
}

func TestHighWatermarkOfIdlePartitionIsSentOnce(t *testing.T) {
	f := newSessionFixture()
	f.checkFetch(t, nil, 0, 1, 2, 3)
	f.replicas[2].publishHighWatermark()
	for _, expected := range [][]int32{{2}, {}} {
		f.checkFetch(t, nil)
		if !slices.Equal(f.fetch.ResponseIndexes, expected) {
			t.Errorf("ResponseIndexes = %v, expected %v", f.fetch.ResponseIndexes, expected)
		}
	}
}

// Replicating one partition can complete a transaction, and so write to another.
func TestPartitionChangedDuringFetchIsCaughtUpOnlyIfAlreadyVisited(t *testing.T) {
	f := newSessionFixture()
	f.checkFetch(t, nil, 0, 1, 2, 3)
	f.checkFetch(t, nil)
	f.replicas[1].markFollowersDirty()
	f.checkFetch(t, []int{0, 3}, 1, 3)
	if before, after := f.replicas[0].followers[0], f.replicas[3].followers[0]; before.lastCaughtUpTime != 3*time.Second || after.lastCaughtUpTime != 2*time.Second {
		t.Errorf("lastCaughtUpTime of partitions 0 and 3 = %v and %v, expected 3s and 2s", before.lastCaughtUpTime, after.lastCaughtUpTime)
	}
	f.checkFetch(t, nil, 0)
}
