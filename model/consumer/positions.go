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

type fetchState uint8

const (
	initializing fetchState = iota // waits for the committed offset
	resetting                      // waits for the ListOffsets response
	validating                     // waits for the log truncation check (KIP-320)
	fetching
)

// topicPartitionState models SubscriptionState.TopicPartitionState.
type topicPartitionState struct {
	tp    kafka.TopicPartition
	id    checker.PartitionID
	index int // in Consumer.assignment
	state fetchState

	position    int64
	epoch       int32 // the leader epoch of the record before position
	leaderEpoch int32 // the leader epoch at which position was last validated
	resetTo     int64
	// initialPosition is the offset that setPosition last set. A higher position shows that records were consumed.
	initialPosition int64
	offsetStore

	// version is incremented to invalidate the responses to requests in flight.
	version           int
	isRequestInFlight bool
	retryAt           time.Duration
	failureCount      int
	fetchBuffer
}

func toClientPartitions(partitions []*topicPartitionState) []client.TopicPartition {
	all := make([]client.TopicPartition, len(partitions))
	for i, assigned := range partitions {
		all[i] = client.TopicPartition{Topic: assigned.tp.Topic.Name, Partition: assigned.tp.Partition}
	}
	return all
}

// setAssignment replaces the assignment, retaining the state of partitions that remain, and
// returns the added ones.
func (c *Consumer) setAssignment(partitions []kafka.TopicPartition) (added []*topicPartitionState) {
	c.node.ResumeCycles()
	c.requireFullScan()
	old := c.assignment
	before := c.statesByPartition
	c.assignment = nil
	c.statesByPartition = kafka.PartitionMap[*topicPartitionState]{}
	for _, tp := range partitions {
		if c.statesByPartition.Get(tp) != nil {
			continue
		}
		assigned := before.Get(tp)
		if assigned == nil {
			assigned = &topicPartitionState{tp: tp, id: c.net.Recorder.PartitionID(tp)}
			added = append(added, assigned)
			if c.cfg.Group != "" {
				c.net.Recorder.RecordAssignment(c.cfg.Group, assigned.id, countPartitions(c.net.Image, tp.Topic.Name), c.cfg.FetchMaxWait)
			}
		}
		assigned.index = len(c.assignment)
		c.assignment = append(c.assignment, assigned)
		c.statesByPartition.Set(tp, assigned)
	}
	for _, assigned := range old {
		if c.statesByPartition.Get(assigned.tp) == nil {
			assigned.transitionTo(initializing)
		}
	}
	return added
}

// transitionTo sets state, discards the buffer and invalidates requests in flight.
func (assigned *topicPartitionState) transitionTo(state fetchState) {
	assigned.state = state
	assigned.isRequestInFlight = false
	assigned.retryAt = 0
	assigned.fetchBuffer = fetchBuffer{}
	assigned.version++
}

// setPosition moves the position to offset; epoch is the leader epoch of the preceding
// record.
func (c *Consumer) setPosition(assigned *topicPartitionState, offset int64, epoch int32) {
	assigned.transitionTo(fetching)
	assigned.position = offset
	assigned.initialPosition = offset
	assigned.epoch = epoch
	assigned.leaderEpoch = kafka.NoEpoch
	c.net.Recorder.RecordPosition(c.cfg.Group, assigned.id)
	c.net.Recorder.RecordSuccess(checker.Op{Kind: checker.Seek, Client: c.id, Record: checker.Record{Partition: assigned.id}, Start: c.node.Now()})
}

func (c *Consumer) emitPosition(assigned *topicPartitionState, origin event.PositionOrigin) {
	sim.Emit(c.node, event.PositionSet{Partition: assigned.tp, Offset: assigned.position, Origin: origin})
}

// Seek sets the fetch position of each partition in offsets.
func (c *Consumer) Seek(offsets ...client.Offset) error {
	c.node.Call("Seek").Idle = false
	c.requireFullScan()
	for _, o := range offsets {
		assigned, err := c.findAssignedState(o.TopicPartition)
		if err != nil {
			return err
		}
		c.setPosition(assigned, o.Offset, o.LeaderEpoch())
		c.emitPosition(assigned, event.PositionSeek)
	}
	return nil
}

// SeekToBeginning resets partitions, or all assigned ones if none is given, to their log
// start offsets.
func (c *Consumer) SeekToBeginning(partitions ...client.TopicPartition) error {
	c.node.Call("SeekToBeginning").Idle = false
	c.requireFullScan()
	if partitions == nil {
		partitions = c.Assignment()
	}
	for _, tp := range partitions {
		assigned, err := c.findAssignedState(tp)
		if err != nil {
			return err
		}
		assigned.transitionTo(resetting)
		assigned.resetTo = kafka.Earliest
	}
	return nil
}

// SeekToCommitted resets every partition to the group's committed offset, or to the log
// start if it has none. A stale coordinator can return an old offset, so after an abort it
// is safer to Seek to the aborted records.
func (c *Consumer) SeekToCommitted() error {
	partitions := c.Assignment()
	offsets, err := c.Committed(partitions...)
	if err != nil {
		return err
	}
	for _, o := range offsets {
		partitions = slices.DeleteFunc(partitions, func(tp client.TopicPartition) bool { return tp == o.TopicPartition })
	}
	if err := c.Seek(offsets...); err != nil || len(partitions) == 0 {
		return err
	}
	return c.SeekToBeginning(partitions...)
}

// Position returns the offset of the next record that Poll would return.
func (c *Consumer) Position(tp client.TopicPartition) (int64, error) {
	task, deadline := c.beginCall("Position")
	assigned, err := c.findAssignedState(tp)
	for err == nil {
		c.wakeAt = deadline
		c.updatePositions(c.assignment)
		switch {
		case c.failure != nil:
			err = c.failure
			c.failure = nil
		case assigned.state == fetching:
			return assigned.position, nil
		case c.node.Now() >= deadline:
			err = c.newTimeoutError()
		default:
			c.changed.Wait(task, c.wakeAt)
		}
	}
	return kafka.NoOffset, err
}

// Positions returns the fetch position of each assigned partition that has a valid one.
func (c *Consumer) Positions() (offsets []client.Offset) {
	for _, o := range c.listConsumedOffsets() {
		offsets = append(offsets, client.NewOffset(o))
	}
	return offsets
}

// listConsumedOffsets returns the position of each partition in the fetching state.
func (c *Consumer) listConsumedOffsets() []kafka.PartitionOffset {
	offsets := make([]kafka.PartitionOffset, 0, len(c.assignment))
	for _, assigned := range c.assignment {
		if assigned.state == fetching {
			offsets = append(offsets, kafka.PartitionOffset{TopicPartition: assigned.tp, Offset: assigned.position, LeaderEpoch: assigned.epoch})
		}
	}
	return offsets
}

// findAssignedState returns the state of tp, or ErrIllegalState if tp is not assigned.
func (c *Consumer) findAssignedState(tp client.TopicPartition) (*topicPartitionState, error) {
	if resolved, known := c.net.ResolvePartition(tp); known && c.statesByPartition.Get(resolved) != nil {
		return c.statesByPartition.Get(resolved), nil
	}
	return nil, fmt.Errorf("%w: %v is not assigned to the consumer", client.ErrIllegalState, tp)
}
