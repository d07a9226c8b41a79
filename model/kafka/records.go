package kafka

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/txnsim/txnsim/subject"
)

// Header is one header of a record.
type Header struct {
	Key, Value string
	NullValue  bool
}

// Record is one record of a batch. Its strings hold arbitrary bytes.
type Record struct {
	Key, Value string
	Headers    []Header
	Timestamp  int64
	// ID identifies the record in a history. No model reads it.
	ID                 int64
	NullKey, NullValue bool
}

// Size estimates the record's encoded size in a batch, in bytes.
func (r *Record) Size() int {
	const overhead, headerOverhead = 7, 2
	size := overhead + len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += headerOverhead + len(h.Key) + len(h.Value)
	}
	return size
}

// Producer is a producer id with its epoch.
type Producer struct {
	ID    int64
	Epoch int16
}

// NoProducer marks a batch that is not idempotent.
var NoProducer = Producer{-1, -1}

// Control is the type of a batch: data, or an abort or commit marker.
type Control uint8

// The kinds of batch.
const (
	Data Control = iota
	Abort
	Commit
)

func (c Control) String() string { return [...]string{"data", "ABORT", "COMMIT"}[c] }

// BatchOverhead is the size of an empty batch, in bytes.
const BatchOverhead = 61

// Batch is a record batch. It is immutable once a leader has assigned its offsets, so all
// replicas share one value.
type Batch struct {
	BaseOffset       int64
	Producer         Producer
	LeaderEpoch      int32
	BaseSequence     int32
	CoordinatorEpoch int32 // of a marker
	Count            int32 // number of offsets
	Size             int32 // in bytes
	Transactional    bool
	Control          Control
	// Pipelined is set if the producer had an earlier batch unacknowledged when it sent this one,
	// and Overtaking if the leader then had no state for the producer. Kafka has neither
	// field, and only idealised fixes read them.
	Pipelined, Overtaking bool
	Origin                WriteOrigin   // of transactional data; a marker has only the ordinal
	AppendTime            time.Duration // when the leader appended it
	Records               []Record
	// State replaces Records in an internal topic.
	State CoordinatorState
	// Encoded is the batch as a real client sent it, if one did. No model reads it.
	Encoded *string
	Tags
	// Cleaning is nil unless the batch is the log cleaner's copy of another.
	Cleaning *Cleaning
}

// CoordinatorState is a record that a coordinator writes and later replays.
type CoordinatorState interface{ CoordinatorKey() string }

// EndOffset returns the offset after the batch.
func (b *Batch) EndOffset() int64 { return b.BaseOffset + int64(b.Count) }

// HasNullKey reports whether some record of the batch has no key.
func (b *Batch) HasNullKey() bool {
	return slices.ContainsFunc(b.Records, func(r Record) bool { return r.NullKey })
}

// LastSequence returns the sequence number of the last record.
func (b *Batch) LastSequence() int32 { return AddSequence(b.BaseSequence, b.Count-1) }

// AddSequence advances a sequence number, which wraps to 0 after 2^31-1.
func AddSequence(sequence, n int32) int32 { return (sequence + n) & math.MaxInt32 }

// AbortedTxn identifies an aborted transaction, whose records a read_committed consumer skips.
type AbortedTxn struct {
	ProducerID  int64
	FirstOffset int64
}

// RecordIDs identifies records in a trace event.
type RecordIDs []int64

// MaxListedRecords is the number of ids that RecordIDs.String prints before it counts the rest.
const MaxListedRecords = 6

// CollectRecordIDs returns the ids of the records in batches.
func CollectRecordIDs(batches ...*Batch) (ids RecordIDs) {
	for _, b := range batches {
		for i := range b.Records {
			ids = append(ids, b.Records[i].ID)
		}
	}
	return ids
}

func (ids RecordIDs) String() string {
	formatted := make([]string, min(len(ids), MaxListedRecords))
	for i := range formatted {
		formatted[i] = strconv.FormatInt(ids[i], 10)
	}
	switch {
	case len(ids) == 0:
		return "no records"
	case len(ids) == 1:
		return "record " + formatted[0]
	case len(ids) > MaxListedRecords:
		return fmt.Sprintf("records %s and %d more", strings.Join(formatted, ", "), len(ids)-MaxListedRecords)
	default:
		return "records " + strings.Join(formatted, ", ")
	}
}

// Subjects implements subject.Source.
func (ids RecordIDs) Subjects() []subject.Subject {
	subjects := make([]subject.Subject, len(ids))
	for i, id := range ids {
		subjects[i] = subject.Record(id)
	}
	return subjects
}

// TransactionalID identifies a transactional producer across restarts.
type TransactionalID string

// Subjects implements subject.Source.
func (id TransactionalID) Subjects() []subject.Subject {
	return []subject.Subject{subject.TransactionalID(string(id))}
}

// GroupID identifies a consumer group.
type GroupID string

// Subjects implements subject.Source.
func (id GroupID) Subjects() []subject.Subject { return []subject.Subject{subject.Group(string(id))} }
