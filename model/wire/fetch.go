package wire

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

// maxFetchBytes is the default of the broker's fetch.max.bytes.
const maxFetchBytes = 55 << 20

// handleFetch never creates a fetch session, like a broker whose session cache is full.
func (x *exchange) handleFetch(req *kmsg.FetchRequest, resp *kmsg.FetchResponse) error {
	replicaID := req.ReplicaID
	if req.Version >= 15 {
		replicaID = req.ReplicaState.ID
	}
	if replicaID > 0 {
		return fmt.Errorf("ReplicaID=%d: follower fetches are not supported, expected -1", replicaID)
	}
	if req.Version >= 7 && req.SessionEpoch > 0 {
		resp.ErrorCode = kerr.FetchSessionIDNotFound.Code
		return nil
	}
	r := &kafka.Fetch{
		Replica: kafka.NoBroker, ReplicaEpoch: kafka.NoEpoch, Isolation: kafka.Isolation(req.IsolationLevel),
		MaxWait: toDuration(req.MaxWaitMillis), MaxBytes: min(max(req.MaxBytes, 0), maxFetchBytes),
	}
	r.MinBytes = min(req.MinBytes, r.MaxBytes)
	for _, t := range req.Topics {
		topic := x.resolveTopic(req.Version, t.Topic, t.TopicID)
		for _, p := range t.Partitions {
			r.Partitions = append(r.Partitions, kafka.FetchPartition{
				TopicPartition: newTopicPartition(topic, p.Partition), Offset: p.FetchOffset, MaxBytes: p.PartitionMaxBytes,
				CurrentLeaderEpoch: selectEpochForVersion(9, req, p.CurrentLeaderEpoch), LastFetchedEpoch: selectEpochForVersion(12, req, p.LastFetchedEpoch),
			})
		}
	}
	x.enqueueRequest(r, func() {
		rest := r.Partitions
		for _, t := range req.Topics {
			out := kmsg.FetchResponseTopic{Topic: t.Topic, TopicID: t.TopicID}
			for i := range t.Partitions {
				out.Partitions = append(out.Partitions, x.encodeFetchPartition(&rest[i], req))
			}
			resp.Topics = append(resp.Topics, out)
			rest = rest[len(t.Partitions):]
		}
	})
	return nil
}

// selectEpochForVersion returns epoch if req has at least the given version, and otherwise
// kafka.NoEpoch.
func selectEpochForVersion(version int16, req kmsg.Request, epoch int32) int32 {
	if req.GetVersion() < version {
		return kafka.NoEpoch
	}
	return epoch
}

func (a *Adapter) encodeFetchPartition(p *kafka.FetchPartition, req *kmsg.FetchRequest) kmsg.FetchResponseTopicPartition {
	reply := &p.Reply
	out := kmsg.NewFetchResponseTopicPartition()
	out.Partition = p.Partition
	out.ErrorCode = a.translatePartitionError(reply.Error, p.TopicPartition, req.Version)
	out.HighWatermark = reply.HighWatermark
	out.LastStableOffset = reply.LastStableOffset
	out.RecordBatches = a.encodeBatches(reply.Batches)
	if reply.Error != kafka.None {
		return out
	}
	out.LogStartOffset = reply.LogStartOffset
	if reply.Diverged {
		out.DivergingEpoch.Epoch = reply.Diverging.Epoch
		out.DivergingEpoch.EndOffset = reply.Diverging.EndOffset
	}
	if kafka.Isolation(req.IsolationLevel) == kafka.ReadCommitted {
		out.AbortedTransactions = make([]kmsg.FetchResponseTopicPartitionAbortedTransaction, len(reply.Aborted))
		for i, txn := range reply.Aborted {
			out.AbortedTransactions[i].ProducerID = txn.ProducerID
			out.AbortedTransactions[i].FirstOffset = txn.FirstOffset
		}
	}
	return out
}

func (x *exchange) handleListOffsets(req *kmsg.ListOffsetsRequest, resp *kmsg.ListOffsetsResponse) {
	resp.Topics = make([]kmsg.ListOffsetsResponseTopic, len(req.Topics))
	for i, t := range req.Topics {
		topic := x.findTopicByName(t.Topic)
		resp.Topics[i] = kmsg.ListOffsetsResponseTopic{Topic: t.Topic, Partitions: make([]kmsg.ListOffsetsResponseTopicPartition, len(t.Partitions))}
		for j, p := range t.Partitions {
			out := &resp.Topics[i].Partitions[j]
			out.Default()
			out.Partition = p.Partition
			if p.Timestamp < kafka.MaxTimestamp || p.Timestamp == kafka.MaxTimestamp && req.Version < 7 {
				out.ErrorCode = kerr.UnsupportedVersion.Code
				continue
			}
			r := &kafka.ListOffsets{
				TopicPartition: newTopicPartition(topic, p.Partition), Isolation: kafka.Isolation(req.IsolationLevel),
				CurrentLeaderEpoch: selectEpochForVersion(4, req, p.CurrentLeaderEpoch), Timestamp: p.Timestamp,
			}
			x.enqueueRequest(r, func() {
				out.ErrorCode = int16(downgradeError(r.Reply.Error, kafka.OffsetNotAvailable, req.Version < 5))
				out.Offset = r.Reply.Offset
				out.LeaderEpoch = r.Reply.LeaderEpoch
				out.Timestamp = r.Reply.Timestamp
			})
		}
	}
}

func (x *exchange) handleOffsetForLeaderEpoch(req *kmsg.OffsetForLeaderEpochRequest, resp *kmsg.OffsetForLeaderEpochResponse) {
	resp.Topics = make([]kmsg.OffsetForLeaderEpochResponseTopic, len(req.Topics))
	for i, t := range req.Topics {
		topic := x.findTopicByName(t.Topic)
		resp.Topics[i] = kmsg.OffsetForLeaderEpochResponseTopic{Topic: t.Topic, Partitions: make([]kmsg.OffsetForLeaderEpochResponseTopicPartition, len(t.Partitions))}
		for j, p := range t.Partitions {
			r := &kafka.OffsetForLeaderEpoch{TopicPartition: newTopicPartition(topic, p.Partition), CurrentLeaderEpoch: p.CurrentLeaderEpoch, LeaderEpoch: p.LeaderEpoch}
			x.enqueueRequest(r, func() {
				resp.Topics[i].Partitions[j] = kmsg.OffsetForLeaderEpochResponseTopicPartition{
					ErrorCode: int16(r.Reply.Error), Partition: r.Partition, LeaderEpoch: r.Reply.Epoch, EndOffset: r.Reply.EndOffset,
				}
			})
		}
	}
}
