package consumer

import (
	"fmt"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// updatePositions sends OffsetFetch, ListOffsets or OffsetForLeaderEpoch for each
// partition without a valid position. A leader epoch change triggers validation.
func (c *Consumer) updatePositions(partitions []*topicPartitionState) {
	var uninitialized []*topicPartitionState
	for _, assigned := range partitions {
		state := c.net.Image.Partition(assigned.tp)
		if state != nil && assigned.state >= validating && state.LeaderEpoch != assigned.leaderEpoch {
			assigned.leaderEpoch = state.LeaderEpoch
			if assigned.epoch != kafka.NoEpoch {
				assigned.transitionTo(validating)
			}
		}
		if assigned.state == initializing && c.group == nil {
			c.requestInitialOffset(assigned)
		}
		switch {
		case assigned.state == fetching || assigned.isRequestInFlight || !c.checkRetryDue(assigned.retryAt):
			continue
		case assigned.state == initializing:
			uninitialized = append(uninitialized, assigned)
		case state == nil || state.Leader == kafka.NoBroker || c.mustAwaitLeaderEpoch(assigned, state):
			c.net.RequestMetadataUpdate()
		case assigned.state == resetting:
			c.listOffsets(assigned, state)
		default:
			c.validatePosition(assigned, state)
		}
	}
	if uninitialized != nil {
		c.group.initPositions(uninitialized)
	}
}

// mustAwaitLeaderEpoch reports whether validation must wait because the metadata is older than
// the position, so that its leader may be a former one. franz-go does not wait.
func (c *Consumer) mustAwaitLeaderEpoch(assigned *topicPartitionState, state *kafka.PartitionState) bool {
	return assigned.state == validating && state.LeaderEpoch < assigned.epoch && !c.cfg.UsesKgoOffsetReset
}

// requestInitialOffset is requestOffsetReset for a partition that has no committed offset.
func (c *Consumer) requestInitialOffset(assigned *topicPartitionState) {
	if c.cfg.UsesKgoOffsetReset && c.cfg.OffsetReset == config.ResetNone {
		assigned.resetTo = kafka.Earliest
		assigned.transitionTo(resetting)
		return
	}
	c.requestOffsetReset(assigned)
}

// requestOffsetReset applies auto.offset.reset. Under the policy none, the next Poll returns
// ErrNoOffset.
func (c *Consumer) requestOffsetReset(assigned *topicPartitionState) {
	switch c.cfg.OffsetReset {
	case config.ResetEarliest:
		assigned.resetTo = kafka.Earliest
	case config.ResetLatest:
		assigned.resetTo = kafka.Latest
	default:
		c.failure = fmt.Errorf("%w for %v", client.ErrNoOffset, assigned.tp)
		assigned.retryAt = c.net.ComputeNextRetryTime(1)
		return
	}
	assigned.transitionTo(resetting)
}

// sendToLeader sends a single-partition request to leader. It calls onSuccess, or schedules
// a retry after any error.
func (c *Consumer) sendToLeader(assigned *topicPartitionState, leader kafka.BrokerID, request sim.Message, replyErr *kafka.Error, onSuccess func()) {
	version := assigned.version
	assigned.isRequestInFlight = true
	c.net.GetOrCreateChannel(leader).Call(request, c.cfg.RequestTimeout, func(err kafka.Error) {
		if assigned.version != version {
			return
		}
		assigned.isRequestInFlight = false
		c.updatedPartitions = append(c.updatedPartitions, assigned)
		if err == kafka.None && *replyErr == kafka.None {
			assigned.failureCount = 0
			onSuccess()
		} else {
			c.scheduleRetry(assigned)
		}
		c.changed.Broadcast()
	})
}

func (c *Consumer) scheduleRetry(assigned *topicPartitionState) {
	c.hasRetries = true
	assigned.failureCount++
	assigned.retryAt = c.net.ComputeNextRetryTime(assigned.failureCount)
	assigned.isAtEnd = false
	c.net.RequestMetadataUpdate()
}

func (c *Consumer) newListOffsets(assigned *topicPartitionState, state *kafka.PartitionState) *kafka.ListOffsets {
	return &kafka.ListOffsets{TopicPartition: assigned.tp, Isolation: c.cfg.Isolation, CurrentLeaderEpoch: state.LeaderEpoch, Timestamp: assigned.resetTo}
}

// listOffsets sends ListOffsets for resetTo, and moves the position to the result.
func (c *Consumer) listOffsets(assigned *topicPartitionState, state *kafka.PartitionState) {
	r := c.newListOffsets(assigned, state)
	c.sendToLeader(assigned, state.Leader, r, &r.Reply.Error, func() {
		if assigned.resetTo == kafka.Latest {
			c.net.Recorder.RecordLatestReset(c.cfg.Group, assigned.id, r.Reply.Offset, c.node.Now())
		}
		c.setPosition(assigned, r.Reply.Offset, kafka.NoEpoch)
		if assigned.resetTo == kafka.Latest {
			c.emitPosition(assigned, event.PositionLatest)
		} else {
			c.emitPosition(assigned, event.PositionEarliest)
		}
	})
}

// validatePosition sends OffsetForLeaderEpoch to detect log truncation, and moves the
// position back to the divergence point (KIP-320).
func (c *Consumer) validatePosition(assigned *topicPartitionState, state *kafka.PartitionState) {
	r := &kafka.OffsetForLeaderEpoch{TopicPartition: assigned.tp, CurrentLeaderEpoch: state.LeaderEpoch, LeaderEpoch: assigned.epoch, Position: assigned.position}
	c.sendToLeader(assigned, state.Leader, r, &r.Reply.Error, func() {
		end := r.Reply.EpochEnd
		// If the leader has no end offset for the epoch, franz-go resets only a position that it has consumed up to.
		canKgoReset := assigned.position != assigned.initialPosition && c.cfg.OffsetReset != config.ResetNone
		switch {
		case end.EndOffset >= assigned.position:
			assigned.transitionTo(fetching)
		case end.EndOffset == kafka.NoOffset && c.cfg.UsesKgoOffsetReset && !canKgoReset:
			assigned.epoch = kafka.NoEpoch
			assigned.transitionTo(fetching)
		case end.EndOffset == kafka.NoOffset || c.cfg.OffsetReset == config.ResetNone:
			c.requestOffsetReset(assigned)
		default:
			sim.Emit(c.node, event.TruncationDetected{Partition: assigned.tp, From: assigned.position, To: end.EndOffset})
			c.setPosition(assigned, end.EndOffset, end.Epoch)
			assigned.leaderEpoch = r.CurrentLeaderEpoch
		}
	})
}
