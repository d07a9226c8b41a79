// Package history records the client operations of one run, and their outcomes,
// as the checker.History that the checker verifies.
package history

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Recorder builds the history of a run. Call Reset before its first use.
type Recorder struct {
	checker.History
	// LastActivity is the time at which a record was last sent, read or processed.
	LastActivity time.Duration
	// LastProgress is the time of the last processed record, committed transaction
	// or completed non-transactional send.
	LastProgress time.Duration
	// LastFinalRead is the time at which the final reader last received a record.
	LastFinalRead time.Duration
	// RejectedSendCount counts the calls of Producer.Send whose record never entered
	// the producer's buffer. They are not in the history.
	RejectedSendCount int
	// Contents, unless it is nil, collects the content of each sent record by its value in the history.
	Contents map[int64]Content

	world      *sim.World
	partitions kafka.PartitionMap[checker.PartitionID] // id + 1, so that 0 means absent
	keys       map[string]int32
	prepared   map[kafka.Producer]checker.TxnID
	sends      []OpID // indexed by Record.Value - 1
	requests   []checker.Record
	processes  map[string]*processClients // by node name

	workload        []workloadRecord // indexed by WorkloadID - 1
	firstSends      []firstSend
	assignments     assignments
	voluntaryAborts []checker.TxnID
	countTopics     []string
}

// OpID is an index into Ops.
type OpID int32

// Reset clears the history for a run in w, and retains the allocated buffers.
func (r *Recorder) Reset(w *sim.World) {
	if r.keys == nil {
		r.keys = map[string]int32{}
	}
	clear(r.keys)
	clear(r.assignments.byTopic)
	clear(r.assignments.byPartition)
	*r = Recorder{
		History: checker.History{Partitions: r.Partitions[:0], Clients: r.Clients[:0], Txns: r.Txns[:0], Ops: r.Ops[:0]},
		world:   w, keys: r.keys, sends: r.sends[:0],
		workload: r.workload[:0], firstSends: r.firstSends[:0], assignments: r.assignments, voluntaryAborts: r.voluntaryAborts[:0],
	}
}

// ReserveCapacity preallocates for a workload of recordCount records. Repeatedly
// reallocating a long history would take longer than the simulation.
func (r *Recorder) ReserveCapacity(recordCount int) {
	const maxReserved, opsPerRecord, sendsPerRecord = 1 << 20, 6, 2
	recordCount = min(recordCount, maxReserved)
	if cap(r.Ops) < opsPerRecord*recordCount {
		r.Ops = append(make([]checker.Op, 0, opsPerRecord*recordCount), r.Ops...)
		r.sends = append(make([]OpID, 0, sendsPerRecord*recordCount), r.sends...)
		r.workload = slices.Grow(r.workload, recordCount)
		r.firstSends = slices.Grow(r.firstSends, recordCount)
	}
}

// PartitionID returns the id of tp in the history, and adds tp if it is new.
func (r *Recorder) PartitionID(tp kafka.TopicPartition) checker.PartitionID {
	id := r.partitions.Get(tp)
	if id == 0 {
		id = r.AddPartition(checker.Partition{Topic: tp.Topic.Name, Number: tp.Partition}) + 1
		r.partitions.Set(tp, id)
	}
	return id - 1
}

// AddPartition adds a topic partition or a database table.
func (r *Recorder) AddPartition(p checker.Partition) checker.PartitionID {
	r.Partitions = append(r.Partitions, p)
	return checker.PartitionID(len(r.Partitions) - 1)
}

// appendOp returns a new, uninitialised last element of Ops. It doubles the capacity,
// because append's growth factor of 1.25 copies each operation about five times.
func (r *Recorder) appendOp() *checker.Op {
	n := len(r.Ops)
	if n == cap(r.Ops) {
		r.Ops = slices.Grow(r.Ops, max(n, 256))
	}
	r.Ops = r.Ops[:n+1]
	return &r.Ops[n]
}

// InvokeOp adds an operation that starts now and has no outcome yet.
func (r *Recorder) InvokeOp(op checker.Op) OpID {
	added := r.appendOp()
	*added = op
	added.Start, added.End = r.world.Now(), checker.Never
	return OpID(len(r.Ops) - 1)
}

// CompleteOp sets the outcome of operation id, and its end time to now.
func (r *Recorder) CompleteOp(id OpID, outcome checker.Outcome) {
	r.Ops[id].Outcome, r.Ops[id].End = outcome, r.world.Now()
}

// RecordSuccess adds an operation that started at op.Start and succeeded now.
func (r *Recorder) RecordSuccess(op checker.Op) {
	op.Outcome, op.End = checker.OK, r.world.Now()
	*r.appendOp() = op
	if op.Kind == checker.Process || op.Kind == checker.Skip {
		r.LastActivity, r.LastProgress = op.End, op.End
	}
}

// RecordRead adds the read of record by a poll that started at start and returned now.
func (r *Recorder) RecordRead(client checker.ClientID, record checker.Record, offset int64, start time.Duration) {
	op, now := r.appendOp(), r.world.Now()
	*op = checker.Op{Kind: checker.Read, Outcome: checker.OK, Client: client, Record: record, Offset: offset, Start: start, End: now}
	if r.Clients[client].Final {
		r.LastFinalRead = now
	} else {
		r.LastActivity = now
	}
}

// InvokeSend adds a send of a new record to op.Record.Partition, and returns its value.
func (r *Recorder) InvokeSend(op checker.Op, key string) int64 {
	if key != "" {
		op.Key = r.keys[key]
		if op.Key == 0 {
			op.Key = int32(len(r.keys) + 1)
			r.keys[key] = op.Key
		}
	}
	op.Kind, op.Offset, op.Record.Value = checker.Send, checker.NoOffset, int64(len(r.sends)+1)
	r.sends = append(r.sends, r.InvokeOp(op))
	r.LastActivity = r.world.Now()
	return op.Record.Value
}

// CompleteSend sets the outcome and offset of the send for which InvokeSend returned value.
func (r *Recorder) CompleteSend(value int64, outcome checker.Outcome, offset int64) {
	op := &r.Ops[r.sends[value-1]]
	op.Outcome, op.Offset, op.End = outcome, offset, r.world.Now()
	r.LastActivity = op.End
	if op.Txn == 0 {
		r.LastProgress = op.End
	}
}

// BeginTxn adds a transaction, which counts as aborted until its commit is called.
func (r *Recorder) BeginTxn(client checker.ClientID) checker.TxnID {
	r.Txns = append(r.Txns, checker.Txn{Client: client, Outcome: checker.Failed, Begin: r.world.Now(), Commit: checker.Never, End: checker.Never})
	return checker.TxnID(len(r.Txns))
}

// RecordCommitCall makes the outcome of transaction id unknown. It ignores retries.
func (r *Recorder) RecordCommitCall(id checker.TxnID) {
	if t := &r.Txns[id-1]; t.Commit == checker.Never {
		t.Outcome, t.Commit = checker.Unknown, r.world.Now()
	}
}

// RecordPrepare marks transaction id as prepared under producer, so that any client may commit it.
func (r *Recorder) RecordPrepare(id checker.TxnID, producer kafka.Producer) {
	if r.prepared == nil {
		r.prepared = map[kafka.Producer]checker.TxnID{}
	}
	r.prepared[producer] = id
	r.Txns[id-1].Prepared = true
	r.RecordCommitCall(id)
}

// ResumeTxn returns the transaction that was last prepared under producer's id
// and epoch. If there is none, it begins an empty transaction of client.
func (r *Recorder) ResumeTxn(client checker.ClientID, producer kafka.Producer) checker.TxnID {
	if id, ok := r.prepared[producer]; ok {
		return id
	}
	return r.BeginTxn(client)
}

// RecordCommitNotSent marks transaction id as failed: no commit request was or will be sent.
func (r *Recorder) RecordCommitNotSent(id checker.TxnID) { r.Txns[id-1].Outcome = checker.Failed }

// RecordTxnEnd records that the commit or the abort of transaction id has succeeded.
func (r *Recorder) RecordTxnEnd(id checker.TxnID, committed bool) {
	txn := &r.Txns[id-1]
	if txn.End != checker.Never {
		return // a resumed transaction that had already ended
	}
	txn.End = r.world.Now()
	if committed {
		txn.Outcome = checker.OK
		r.LastProgress = txn.End
	} else {
		txn.Outcome = checker.Failed
	}
}

// TxnRecordIDs returns the values of the records of transaction id, in send order.
func (r *Recorder) TxnRecordIDs(id checker.TxnID) (ids kafka.RecordIDs) {
	begin := r.Txns[id-1].Begin
	for i := len(r.sends) - 1; i >= 0 && r.Ops[r.sends[i]].Start >= begin; i-- {
		if r.Ops[r.sends[i]].Txn == id {
			ids = append(ids, int64(i+1))
		}
	}
	slices.Reverse(ids)
	return ids
}

// DiscardFinalRead removes the results of a premature final read, and all stalls.
func (r *Recorder) DiscardFinalRead() {
	r.Ends, r.Stalls = nil, nil
	// Pending operations are referenced by OpID, so the reads become no-op seeks in place.
	for i := range r.Ops {
		if op := &r.Ops[i]; r.Clients[op.Client].Final {
			op.Kind, op.Record.Value = checker.Seek, 0
		}
	}
	for i := range r.Clients {
		r.Clients[i].Final = false
	}
}
