package wire

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

func (x *exchange) handleDescribeProducers(req *kmsg.DescribeProducersRequest, resp *kmsg.DescribeProducersResponse) {
	for _, t := range req.Topics {
		topic, out := x.findTopicByName(t.Topic), make([]kmsg.DescribeProducersResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.DescribeProducersResponseTopic{Topic: t.Topic, Partitions: out})
		for i, index := range t.Partitions {
			r := &kafka.DescribeProducers{TopicPartition: newTopicPartition(topic, index)}
			x.enqueueRequest(r, func() {
				out[i].Partition = index
				out[i].ErrorCode = int16(r.Reply.Error)
				for _, p := range r.Reply.Producers {
					out[i].ActiveProducers = append(out[i].ActiveProducers, kmsg.DescribeProducersResponseTopicPartitionActiveProducer{
						ProducerID: p.ID, ProducerEpoch: int32(p.Epoch), LastSequence: p.LastSequence, LastTimestamp: noTimestamp,
						CoordinatorEpoch: p.CoordinatorEpoch, CurrentTxnStartOffset: p.TxnStartOffset,
					})
				}
			})
		}
	}
}

func (x *exchange) handleDescribeTransactions(req *kmsg.DescribeTransactionsRequest, resp *kmsg.DescribeTransactionsResponse) {
	resp.TransactionStates = make([]kmsg.DescribeTransactionsResponseTransactionState, len(req.TransactionalIDs))
	for i, id := range req.TransactionalIDs {
		r := &kafka.DescribeTransactions{TransactionalID: kafka.TransactionalID(id)}
		x.enqueueRequest(r, func() {
			out, reply := &resp.TransactionStates[i], &r.Reply
			out.TransactionalID = id
			out.ErrorCode = int16(reply.Error)
			if reply.Error != kafka.None {
				return
			}
			out.State = reply.State.String()
			out.ProducerID = reply.Producer.ID
			out.ProducerEpoch = reply.Producer.Epoch
			out.TimeoutMillis = int32(reply.Timeout.Milliseconds())
			out.StartTimestamp = noTimestamp
			if reply.Started >= 0 {
				out.StartTimestamp = x.startTime.Add(reply.Started).UnixMilli()
			}
			for _, partitions := range groupByTopic(reply.Partitions, func(tp kafka.TopicPartition) *kafka.Topic { return tp.Topic }) {
				topic := kmsg.DescribeTransactionsResponseTransactionStateTopic{Topic: partitions[0].Topic.Name}
				for _, tp := range partitions {
					topic.Partitions = append(topic.Partitions, tp.Partition)
				}
				out.Topics = append(out.Topics, topic)
			}
		})
	}
}
