package historyfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/txnsim/txnsim/checker"
)

// jsonReader reads txnsim's format. It stores the first validation error in err, so that an
// entry can be converted in one expression.
type jsonReader struct {
	builder
	line                int
	err                 error
	clients             map[string]checker.ClientID
	partitions          map[checker.Partition]checker.PartitionID
	topics              topicNames
	txns                map[int64]checker.TxnID
	undeclared          []int // by TxnID-1: the line of its first use, or 0 once it is declared
	hasLogEnd           map[checker.PartitionID]bool
	atomicSetTopicCount int // total over all "whole" entries
	hasGroupStart       map[groupPartition]bool
	hasCompaction       map[checker.PartitionID]bool
}

type groupPartition struct {
	group     string
	partition checker.PartitionID
}

// readJSONLines parses text in txnsim's format. Without an eof entry the history has a
// Truncation.
func readJSONLines(text string) (*File, error) {
	r := jsonReader{
		builder:       newBuilder(text),
		line:          1,
		clients:       map[string]checker.ClientID{},
		partitions:    map[checker.Partition]checker.PartitionID{},
		topics:        topicNames{map[string]bool{}, map[string]string{}},
		txns:          map[int64]checker.TxnID{},
		hasLogEnd:     map[checker.PartitionID]bool{},
		hasGroupStart: map[groupPartition]bool{},
		hasCompaction: map[checker.PartitionID]bool{},
	}
	text = strings.TrimRight(text, " \t\r\n") // a newline after a truncated entry would be a syntax error
	decoder := json.NewDecoder(strings.NewReader(text))
	counted := 0 // bytes whose lines are in r.line
	skipToNextEntry := func() bool {
		rest := strings.TrimLeft(text[decoder.InputOffset():], " \t\r\n")
		if rest != "" {
			r.line += strings.Count(text[counted:len(text)-len(rest)], "\n")
			counted = len(text) - len(rest)
		}
		return rest != ""
	}
	skipToNextEntry()
	if err := readHeader(decoder); err != nil {
		return nil, &Error{Line: r.line, Err: err}
	}
	decoder.DisallowUnknownFields() // ignoring a misspelled field would change the verdict
	for entryCount := 0; skipToNextEntry(); entryCount++ {
		var e entry
		err := decoder.Decode(&e)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			r.Truncation = &checker.Truncation{Cause: describePartialLine(r.line)}
			return r.finishHistory()
		}
		if err != nil {
			return nil, &Error{Line: r.line, Err: translateJSONError(err)}
		}
		if e.Type != typeEOF {
			r.readEntry(&e)
			if r.err != nil {
				return nil, r.err
			}
			continue
		}
		n := requireField(&r, "entries", e.Entries)
		if r.err == nil && n != entryCount {
			r.recordError(`the eof entry has "entries": %d, but the file has %d entries: lines are missing or were added`, n, entryCount)
		} else if skipToNextEntry() {
			r.recordError("unexpected entry after the eof entry")
		}
		return r.finishHistory()
	}
	r.Truncation = &checker.Truncation{Cause: fmt.Sprintf("the file ends after line %d, without an eof entry", r.line)}
	return r.finishHistory()
}

func readHeader(decoder *json.Decoder) error {
	var h header
	err := decoder.Decode(&h)
	_, isTypeError := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && (!isTypeError || h.Format == formatName):
		return translateJSONError(err)
	case h.Format != formatName:
		return fmt.Errorf(`this is not a txnsim history, whose first line is {"format": %q, "version": %d}`, formatName, formatVersion)
	case h.Version != formatVersion:
		return fmt.Errorf(`unsupported "version": %d; expected version %d`, h.Version, formatVersion)
	}
	return nil
}

// jsonTypeNames describes the non-integer field types in error messages.
var jsonTypeNames = map[reflect.Kind]string{reflect.String: "a string", reflect.Bool: "true or false", reflect.Struct: "an object", reflect.Slice: "a list"}

// translateJSONError rewrites an error of encoding/json to name the format's fields and types.
func translateJSONError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New(unexpectedEOFMessage)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Field == "" {
			return fmt.Errorf("expected an object, but found %s", e.Value)
		}
		expected := cmp.Or(jsonTypeNames[e.Type.Kind()], "an integer in range")
		return fmt.Errorf("%q must be %s, but found %s", e.Field, expected, e.Value)
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}

// finishHistory validates the references between entries, and returns the File.
func (r *jsonReader) finishHistory() (*File, error) {
	for i, line := range r.undeclared {
		if line != 0 && r.err == nil && r.Truncation == nil {
			r.err = newLineError(line, "transaction %d has no txn entry", r.Txns[i].Number)
		}
	}
	if r.err == nil {
		r.err = r.validateResends()
	}
	if r.err != nil {
		return nil, r.err
	}
	r.markUnreadPartitions()
	return r.buildFile(r.line)
}

// validateResends checks that each resend_of names the first send of a record.
func (r *jsonReader) validateResends() error {
	isResend := make(map[checker.Record]bool, len(r.Resends))
	for _, resend := range r.Resends {
		isResend[resend.Record] = true
	}
	for _, resend := range r.Resends {
		line := r.sendLines[resend.Record]
		firstLine, isSent := r.sendLines[resend.First]
		if !isSent && r.Truncation == nil {
			return newLineError(line, `"resend_of" names value %d in %s, which has no send entry`, resend.First.Value, r.Partitions[resend.First.Partition])
		}
		if isResend[resend.First] {
			return newLineError(line, `"resend_of" must name the record's first send, but the send on line %d is a resend`, firstLine)
		}
	}
	return nil
}

// readEntry adds e to the history, according to its type.
func (r *jsonReader) readEntry(e *entry) {
	switch e.Type {
	case typePartition:
		r.topics.addName(e.Topic) // declared topics may have the same normalized name
		r.internPartition(e.Topic, e.Partition)
	case typeClient:
		_, isDuplicate := r.clients[r.requireString("client", e.Client)]
		if isDuplicate {
			r.recordError("client %q is declared twice", e.Client)
		}
		r.clients[e.Client] = checker.ClientID(len(r.Clients))
		r.Clients = append(r.Clients, checker.Client{
			Name: cmp.Or(e.Name, e.Client), TransactionalID: e.TransactionalID, Group: e.Group, Final: e.Final, RebalancesUnrecorded: e.RebalancesUnrecorded,
		})
	case typeTxn:
		r.readTxn(e)
	case typeLogEnd:
		end := checker.End{
			Partition:        r.internPartition(e.Topic, e.Partition),
			HighWatermark:    r.requireMinimum(0, "high_watermark", requireField(r, "high_watermark", e.HighWatermark)),
			LastStableOffset: r.requireMinimum(0, "last_stable_offset", requireField(r, "last_stable_offset", e.LastStableOffset)),
		}
		if r.hasLogEnd[end.Partition] {
			r.recordError("%s has two log-end entries", r.Partitions[end.Partition])
		}
		r.Ends = append(r.Ends, end)
		r.hasLogEnd[end.Partition] = true
	case typeUnread:
		r.Unread = append(r.Unread, r.internPartition(e.Topic, e.Partition))
	case typeDeadLetter:
		r.DeadLetterTopics = append(r.DeadLetterTopics, r.requireString("topic", e.Topic))
	case typeAtomicSet:
		r.readAtomicSet(e.Topics)
	case typeGroupStart:
		r.readGroupStart(e)
	case typeCompaction:
		r.readCompaction(e)
	case typeTruncated:
		r.Truncation = &checker.Truncation{Cause: r.requireString("cause", e.Cause), AllSends: e.AllSends}
	case typeStall:
		r.Stalls = append(r.Stalls, checker.Stall{Who: r.requireString("who", e.Who), What: r.requireString("what", e.What)})
	default:
		kind := slices.Index(opTypes[:], r.requireString("type", e.Type))
		if kind < 0 {
			r.recordError("unknown type %q", e.Type)
		}
		if r.err == nil {
			r.readCall(checker.OpKind(kind), e)
		}
	}
}

func (r *jsonReader) readGroupStart(e *entry) {
	start := checker.GroupStart{
		Group:     r.requireString("group", e.Group),
		Partition: r.internPartition(e.Topic, e.Partition),
		Offset:    r.requireMinimum(0, "offset", requireField(r, "offset", e.Offset)),
		Time:      time.Duration(r.requireMinimum(0, "time", requireField(r, "time", e.Time))),
	}
	key := groupPartition{start.Group, start.Partition}
	if r.hasGroupStart[key] {
		r.recordError("group %q has two group-start entries for %s", start.Group, r.Partitions[start.Partition])
	}
	r.hasGroupStart[key] = true
	r.GroupStarts = append(r.GroupStarts, start)
}

func (r *jsonReader) readCompaction(e *entry) {
	id := r.internPartition(e.Topic, e.Partition)
	if r.hasCompaction[id] {
		r.recordError("%s has two compaction entries", r.Partitions[id])
	}
	r.hasCompaction[id] = true
	r.Compactions = append(r.Compactions, checker.Compaction{Partition: id, EndOffset: r.requireMinimum(0, "offset", requireField(r, "offset", e.Offset))})
}

func (r *jsonReader) readResend(op *checker.Op, e *entry) {
	if op.Kind != checker.Send || e.Source != nil || e.ResendOf.Topic != e.Topic {
		r.recordError(`"resend_of" requires "type": "send", no "source" and the same topic: got type %q, topic %q and resend_of.topic %q`, e.Type, e.Topic, e.ResendOf.Topic)
		return
	}
	first := checker.Record{Partition: r.internPartition(e.Topic, e.ResendOf.Partition), Value: r.requireMinimum(1, "value", e.ResendOf.Value)}
	r.Resends = append(r.Resends, checker.Resend{Record: op.Record, First: first})
}

func (r *jsonReader) readCount(op *checker.Op, e *entry) {
	if op.Kind != checker.Send || e.Source == nil {
		r.recordError(`"count": %d requires "type": "send" and a "source"`, *e.Count)
	}
	r.Counts = append(r.Counts, checker.Count{Record: op.Record, InputCount: r.requireMinimum(0, "count", *e.Count)})
}

// maxAtomicSetTopics bounds the checker's work for each record.
const maxAtomicSetTopics = 100

func (r *jsonReader) readAtomicSet(topics []string) {
	r.atomicSetTopicCount += len(topics)
	if len(topics) == 0 || r.atomicSetTopicCount > maxAtomicSetTopics {
		r.recordError(`"topics" has %d elements: expected at least 1, and at most %d in all "whole" entries together`, len(topics), maxAtomicSetTopics)
		return
	}
	for _, topic := range topics {
		other := r.topics.addName(r.requireString("topics", topic))
		if other != "" {
			r.recordError("topic %+q equals %+q after normalization: use one name", topic, other)
		}
	}
	r.AtomicSets = append(r.AtomicSets, topics)
}

func (r *jsonReader) readTxn(e *entry) {
	id := r.internTxn(r.requireMinimum(1, "txn", e.Txn))
	if r.err != nil {
		return
	}
	if r.undeclared[id-1] == 0 {
		r.recordError("transaction %d is declared twice", e.Txn)
	}
	txn := &r.Txns[id-1]
	txn.Client = r.lookupClient(e.Client)
	txn.Outcome = r.parseOutcome(e.Outcome)
	txn.Prepared = e.Prepared
	txn.Begin, txn.End = r.readInterval(e)
	txn.Commit = checker.Never
	if e.Commit != nil || txn.Outcome != checker.Failed {
		txn.Commit = time.Duration(r.requireMinimum(int64(txn.Begin), "commit", requireField(r, "commit", e.Commit)))
	}
	r.undeclared[id-1] = 0
}

// readCall validates the fields that kind requires, and appends the op.
func (r *jsonReader) readCall(kind checker.OpKind, e *entry) {
	op := checker.Op{Kind: kind, Outcome: checker.OK, Client: r.lookupClient(e.Client), Txn: r.internTxn(e.Txn), Offset: checker.NoOffset}
	op.Start, op.End = r.readInterval(e)
	if op.Txn != 0 && r.undeclared[op.Txn-1] != 0 {
		r.Txns[op.Txn-1].Client = op.Client // a truncated file may lack the txn entry
	}
	op.Reader = op.Client
	if e.Reader != "" {
		op.Reader = r.lookupClient(e.Reader)
	}
	if hasOutcome(kind) {
		op.Outcome = r.parseOutcome(e.Outcome)
	} else if e.Outcome != "" && e.Outcome != outcomeNames[checker.OK] {
		r.recordError(`an entry of type %q cannot have "outcome": %q; omit the entry if the call did not succeed`, e.Type, e.Outcome)
	}
	if kind == checker.Subscribe && e.Partition == nil {
		e.Partition = new(int32)
	}
	if !requiresSource(kind) && kind != checker.Init {
		op.Record.Partition = r.internPartition(e.Topic, e.Partition)
	}
	if kind == checker.Send || kind == checker.Read {
		op.Record.Value = r.requireMinimum(1, "value", e.Value)
		op.Key = int32(r.requireMinimum(0, "key", int64(e.Key)))
		op.IsTombstone = e.IsTombstone
		if e.Label != "" {
			if r.Labels == nil {
				r.Labels = map[int64]string{}
			}
			r.Labels[e.Value] = e.Label
		}
	}
	if kind == checker.Read || kind == checker.CommitOffset {
		op.Offset = r.requireMinimum(0, "offset", requireField(r, "offset", e.Offset))
	} else if e.Offset != nil {
		op.Offset = r.requireMinimum(checker.NoOffset, "offset", *e.Offset)
	}
	if requiresSource(kind) || kind == checker.Send && e.Source != nil {
		s := requireField(r, "source", e.Source)
		op.Source = checker.Record{Partition: r.internPartition(s.Topic, s.Partition), Value: r.requireMinimum(1, "value", s.Value)}
	}
	if e.ResendOf != nil {
		r.readResend(&op, e)
	}
	if e.Count != nil {
		r.readCount(&op, e)
	}
	if r.err == nil {
		r.err = r.addOp(r.line, op)
	}
}
