package wire

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

func (x *exchange) handleInitProducerID(req *kmsg.InitProducerIDRequest, resp *kmsg.InitProducerIDResponse) {
	r := &kafka.InitProducerID{
		TransactionalID: kafka.TransactionalID(fromNullableString(req.TransactionalID)), Timeout: toDuration(req.TransactionTimeoutMillis), Expected: kafka.NoProducer,
	}
	if req.Version >= 3 {
		r.Expected = kafka.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}
	}
	// The model cannot express an empty id, or only one of producer id and epoch.
	if req.TransactionalID != nil && r.TransactionalID == "" || (r.Expected.ID == -1) != (r.Expected.Epoch == -1) {
		resp.ErrorCode = kerr.InvalidRequest.Code
		resp.ProducerID = -1
		resp.ProducerEpoch = -1
		return
	}
	x.enqueueRequest(r, func() {
		resp.ErrorCode = int16(downgradeError(r.Reply.Error, kafka.ProducerFenced, req.Version < 4))
		resp.ProducerID = r.Reply.Producer.ID
		resp.ProducerEpoch = r.Reply.Producer.Epoch
	})
}

func (a *Adapter) appendPartitions(to []kafka.PartitionResult, name string, indexes []int32) []kafka.PartitionResult {
	topic := a.findTopicByName(name)
	for _, index := range indexes {
		to = append(to, kafka.PartitionResult{TopicPartition: newTopicPartition(topic, index)})
	}
	return to
}

func groupResultsByTopic(results []kafka.PartitionResult) [][]kafka.PartitionResult {
	return groupByTopic(results, func(p kafka.PartitionResult) *kafka.Topic { return p.Topic })
}

// handleAddPartitionsToTxn handles the client format (versions 0 to 3) and the batched
// inter-broker format (version 4 and later).
func (x *exchange) handleAddPartitionsToTxn(req *kmsg.AddPartitionsToTxnRequest, resp *kmsg.AddPartitionsToTxnResponse) {
	if req.Version >= 4 {
		resp.Transactions = make([]kmsg.AddPartitionsToTxnResponseTransaction, len(req.Transactions))
		for i, txn := range req.Transactions {
			x.addPartitions(txn, req.Version, func(out kmsg.AddPartitionsToTxnResponseTransaction) { resp.Transactions[i] = out })
		}
		return
	}
	txn := kmsg.AddPartitionsToTxnRequestTransaction{TransactionalID: req.TransactionalID, ProducerID: req.ProducerID, ProducerEpoch: req.ProducerEpoch}
	for _, t := range req.Topics {
		txn.Topics = append(txn.Topics, kmsg.AddPartitionsToTxnRequestTransactionTopic(t))
	}
	x.addPartitions(txn, req.Version, func(out kmsg.AddPartitionsToTxnResponseTransaction) {
		for _, t := range out.Topics {
			topic := kmsg.AddPartitionsToTxnResponseTopic{Topic: t.Topic}
			for _, p := range t.Partitions {
				topic.Partitions = append(topic.Partitions, kmsg.AddPartitionsToTxnResponseTopicPartition(p))
			}
			resp.Topics = append(resp.Topics, topic)
		}
	})
}

func (x *exchange) addPartitions(txn kmsg.AddPartitionsToTxnRequestTransaction, version int16, done func(kmsg.AddPartitionsToTxnResponseTransaction)) {
	r := &kafka.AddPartitionsToTxn{
		TransactionalID: kafka.TransactionalID(txn.TransactionalID), Producer: kafka.Producer{ID: txn.ProducerID, Epoch: txn.ProducerEpoch}, VerifyOnly: txn.VerifyOnly,
	}
	for _, t := range txn.Topics {
		r.Partitions = x.appendPartitions(r.Partitions, t.Topic, t.Partitions)
	}
	x.enqueueRequest(r, func() {
		out := kmsg.AddPartitionsToTxnResponseTransaction{TransactionalID: txn.TransactionalID}
		for _, results := range groupResultsByTopic(r.Partitions) {
			topic := kmsg.AddPartitionsToTxnResponseTransactionTopic{Topic: results[0].Topic.Name}
			for _, p := range results {
				// A release that has TRANSACTION_ABORTABLE returns it to brokers of any version.
				err := downgradeError(downgradeError(p.Error, kafka.ProducerFenced, version < 2), kafka.TransactionAbortable, x.findMaxVersion(kmsg.AddPartitionsToTxn) < 5)
				topic.Partitions = append(topic.Partitions, kmsg.AddPartitionsToTxnResponseTransactionTopicPartition{Partition: p.Partition, ErrorCode: int16(err)})
			}
			out.Topics = append(out.Topics, topic)
		}
		done(out)
	})
}

func (x *exchange) handleAddOffsetsToTxn(req *kmsg.AddOffsetsToTxnRequest, resp *kmsg.AddOffsetsToTxnResponse) {
	r := &kafka.AddOffsetsToTxn{
		TransactionalID: kafka.TransactionalID(req.TransactionalID), Producer: kafka.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}, Group: kafka.GroupID(req.Group),
	}
	x.enqueueRequest(r, func() { resp.ErrorCode = int16(downgradeError(r.Reply.Error, kafka.ProducerFenced, req.Version < 2)) })
}

func toTxnResult(commit bool) kafka.Control {
	if commit {
		return kafka.Commit
	}
	return kafka.Abort
}

func (x *exchange) handleEndTxn(req *kmsg.EndTxnRequest, resp *kmsg.EndTxnResponse) {
	r := &kafka.EndTxn{
		TransactionalID: kafka.TransactionalID(req.TransactionalID), Producer: kafka.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch},
		Result: toTxnResult(req.Commit), V2: req.Version >= endTxnV2,
	}
	x.enqueueRequest(r, func() {
		resp.ErrorCode = int16(downgradeError(r.Reply.Error, kafka.ProducerFenced, req.Version < 2))
		resp.ProducerID = r.Reply.Producer.ID
		resp.ProducerEpoch = r.Reply.Producer.Epoch
	})
}

func (x *exchange) handleWriteTxnMarkers(req *kmsg.WriteTxnMarkersRequest, resp *kmsg.WriteTxnMarkersResponse) {
	r := &kafka.WriteTxnMarkers{}
	for _, m := range req.Markers {
		marker := kafka.TxnMarker{
			Producer: kafka.Producer{ID: m.ProducerID, Epoch: m.ProducerEpoch}, Result: toTxnResult(m.Committed),
			V2: req.Version >= 2 && m.TransactionVersion >= 2, CoordinatorEpoch: m.CoordinatorEpoch,
		}
		for _, t := range m.Topics {
			marker.Partitions = x.appendPartitions(marker.Partitions, t.Topic, t.Partitions)
		}
		r.Markers = append(r.Markers, marker)
	}
	x.enqueueRequest(r, func() {
		for _, m := range r.Markers {
			out := kmsg.WriteTxnMarkersResponseMarker{ProducerID: m.Producer.ID}
			for _, results := range groupResultsByTopic(m.Partitions) {
				topic := kmsg.WriteTxnMarkersResponseMarkerTopic{Topic: results[0].Topic.Name}
				for _, p := range results {
					topic.Partitions = append(topic.Partitions, kmsg.WriteTxnMarkersResponseMarkerTopicPartition{Partition: p.Partition, ErrorCode: int16(p.Error)})
				}
				out.Topics = append(out.Topics, topic)
			}
			resp.Markers = append(resp.Markers, out)
		}
	})
}
