package historyfile

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/txnsim/txnsim/checker"
)

// Write writes h in txnsim's format.
func Write(w io.Writer, h *checker.History) error {
	buffer := bufio.NewWriter(w)
	out := writer{History: h, encoder: json.NewEncoder(buffer)}
	out.err = out.encoder.Encode(header{formatName, formatVersion})
	for _, p := range h.Partitions {
		out.writeEntry(&entry{Type: typePartition, Topic: p.Topic, Partition: &p.Number})
	}
	out.writeClients()
	for i, t := range h.Txns {
		out.writeEntry(&entry{
			Type: typeTxn, Client: out.clientIDs[t.Client], Txn: out.getTxnNumber(checker.TxnID(i + 1)), Outcome: outcomeNames[t.Outcome],
			Start: encodeTime(t.Begin), Commit: encodeTime(t.Commit), End: encodeTime(t.End), Prepared: t.Prepared,
		})
	}
	out.firstSends = make(map[checker.Record]checker.Record, len(h.Resends))
	for _, resend := range h.Resends {
		out.firstSends[resend.Record] = resend.First
	}
	out.inputCounts = make(map[checker.Record]int64, len(h.Counts))
	for _, count := range h.Counts {
		out.inputCounts[count.Record] = count.InputCount
	}
	for i := range h.Ops {
		out.writeEntry(out.buildCallEntry(&h.Ops[i]))
	}
	for _, end := range h.Ends {
		p := h.Partitions[end.Partition]
		out.writeEntry(&entry{Type: typeLogEnd, Topic: p.Topic, Partition: &p.Number, HighWatermark: &end.HighWatermark, LastStableOffset: &end.LastStableOffset})
	}
	for _, id := range h.Unread {
		out.writeEntry(&entry{Type: typeUnread, Topic: h.Partitions[id].Topic, Partition: &h.Partitions[id].Number})
	}
	for _, topic := range h.DeadLetterTopics {
		out.writeEntry(&entry{Type: typeDeadLetter, Topic: topic})
	}
	for _, topics := range h.AtomicSets {
		out.writeEntry(&entry{Type: typeAtomicSet, Topics: topics})
	}
	for _, s := range h.Stalls {
		out.writeEntry(&entry{Type: typeStall, Who: s.Who, What: s.What})
	}
	for _, start := range h.GroupStarts {
		p := h.Partitions[start.Partition]
		out.writeEntry(&entry{Type: typeGroupStart, Group: start.Group, Topic: p.Topic, Partition: &p.Number, Offset: &start.Offset, Time: new(int64(start.Time))})
	}
	for _, compaction := range h.Compactions {
		p := h.Partitions[compaction.Partition]
		out.writeEntry(&entry{Type: typeCompaction, Topic: p.Topic, Partition: &p.Number, Offset: &compaction.EndOffset})
	}
	if h.Truncation != nil {
		out.writeEntry(&entry{Type: typeTruncated, Cause: h.Truncation.Cause, AllSends: h.Truncation.AllSends})
	}
	out.writeEntry(&entry{Type: typeEOF, Entries: new(out.entryCount)})
	return cmp.Or(out.err, buffer.Flush())
}

type writer struct {
	*checker.History
	encoder    *json.Encoder
	clientIDs  []string // by ClientID
	entryCount int
	err        error

	firstSends  map[checker.Record]checker.Record // by the record of a resend
	inputCounts map[checker.Record]int64          // by the record of an aggregate update
}

func (w *writer) writeEntry(e *entry) {
	if w.err == nil {
		w.err = w.encoder.Encode(e)
		w.entryCount++
	}
}

// writeClients writes the client entries. A client's id is its name, with a suffix if that is
// not unique.
func (w *writer) writeClients() {
	usedIDs := map[string]bool{"": true}
	for i, c := range w.Clients {
		e := entry{Type: typeClient, Client: c.Name, TransactionalID: c.TransactionalID, Group: c.Group, Final: c.Final, RebalancesUnrecorded: c.RebalancesUnrecorded}
		for usedIDs[e.Client] {
			e.Client = fmt.Sprintf("%s#%d", e.Client, i)
			e.Name = c.Name
		}
		usedIDs[e.Client] = true
		w.clientIDs = append(w.clientIDs, e.Client)
		w.writeEntry(&e)
	}
}

func (w *writer) getTxnNumber(id checker.TxnID) int64 {
	if id == 0 {
		return 0
	}
	return cmp.Or(w.Txns[id-1].Number, int64(id))
}

// buildCallEntry returns the entry for op, with only the fields that its kind uses.
func (w *writer) buildCallEntry(op *checker.Op) *entry {
	e := &entry{Type: opTypes[op.Kind], Client: w.clientIDs[op.Client], Txn: w.getTxnNumber(op.Txn), Start: encodeTime(op.Start), End: encodeTime(op.End)}
	if hasOutcome(op.Kind) {
		e.Outcome = outcomeNames[op.Outcome]
	}
	if !requiresSource(op.Kind) && op.Kind != checker.Init {
		p := &w.Partitions[op.Record.Partition]
		e.Topic, e.Partition = p.Topic, &p.Number
	}
	isRecord := op.Kind == checker.Send || op.Kind == checker.Read
	isOffset := op.Kind == checker.CommitOffset || op.Kind == checker.FetchOffset
	isEffect := op.Source.Value != 0 && (op.Kind == checker.Send || requiresSource(op.Kind))
	if isRecord {
		e.Value = op.Record.Value
		e.Label = w.Labels[op.Record.Value]
		e.Key = op.Key
		e.IsTombstone = op.IsTombstone
	}
	if (isRecord || isOffset) && op.Offset != checker.NoOffset {
		e.Offset = &op.Offset
	}
	if isEffect {
		p := &w.Partitions[op.Source.Partition]
		e.Source = &recordRef{p.Topic, &p.Number, op.Source.Value}
	}
	if first, isResend := w.firstSends[op.Record]; isResend && op.Kind == checker.Send {
		p := &w.Partitions[first.Partition]
		e.ResendOf = &recordRef{p.Topic, &p.Number, first.Value}
	}
	if count, isUpdate := w.inputCounts[op.Record]; isUpdate && isEffect && op.Kind == checker.Send {
		e.Count = &count
	}
	if (isEffect || isOffset) && op.Reader != op.Client {
		e.Reader = w.clientIDs[op.Reader]
	}
	return e
}

// encodeTime returns t in nanoseconds, or nil for checker.Never.
func encodeTime(t time.Duration) *int64 {
	if t == checker.Never {
		return nil
	}
	return new(int64(t))
}
