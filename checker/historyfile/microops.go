package historyfile

import "github.com/txnsim/txnsim/checker"

// checkMicroOps checks that the value of e is a vector of sends and polls.
func checkMicroOps(e *event) error {
	if !e.value.hasKind(sequence) {
		return newLineError(e.line, "expected a vector of [:send key value] and [:poll], as in the Kafka workload, but found %s", e.value)
	}
	for micro := range e.value.iterateItems {
		n := micro[0].childCount
		isSend := micro.hasKind(sequence) && n == 3 && micro[1].text == ":send"
		isPoll := micro.hasKind(sequence) && (n == 1 || n == 2) && micro[1].text == ":poll"
		if !isSend && !isPoll {
			return newLineError(e.line, "expected [:send key value] or [:poll], as in the Kafka workload, but found %s", micro)
		}
	}
	return nil
}

// addTransaction adds the sends and reads of a completed operation, which op describes.
func (r *jepsenReader) addTransaction(p *process, e *event, op checker.Op, number int64) error {
	if err := checkMicroOps(e); err != nil {
		return err
	}
	outcome := op.Outcome
	microOpCount := e.value[0].childCount
	needsTxn := microOpCount > 1 || microOpCount == 1 && outcome != checker.OK
	if needsTxn {
		// The file does not record when commit was called, so use the earliest possible time.
		txn := checker.Txn{Client: p.client, Outcome: outcome, Begin: op.Start, Commit: op.Start, End: op.End, Number: number}
		switch outcome {
		case checker.Failed:
			txn.Commit = checker.Never
		case checker.Unknown:
			txn.End = checker.Never
		}
		r.Txns = append(growSliceIfFull(&r.builder, e.line, r.Txns), txn)
		op.Txn = checker.TxnID(len(r.Txns))
	}
	if outcome == checker.Failed {
		op.Outcome = checker.Unknown // for an unacknowledged send; the transaction has the outcome
	}
	r.markRebalancedKeys(e.rebalance)
	firstOp := len(r.Ops)
	hasPoll := false
	for micro := range e.value.iterateItems {
		var err error
		hasPoll = hasPoll || micro[1].text == ":poll"
		if micro[1].text == ":send" {
			err = r.addSend(e.line, op, micro.getItemAt(1), micro.getItemAt(2))
		} else if micro[0].childCount == 2 {
			err = r.addPoll(p, e, op, micro.getItemAt(1))
		}
		if err != nil {
			return err
		}
	}
	if outcome == checker.OK {
		r.trackOffsets(p, r.Ops[firstOp:], hasPoll)
	}
	return nil
}

// markRebalancedKeys marks the keys in a rebalance log: ({:type :revoked, :keys [0 1]} ...).
func (r *jepsenReader) markRebalancedKeys(log value) {
	for change := range log.iterateItems {
		if !change.hasKind(mapping) {
			continue
		}
		for field, keys := range change.iteratePairs {
			if field.getText() != ":keys" {
				continue
			}
			for key := range keys.iterateItems {
				id := r.internKey(key)
				r.keyStates[id].assignedAt = r.now
			}
		}
	}
}

// addSend adds [:send key value], or [:send key [offset value]] if it was acknowledged.
func (r *jepsenReader) addSend(line int, op checker.Op, key, v value) (err error) {
	if !v.hasKind(atom) {
		op.Offset, v, err = parseOffsetValue(line, v)
		if err != nil {
			return err
		}
		op.Outcome = checker.OK
	}
	r.lastSend = max(r.lastSend, op.Start)
	op.Kind = checker.Send
	op.Record = checker.Record{Partition: r.internKey(key), Value: r.internValue(v)}
	return r.addOp(line, op)
}

// addPoll adds the result of [:poll {key [[offset value] ...]}].
func (r *jepsenReader) addPoll(p *process, e *event, op checker.Op, result value) error {
	if result.isNil() {
		return nil
	}
	if !result.hasKind(mapping) {
		return newLineError(e.line, "expected a poll to return a map from keys to records, but found %s", result)
	}
	op.Kind = checker.Read
	op.Outcome = checker.OK
	for key, records := range result.iteratePairs {
		if !records.hasKind(sequence) && !records.isNil() {
			return newLineError(e.line, "expected a vector of [offset value] for key %s, but found %s", key, records)
		}
		if records[0].childCount == 0 {
			continue
		}
		op.Record.Partition = r.internKey(key)
		if p.positionedKeys == nil {
			p.positionedKeys = map[checker.PartitionID]bool{}
		}
		p.positionedKeys[op.Record.Partition] = true
		for record := range records.iterateItems {
			if err := r.addPolledRecord(e, op, record); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *jepsenReader) addPolledRecord(e *event, op checker.Op, record value) error {
	offset, v, err := parseOffsetValue(e.line, record)
	if err != nil {
		return err
	}
	if offset == checker.NoOffset {
		return newLineError(e.line, "the polled record %s has no offset", record)
	}
	// :rebalance-log has no times, so a Seek may precede any record of a rebalanced key.
	key := op.Record.Partition
	if r.keyStates[key].polledAt == r.now && r.keyStates[key].assignedAt == r.now {
		seek := op
		seek.Kind = checker.Seek
		if err := r.addOp(e.line, seek); err != nil {
			return err
		}
	}
	r.keyStates[key].polledAt = r.now
	op.Offset = offset
	op.Record.Value = r.internValue(v)
	return r.addOp(e.line, op)
}

// parseOffsetValue parses [offset value].
func parseOffsetValue(line int, pair value) (int64, value, error) {
	if pair.hasKind(sequence) && pair[0].childCount == 2 && pair.getItemAt(1).hasKind(atom) {
		offset, ok := pair.getItemAt(0).parseInt()
		if ok && offset >= checker.NoOffset {
			return offset, pair.getItemAt(1), nil
		}
		if pair.getItemAt(0).isNil() {
			return checker.NoOffset, pair.getItemAt(1), nil
		}
	}
	return 0, nil, newLineError(line, "expected [offset value], but found %s", pair)
}
