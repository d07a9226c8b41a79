// Package app is the API for simulated applications: processes that run blocking Go code, with
// producers and consumers that behave as Kafka's Java clients do.
//
// A process can crash or pause at any call, and restarts after a crash with no in-memory state. A run
// must be deterministic, so use the Process for time and
// randomness, start no goroutines, and do not depend on map iteration order.
package app

import (
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/consumer"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/producer"
)

// Protocol is an application pattern.
type Protocol struct {
	Name string
	// Params declares the protocol's app.* settings, which Deployment.Param reads.
	Params []Param
	// Deploy creates the topics and starts the processes of one run. Runs execute in parallel, so state
	// that a run's processes share must be local to this function.
	Deploy func(*Deployment)
}

// Aliases of the client types, so that an application needs no other import.
type (
	// Producer is a KafkaProducer.
	Producer = producer.Producer
	// Delivery is the outcome of a sent record.
	Delivery = producer.Delivery
	// PreparedTxn names a Kafka transaction whose outcome an external coordinator decides.
	PreparedTxn = producer.PreparedTxn
	// Consumer is a KafkaConsumer.
	Consumer = consumer.Consumer
	// Listener receives rebalance callbacks.
	Listener = consumer.Listener
	// FallibleListener is a Listener whose callbacks can fail.
	FallibleListener = consumer.FallibleListener
	// Record is a record to send, or one that was polled.
	Record = client.Record
	// TransactionalID is a Logf argument that associates the entry with that producer's records.
	TransactionalID = kafka.TransactionalID
	// Header is a header of a record.
	Header = kafka.Header
	// TopicPartition names a partition.
	TopicPartition = client.TopicPartition
	// Offset is the position of the next record to read.
	Offset = client.Offset
	// Settings maps Kafka's keys to values.
	Settings = config.Settings
	// Param declares one app.* setting of a protocol.
	Param = config.Param
)

// The values of Deployment.Consumer.Isolation.
const (
	ReadUncommitted = kafka.ReadUncommitted
	ReadCommitted   = kafka.ReadCommitted
)

// Errors of the client calls. Package client documents each.
var (
	ErrFatal        = client.ErrFatal
	ErrAbortable    = client.ErrAbortable
	ErrTimeout      = client.ErrTimeout
	ErrExpired      = client.ErrExpired
	ErrIllegalState = client.ErrIllegalState
	ErrCommitFailed = client.ErrCommitFailed
	ErrNoOffset     = client.ErrNoOffset
)

// OffsetsOf returns the seek offsets at which records are polled again.
func OffsetsOf(records ...Record) []Offset { return client.OffsetsOf(records...) }

// OffsetsAfter returns the offsets to commit once polled records are processed.
func OffsetsAfter(records ...Record) []Offset { return client.OffsetsAfter(records...) }

// ParsePreparedTxn parses the output of PreparedTxn.String.
func ParsePreparedTxn(s string) (PreparedTxn, error) { return producer.ParsePreparedTxn(s) }
