package server

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

var fastRebalanceSettings = config.Settings{
	"broker.group.consumer.heartbeat.interval.ms":  "100",
	"broker.group.consumer.session.timeout.ms":     "3000",
	"broker.group.consumer.assignment.interval.ms": "0",
}

// trackedConsumer is a franz-go group member that records its assigned and revoked partitions.
type trackedConsumer struct {
	*kgo.Client
	mu             sync.Mutex
	owned, revoked []int32
}

func (f *fixture) newTrackedConsumer(t *testing.T, options ...kgo.Opt) *trackedConsumer {
	o := &trackedConsumer{}
	o.Client = f.newKgoClient(t, append(slices.Clip(options), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("in"), kgo.HeartbeatInterval(100*time.Millisecond),
		kgo.FetchMaxWait(100*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.owned = append(o.owned, assigned["in"]...)
		}),
		kgo.OnPartitionsRevoked(func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.revoked = append(o.revoked, revoked["in"]...)
			o.owned = slices.DeleteFunc(o.owned, func(p int32) bool { return slices.Contains(revoked["in"], p) })
		}))...)
	return o
}

// waitForAssignment blocks until o owns n partitions, and returns them with all that were revoked.
func (o *trackedConsumer) waitForAssignment(t *testing.T, n int) (owned, revoked []int32) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		o.mu.Lock()
		owned = slices.Clone(o.owned)
		revoked = slices.Clone(o.revoked)
		o.mu.Unlock()
		if len(owned) == n {
			return owned, revoked
		}
		if time.Now().After(deadline) {
			t.Fatalf("owned = %v after 1m, expected %d partitions", owned, n)
		}
	}
}

func TestFranzCooperativeRebalanceMovesFewestPartitions(t *testing.T) {
	for request, options := range map[string][]kgo.Opt{
		"JoinGroup":              {kgo.Balancers(kgo.CooperativeStickyBalancer())},
		"ConsumerGroupHeartbeat": {kgo.ServerSideBalancer()},
	} {
		t.Run(request, func(t *testing.T) {
			t.Parallel()
			f, sent := startServer(t, nil, fastRebalanceSettings), map[string]bool{}
			f.Do(func() {
				f.adapter.Tap = func(_ *sim.Node, m sim.Message) func() {
					if name := m.Name(); strings.Contains(name, "Group") && name != "SyncGroup" && name != "LeaveGroup" {
						sent[name] = true
					}
					return nil
				}
			})
			first := f.newTrackedConsumer(t, options...)
			first.waitForAssignment(t, partitionCount)
			second := f.newTrackedConsumer(t, options...)
			moved, _ := second.waitForAssignment(t, 1)
			if _, revoked := first.waitForAssignment(t, partitionCount-1); !slices.Equal(revoked, moved) {
				t.Errorf("first member's revoked = %v, expected the second member's assignment %v", revoked, moved)
			}
			second.Close()
			if _, revoked := first.waitForAssignment(t, partitionCount); len(revoked) != 1 {
				t.Errorf("first member's revoked = %v, expected 1 partition", revoked)
			}
			f.Do(func() {
				if len(sent) != 1 || !sent[request] || f.world.Reached()[kafka.Rebalance] == 0 {
					t.Errorf("group requests = %v, expected only %s and at least one rebalance", sent, request)
				}
			})
		})
	}
}
