package realclient

import (
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// outputs is the recorder's state for the service's producers.
type outputs struct {
	clients map[sender]checker.ClientID
	txns    map[sender]*txn
	values  map[attempt]int64
}

func newOutputs() outputs {
	return outputs{map[sender]checker.ClientID{}, map[sender]*txn{}, map[attempt]int64{}}
}

// sender is a producer of one incarnation.
type sender struct {
	process  *apphost.Process
	producer kafka.Producer
}

type txn struct {
	id       checker.TxnID
	records  kafka.RecordIDs
	offsets  []kafka.PartitionOffset
	isEnding bool
}

// attempt identifies one record across the retries of an idempotent producer.
type attempt struct {
	sender
	partition  kafka.TopicPartition
	txn        checker.TxnID
	sequence   int32
	key, value string
}

func (r *recorder) getOrAddClient(s sender, id kafka.TransactionalID) checker.ClientID {
	s.producer.Epoch = 0
	c, isKnown := r.clients[s]
	if !isKnown {
		c = r.history.AddClient(checker.Client{Name: s.process.Node().Name, TransactionalID: string(id)})
		r.clients[s] = c
	}
	return c
}

// getOrBeginTxn returns the transaction that a write belongs to. No request begins one.
func (r *recorder) getOrBeginTxn(s sender, id kafka.TransactionalID) *txn {
	if t := r.txns[s]; t == nil || t.isEnding {
		r.txns[s] = &txn{id: r.history.BeginTxn(r.getOrAddClient(s, id))}
	}
	return r.txns[s]
}

func (r *recorder) recordProduce(p *apphost.Process, m *kafka.Produce) (onResponse func()) {
	for i := range m.Partitions {
		if part := &m.Partitions[i]; r.cluster.Image().Partition(part.TopicPartition) != nil {
			r.recordBatch(sender{p, part.Batch.Producer}, m.TransactionalID, part)
		} else {
			for k := range part.Batch.Records {
				part.Batch.Records[k].ID = 0
			}
		}
	}
	return func() {
		for i := range m.Partitions {
			r.recordProduceResponse(p, &m.Partitions[i])
		}
	}
}

// recordBatch gives the records of a batch their values in the history.
func (r *recorder) recordBatch(s sender, id kafka.TransactionalID, part *kafka.ProducePartition) {
	b, node := &part.Batch, s.process.Node()
	t := &txn{}
	if b.Transactional {
		t = r.getOrBeginTxn(s, id)
	}
	for i := range b.Records {
		record := &b.Records[i]
		a := attempt{s, part.TopicPartition, t.id, kafka.AddSequence(b.BaseSequence, int32(i)), record.Key, record.Value}
		record.ID = r.values[a]
		if record.ID != 0 {
			continue
		}
		content := convertRecord(part.TopicPartition, record)
		source, n := r.findSource(s.process, content)
		record.ID = r.history.InvokeSend(checker.Op{
			Client: r.getOrAddClient(s, id), Txn: t.id, Record: checker.Record{Partition: r.history.PartitionID(part.TopicPartition)}, Source: source, Reader: r.reader,
		}, record.Key)
		r.session.addLastSend(n, content)
		t.records = append(t.records, record.ID)
		if b.Producer.ID >= 0 {
			r.values[a] = record.ID
		}
		sim.Emit(node, event.RecordSent{Record: record.ID, Source: source.Value, Partition: part.TopicPartition, Transaction: int64(t.id)})
	}
}

// recordProduceResponse leaves the outcome unknown after most errors, because the client may retry.
func (r *recorder) recordProduceResponse(p *apphost.Process, part *kafka.ProducePartition) {
	ids, reply := kafka.CollectRecordIDs(&part.Batch), part.Reply
	if ids[0] == 0 {
		return
	}
	for i, id := range ids {
		switch reply.Error {
		case kafka.MessageTooLarge, kafka.InvalidRecord:
			r.history.CompleteSend(id, checker.Failed, checker.NoOffset)
		case kafka.None:
			r.history.CompleteSend(id, checker.OK, reply.BaseOffset+int64(i))
		}
	}
	if reply.Error != kafka.None {
		sim.Emit(p.Node(), event.ProduceErrorReceived{Records: ids, Error: reply.Error})
	} else if !part.Batch.Transactional {
		sim.Emit(p.Node(), event.BatchAcknowledged{Records: ids, Offset: reply.BaseOffset})
	}
}

func (r *recorder) recordTxnOffsetCommit(p *apphost.Process, m *kafka.TxnOffsetCommit) (onResponse func()) {
	s := sender{p, m.Producer}
	t := r.getOrBeginTxn(s, m.TransactionalID)
	onSuccess := r.invokeOffsetCommit(checker.Op{Client: r.getOrAddClient(s, m.TransactionalID), Txn: t.id}, m.Group, m.Offsets)
	sim.Emit(p.Node(), event.TxnOffsetsAdded{Offsets: slices.Clone(m.Offsets), Transaction: int64(t.id), Group: m.Group})
	return func() {
		if m.Reply.Error == kafka.None {
			onSuccess()
			t.offsets = append(t.offsets, m.Offsets...)
		}
	}
}

func (r *recorder) recordEndTxn(p *apphost.Process, m *kafka.EndTxn) (onResponse func()) {
	s, commit := sender{p, m.Producer}, m.Result == kafka.Commit
	t := r.txns[s]
	if t == nil {
		return nil
	}
	t.isEnding = true
	if !commit {
		sim.EmitCause(p.Node(), event.TxnEndRequested{Transaction: int64(t.id), Records: slices.Clone(t.records)})
	} else if r.history.Txns[t.id-1].Outcome == checker.Failed { // and not a retry
		r.history.RecordCommitCall(t.id)
		sim.EmitCause(p.Node(), event.TxnEndRequested{Transaction: int64(t.id), Commit: true, Records: slices.Clone(t.records)})
	}
	return func() {
		if m.Reply.Error != kafka.None {
			sim.Emit(p.Node(), event.TxnCallFailed{Call: m.Name(), TransactionalID: m.TransactionalID, Error: m.Reply.Error.Error()})
			return
		}
		r.history.RecordTxnEnd(t.id, commit)
		if commit {
			r.updateCommittedOffsets(t.offsets...)
			sim.Emit(p.Node(), event.TxnEnded{Transaction: int64(t.id), Commit: true, Records: slices.Clone(t.records)})
		}
		if r.txns[s] == t {
			delete(r.txns, s)
		}
	}
}
