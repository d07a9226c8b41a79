package historyfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/txnsim/txnsim/checker"
)

// jepsenReader converts the history of jepsen.tests.kafka, which Maelstrom also uses.
type jepsenReader struct {
	builder
	now        time.Duration
	processes  map[int64]*process
	keys       map[string]checker.PartitionID
	keyStates  []keyState // by PartitionID
	values     map[string]int64
	lastNumber int64 // of an invocation

	lastSend, lastRewind time.Duration
	finalReads           []*finalRead
}

// process is the state of one Jepsen client: a producer and a consumer.
type process struct {
	client         checker.ClientID
	positionedKeys map[checker.PartitionID]bool // the keys it has a position in
	pending        invocation
	// finalRead is set from an assign with :seek-to-beginning? until the next assign.
	finalRead *finalRead
}

// invocation is an operation in flight. Its line is 0 if there is none.
type invocation struct {
	line     int
	number   int64 // its line, unless lines hold several operations
	at       time.Duration
	f, value string
	rewinds  bool
}

// keyState holds the times at which a key was last assigned or rebalanced, polled, and
// rewound.
type keyState struct {
	assignedAt, polledAt, rewoundAt time.Duration
	// endOffset is one past the highest offset that a successful operation sent or polled.
	endOffset int64
}

// event is one line of the history.
type event struct {
	line                                   int
	typ, f, process, value, time           value
	seekToBeginning, endProcess, rebalance value
}

// readJepsen parses text as history.edn.
func readJepsen(text string) (*File, error) {
	r := jepsenReader{
		builder:   newBuilder(text),
		processes: map[int64]*process{},
		keys:      map[string]checker.PartitionID{},
		values:    map[string]int64{},
	}
	p := ednParser{text: text, line: 1}
	// A history that was printed as one value is enclosed in a vector or list.
	var closingDelimiter byte
	if p.skipToNextForm() {
		switch text[p.pos] {
		case '[':
			closingDelimiter = ']'
			p.pos++
		case '(':
			closingDelimiter = ')'
			p.pos++
		}
	}
	line := 1
	for p.skipToNextForm() {
		line = p.line
		if closingDelimiter != 0 && text[p.pos] == closingDelimiter {
			p.pos++
			closingDelimiter = 0
			continue
		}
		start := p.pos
		v, err := p.parseTopLevelForm()
		if err != nil && len(r.Clients) > 0 && isPartialOperation(err, text[start:]) {
			r.recordTruncation(describePartialLine(line))
			break
		}
		if err == nil && len(v) > 0 {
			err = r.readEvent(line, v)
		}
		if err != nil {
			return nil, err
		}
	}
	if closingDelimiter != 0 {
		r.recordTruncation(fmt.Sprintf("the file ends after line %d, without a closing %c", line, closingDelimiter))
	}
	if len(r.Clients) > 0 {
		r.detectTruncation()
	}
	if err := r.finishHistory(); err != nil {
		return nil, err
	}
	return r.buildFile(line)
}

// parseEvent extracts the fields of one operation from the map v.
func parseEvent(line int, v value) (event, error) {
	e := event{line: line}
	if !v.hasKind(mapping) {
		return e, newLineError(line, `expected an operation such as {:type :ok, ...}, or txnsim's {"format": ...}, but found %s`, v)
	}
	for key, val := range v.iteratePairs {
		var field *value
		switch key.getText() {
		case ":type":
			field = &e.typ
		case ":f":
			field = &e.f
		case ":process":
			field = &e.process
		case ":value":
			field = &e.value
		case ":time":
			field = &e.time
		case ":seek-to-beginning?":
			field = &e.seekToBeginning
		case ":end-process?":
			field = &e.endProcess
		case ":rebalance-log":
			field = &e.rebalance
		default:
			continue
		}
		if *field != nil {
			return e, newLineError(line, "the operation has the key %s twice", key)
		}
		*field = val
	}
	if e.typ.isNil() || e.process.isNil() {
		return e, newLineError(line, "the map is not an operation of a Jepsen history: :type and :process are required, got :type %s and :process %s", e.typ, e.process)
	}
	return e, nil
}

// readEvent applies the invocation or completion v to its process.
func (r *jepsenReader) readEvent(line int, v value) error {
	e, err := parseEvent(line, v)
	if err != nil {
		return err
	}
	number, isClient := e.process.parseInt()
	if !isClient {
		if e.typ.getText() != ":info" && e.isTransaction() {
			return newLineError(line, "the :process of a %s must be an integer, not %s", e.f, e.process)
		}
		return nil // a nemesis operation
	}
	// The order of lines is the order of events, regardless of :time.
	at, _ := e.time.parseInt()
	r.now = max(r.now+1, min(time.Duration(at), checker.Never/2))
	p := r.processes[number]
	if p == nil {
		p = &process{client: checker.ClientID(len(r.Clients))}
		r.processes[number] = p
		r.Clients = append(r.Clients, checker.Client{Name: "process " + strconv.FormatInt(number, 10)})
	}
	var outcome checker.Outcome
	switch e.typ.getText() {
	case ":invoke":
		return r.handleInvocation(p, &e)
	case ":ok":
		outcome = checker.OK
	case ":fail":
		outcome = checker.Failed
	case ":info":
		outcome = checker.Unknown
	default:
		return newLineError(line, ":type must be :invoke, :ok, :fail or :info, not %s", e.typ)
	}
	switch {
	case p.pending.line == 0:
		return newLineError(line, "process %d completes an operation that it never invoked: the :invoke line is missing", number)
	case p.pending.f != e.f.getText():
		return newLineError(line, "process %d completes %s, but on line %d it invoked %s", number, e.f, p.pending.line, p.pending.f)
	case e.f.getText() == ":crash" || e.endProcess.getText() == "true":
		delete(r.processes, number)
	}
	return r.handleCompletion(p, &e, outcome, r.now)
}

func (e *event) isTransaction() bool {
	f := e.f.getText()
	return f == ":send" || f == ":poll" || f == ":txn"
}

// handleInvocation validates e, and stores it as the pending operation of p.
func (r *jepsenReader) handleInvocation(p *process, e *event) error {
	if p.pending.line != 0 {
		return newLineError(e.line, "%s invokes an operation while its :invoke on line %d is still in flight: the completion line is missing", r.Clients[p.client].Name, p.pending.line)
	}
	switch e.f.getText() {
	case ":send", ":poll", ":txn":
		if err := checkMicroOps(e); err != nil {
			return err
		}
	case ":assign", ":subscribe", ":crash", ":debug-topic-partitions":
	default:
		return newLineError(e.line, ":f %s is not of the Kafka workload, which has :send, :poll, :txn, :assign and :subscribe", e.f)
	}
	r.lastNumber = max(r.lastNumber+1, int64(e.line))
	p.pending = invocation{e.line, r.lastNumber, r.now, e.f.getText(), e.value.getText(), e.seekToBeginning.getText() == "true"}
	return nil
}

// handleCompletion converts the pending operation of p to ops. If e did not succeed and has no
// value, it uses the invocation's.
func (r *jepsenReader) handleCompletion(p *process, e *event, outcome checker.Outcome, end time.Duration) error {
	call := p.pending
	p.pending = invocation{}
	if e.value.isNil() && outcome != checker.OK {
		parser := ednParser{text: call.value, line: call.line}
		e.value, _ = parser.parseTopLevelForm() // handleInvocation has already validated it
	}
	op := checker.Op{Client: p.client, Outcome: outcome, Offset: checker.NoOffset, Start: call.at, End: end}
	switch call.f {
	case ":send", ":poll", ":txn":
		return r.addTransaction(p, e, op, call.number)
	case ":assign", ":subscribe":
		if call.f == ":subscribe" {
			r.Clients[p.client].RebalancesUnrecorded = true
		}
		if outcome != checker.Failed {
			return r.handleAssign(p, e, op, call.rewinds || e.seekToBeginning.getText() == "true")
		}
	}
	return nil
}

// finishHistory completes the pending operations as :info, and lists the keys that the final
// reads omit.
func (r *jepsenReader) finishHistory() error {
	byLine := func(a, b *process) int { return cmp.Compare(a.pending.line, b.pending.line) }
	for _, p := range slices.SortedFunc(maps.Values(r.processes), byLine) {
		if p.pending.line == 0 {
			continue
		}
		r.now++
		if err := r.handleCompletion(p, &event{line: p.pending.line}, checker.Unknown, checker.Never); err != nil {
			return err
		}
	}
	// The final reads poll each key from offset 0. Maelstrom assigns the integer key 9 for them
	// although it wrote to the string key "9", so its polls are empty.
	for key, state := range r.keyStates {
		if state.rewoundAt < r.lastSend && r.lastSend < r.lastRewind {
			r.Unread = append(r.Unread, checker.PartitionID(key))
		}
	}
	return nil
}

// handleAssign adds a Seek for each key that the assignment removes from p or rewinds.
func (r *jepsenReader) handleAssign(p *process, e *event, op checker.Op, rewinds bool) error {
	if !e.value.hasKind(sequence) && !e.value.isNil() {
		return newLineError(e.line, "expected a vector of keys to assign or subscribe to, but found %s", e.value)
	}
	p.finalRead = nil
	if rewinds {
		r.lastRewind = r.now
		p.finalRead = &finalRead{start: r.now, positions: map[checker.PartitionID]int64{}}
		r.finalReads = append(r.finalReads, p.finalRead)
	}
	if p.positionedKeys == nil {
		p.positionedKeys = map[checker.PartitionID]bool{}
	}
	for key := range e.value.iterateItems {
		if id, ok := r.keys[key.getText()]; ok {
			r.keyStates[id].assignedAt = r.now
			if rewinds {
				r.keyStates[id].rewoundAt = r.now
				p.finalRead.positions[id] = 0
				p.positionedKeys[id] = true // so that a Seek shows the final read, even if its polls are empty
			}
		}
	}
	op.Kind = checker.Seek
	op.Outcome = checker.OK
	for _, key := range slices.Sorted(maps.Keys(p.positionedKeys)) {
		if rewinds || r.keyStates[key].assignedAt != r.now {
			delete(p.positionedKeys, key)
			op.Record.Partition = key
			if err := r.addOp(e.line, op); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *jepsenReader) internKey(key value) checker.PartitionID {
	id, ok := r.keys[key.getText()]
	if !ok {
		id = checker.PartitionID(len(r.Partitions))
		r.keys[key.getText()] = id
		r.Partitions = append(r.Partitions, checker.Partition{Topic: "key " + key.getText(), Number: -1})
		r.keyStates = append(r.keyStates, keyState{})
	}
	return id
}

// firstLabelledValue is the Value of the first of a file's values that is not a positive integer.
const firstLabelledValue = 1 << 62

// internValue returns the Record.Value of v: itself if it is a positive integer, and otherwise
// a new labelled number.
func (r *jepsenReader) internValue(v value) int64 {
	if n, ok := v.parseInt(); ok && n > 0 && n < firstLabelledValue {
		return n
	}
	n, ok := r.values[v.getText()]
	if !ok {
		if r.Labels == nil {
			r.Labels = map[int64]string{}
		}
		n = firstLabelledValue + int64(len(r.values))
		r.values[v.getText()] = n
		r.Labels[n] = strings.Clone(v.getText())
	}
	return n
}
