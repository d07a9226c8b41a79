package broker

import (
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// handleQuery sets the reply of a read-only request that completes immediately.
func (s *session) handleQuery(m sim.Message) {
	b := s.b
	switch r := m.(type) {
	case *kafka.APIVersions:
		return // the reply has no fields
	case *kafka.Metadata:
		r.Reply.Image = b.image
	case *kafka.FindCoordinator:
		b.handleFindCoordinator(r)
	case *kafka.ListOffsets:
		s.handleListOffsets(r)
	case *kafka.OffsetForLeaderEpoch:
		r.Reply.EpochEnd = kafka.EpochEnd{Epoch: kafka.NoEpoch, EndOffset: kafka.NoOffset}
		leader, err := b.getLeaderReplica(r.TopicPartition, r.CurrentLeaderEpoch)
		r.Reply.Error = err
		if err == kafka.None {
			r.Reply.EpochEnd = leader.log.FindEndOffsetForEpoch(r.LeaderEpoch)
			r.Reply.Error = leader.checkTruncationResponse(r)
		}
	case *kafka.DescribeProducers:
		replica, err := b.getReplica(r.TopicPartition, kafka.NoEpoch)
		r.Reply.Error = err
		if err == kafka.None {
			r.Reply.Producers = replica.log.ListActiveProducers()
		}
	case *kafka.DescribeTransactions:
		b.txnCoordinator.DescribeTransactions(r)
	case *kafka.ListTransactions:
		b.txnCoordinator.ListTransactions(r)
	case *kafka.DescribeConfigs:
		b.handleDescribeConfigs(r)
	default:
		panic("broker.handleQuery: no handler for request type " + m.Name())
	}
}

// handleFindCoordinator returns the leader of the internal partition for r.Key, and requests
// the creation of that partition if it does not exist.
func (b *broker) handleFindCoordinator(r *kafka.FindCoordinator) {
	tp := b.image.ComputeCoordinatorPartition(r.Type, r.Key)
	if b.image.Partition(tp) == nil {
		b.CreateInternalPartition(tp)
	}
	r.Reply.Broker = b.image.Leader(tp)
	if r.Reply.Broker == kafka.NoBroker {
		r.Reply.Error = kafka.CoordinatorNotAvailable
	}
}

// CreateInternalPartition implements txn.Broker.
func (b *broker) CreateInternalPartition(tp kafka.TopicPartition) {
	b.callController(&kafka.CreateInternalPartition{TopicPartition: tp}, func(kafka.Error) {})
}

// handleListOffsets resolves r.Timestamp to an offset. A consumer's result is bounded by its
// isolation level.
func (s *session) handleListOffsets(r *kafka.ListOffsets) {
	reply := &r.Reply
	reply.Offset = kafka.NoOffset
	reply.LeaderEpoch = kafka.NoEpoch
	reply.Timestamp = -1
	leader, err := s.b.getLeaderReplica(r.TopicPartition, r.CurrentLeaderEpoch)
	switch {
	case err != kafka.None:
		reply.Error = err
		return
	case r.Timestamp == kafka.Earliest:
		reply.Offset = s.computeVisibleStartOffset(leader)
		reply.LeaderEpoch = leader.log.FindEpochForOffset(s.computeVisibleStartOffset(leader))
		return
	case r.Follower:
		reply.Offset = leader.log.EndOffset()
		return
	case r.Timestamp != kafka.Latest:
		if batch, i := leader.log.FindRecordByTimestamp(r.Timestamp); batch != nil && batch.BaseOffset < leader.computeFetchUpperBound(r.Isolation) {
			reply.Offset = batch.RecordOffset(i)
			reply.LeaderEpoch = batch.LeaderEpoch
			reply.Timestamp = batch.Records[i].Timestamp
			return
		}
	}
	if leader.log.HighWatermark() < leader.epochStartOffset {
		// A new leader's high watermark may be lower than the previous leader's (KIP-207).
		reply.Error = kafka.OffsetNotAvailable
	} else if r.Timestamp == kafka.Latest {
		reply.Offset = leader.computeFetchUpperBound(r.Isolation)
		reply.LeaderEpoch = leader.state.LeaderEpoch
	}
}
