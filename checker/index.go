package checker

import (
	"cmp"
	"slices"
)

type (
	opID     int32 // into History.Ops
	recordID int32 // into index.records
	entryID  int32 // into index.entries
)

// none is the absent opID, recordID or entryID.
const none = -1

// index provides lookup of a history's operations by record and by partition.
type index struct {
	records []record
	entries []entry
	logs    []partitionLog // by PartitionID
	links   []opLink       // by opID
	txns    []txnState     // by TxnID

	// Ops by kind, in order of invocation.
	effects, offsetOps, inits, subscribes, skips []opID
	hasReadsInTxns                               bool

	// hasFinalRead is set if only a final reader's reads prove a record visible.
	// Without one, every read is assumed to be read_committed.
	hasFinalRead bool

	// Values are usually dense, across partitions or within each, so most records are
	// in byValue (as ID+1) at their Value plus their log's valueBase. The rest are in overflow.
	byValue           []recordID
	overflow          map[Record]recordID
	entriesByLocation map[recordLocation]entryID // only for records with several entries
}

// record holds the send, the reads and the log entries of one Record.
type record struct {
	Record
	send            opID
	visibleRead     opID    // the first read that proves it visible
	entryHead       entryID // head of the list linked by entry.next
	firstEntry      entryID // the lowest entry that is still in the log
	lastEntry       entryID // the highest entry
	hasVisibleEntry bool    // markOverwrittenEntries has visited a visible entry
}

// entry is an observation, by an acknowledgement or a read, of a record at an offset.
type entry struct {
	offset int64
	record recordID
	next   entryID // of the same record
	ack    opID
	read   opID // the Read with the earliest End
	// position counts the required offsets below this one.
	position int32

	visible     bool // a Read satisfies provesVisible
	overwritten bool // not visible, and another record is visible at its offset
	appended    bool // read, or acknowledged and committed
	removed     bool // proven absent from the final log
	required    bool // a reader must not skip its offset
	superseded  bool // a later record of its key is in the compacted part of the log
	compactable bool // superseded, or a tombstone in that part
}

// opLink holds the record and the entry of a Send or Read.
type opLink struct {
	record recordID
	entry  entryID
}

// partitionLog is the log of one partition, as reconstructed from the history.
type partitionLog struct {
	entries          []entryID // by offset
	calls            []opID    // its Sends, Reads and Seeks
	visible          []entryID // by offset, filled on first use
	end              *End
	maxVisibleOffset int64 // counts only each record's first copy unless hasFinalRead
	valueBase        int64 // of its records in byValue
	unread           bool  // listed in History.Unread
	truncated        bool  // an appended entry was later removed or overwritten
}

// buildIndex fills c.index from the history. It sizes every slice in advance, and
// shares one backing array among the logs, so that a reused checker does not allocate.
func (c *checker) buildIndex() {
	c.hasFinalRead = len(c.Ends)+len(c.Stalls) > 0 || slices.ContainsFunc(c.Clients, func(c Client) bool { return c.Final })
	callCounts := resetSlice(&c.counts, len(c.Partitions))
	maxValues := resetSlice(&c.maxValues, len(c.Partitions))
	sendCount := 0
	for i := range c.Ops {
		op := &c.Ops[i]
		partition := op.Record.Partition
		switch op.Kind {
		case Send:
			sendCount++
			callCounts[partition]++
			if op.Record.Value <= int64(len(c.Ops)) {
				maxValues[partition] = max(maxValues[partition], op.Record.Value)
			}
		case Read, Seek:
			callCounts[partition]++
		}
	}
	c.records = slices.Grow(c.records, sendCount)
	c.entries = slices.Grow(c.entries, sendCount+sendCount/16)
	resetSlice(&c.byValue, 2*sendCount+1)
	resetSlice(&c.links, len(c.Ops))
	resetSlice(&c.logs, len(c.Partitions))
	buffer := resetSlice(&c.logCalls, len(c.Ops))
	var base int64
	for p, callCount := range callCounts {
		c.logs[p] = partitionLog{calls: buffer[:0:callCount], maxVisibleOffset: NoOffset, valueBase: base}
		buffer = buffer[callCount:]
		base += maxValues[p]
	}
	if base >= int64(len(c.byValue)) { // values are not dense within each partition
		for p := range c.logs {
			c.logs[p].valueBase = 0
		}
	}
	for _, p := range c.Unread {
		c.logs[p].unread = true
	}
	for i := range c.Ends {
		c.logs[c.Ends[i].Partition].end = &c.Ends[i]
	}
	for i := range c.Ops {
		c.indexOp(opID(i))
	}
	c.sortLogs()
	for _, ops := range [][]opID{c.effects, c.offsetOps, c.inits} {
		if !slices.IsSortedFunc(ops, c.compareInvocations) {
			slices.SortFunc(ops, c.compareInvocations)
		}
	}
}

// compareInvocations orders two ops by Start, and then by index.
func (c *checker) compareInvocations(a, b opID) int {
	if c.Ops[a].Start != c.Ops[b].Start {
		return cmp.Compare(c.Ops[a].Start, c.Ops[b].Start)
	}
	return cmp.Compare(a, b)
}

// indexOp adds op i to the lists of its kind and, for a Send or Read, to its record and entry.
func (c *checker) indexOp(i opID) {
	op := &c.Ops[i]
	switch op.Kind {
	case Send, Read, Seek:
		log := &c.logs[op.Record.Partition]
		log.calls = append(log.calls, i)
	case Process:
		c.effects = append(c.effects, i)
	case Skip:
		c.skips = append(c.skips, i)
	case Subscribe:
		c.subscribes = append(c.subscribes, i)
	case CommitOffset, FetchOffset:
		c.offsetOps = append(c.offsetOps, i)
	case Init:
		c.inits = append(c.inits, i)
	}
	if op.Kind != Send && op.Kind != Read {
		return
	}
	id := c.internRecord(op.Record)
	r := &c.records[id]
	c.links[i] = opLink{id, none}
	if op.Kind == Send {
		r.send = i
		if op.Source.Value != 0 {
			c.effects = append(c.effects, i)
		}
		if op.Outcome == OK && op.Offset != NoOffset {
			c.links[i].entry = c.getOrAddEntry(id, op.Offset)
			c.entries[c.links[i].entry].ack = i
		}
		return
	}
	c.hasReadsInTxns = c.hasReadsInTxns || op.Txn != 0
	c.links[i].entry = c.getOrAddEntry(id, op.Offset)
	e := &c.entries[c.links[i].entry]
	if e.read == none || op.End < c.Ops[e.read].End {
		e.read = i
	}
	if c.provesVisible(op) {
		e.visible = true
		if r.visibleRead == none {
			r.visibleRead = i
		}
	}
}

// provesVisible reports whether read shows that its record is committed and durable.
func (c *checker) provesVisible(read *Op) bool {
	if c.hasFinalRead {
		return c.Clients[read.Client].Final
	}
	return c.hasSucceeded(read)
}

// hasSucceeded reports whether op and any enclosing transaction are known to have succeeded.
func (c *checker) hasSucceeded(op *Op) bool {
	return (op.Outcome == OK || op.Kind == Read) && (op.Txn == 0 || c.Txns[op.Txn-1].Outcome == OK)
}

// findValueSlot returns the element of byValue for r, or nil if r.Value is out of range.
func (c *checker) findValueSlot(r Record) *recordID {
	if i := uint64(c.logs[r.Partition].valueBase + r.Value); i < uint64(len(c.byValue)) {
		return &c.byValue[i]
	}
	return nil
}

// lookupRecord returns the ID of r, or none if no Send or Read names it.
func (c *checker) lookupRecord(r Record) recordID {
	if slot := c.findValueSlot(r); slot != nil {
		if id := *slot - 1; id == none || c.records[id].Record == r {
			return id
		}
	}
	if id, ok := c.overflow[r]; ok {
		return id
	}
	return none
}

// internRecord returns the ID of r, and adds r to the index on first use.
func (c *checker) internRecord(r Record) recordID {
	id := c.lookupRecord(r)
	if id != none {
		return id
	}
	id = recordID(len(c.records))
	c.records = append(c.records, record{Record: r, send: none, visibleRead: none, entryHead: none, firstEntry: none, lastEntry: none})
	if slot := c.findValueSlot(r); slot != nil && *slot == 0 {
		*slot = id + 1
		return id
	}
	if c.overflow == nil {
		c.overflow = map[Record]recordID{}
	}
	c.overflow[r] = id
	return id
}

// getOrAddEntry returns the entry of record id at offset, and creates it if necessary.
func (c *checker) getOrAddEntry(id recordID, offset int64) entryID {
	r := &c.records[id]
	if r.entryHead != none && c.entries[r.entryHead].offset == offset {
		return r.entryHead
	}
	if r.entryHead != none {
		return c.getOrAddExtraEntry(id, offset)
	}
	return c.addEntry(id, offset)
}

func (c *checker) addEntry(id recordID, offset int64) entryID {
	r := &c.records[id]
	c.entries = append(c.entries, entry{offset: offset, record: id, next: r.entryHead, ack: none, read: none})
	r.entryHead = entryID(len(c.entries) - 1)
	return r.entryHead
}

// getOrAddExtraEntry is the slow path of getOrAddEntry, for a record that was observed at
// several offsets.
func (c *checker) getOrAddExtraEntry(id recordID, offset int64) entryID {
	if c.entriesByLocation == nil {
		c.entriesByLocation = map[recordLocation]entryID{}
	}
	head := c.records[id].entryHead
	c.entriesByLocation[recordLocation{id, c.entries[head].offset}] = head
	if e, ok := c.entriesByLocation[recordLocation{id, offset}]; ok {
		return e
	}
	return c.addEntry(id, offset)
}

type recordLocation struct {
	record recordID
	offset int64
}

// sortLogs distributes the entries to their logs, and sorts each log by offset.
func (c *checker) sortLogs() {
	sizes := resetSlice(&c.counts, len(c.logs))
	for i := range c.entries {
		sizes[c.records[c.entries[i].record].Partition]++
	}
	buffer := resetSlice(&c.logEntries, len(c.entries))
	for p, n := range sizes {
		c.logs[p].entries = buffer[:0:n]
		buffer = buffer[n:]
	}
	for i := range c.entries {
		log := &c.logs[c.records[c.entries[i].record].Partition]
		log.entries = append(log.entries, entryID(i))
	}
	for p := range c.logs {
		c.sortEntriesByOffset(c.logs[p].entries)
	}
}

// sortEntriesByOffset uses insertion sort, because sends are appended nearly in invocation order. It
// falls back to slices.SortFunc after 8 moves per element.
func (c *checker) sortEntriesByOffset(ids []entryID) {
	remainingMoves := 8 * len(ids)
	for i, id := range ids {
		for offset := c.entries[id].offset; i > 0 && c.entries[ids[i-1]].offset > offset; i-- {
			ids[i] = ids[i-1]
			remainingMoves--
		}
		ids[i] = id
		if remainingMoves < 0 {
			slices.SortFunc(ids, func(a, b entryID) int {
				return cmp.Or(cmp.Compare(c.entries[a].offset, c.entries[b].offset), int(a-b))
			})
			return
		}
	}
}

// takeEntriesAtSameOffset returns the leading entries that share an offset.
func (c *checker) takeEntriesAtSameOffset(entries []entryID) []entryID {
	n := 1
	for n < len(entries) && c.entries[entries[n]].offset == c.entries[entries[0]].offset {
		n++
	}
	return entries[:n]
}

// getRecord returns the record that a Send or Read names.
func (c *checker) getRecord(op opID) *record { return &c.records[c.links[op].record] }

// getEvidenceOp returns the acknowledgement of e or, if there is none, its read.
func (e *entry) getEvidenceOp() opID {
	if e.ack != none {
		return e.ack
	}
	return e.read
}

// happensBefore reports whether a returned before b was invoked.
func (c *checker) happensBefore(a, b opID) bool {
	x, y := &c.Ops[a], &c.Ops[b]
	return x.End < y.Start || x.End == y.Start && x.Client == y.Client && a < b
}
