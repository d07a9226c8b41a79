package broker

import (
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// handleWriteTxnMarkers appends every marker of r, and responds when each is replicated or has
// failed.
func (s *session) handleWriteTxnMarkers(r *kafka.WriteTxnMarkers) {
	s.pendingWriteCount = 1
	for i := range r.Markers {
		m := &r.Markers[i]
		for j := range m.Partitions {
			s.appendMarker(m, &m.Partitions[j])
		}
	}
	s.onWriteComplete(kafka.None)
}

// appendMarker appends m to partition p with acks=all. For __consumer_offsets it also notifies
// the group coordinator, which completes the pending offsets.
func (s *session) appendMarker(m *kafka.TxnMarker, p *kafka.PartitionResult) {
	b := s.b
	leader, err := b.getLeaderReplica(p.TopicPartition, kafka.NoEpoch)
	if err == kafka.None {
		err = leader.checkWritable(kafka.AcksAll)
	} else if b.replicas.Get(p.TopicPartition) == nil {
		err = kafka.UnknownTopicOrPartition
	}
	p.Error = err
	if err != kafka.None {
		return
	}
	var txnRecords kafka.RecordIDs
	if b.Node.IsObserved(event.KindMarkerWritten) {
		txnRecords = kafka.CollectRecordIDs(leader.log.CollectOngoingTxnBatches(m.Producer.ID)...)
	}
	marker, err := leader.log.AppendMarker(m, leader.state.LeaderEpoch)
	p.Error = err
	if err != kafka.None {
		sim.Emit(b.Node, event.MarkerRejected{Partition: p.TopicPartition, Error: err})
		return
	}
	marker.AppendTime = b.Node.Now()
	if len(txnRecords) > 0 {
		sim.Emit(b.Node, event.MarkerWritten{
			Records: txnRecords, Partition: p.TopicPartition, Offset: marker.BaseOffset, Commit: m.Result == kafka.Commit, Decision: m.Decision,
		})
	}
	done := s.onWriteComplete
	if p.Topic.IsInternal() {
		done = b.groupCoordinator.OnMarkerAppended(p.TopicPartition, marker, done)
	}
	leader.onLeaderAppend()
	s.pendingWriteCount++
	leader.addDelayedWrite(delayedWrite{offset: marker.EndOffset(), deadline: b.Node.Now() + b.cfg.Broker.RequestTimeout, result: &p.Error, done: done})
}
