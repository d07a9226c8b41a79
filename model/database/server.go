package database

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Server is a database server. Committed and prepared transactions and each table's
// id sequence are durable under every fault. A crash rolls back open transactions.
type Server struct {
	Node *sim.Node
	// Measure, if set, receives the duration in seconds for which a transaction held
	// row locks, a statement waited for a lock, or a prepared transaction was in doubt.
	Measure func(name string, value float64)

	recorder  *history.Recorder
	tables    []*table
	keyedRows map[string]*keyedRow
	txns      []*txn // open or prepared, oldest first
}

type table struct {
	name        string
	partition   checker.PartitionID
	rows        []row // indexed by id-1
	scanStartID int   // every row up to this id is marked or rolled back
}

// keyedRow is a key-value row and its lock. An absent row has an empty value, and can be locked too.
type keyedRow struct {
	key          string
	value        string
	pendingValue string // the value that owner reads, and commits
	isDirty      bool   // owner has written the row, possibly with an unchanged value
	owner        *txn
	waiters      []*session
}

func (r *keyedRow) grantToFirstWaiter() {
	if len(r.waiters) > 0 {
		r.waiters[0].grantLock()
	}
}

type txn struct {
	client    string
	historyID checker.TxnID
	inserted  []rowRef
	marked    []rowRef
	locked    []*keyedRow
	lockedAt  time.Duration

	preparedName string // empty until the transaction is prepared
	preparedAt   time.Duration
}

// rowRef identifies a row by index, because appending to table.rows invalidates pointers.
type rowRef struct {
	table *table
	index int
}

func (r rowRef) row() *row { return &r.table.rows[r.index] }

// New adds a database to w. It is down until its Node is started.
func New(w *sim.World, recorder *history.Recorder, name string, tables ...string) *Server {
	s := &Server{recorder: recorder, keyedRows: map[string]*keyedRow{}}
	s.Node = w.AddNode(name, sim.Service, (*program)(s))
	for _, name := range tables {
		s.getOrAddTable(name)
	}
	return s
}

func (s *Server) getOrAddTable(name string) *table {
	t := s.findTable(name)
	if t == nil {
		t = &table{name: name, partition: s.recorder.AddPartition(checker.Partition{Topic: name, Number: checker.Table})}
		s.tables = append(s.tables, t)
	}
	return t
}

// program implements sim.Program, so that Server does not export Start and Stop.
type program Server

func (p *program) Start() {
	s := (*Server)(p)
	for _, t := range s.txns {
		for _, r := range t.locked {
			r.waiters = nil
		}
	}
	for _, t := range slices.Clone(s.txns) {
		if t.preparedName == "" {
			s.abortTxn(t, "in its recovery")
		}
	}
	s.Node.Listen(s.acceptConnection)
}

func (p *program) Stop() { p.Node.Exit() }

func (s *Server) getOrAddKeyedRow(key string) *keyedRow {
	r := s.keyedRows[key]
	if r == nil {
		r = &keyedRow{key: key}
		s.keyedRows[key] = r
	}
	return r
}

func (s *Server) findPrepared(name string) *txn {
	for _, t := range s.txns {
		if t.preparedName == name {
			return t
		}
	}
	return nil
}

// completeTxn commits or rolls back t according to state, and grants each of its locks to the first waiter.
func (s *Server) completeTxn(t *txn, state rowState) {
	s.Node.World().ResumeRetries()
	s.txns = slices.DeleteFunc(s.txns, func(other *txn) bool { return other == t })
	for _, ref := range t.inserted {
		ref.row().state = state
	}
	if state == committed {
		for _, ref := range t.marked {
			s.setMark(ref, t.client)
		}
	}
	for _, r := range t.locked {
		r.owner = nil
		// A write of an unchanged value is emitted too, because a lost update often is one.
		isStillAbsent := r.value == "" && r.pendingValue == ""
		if state == committed && r.isDirty && !isStillAbsent {
			sim.Emit(s.Node, event.RowWritten{Key: r.key, Value: r.pendingValue, Previous: r.value, Client: t.client})
			r.value = r.pendingValue
		}
		r.grantToFirstWaiter()
	}
	if len(t.locked) > 0 {
		s.recordDurationSince("blocked.seconds", t.lockedAt)
	}
	if t.preparedName != "" {
		s.recordDurationSince("in-doubt.seconds", t.preparedAt)
	}
}

// abortTxn rolls back t without a ROLLBACK from its client. reason is for the trace.
func (s *Server) abortTxn(t *txn, reason string) {
	if s.Node.IsObserved(event.KindDatabaseTxnAborted) && len(t.inserted) > 0 {
		sim.Emit(s.Node, event.DatabaseTxnAborted{Records: t.listRecordIDs(), Client: t.client, Reason: reason})
	}
	s.completeTxn(t, rolledBack)
}

func (t *txn) listRecordIDs() kafka.RecordIDs {
	ids := make(kafka.RecordIDs, len(t.inserted))
	for i, ref := range t.inserted {
		ids[i] = ref.row().record
	}
	return ids
}

func (s *Server) recordDurationSince(name string, start time.Duration) {
	if s.Measure != nil {
		s.Measure(name, (s.Node.Now() - start).Seconds())
	}
}

// maxRows is the LIMIT of a SELECT.
const maxRows = 500

// scanTable returns the committed rows of t with ids above afterID or, if onlyUnmarked is set, the
// unmarked ones. Unlike a read_committed Kafka consumer, it skips uncommitted rows and continues.
func (s *Server) scanTable(t *table, afterID int64, onlyUnmarked bool, client string) (rows []row) {
	if onlyUnmarked {
		t.advanceScanStart()
		afterID = int64(t.scanStartID)
	}
	var skipped []row
	for _, r := range t.rows[min(max(afterID, 0), int64(len(t.rows))):] {
		if len(rows) == maxRows {
			break
		}
		if r.state == uncommitted && s.Node.IsObserved(event.KindUncommittedRowsSkipped) {
			skipped = append(skipped, r)
		}
		if r.state != committed || onlyUnmarked && r.isMarked {
			continue
		}
		rows = append(rows, r)
		if skipped != nil {
			sim.Emit(s.Node, event.UncommittedRowsSkipped{
				Records: collectRecordIDs(skipped), SkippedID: skipped[0].id, ReturnedID: r.id, Table: t.name, Client: client,
			})
			skipped = nil
		}
	}
	return rows
}

func (t *table) advanceScanStart() {
	for t.scanStartID < len(t.rows) {
		next := &t.rows[t.scanStartID]
		if !next.isMarked && next.state != rolledBack {
			return
		}
		t.scanStartID++
	}
}
