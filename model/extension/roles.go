package extension

import (
	"time"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// Role is a hook's first argument: a *Producer, *Partition, *Transaction or *Group.
type Role interface {
	subject.Source
	getHost() *Host
}

// Host is embedded in every Role, and holds the node that runs the hook.
type Host struct {
	// Node runs the hook. It has the virtual clock, and sim.Emit accepts it.
	Node *sim.Node

	hasEmitted bool // the running hook has emitted an Event
}

func (h *Host) getHost() *Host { return h }

// Producer is one producer instance. Its fields are in memory, so a new instance has none set.
type Producer struct {
	Host
	kafka.Tags
	TransactionalID kafka.TransactionalID
	// Identity is the producer id and epoch of subsequent requests. A hook may change it between transactions.
	Identity *kafka.Producer
	// PendingRequests has the names that SendRequest has queued, until each gets a response that is not retriable.
	PendingRequests []string
}

// SendRequest queues the request that Extension.Requests has under name. The producer sends it to its
// transaction coordinator before any further write, and retries it like Kafka's own requests.
func (p *Producer) SendRequest(name string) { p.PendingRequests = append(p.PendingRequests, name) }

// Subjects implements subject.Source.
func (p *Producer) Subjects() []subject.Subject { return p.TransactionalID.Subjects() }

// Partition is a partition leader's state for the producer id of a batch or a marker.
type Partition struct {
	Host
	kafka.TopicPartition
	// LastBatch is that producer id's last batch or marker in the log, with its fields, or nil if
	// the leader has no state for the id. Replicas share it, so do not modify it.
	LastBatch *kafka.Batch
}

// TxnRecord is the replicated state of a transactional id. A new coordinator reloads it, with its fields.
type TxnRecord struct {
	kafka.Tags
	State    kafka.TxnState
	Producer kafka.Producer
	Timeout  time.Duration
	// Partitions is shared with other records: replace the slice, and do not modify its elements.
	Partitions []kafka.TopicPartition
}

// Transaction is a copy of the coordinator's current state for a transactional id.
type Transaction struct {
	Host
	ID kafka.TransactionalID
	TxnRecord
}

// Subjects implements subject.Source.
func (t *Transaction) Subjects() []subject.Subject { return t.ID.Subjects() }

// Group is the group coordinator's state for one group.
type Group struct {
	Host
	ID kafka.GroupID
	// FindCommittedOffset returns the committed offset of a partition, or nil if there is none.
	FindCommittedOffset func(kafka.TopicPartition) *CommittedOffset
}

// Subjects implements subject.Source.
func (g *Group) Subjects() []subject.Subject { return g.ID.Subjects() }

// CommittedOffset is an offset with the fields of the request that committed it. A new
// coordinator reloads both.
type CommittedOffset struct {
	kafka.Tags
	Offset int64
}
