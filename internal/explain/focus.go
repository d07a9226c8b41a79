package explain

import (
	"slices"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// Focus holds the subjects that a story explains. The zero Focus selects faults and notable events.
type Focus struct {
	kind               checker.Kind
	records            subjectSet
	inputs             subjectSet       // records that are intact, and whose processing the anomaly concerns
	conflictingRecords subjectSet       // records at the offset of a lost one
	readers            subjectSet       // nodes whose polls are part of the proof
	commits            subjectSet       // consumer offsets
	context            subjectSet       // all other subjects
	inputOffsets       map[string]int64 // by partition
	hasTransaction     bool
}

type subjectSet map[subject.Subject]bool

func (set subjectSet) intersects(subjects []subject.Subject) bool {
	return slices.ContainsFunc(subjects, func(s subject.Subject) bool { return set[s] })
}

// processingKinds are the anomalies in the effects of an input.
var processingKinds = []checker.Kind{
	checker.Unprocessed, checker.DuplicateEffect, checker.OrphanEffect, checker.KeyOrder, checker.Overcount, checker.Undercount, checker.StaleAggregate,
}

// NewFocus assigns each subject of an anomaly its role, and adds the related ones from the history.
func NewFocus(trace *sim.Trace, h *checker.History, a checker.Anomaly) Focus {
	f := Focus{
		kind: a.Kind, records: subjectSet{}, inputs: subjectSet{}, conflictingRecords: subjectSet{},
		readers: subjectSet{}, commits: subjectSet{}, context: subjectSet{}, inputOffsets: map[string]int64{},
	}
	if len(a.Ops) == 0 {
		f.addAnomalySubjects(trace, a.Subjects)
	}
	sources := f.addProofSubjects(h, a)
	for i := range h.Ops {
		op := &h.Ops[i]
		record := subject.Record(op.Record.Value)
		// An atomic set covers everything derived from a record, such as its outbox row.
		isDerived := a.Kind == checker.TornTransaction && len(h.AtomicSets) > 0 && f.records[subject.Record(op.Source.Value)]
		switch {
		case op.Kind == checker.Send && (f.records[record] || isDerived || sources[op.Source] && a.Kind == checker.Unprocessed):
			f.addRecord(h, op.Record)
			f.addContext(h, i)
		case op.Kind == checker.Read && sources[op.Record]:
			if client := h.Clients[op.Client]; !client.Final {
				f.readers[subject.Node(client.Name)] = true
			}
			f.inputOffsets[h.Partitions[op.Record.Partition].String()] = op.Offset
			f.addContext(h, i)
		case op.Kind == checker.Read && a.Kind == engine.BrokenInvariant && f.records[record]:
			f.readers[subject.Node(h.Clients[op.Client].Name)] = true
		case op.Kind == checker.Subscribe && slices.Contains(processingKinds, a.Kind):
			f.context[subject.Group(h.Clients[op.Client].Group)] = true
		}
	}
	for source := range sources {
		f.addRecord(h, source)
		f.inputs[subject.Record(source.Value)] = a.Kind != checker.OrphanEffect && a.Kind != checker.KeyOrder
	}
	for _, resend := range h.Resends {
		if a.Kind == checker.DuplicateEffect && f.records[subject.Record(resend.Record.Value)] {
			// The application's two sends are the cause, so they are not treated as intact inputs.
			for _, i := range a.Ops {
				f.inputs[subject.Record(h.Ops[i].Record.Value)] = false
			}
		}
	}
	return f
}

// addProofSubjects adds the subjects of a.Ops, and returns the inputs among them.
func (f *Focus) addProofSubjects(h *checker.History, a checker.Anomaly) (sources map[checker.Record]bool) {
	sources = map[checker.Record]bool{}
	proven, sent := map[checker.Record]bool{}, map[checker.Record]bool{}
	for _, i := range a.Ops {
		op := &h.Ops[i]
		proven[op.Record] = true
		sent[op.Record] = sent[op.Record] || op.Kind == checker.Send
	}
	isProcessing := slices.Contains(processingKinds, a.Kind)
	for _, i := range a.Ops {
		op := &h.Ops[i]
		node := subject.Node(h.Clients[op.Client].Name)
		switch {
		case op.Kind == checker.CommitOffset || op.Kind == checker.FetchOffset:
			f.commits[subject.Offset(h.Partitions[op.Record.Partition].String(), op.Offset)] = true
		case isProcessing && op.Source.Value != 0 && (a.Kind != checker.Unprocessed || proven[op.Source]):
			sources[op.Source] = true
			f.readers[node] = true
		case isProcessing && op.Record.Value != 0:
			sources[op.Record] = true
			continue
		case op.Kind == checker.Read && a.Kind == checker.LostWrite && !sent[op.Record]:
			f.conflictingRecords[subject.Record(op.Record.Value)] = true
			continue
		case op.Kind == checker.Read:
			f.readers[node] = true
		}
		if op.Record.Value != 0 {
			f.addRecord(h, op.Record)
		}
		f.addContext(h, i)
	}
	return sources
}

func (f *Focus) addRecord(h *checker.History, r checker.Record) {
	f.records[subject.Record(r.Value)] = true
	f.context[subject.Partition(h.Partitions[r.Partition].String())] = true
}

func (f *Focus) addContext(h *checker.History, opIndex int) {
	for _, s := range h.SubjectsOf(opIndex) {
		if s.Type == subject.TypeTransaction || s.Type == subject.TypeTransactionalID || s.Type == subject.TypeGroup {
			f.context[s] = true
		}
		f.hasTransaction = f.hasTransaction || s.Type == subject.TypeTransaction
	}
}

// addAnomalySubjects adds the subjects of an anomaly that has no Ops. An offset resolves to the records appended there.
func (f *Focus) addAnomalySubjects(trace *sim.Trace, subjects []subject.Subject) {
	for _, s := range subjects {
		if s.Type == subject.TypeRecord {
			f.records[s] = true
		} else {
			f.context[s] = true
		}
	}
	for i := range trace.Entries {
		switch e := trace.Entries[i].Payload.(type) {
		case event.BatchAppended:
			for k, id := range e.Records {
				if f.context[subject.Offset(e.Partition.String(), e.Offset+int64(k))] {
					f.records[subject.Record(id)] = true
				}
			}
		case event.DatabaseTxnEnded:
			if f.context[subject.PreparedTransaction(e.PreparedName)] {
				for _, record := range e.Records.Subjects() {
					f.records[record] = true
				}
			}
		}
	}
}

// HasRecord reports whether the record with that id is in focus.
func (f Focus) HasRecord(id int64) bool { return f.records[subject.Record(id)] }

// HasSnapshot reports whether snapshot is the state of a partition, transactional id or group in focus.
func (f Focus) HasSnapshot(snapshot sim.StateSnapshot) bool {
	for s := range f.context {
		if s.String() == snapshot.Key() {
			return true
		}
	}
	return false
}
