package explain

import (
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// restartingFaults end with a restart of their target.
var restartingFaults = []sim.FaultKind{sim.Crash, sim.PowerLoss, sim.Wipe, sim.Restart}

// renderLines sets the text of each line, adding the context that omitted entries would have given.
func (s *selector) renderLines(lines []Line, namedRecords subjectSet) {
	for k := range lines {
		l := &lines[k]
		text := l.Payload.Describe()
		switch payload := l.Payload.(type) {
		case sim.MessageDelivered:
			text = sim.Textf("copies from %s: %v", l.From, payload.Summary.Detail)
		case event.BatchAppended:
			if len(payload.Records) > 1 {
				text = sim.Textf("appends %v to %v starting at offset %d", payload.Records, payload.Partition, payload.Offset)
			}
		case event.RecordsPolled:
			if len(payload.Records) > 1 {
				verb := "polls"
				if payload.Fetched {
					verb = "fetches"
				}
				text = sim.Textf("%s %v from %v starting at offset %d", verb, payload.Records, payload.Partition, payload.Offset)
			}
		case event.ProducerInitialized:
			text = sim.Textf("%v, which fences every earlier producer with that id", text)
		case event.TxnAbortedByInit:
			if request := findCause(s.trace, l.Index, sim.KindMessageDelivered); request >= 0 {
				text = sim.Textf("aborts the open transaction of %v, because %s is initialising that id (InitProducerId)", payload.TransactionalID, s.entries[request].From)
			}
		case sim.FaultStarted:
			text = sim.Textf("%v%s", text, s.formatFaultDuration(l, payload.Fault.Kind, lines))
		}
		l.Text = abbreviateRecords(text, namedRecords) + s.annotations[l.Index]
	}
}

// formatFaultDuration returns "" if the fault never ends, or if its end is among lines.
func (s *selector) formatFaultDuration(start *Line, kind sim.FaultKind, lines []Line) string {
	end := s.findCandidateAfter(start.Index, func(e *sim.Entry) bool { return e.Level == sim.Healed && e.Fault == start.Fault })
	if end < 0 || slices.ContainsFunc(lines, func(l Line) bool { return l.Index == end }) {
		return ""
	}
	duration := sim.FormatDuration(s.entries[end].At - start.At)
	switch {
	case slices.Contains(restartingFaults, kind):
		return " (back after " + duration + ")"
	case kind == sim.Twin || kind == sim.SlowDisk || kind == sim.SlowLink:
		return " (for " + duration + ")"
	default:
		return " for " + duration
	}
}

// Render renders text. In a list of records it names only those in focus, and counts the others.
func (f Focus) Render(text sim.Text) string {
	if len(f.records) == 0 {
		return text.String()
	}
	return abbreviateRecords(text, f.records)
}

// abbreviateRecords renders text. In a list of two or more records it names
// those in namedRecords, and counts the others.
func abbreviateRecords(text sim.Text, namedRecords subjectSet) string {
	return text.MapArgs(func(arg any) any {
		ids, isRecordList := arg.(kafka.RecordIDs)
		if !isRecordList || len(ids) < 2 {
			return arg
		}
		named := slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return !namedRecords[subject.Record(id)] })
		otherCount := len(ids) - len(named)
		switch {
		case otherCount == 0:
			return arg
		case len(named) == 0:
			return fmt.Sprint(otherCount, " records")
		case len(named) > kafka.MaxListedRecords:
			return fmt.Sprintf("%v and %d others", named[:kafka.MaxListedRecords], len(ids)-kafka.MaxListedRecords)
		case otherCount == 1:
			return fmt.Sprintf("%v and 1 other", named)
		default:
			return fmt.Sprintf("%v and %d others", named, otherCount)
		}
	}).String()
}
