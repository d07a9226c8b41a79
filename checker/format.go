package checker

import (
	"cmp"
	"fmt"
)

// Descriptions of each Outcome, for an Op and for a Txn.
var (
	opOutcomeSuffixes = [...]string{Unknown: ", with unknown outcome", OK: "", Failed: ", which failed"}
	txnOutcomeNames   = [...]string{Unknown: "outcome unknown", OK: "committed", Failed: "not committed"}
)

// String returns the name that Kafka's tools use, such as "orders-0".
func (p Partition) String() string {
	switch {
	case p.Number == Table:
		return "table " + p.Topic
	case p.Number < 0:
		return p.Topic
	}
	return fmt.Sprintf("%s-%d", p.Topic, p.Number)
}

// Describe returns a sentence with the client, arguments and outcome of h.Ops[i].
func (h *History) Describe(i int) string {
	op := &h.Ops[i]
	var action string
	switch op.Kind {
	case Send:
		action = "sent " + h.formatRecordAt(op.Record, op.Offset)
		if op.Source.Value != 0 {
			action += ", made from " + h.formatRecordAt(op.Source, NoOffset)
		}
	case Read:
		action = "read " + h.formatRecordAt(op.Record, op.Offset)
	case Process:
		action = "processed " + h.formatRecordAt(op.Source, NoOffset)
	case Skip:
		action = "skipped " + h.formatRecordAt(op.Source, NoOffset)
	case Subscribe:
		action = fmt.Sprintf("subscribed group %q to %s", h.Clients[op.Client].Group, h.Partitions[op.Record.Partition].Topic)
	case Seek:
		action = fmt.Sprintf("took a new position in %s", h.Partitions[op.Record.Partition])
	case CommitOffset:
		action = "committed " + h.formatOffset(op)
	case FetchOffset:
		action = "fetched " + h.formatOffset(op)
	case Init:
		action = fmt.Sprintf("claimed the transactional id %q", h.Clients[op.Client].TransactionalID)
	}
	if op.Kind != Read && op.Kind != Seek && op.Kind != Subscribe {
		action += opOutcomeSuffixes[op.Outcome]
	}
	if op.Txn != 0 {
		action += fmt.Sprintf(", in transaction %d (%s)", h.getTxnNumber(op.Txn), txnOutcomeNames[h.Txns[op.Txn-1].Outcome])
	}
	return h.getClientName(opID(i)) + " " + action
}

func (h *History) formatOffset(op *Op) string {
	offset := "no offset"
	if op.Offset != NoOffset {
		offset = fmt.Sprint("offset ", op.Offset)
	}
	return fmt.Sprintf("%s for group %q in %s", offset, h.Clients[op.Reader].Group, h.Partitions[op.Record.Partition])
}

func (h *History) getTxnNumber(id TxnID) int64 { return cmp.Or(h.Txns[id-1].Number, int64(id)) }

func (h *History) getClientName(op opID) string {
	if op == none {
		return "nobody"
	}
	return h.Clients[h.Ops[op].Client].Name
}

func (h *History) formatLabel(r Record) string {
	if label, ok := h.Labels[r.Value]; ok {
		return "record " + label
	}
	return fmt.Sprintf("record %d", r.Value)
}

// formatRecordAt returns the label and partition of r, with offset unless it is NoOffset.
func (h *History) formatRecordAt(r Record, offset int64) string {
	if offset == NoOffset {
		return fmt.Sprintf("%s (%s)", h.formatLabel(r), h.Partitions[r.Partition])
	}
	p := h.Partitions[r.Partition]
	return fmt.Sprintf("%s (%s %s %d)", h.formatLabel(r), p, selectValue(p.Number == Table, "row", "offset"), offset)
}

func (h *History) formatTxn(id TxnID) string {
	return fmt.Sprintf("transaction %d of %s", h.getTxnNumber(id), h.Clients[h.Txns[id-1].Client].Name)
}

// formatRecord returns the label and partition of r, with its offset if it has an entry.
func (c *checker) formatRecord(r *record) string {
	switch {
	case r.firstEntry != none:
		return c.formatEntry(&c.entries[r.firstEntry])
	case r.lastEntry != none:
		return c.formatEntry(&c.entries[r.lastEntry])
	}
	return c.formatRecordAt(r.Record, NoOffset)
}

func (c *checker) formatEntry(e *entry) string {
	return c.formatRecordAt(c.records[e.record].Record, e.offset)
}

// describeEvidence returns the text that follows "the record was": which client observed e,
// and how.
func (c *checker) describeEvidence(e *entry) string {
	if e.ack != none {
		return "acknowledged to " + c.getClientName(e.ack)
	}
	return "read by " + c.getClientName(e.read)
}

// describeAbortReason returns why op i must have no effect: it failed, or its transaction did.
func (c *checker) describeAbortReason(i opID) string {
	op := &c.Ops[i]
	if op.Outcome == Failed {
		return c.getClientName(i) + " was told that writing it had failed"
	}
	return c.formatTxn(op.Txn) + ", which wrote it, did not commit"
}

// selectValue returns ifTrue or ifFalse. Both are evaluated, so neither may have a side effect.
func selectValue[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
