package consumer

import (
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

var errNoGroup = fmt.Errorf("%w: the consumer has no group.id", client.ErrIllegalState)

// CommitSync commits offsets, or the auto commit offsets if none is given. It retries
// for up to default.api.timeout.ms.
func (c *Consumer) CommitSync(offsets ...client.Offset) error {
	task, deadline := c.beginCall("CommitSync")
	resolved, err := c.resolveCommitOffsets(offsets)
	if err != nil {
		return err
	}
	return c.group.commitSync(task, resolved, deadline, false)
}

// CommitAsync is CommitSync without waiting or retrying. It returns an error only for an
// invalid call.
func (c *Consumer) CommitAsync(offsets ...client.Offset) error {
	c.node.Call("CommitAsync")
	resolved, err := c.resolveCommitOffsets(offsets)
	if err == nil {
		c.group.commitAsync(resolved)
	}
	return err
}

// resolveCommitOffsets converts offsets, or returns the auto commit offsets if there are
// none.
func (c *Consumer) resolveCommitOffsets(offsets []client.Offset) ([]kafka.PartitionOffset, error) {
	switch {
	case c.group == nil || c.isClosed:
		return nil, errNoGroup
	case len(offsets) == 0:
		return c.listCommittableOffsets(), nil
	default:
		return c.net.ResolveOffsets(offsets)
	}
}

// Committed returns the group's committed offsets for those of partitions that have one. It
// waits while an offset is pending in an open transaction.
func (c *Consumer) Committed(partitions ...client.TopicPartition) (offsets []client.Offset, err error) {
	task, deadline := c.beginCall("Committed")
	if c.group == nil || c.isClosed {
		return nil, errNoGroup
	}
	resolved, err := c.resolvePartitions(task, partitions, deadline)
	if err != nil || len(resolved) == 0 {
		return nil, err
	}
	err = c.group.retryRequest(task, deadline, true, func(done func(kafka.Error)) {
		c.group.fetchOffsets(resolved, func(fetched []kafka.PartitionOffset, err kafka.Error) {
			for _, o := range fetched {
				if o.Offset != kafka.NoOffset {
					offsets = append(offsets, client.NewOffset(o))
				}
			}
			done(err)
		})
	})
	return offsets, err
}

// retryRequest repeats attempt until it succeeds, fails with a non-retriable error or
// deadline passes. With retryStaleEpoch, STALE_MEMBER_EPOCH is retriable, as the next
// heartbeat returns the new epoch.
func (g *groupClient) retryRequest(task *sim.Task, deadline time.Duration, retryStaleEpoch bool, attempt func(done func(kafka.Error))) error {
	c := g.c
	for failureCount := 1; c.changed.WaitUntil(task, deadline, g.coordinator.EnsureBrokerKnown); failureCount++ {
		hasResponse := false
		result := kafka.None
		attempt(func(err kafka.Error) {
			hasResponse = true
			result = err
			c.changed.Broadcast()
		})
		if !c.changed.WaitUntil(task, deadline, func() bool { return hasResponse }) {
			return c.newTimeoutError()
		}
		if result == kafka.None {
			return nil
		}
		isRetriableStaleEpoch := result == kafka.StaleMemberEpoch && retryStaleEpoch && g.member.Generation > kafka.JoinEpoch
		if !isRetriableStaleEpoch && !result.IsRetriable() {
			return result
		}
		task.Sleep(min(c.net.ComputeNextRetryTime(failureCount), deadline) - c.node.Now())
		if c.node.Now() >= deadline {
			break
		}
	}
	return c.newTimeoutError()
}

// commitSync commits offsets with retries until deadline, and wraps a Kafka error in
// ErrCommitFailed.
func (g *groupClient) commitSync(task *sim.Task, offsets []kafka.PartitionOffset, deadline time.Duration, retryStaleEpoch bool) error {
	if len(offsets) == 0 {
		return nil
	}
	err := g.retryRequest(task, deadline, retryStaleEpoch, func(done func(kafka.Error)) { g.sendOffsetCommit(offsets, done) })
	if kafkaErr, ok := err.(kafka.Error); ok { //nolint:errorlint // retryRequest does not wrap
		return fmt.Errorf("%w: %w", client.ErrCommitFailed, kafkaErr)
	}
	return err
}

// commitAsync sends one commit of offsets, or queues it until the coordinator lookup
// completes.
func (g *groupClient) commitAsync(offsets []kafka.PartitionOffset) {
	switch {
	case len(offsets) == 0:
		return
	case g.coordinator.EnsureBrokerKnown():
		g.sendOffsetCommit(offsets, func(kafka.Error) {})
	default:
		g.pendingAsyncCommits = append(g.pendingAsyncCommits, offsets)
	}
}

// sendOffsetCommit sends one OffsetCommit. It calls done synchronously if the member is
// rebalancing.
func (g *groupClient) sendOffsetCommit(offsets []kafka.PartitionOffset, done func(kafka.Error)) {
	c := g.c
	r := &kafka.OffsetCommit{Member: kafka.Member{Group: g.member.Group, Generation: kafka.NoGeneration}, Offsets: offsets}
	if g.topics != nil {
		var err kafka.Error
		r.Member, err = g.protocol.resolveMemberForCommit()
		if err != kafka.None {
			done(err)
			return
		}
	}
	attempt := c.net.InvokeCommit(checker.Op{Client: c.id, Reader: c.id}, offsets)
	if c.node.IsObserved(event.KindOffsetCommitSent) {
		sim.EmitCause(c.node, event.OffsetCommitSent{Offsets: slices.Clone(offsets)})
	}
	g.sendRequest(r, c.cfg.RequestTimeout, &r.Reply.Error, func(err kafka.Error) {
		c.net.CompleteCommit(attempt, err)
		if err != kafka.None && c.node.IsObserved(event.KindOffsetCommitFailed) {
			sim.Emit(c.node, event.OffsetCommitFailed{Offsets: slices.Clone(offsets), Error: err})
		}
		if err == kafka.None {
			c.updateCommittedOffsets(offsets)
		}
		g.protocol.handleMembershipError(r.Member, err)
		done(err)
	})
}

// fetchOffsets sends one OffsetFetch. The Java consumer requires stable offsets at either
// isolation level, so a new owner waits for the previous owner's transaction (KIP-447).
func (g *groupClient) fetchOffsets(partitions []kafka.TopicPartition, done func([]kafka.PartitionOffset, kafka.Error)) {
	c := g.c
	start := g.c.node.Now()
	r := &kafka.OffsetFetch{Group: g.member.Group, RequireStable: c.cfg.RequireStable, Offsets: make([]kafka.PartitionOffset, len(partitions))}
	if c.cfg.ConsumerProtocol && g.member.Generation > kafka.JoinEpoch {
		r.MemberID = g.member.ID
		r.MemberEpoch = g.member.Generation
	}
	for i, tp := range partitions {
		r.Offsets[i].TopicPartition = tp
	}
	g.sendRequest(r, c.cfg.RequestTimeout, &r.Reply.Error, func(err kafka.Error) {
		if i := slices.IndexFunc(r.Offsets, func(o kafka.PartitionOffset) bool { return o.Error != kafka.None }); err == kafka.None && i >= 0 {
			err = r.Offsets[i].Error
		}
		if err != kafka.None {
			done(nil, err)
			return
		}
		for _, o := range r.Offsets {
			record := checker.Record{Partition: c.net.Recorder.PartitionID(o.TopicPartition)}
			c.net.Recorder.RecordSuccess(checker.Op{Kind: checker.FetchOffset, Client: c.id, Reader: c.id, Record: record, Offset: o.Offset, Start: start})
		}
		done(r.Offsets, kafka.None)
	})
}

// initPositions sets the positions of newly assigned partitions from their committed
// offsets.
func (g *groupClient) initPositions(partitions []*topicPartitionState) {
	if !g.coordinator.EnsureBrokerKnown() {
		return
	}
	c := g.c
	tps := make([]kafka.TopicPartition, len(partitions))
	versions := make([]int, len(partitions))
	for i, assigned := range partitions {
		tps[i] = assigned.tp
		versions[i] = assigned.version
		assigned.isRequestInFlight = true
	}
	g.fetchOffsets(tps, func(fetched []kafka.PartitionOffset, err kafka.Error) {
		retryAt := c.net.ComputeNextRetryTime(partitions[0].failureCount + 1)
		for i, assigned := range partitions {
			if assigned.version != versions[i] {
				continue
			}
			assigned.isRequestInFlight = false
			switch {
			case err != kafka.None:
				assigned.retryAt = retryAt
				assigned.failureCount++
			case fetched[i].Offset == kafka.NoOffset:
				c.requestInitialOffset(assigned)
			default:
				c.setPosition(assigned, fetched[i].Offset, fetched[i].LeaderEpoch)
				assigned.committed = assigned.position
				c.emitPosition(assigned, event.PositionCommitted)
			}
		}
		c.changed.Broadcast()
	})
}
