// Package client contains the code common to the modelled producer and consumer:
// records, offsets, errors, coordinator lookup and the metadata cache.
package client

import (
	"strconv"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/kafka"
)

// Record is a record to send, or one that was polled. A copy of a polled record retains
// Origin, which the checker uses to link outputs to inputs.
type Record struct {
	Topic      string
	Key, Value string // an empty key is null
	Headers    []kafka.Header
	// IsTombstone means that the value is null, which deletes Key from a compacted topic. Value is then not sent.
	IsTombstone bool

	// The remaining fields are set by the consumer.
	Offset    int64
	Partition int32
	epoch     int32 // the leader epoch, plus one
	Origin    Origin
}

// Origin identifies the polled record and its reader, or else the workload record that a
// Record was copied from.
type Origin struct {
	Record checker.Record
	Reader checker.ClientID
	// Workload identifies a record that the application sends more than once.
	Workload history.WorkloadID
}

// RecordSend adds to the history a send of r, where op specifies the client, the
// transaction and the partition. It returns the record's value in the history
// and, if it is a resend, the value of the first send.
func RecordSend(recorder *history.Recorder, op checker.Op, r *Record) (value, first int64) {
	op.Source = r.Origin.Record
	op.Reader = r.Origin.Reader
	op.IsTombstone = r.IsTombstone
	op.Record.Value = recorder.InvokeSend(op, r.Key)
	if recorder.Contents != nil {
		recorder.Contents[op.Record.Value] = history.Content{Key: r.Key, Value: r.Value, Headers: r.Headers}
	}
	if op.Source.Value == 0 {
		first = recorder.TrackResend(op.Record, r.Origin.Workload, r.Value)
	} else {
		recorder.TrackCount(op.Record, r.Value)
	}
	return op.Record.Value, first
}

// FillPolledRecord populates r from the record at index in batch b.
func FillPolledRecord(r *Record, tp kafka.TopicPartition, b *kafka.Batch, index int, origin Origin) {
	stored := &b.Records[index]
	r.Topic = tp.Topic.Name
	r.Key = stored.Key
	r.Value = stored.Value
	r.IsTombstone = stored.NullValue
	r.Headers = stored.Headers
	r.Offset = b.RecordOffset(index)
	r.Partition = tp.Partition
	r.epoch = b.LeaderEpoch + 1
	r.Origin = origin
}

// To returns a copy of r with Topic set to topic. The checker treats it as an output of r.
func (r Record) To(topic string) Record {
	r.Topic = topic
	return r
}

// TopicPartition returns the partition that r was polled from.
func (r Record) TopicPartition() TopicPartition { return TopicPartition{r.Topic, r.Partition} }

// TopicPartition identifies a partition by topic name and index.
type TopicPartition struct {
	Topic     string
	Partition int32
}

func (tp TopicPartition) String() string { return tp.Topic + "-" + strconv.Itoa(int(tp.Partition)) }
