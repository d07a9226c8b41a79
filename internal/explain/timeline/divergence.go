package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/explain"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// divergence holds the entries at which the outcomes of two runs first differ.
type divergence struct {
	Entries [2]int    `json:"entries"` // the entry count, which is the verdict's index, if a run lacks the event
	Lines   [2]string `json:"-"`
}

// getEntryIndex returns the entry to mark in runs[run], or noMark if d is nil.
func (d *divergence) getEntryIndex(run int) int {
	if d == nil {
		return noMark
	}
	return d.Entries[run]
}

// outcomeStage is a part of a record's lifecycle. Timing alone can reorder events of different
// stages, such as an acknowledgement and a poll, so only events of one stage are compared.
type outcomeStage int

const (
	stageWrite outcomeStage = iota + 1
	stageMarker
	stageTransaction
	stageRead
	stageEffect
)

var outcomeStages = map[*sim.EventKind]outcomeStage{
	event.KindBatchAppended: stageWrite, event.KindBatchRejected: stageWrite, event.KindBatchDeduplicated: stageWrite,
	event.KindBatchAcknowledged: stageWrite, event.KindBatchFailed: stageWrite, event.KindBatchRetried: stageWrite,
	event.KindLogTruncated: stageWrite, event.KindLogTailLost: stageWrite,
	event.KindMarkerWritten: stageMarker,
	event.KindTxnEnded:      stageTransaction, event.KindDatabaseTxnEnded: stageTransaction, event.KindDatabaseTxnAborted: stageTransaction,
	event.KindRecordsPolled: stageRead, event.KindRecordsSelected: stageRead,
	event.KindRecordSent: stageEffect, event.KindRecordInserted: stageEffect, event.KindRecordProcessed: stageEffect,
}

type recordStage struct {
	record int64
	stage  outcomeStage
}

// indexOutcomes returns the indexes of the entries in each stage of each record.
func indexOutcomes(trace *sim.Trace) map[recordStage][]int {
	outcomes := map[recordStage][]int{}
	for i := range trace.Entries {
		e := &trace.Entries[i]
		if stage := outcomeStages[e.Kind]; stage != 0 && !strings.HasPrefix(e.Node, engine.FinalReaderName) {
			for _, record := range listRecordIDs(e) {
				key := recordStage{record, stage}
				outcomes[key] = append(outcomes[key], i)
			}
		}
	}
	return outcomes
}

func listRecordIDs(e *sim.Entry) (ids []int64) {
	for _, s := range e.Subjects {
		if s.Type == subject.TypeRecord {
			ids = append(ids, s.Number)
		}
	}
	return ids
}

// isSameOutcome ignores nodes, offsets and ids, which depend on timing.
func isSameOutcome(a, b *sim.Entry) bool {
	if a.Kind != b.Kind {
		return false
	}
	switch payload := a.Payload.(type) {
	case event.TxnEnded:
		return payload.Commit == b.Payload.(event.TxnEnded).Commit
	case event.DatabaseTxnEnded:
		return payload.Outcome == b.Payload.(event.DatabaseTxnEnded).Outcome
	case event.MarkerWritten:
		return payload.Commit == b.Payload.(event.MarkerWritten).Commit
	default:
		return true
	}
}

// findDivergence returns nil unless there are two runs and their outcomes differ. It compares the
// records that the anomaly involves, or all records if there is no anomaly.
func findDivergence(runs []Run) *divergence {
	if len(runs) != 2 {
		return nil
	}
	if runs[1].Violated && !runs[0].Violated {
		d := findDivergence([]Run{runs[1], runs[0]})
		slices.Reverse(d.Entries[:])
		slices.Reverse(d.Lines[:])
		return d
	}
	counterparts := explain.FindCounterparts(runs[0].Trace, runs[1].Trace)
	if runs[0].Violated {
		maps.DeleteFunc(counterparts, func(id, _ int64) bool { return !runs[0].Focus.HasRecord(id) })
	}
	d := findRecordDivergence(runs, counterparts)
	if d != nil || runs[0].Verdict == runs[1].Verdict {
		return d
	}
	return cmp.Or(findOrderDivergence(runs, counterparts), findStoryDivergence(runs))
}

// findRecordDivergence returns the earliest event in runs[0] at which a record and its counterpart
// have different outcomes, or nil.
func findRecordDivergence(runs []Run, counterparts explain.Counterparts) (earliest *divergence) {
	outcomes := [2]map[recordStage][]int{indexOutcomes(runs[0].Trace), indexOutcomes(runs[1].Trace)}
	for _, id := range slices.Sorted(maps.Keys(counterparts)) {
		ids := [2]int64{id, counterparts[id]}
		for stage := stageWrite; stage <= stageEffect; stage++ {
			d := compareOutcomes(runs, ids, [2][]int{outcomes[0][recordStage{ids[0], stage}], outcomes[1][recordStage{ids[1], stage}]})
			if d != nil && (earliest == nil || slices.Compare(d.Entries[:], earliest.Entries[:]) < 0) {
				earliest = d
			}
		}
	}
	return earliest
}

// compareOutcomes returns the first difference between the entries at indexes, which concern the records ids.
func compareOutcomes(runs []Run, ids [2]int64, indexes [2][]int) *divergence {
	n := 0
	for n < min(len(indexes[0]), len(indexes[1])) && isSameOutcome(&runs[0].Trace.Entries[indexes[0][n]], &runs[1].Trace.Entries[indexes[1][n]]) {
		n++
	}
	if n == len(indexes[0]) && n == len(indexes[1]) {
		return nil
	}
	var d divergence
	for k := range runs {
		d.Entries[k], d.Lines[k] = len(runs[k].Trace.Entries), fmt.Sprintf("no such event for record %d", ids[k])
		if n < len(indexes[k]) {
			d.setEntry(runs, k, indexes[k][n])
		}
	}
	return &d
}

// findOrderDivergence returns the first appends at which the runs order the records differently, or nil.
func findOrderDivergence(runs []Run, counterparts explain.Counterparts) *divergence {
	first := listAppends(runs[0].Trace, slices.Collect(maps.Keys(counterparts)))
	second := listAppends(runs[1].Trace, slices.Collect(maps.Values(counterparts)))
	for n := range min(len(first), len(second)) {
		if counterparts[first[n].record] != second[n].record {
			var d divergence
			d.setEntry(runs, 0, first[n].entry)
			d.setEntry(runs, 1, second[n].entry)
			return &d
		}
	}
	return nil
}

type recordAppend struct {
	record int64
	entry  int
}

// listAppends returns the appends of records, in trace order.
func listAppends(trace *sim.Trace, records []int64) (appends []recordAppend) {
	for i := range trace.Entries {
		batch, _ := trace.Entries[i].Payload.(event.BatchAppended)
		for _, id := range batch.Records {
			if slices.Contains(records, id) {
				appends = append(appends, recordAppend{id, i})
			}
		}
	}
	return appends
}

// findStoryDivergence returns, for each run, the first story line that is not a fault and whose kind
// the other story lacks, or else the verdict.
func findStoryDivergence(runs []Run) *divergence {
	var d divergence
	for k, r := range runs {
		d.Entries[k], d.Lines[k] = len(r.Trace.Entries), r.Verdict
		for _, line := range r.Story {
			isInBoth := slices.ContainsFunc(runs[1-k].Story, func(other explain.Line) bool { return other.Kind == line.Kind })
			if !isInBoth && line.Level < sim.Injected {
				d.setEntry(runs, k, line.Index)
				break
			}
		}
	}
	return &d
}

func (d *divergence) setEntry(runs []Run, run, index int) {
	e := &runs[run].Trace.Entries[index]
	d.Entries[run] = index
	d.Lines[run] = truncateUserText(fmt.Sprintf("%s %s (%s)", e.Node, runs[run].Focus.Render(e.Payload.Describe()), formatTime(e.At)))
}
