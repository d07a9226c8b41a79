package wire

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

// A commit collects offsets for the model, which returns one error for all of them.
type commit struct {
	offsets []kafka.PartitionOffset
	codes   []*int16
}

// addOffset adds o to the commit, or sets *code if its partition does not exist. Kafka still
// commits the other offsets.
func (c *commit) addOffset(a *Adapter, o kafka.PartitionOffset, code *int16) {
	if a.hasPartition(o.TopicPartition) {
		c.offsets = append(c.offsets, o)
		c.codes = append(c.codes, code)
	} else {
		*code = kerr.UnknownTopicOrPartition.Code
	}
}

func (c *commit) setErrorCodes(code int16) {
	for _, errorCode := range c.codes {
		*errorCode = code
	}
}

func (x *exchange) handleOffsetCommit(req *kmsg.OffsetCommitRequest, resp *kmsg.OffsetCommitResponse) {
	var c commit
	for _, t := range req.Topics {
		topic, out := x.findTopicByName(t.Topic), make([]kmsg.OffsetCommitResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.OffsetCommitResponseTopic{Topic: t.Topic, Partitions: out})
		for i, p := range t.Partitions {
			out[i].Partition = p.Partition
			c.addOffset(x.Adapter, kafka.PartitionOffset{
				TopicPartition: newTopicPartition(topic, p.Partition), Offset: p.Offset, LeaderEpoch: selectEpochForVersion(6, req, p.LeaderEpoch), Metadata: fromNullableString(p.Metadata),
			}, &out[i].ErrorCode)
		}
	}
	if len(c.offsets) > 0 {
		r := &kafka.OffsetCommit{Member: newMember(req.Group, req.MemberID, req.InstanceID, req.Generation), Offsets: c.offsets}
		x.enqueueRequest(r, func() { c.setErrorCodes(int16(downgradeError(r.Reply.Error, kafka.GroupIDNotFound, req.Version < 9))) })
	}
}

func (x *exchange) handleTxnOffsetCommit(req *kmsg.TxnOffsetCommitRequest, resp *kmsg.TxnOffsetCommitResponse) {
	var c commit
	for _, t := range req.Topics {
		topic, out := x.findTopicByName(t.Topic), make([]kmsg.TxnOffsetCommitResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.TxnOffsetCommitResponseTopic{Topic: t.Topic, Partitions: out})
		for i, p := range t.Partitions {
			out[i].Partition = p.Partition
			c.addOffset(x.Adapter, kafka.PartitionOffset{
				TopicPartition: newTopicPartition(topic, p.Partition), Offset: p.Offset, LeaderEpoch: selectEpochForVersion(2, req, p.LeaderEpoch), Metadata: fromNullableString(p.Metadata),
			}, &out[i].ErrorCode)
		}
	}
	if len(c.offsets) == 0 {
		return
	}
	r := &kafka.TxnOffsetCommit{
		Member: newMember(req.Group, req.MemberID, req.InstanceID, selectEpochForVersion(3, req, req.Generation)), TransactionalID: kafka.TransactionalID(req.TransactionalID),
		Producer: kafka.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}, V2: req.Version >= txnOffsetCommitV2, Offsets: c.offsets,
	}
	x.enqueueRequest(r, func() {
		err := downgradeError(r.Reply.Error, kafka.TransactionAbortable, req.Version < 4)
		c.setErrorCodes(int16(downgradeError(err, kafka.CoordinatorLoadInProgress, req.Version < 2)))
	})
}

func (x *exchange) handleOffsetFetch(req *kmsg.OffsetFetchRequest, resp *kmsg.OffsetFetchResponse) {
	if req.Version >= 8 {
		resp.Groups = make([]kmsg.OffsetFetchResponseGroup, len(req.Groups))
		for i, g := range req.Groups {
			x.fetchOffsets(g, req, func(out kmsg.OffsetFetchResponseGroup) { resp.Groups[i] = out })
		}
		return
	}
	g := kmsg.OffsetFetchRequestGroup{Group: req.Group}
	if req.Topics != nil {
		g.Topics = make([]kmsg.OffsetFetchRequestGroupTopic, len(req.Topics))
	}
	for i, t := range req.Topics {
		g.Topics[i].Topic = t.Topic
		g.Topics[i].Partitions = t.Partitions
	}
	x.fetchOffsets(g, req, func(out kmsg.OffsetFetchResponseGroup) {
		resp.ErrorCode = out.ErrorCode
		for _, t := range out.Topics {
			topic := kmsg.OffsetFetchResponseTopic{Topic: t.Topic}
			for _, p := range t.Partitions {
				topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseTopicPartition(p))
			}
			resp.Topics = append(resp.Topics, topic)
		}
	})
}

func (x *exchange) fetchOffsets(g kmsg.OffsetFetchRequestGroup, req *kmsg.OffsetFetchRequest, done func(kmsg.OffsetFetchResponseGroup)) {
	r := &kafka.OffsetFetch{Group: kafka.GroupID(g.Group), MemberID: fromNullableString(g.MemberID), MemberEpoch: g.MemberEpoch, RequireStable: req.RequireStable}
	if g.Topics != nil {
		r.Offsets = []kafka.PartitionOffset{} // nil requests all partitions
	}
	for _, t := range g.Topics {
		topic := x.findTopicByName(t.Topic)
		for _, index := range t.Partitions {
			r.Offsets = append(r.Offsets, kafka.PartitionOffset{TopicPartition: newTopicPartition(topic, index)})
		}
	}
	x.enqueueRequest(r, func() {
		out := kmsg.OffsetFetchResponseGroup{Group: g.Group, ErrorCode: int16(r.Reply.Error)}
		if r.Reply.Error != kafka.None && req.Version >= 2 {
			done(out)
			return
		}
		for _, offsets := range groupByTopic(r.Offsets, func(o kafka.PartitionOffset) *kafka.Topic { return o.Topic }) {
			topic := kmsg.OffsetFetchResponseGroupTopic{Topic: offsets[0].Topic.Name}
			for _, o := range offsets {
				if r.Reply.Error != kafka.None { // version 1 has no top-level error field
					o.Offset = kafka.NoOffset
					o.Error = r.Reply.Error
				}
				topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{
					Partition: o.Partition, Offset: o.Offset, LeaderEpoch: o.LeaderEpoch, Metadata: &o.Metadata, ErrorCode: int16(o.Error),
				})
			}
			out.Topics = append(out.Topics, topic)
		}
		done(out)
	})
}
