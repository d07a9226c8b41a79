package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// Counterparts maps the id of a record in one run to the id of the same record in another run of
// the same schedule. The ids differ if the timing differs, because one counter numbers all nodes' records.
type Counterparts map[int64]int64

// recordOrigin identifies a record independently of timing: it is the n-th record that node created, or
// else the n-th that was derived from parent, for a topic or table.
type recordOrigin struct {
	node, destination string
	parent            int64
	n                 int
}

// recordInfo holds the origin, partition, offset and transaction of a record in a trace.
type recordInfo struct {
	origin      recordOrigin
	partition   string // empty unless it was sent to Kafka
	offset      int64  // of its first append
	transaction int64
}

// indexRecords returns the information on each record of trace, by id.
func indexRecords(trace *sim.Trace) map[int64]recordInfo {
	records, counts := map[int64]recordInfo{}, map[recordOrigin]int{}
	addRecord := func(id int64, origin recordOrigin, info recordInfo) {
		if origin.parent != 0 {
			origin.node = ""
		}
		counts[origin]++
		origin.n = counts[origin]
		info.origin, info.offset = origin, -1
		records[id] = info
	}
	for i := range trace.Entries {
		node := trace.Entries[i].Node
		switch e := trace.Entries[i].Payload.(type) {
		case event.RequestsReceived:
			for _, id := range e.Records {
				addRecord(id, recordOrigin{node: node}, recordInfo{})
			}
		case event.RecordInserted:
			addRecord(e.Record, recordOrigin{node: node, destination: "table " + e.Table, parent: cmp.Or(e.Source, e.Original)}, recordInfo{})
		case event.RecordSent:
			origin := recordOrigin{node: node, destination: e.Partition.Topic.Name, parent: cmp.Or(e.Source, e.Original)}
			addRecord(e.Record, origin, recordInfo{partition: e.Partition.String(), transaction: e.Transaction})
		case event.BatchAppended:
			for k, id := range e.Records {
				if info := records[id]; info.offset < 0 {
					info.offset = e.Offset + int64(k)
					records[id] = info
				}
			}
		}
	}
	return records
}

// FindCounterparts returns the counterpart in target of each record of source that has one.
func FindCounterparts(source, target *sim.Trace) Counterparts {
	targetIDs := map[recordOrigin]int64{}
	for id, info := range indexRecords(target) {
		targetIDs[info.origin] = id
	}
	records, counterparts := indexRecords(source), Counterparts{}
	for _, id := range slices.Sorted(maps.Keys(records)) { // a parent has a lower id than its children
		origin := records[id].origin
		origin.parent = counterparts[origin.parent]
		if targetID, exists := targetIDs[origin]; exists {
			counterparts[id] = targetID
		}
	}
	return counterparts
}

// ListRecords returns the ids of the records in focus, in ascending order.
func (f Focus) ListRecords() (ids []int64) {
	for record := range f.records {
		ids = append(ids, record.Number)
	}
	slices.Sort(ids)
	return ids
}

// TranslateToTrace converts f, a focus in source, to the focus in target on the counterparts of its records,
// and on their partitions and transactions.
func (f Focus) TranslateToTrace(source, target *sim.Trace) Focus {
	counterparts := FindCounterparts(source, target)
	translated := f
	translated.records = counterparts.translateRecords(f.records)
	translated.inputs = counterparts.translateRecords(f.inputs)
	translated.conflictingRecords = nil
	translated.context, translated.inputOffsets = maps.Clone(f.context), maps.Clone(f.inputOffsets)
	sourceRecords, targetRecords := indexRecords(source), indexRecords(target)
	maps.DeleteFunc(translated.context, func(s subject.Subject, _ bool) bool { return s.Type == subject.TypeTransaction })
	ids := slices.DeleteFunc(f.ListRecords(), func(id int64) bool { return targetRecords[counterparts[id]].partition == "" })
	for _, id := range ids {
		delete(translated.context, subject.Partition(sourceRecords[id].partition))
		delete(translated.inputOffsets, sourceRecords[id].partition)
	}
	for _, id := range ids {
		info := targetRecords[counterparts[id]]
		translated.context[subject.Partition(info.partition)] = true
		if info.transaction != 0 {
			translated.context[subject.Transaction(info.transaction)] = true
		}
		if f.inputs[subject.Record(id)] {
			translated.inputOffsets[info.partition] = info.offset
		}
	}
	return translated
}

func (c Counterparts) translateRecords(records subjectSet) subjectSet {
	translated := subjectSet{}
	for record, isMember := range records {
		if id, exists := c[record.Number]; exists {
			translated[subject.Record(id)] = isMember
		}
	}
	return translated
}
