package wire

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

func (x *exchange) handleProduce(req *kmsg.ProduceRequest, resp *kmsg.ProduceResponse) error {
	r := &kafka.Produce{
		TransactionalID: kafka.TransactionalID(fromNullableString(req.TransactionID)),
		Acks:            kafka.Acks(req.Acks), V2: req.Version >= produceV2, Timeout: toDuration(req.TimeoutMillis),
	}
	d := decoder{x.Adapter, req.Version, MaxProduceBytes}
	var results []*kmsg.ProduceResponseTopicPartition // parallel to r.Partitions
	resp.Topics = make([]kmsg.ProduceResponseTopic, len(req.Topics))
	for i, t := range req.Topics {
		topic := x.resolveTopic(req.Version, t.Topic, t.TopicID)
		resp.Topics[i] = kmsg.ProduceResponseTopic{Topic: t.Topic, TopicID: t.TopicID, Partitions: make([]kmsg.ProduceResponseTopicPartition, len(t.Partitions))}
		for j, p := range t.Partitions {
			out := &resp.Topics[i].Partitions[j]
			out.Default()
			out.Partition = p.Partition
			out.BaseOffset = kafka.NoOffset
			batch, err := d.decodeBatch(p.Records)
			if err == nil && batch.Transactional && req.TransactionID == nil {
				err = kerr.TransactionalIDAuthorizationFailed // even with no authorizer
			}
			if kafkaErr, ok := errors.AsType[*kerr.Error](err); ok && r.Acks != kafka.AcksNone {
				out.ErrorCode = kafkaErr.Code
				continue
			} else if err != nil {
				return err
			}
			r.Partitions = append(r.Partitions, kafka.ProducePartition{TopicPartition: newTopicPartition(topic, p.Partition), Batch: batch})
			results = append(results, out)
		}
	}
	if r.Acks == kafka.AcksNone {
		x.response = nil
		x.enqueueRequest(r, nil)
		return nil
	}
	x.enqueueRequest(r, func() {
		for i, out := range results {
			p := &r.Partitions[i]
			out.ErrorCode = x.translatePartitionError(downgradeError(p.Reply.Error, kafka.TransactionAbortable, req.Version < 11), p.TopicPartition, req.Version)
			out.BaseOffset = p.Reply.BaseOffset
			if out.BaseOffset != kafka.NoOffset {
				out.LogStartOffset = p.Reply.LogStartOffset
			}
		}
	})
	return nil
}

// translatePartitionError distinguishes an unknown topic id from an unknown partition.
func (a *Adapter) translatePartitionError(err kafka.Error, tp kafka.TopicPartition, version int16) int16 {
	if err == kafka.UnknownTopicOrPartition && version >= topicIDsSince && (tp.Topic.ID == noTopic || a.hasPartition(tp)) {
		return kerr.UnknownTopicID.Code
	}
	return int16(err)
}
