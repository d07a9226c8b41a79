package explain

import (
	"maps"
	"slices"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// isIntroduction reports whether e shows the origin of record.
func isIntroduction(e *sim.Entry, record subject.Subject) bool {
	switch e.Kind {
	case event.KindRecordSent, event.KindRecordInserted:
		return e.Subjects[0] == record // the second subject is its source
	case event.KindRequestsReceived, event.KindRecordsPolled, event.KindRecordsSelected, event.KindBatchAppended:
		return slices.Contains(e.Subjects, record)
	default:
		return false
	}
}

// listRecords returns the records among the subjects of e.
func listRecords(e *sim.Entry) []subject.Subject {
	return slices.DeleteFunc(slices.Clone(e.Subjects), func(s subject.Subject) bool { return s.Type != subject.TypeRecord })
}

// addNamedRecords adds to namedRecords the records of e that cannot be abbreviated to a count.
func (s *selector) addNamedRecords(namedRecords subjectSet, e *sim.Entry) {
	hasFocusedRecord := s.records.intersects(e.Subjects)
	for _, record := range listRecords(e) {
		if e.Kind == event.KindLogged || !hasFocusedRecord && s.conflictingRecords[record] {
			namedRecords[record] = true
		}
	}
	e.Payload.Describe().MapArgs(func(arg any) any {
		if ids, isRecordList := arg.(kafka.RecordIDs); isRecordList && len(ids) == 1 {
			namedRecords[subject.Record(ids[0])] = true
		}
		return arg
	})
}

// introduceRecords adds lines so that the first line that names a record is an introduction.
// It returns the lines, and the records that every line must name and not merely count.
func (s *selector) introduceRecords(lines []Line) ([]Line, subjectSet) {
	namedRecords := subjectSet{}
	maps.Copy(namedRecords, s.records)
	for k := range lines {
		s.addNamedRecords(namedRecords, &lines[k].Entry)
	}
	// An introduction can name further records, such as its source, so iterate to a fixed point.
	for {
		i := s.findMissingIntroduction(lines, namedRecords)
		if i < 0 {
			return lines, namedRecords
		}
		k, _ := slices.BinarySearchFunc(lines, i, func(l Line, i int) int { return l.Index - i })
		lines = slices.Insert(lines, k, Line{Entry: s.entries[i], Index: i})
		s.addNamedRecords(namedRecords, &s.entries[i])
	}
}

// findMissingIntroduction returns the latest entry that introduces the first named
// record without an introduction in lines, or -1.
func (s *selector) findMissingIntroduction(lines []Line, namedRecords subjectSet) int {
	isSeen := subjectSet{}
	for k := range lines {
		line := &lines[k]
		records := listRecords(&line.Entry)
		if s.skipsInput[line.Index] {
			records = append(records, s.listInputs().Subjects()...)
		}
		for _, record := range records {
			if !namedRecords[record] || isSeen[record] {
				continue
			}
			isSeen[record] = true
			if isIntroduction(&line.Entry, record) {
				continue
			}
			i := s.findCandidateBefore(line.Index, func(e *sim.Entry) bool { return isIntroduction(e, record) })
			if i >= 0 {
				return i
			}
		}
	}
	return -1
}
