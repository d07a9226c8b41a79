// Package producer models Kafka's Java producer. Its methods block the calling task; the sender
// runs in the background until the process exits.
package producer

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Producer models KafkaProducer.
type Producer struct {
	cfg      *config.Producer
	net      *client.Network
	node     *sim.Node
	id       checker.ClientID
	changed  sim.Cond
	isClosed bool

	accumulator
	stickyPartitions []stickyPartition // indexed by topic ID
	senderTimer      *sim.Timer
	readyBrokers     []kafka.BrokerID // reused by findReadyBrokers
	txn              transactionManager
	extension        *extensionState
}

// New returns a producer and starts its first metadata fetch.
func New(env client.Env, cfg *config.Producer) *Producer {
	p := &Producer{cfg: cfg, node: env.Node}
	p.id = env.Recorder.AddClient(checker.Client{Name: env.Node.Name, TransactionalID: cfg.TransactionalID})
	p.net = client.NewNetwork(env, &cfg.Client, func() {
		p.runSender()
		p.changed.Broadcast()
	})
	p.senderTimer = env.Node.NewTimer(p.runSender)
	p.txn.initState(p)
	p.extension = newExtensionState(p)
	return p
}

// Send queues a record for the partition selected by its key. It blocks only for metadata or
// buffer memory, and for at most max.block.ms.
func (p *Producer) Send(r client.Record) (Delivery, error) { return p.sendRecord(&r, -1) }

// SendTo is Send to the given partition.
func (p *Producer) SendTo(partition int32, r client.Record) (Delivery, error) {
	if partition < 0 {
		return Delivery{}, fmt.Errorf("%w: partition=%d must not be negative", client.ErrIllegalState, partition)
	}
	return p.sendRecord(&r, partition)
}

// sendRecord validates r, records it in the history and appends it to the accumulator. A
// negative partitionIndex selects the partitioner.
func (p *Producer) sendRecord(r *client.Record, partitionIndex int32) (Delivery, error) {
	task, deadline := p.beginCall("Send")
	task.Idle = false
	if err := p.txn.checkCanSend(); err != nil {
		return Delivery{}, err
	}
	topic := p.net.AwaitTopic(task, &p.changed, r.Topic, int(partitionIndex)+1, deadline)
	if topic == nil {
		return p.rejectRecord(fmt.Errorf("%w: topic %q is not in the metadata", client.ErrTimeout, r.Topic))
	}
	record := kafka.Record{Key: r.Key, NullKey: r.Key == "", Value: r.Value, Headers: r.Headers, Timestamp: p.node.Now().Milliseconds()}
	if r.IsTombstone {
		record.Value = ""
		record.NullValue = true
	}
	size := record.Size()
	if kafka.BatchOverhead+size > min(p.cfg.MaxRequestSize, p.cfg.BufferMemory) {
		return p.rejectRecord(kafka.MessageTooLarge)
	}
	if partitionIndex < 0 {
		partitionIndex = p.choosePartition(topic, r.Key, size)
	}
	part := p.getOrCreateQueue(kafka.TopicPartition{Topic: topic.Topic, Partition: partitionIndex})
	if part.findOpenBatch(size) == nil && !p.awaitMemory(task, p.computeAllocation(size), deadline) {
		return p.rejectRecord(fmt.Errorf("%w: cannot allocate %d bytes within buffer.memory=%d", client.ErrTimeout, p.computeAllocation(size), p.cfg.BufferMemory))
	}
	if err := p.txn.checkCanSend(); err != nil { // the state may have changed while blocked
		return Delivery{}, err
	}
	id, originalID := client.RecordSend(p.net.Recorder, checker.Op{Client: p.id, Txn: p.txn.currentTxn, Record: checker.Record{Partition: part.id}}, r)
	record.ID = id
	if p.node.IsObserved(event.KindRecordSent) {
		sim.Emit(p.node, event.RecordSent{
			Record: id, Source: r.Origin.Record.Value, Original: originalID, Partition: part.tp, Transaction: int64(p.txn.currentTxn),
		})
	}
	p.txn.maybeAddPartition(part)
	return part.appendRecord(record, size), nil
}

// rejectRecord fails a send with err before it is buffered. This also makes an open
// transaction abortable.
func (p *Producer) rejectRecord(err error) (Delivery, error) {
	if p.node.IsObserved(event.KindSendRejected) {
		sim.Emit(p.node, event.SendRejected{Error: err.Error()})
	}
	p.net.Recorder.RejectedSendCount++
	p.txn.maybeTransitionToErrorState(err)
	return Delivery{}, err
}

// beginCall starts the API call name, which may block for max.block.ms.
func (p *Producer) beginCall(name string) (task *sim.Task, deadline time.Duration) {
	task = p.node.Call(name)
	return task, p.node.World().Deadline(p.cfg.MaxBlock)
}

// Flush blocks until every record sent so far is acknowledged or has failed.
func (p *Producer) Flush() { p.flushBatches(p.node.Call("Flush")) }

// flushBatches disables linger.ms and blocks task until no batch is incomplete.
func (p *Producer) flushBatches(task *sim.Task) {
	p.blockedCallerCount++
	p.runSender()
	p.changed.WaitUntil(task, sim.Never, func() bool { return p.incompleteCount == 0 })
	p.blockedCallerCount--
}

// HasIncompleteBatches reports whether any record is neither acknowledged nor failed.
func (p *Producer) HasIncompleteBatches() bool { return p.incompleteCount > 0 }

// closeTimeout is the modelled timeout argument of KafkaProducer.close.
const closeTimeout = 30 * time.Second

// Close flushes, waits up to 30 s for an open transaction to abort, and disconnects.
func (p *Producer) Close() {
	task := p.node.Call("Close")
	if p.isClosed {
		return
	}
	deadline := p.node.Now() + closeTimeout
	if p.cfg.TransactionalID == "" {
		p.flushBatches(task)
	}
	p.txn.endTransactionOnClose(task, deadline)
	p.failBatches(client.ErrIllegalState, func(*batch) bool { return true })
	p.isClosed = true
	p.senderTimer.Stop()
	p.net.Close()
}
