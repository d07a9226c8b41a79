package checker

import (
	"time"

	"github.com/txnsim/txnsim/subject"
)

// History records the calls that the clients of one cluster made, and their results.
// It has no broker state, so it can also be recorded against a real cluster.
//
// Times count from the start of the history. Two calls with equal times are
// concurrent, unless one client made both: then their order in Ops decides.
type History struct {
	Partitions []Partition // indexed by PartitionID
	Clients    []Client    // indexed by ClientID
	Txns       []Txn       // TxnID n is Txns[n-1]
	Ops        []Op        // in program order for each client

	// Ends has one entry for each partition that a final reader read from its
	// beginning, at read_committed, after every fault had healed.
	Ends []End

	// Stalls lists the work that was still pending at the stall timeout, after every fault had healed. If it is
	// not empty, a record that the final read lacks may still be appended, so it is not lost.
	Stalls []Stall

	// Unread is for a history with no final reader, where an unread record counts as lost. It lists the
	// partitions that are exempt from that rule, because the final reads omitted them.
	Unread []PartitionID

	// AtomicSets lists the atomic sets of topics and tables. Among the topics and tables
	// that any set names, the effects of one record must be in none, or in exactly one set.
	AtomicSets [][]string

	// DeadLetterTopics lists the topics for inputs that a group failed to process. An
	// input with an effect in one of them must have no other effect in that group.
	DeadLetterTopics []string

	// Resends lists the Sends with which the application repeated an earlier one.
	Resends []Resend

	// Counts lists the Sends that update an aggregate.
	Counts []Count

	// GroupStarts has at most one entry for each group and partition. Without
	// one, a subscribed group must process every record of the partition.
	GroupStarts []GroupStart

	// Compactions has at most one entry for each partition.
	Compactions []Compaction

	// Truncation is nil unless the history is truncated.
	Truncation *Truncation

	// Labels maps a Value to its name in reports. The default name is its number.
	Labels map[int64]string
}

// PartitionID is an index into History.Partitions.
type PartitionID int32

// ClientID is an index into History.Clients.
type ClientID int32

// TxnID numbers the transactions of a history from 1. Zero means none.
type TxnID int32

// Partition names one log.
type Partition struct {
	Topic  string
	Number int32 // negative if Topic alone names the log
}

// Table is the Number of a log that is a table of a database. A row's offset is its id.
const Table = -2

// Client is one producer or consumer object. A restarted application has new ones.
type Client struct {
	Name            string
	TransactionalID string // of a transactional producer
	Group           string // of a consumer in a group
	Final           bool   // the final reader
	// RebalancesUnrecorded marks a consumer whose rebalances were not all recorded as Seeks,
	// so non-consecutive offsets between two polls are tolerated.
	RebalancesUnrecorded bool
}

// Outcome is the result of a call as the client observed it.
type Outcome uint8

// The values of Outcome. A call that never returned is Unknown.
const (
	Unknown Outcome = iota // may take effect, at any later time
	OK                     // took effect
	Failed                 // did not take effect, and cannot later
)

// Never is the End of a call that did not return.
const Never = time.Duration(1<<63 - 1)

// NoOffset is the sentinel for an offset that is absent or unknown.
const NoOffset = -1

// Txn is one transaction of a producer.
type Txn struct {
	Client ClientID
	// Outcome is OK once a commit has succeeded, Unknown if a commit was called
	// and did not succeed, and Failed if no commit was ever called or the client
	// never sent the request.
	Outcome Outcome
	Begin   time.Duration
	Commit  time.Duration // when commit was first called, or Never
	End     time.Duration // when commit or abort succeeded, or Never
	Number  int64         // its number in reports; zero means its TxnID
	// Prepared is set if, from Commit on, another client could commit the transaction,
	// even one that had fenced Client (two-phase commit).
	Prepared bool
}

// Record identifies a record: no two sends to a partition have the same Value.
// Values are positive, so the zero Record means none.
type Record struct {
	Partition PartitionID
	Value     int64
}

// OpKind is the type of call that an Op records.
type OpKind uint8

// The values of OpKind. Each comment lists the fields of Op that the kind uses.
const (
	// Send appends Record. Offset is the acknowledged one, or NoOffset (an
	// acks=0 send is OK with none). Key, Txn, Source and Reader are optional.
	// Inside a transaction Outcome is that of the send alone, and is combined with Txn.Outcome.
	Send OpKind = iota + 1
	// Read is one Record, at Offset, among those that a poll returned. With a
	// Txn that is not OK, the consumer must rewind and read it again.
	Read
	// Process is the effect outside Kafka that Source had on the application.
	Process
	// Subscribe requires the client's group to give every record of the topic of
	// Record.Partition exactly one effect: a Send or a Process with it as Source.
	Subscribe
	// Seek records that the next Read of Record.Partition may have any offset: the
	// client was assigned it, sought, or applied its offset reset policy.
	Seek
	// CommitOffset stores Offset for Record.Partition in the group of Reader.
	// With a Txn it takes effect only if that commits. Each attempt is a separate Op,
	// because an attempt that timed out can be applied later.
	CommitOffset
	// FetchOffset returned Offset (or NoOffset) as the one that the group of
	// Reader has committed for Record.Partition.
	FetchOffset
	// Init is InitTransactions, which fences earlier holders of the client's id.
	Init
	// Skip exempts Source, which is invalid, from having an effect in the group of Reader.
	// It is not an effect, so it may be repeated.
	Skip
)

// Op is one call, or one record of a call that carries several.
type Op struct {
	Kind    OpKind
	Outcome Outcome
	// IsTombstone marks a Send of a null value.
	IsTombstone bool
	Client      ClientID
	Txn         TxnID
	// Reader is the consumer that polled Source, or whose offsets these are.
	Reader ClientID
	// Key is the same positive number for all records with one message key.
	Key    int32
	Record Record
	// Source is the input from which this output or effect is derived.
	Source     Record
	Offset     int64
	Start, End time.Duration
}

// End holds the end offsets that the final reader observed in a partition.
type End struct {
	Partition        PartitionID
	HighWatermark    int64
	LastStableOffset int64 // the reader read every lower offset
}

// Resend records that two Sends to one topic or table, neither with a Source, carry
// the same application record. If both take effect, it is duplicated.
type Resend struct {
	Record Record
	First  Record // of the first such Send, so never the Record of a Resend
}

// Count records that a Send with a Source updates an aggregate. The aggregate's inputs are the
// records in the partition of that Source that have its key.
type Count struct {
	Record Record
	// InputCount is the number of inputs that the update reports, up to and including the Source.
	InputCount int64
}

// GroupStart is the initial position in a partition of a group with auto.offset.reset=latest.
// The group need not process a record that is below Offset and was sent by Time.
type GroupStart struct {
	Group     string
	Partition PartitionID
	Offset    int64
	Time      time.Duration
}

// Compaction records that a partition was compacted below EndOffset. There a consumer may skip a tombstone,
// or a record whose Key has a later one. The final reader must have read the uncompacted log.
type Compaction struct {
	Partition PartitionID
	EndOffset int64
}

// Truncation records that a history is incomplete: it has only a prefix of each
// client's calls. Anomalies that depend on the absence of a call are not reported,
// and every guarantee that is not violated is undecided.
type Truncation struct {
	Cause string // a clause, such as "the file ends inside line 7"
	// AllSends is set if no Send that began before the truncation point is missing, so a Read
	// of a record with no Send is still a phantom read.
	AllSends bool
}

// Stall is an operation that never completed.
type Stall struct {
	Who  string
	What string // completes "Who ...", as in "is still blocked in CommitTransaction"
	// Subject is the entity that the stalled operation refers to, if known. History files omit it.
	Subject subject.Subject
}
