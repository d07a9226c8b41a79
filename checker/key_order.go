package checker

import "fmt"

// checkKeyOrder checks that the first effects of the inputs with one key are in
// the order of those inputs: by time outside Kafka, by offset in each partition.
func (p *pipeline) checkKeyOrder() {
	type stream struct {
		sink, key int32
		from, to  PartitionID // from is the first partition of the input's topic
	}
	type effect struct {
		op    opID
		input *record
		// The input's partition and offset, copied to avoid a cache miss in a long history.
		partition PartitionID
		offset    int64
	}
	topics := internNames(p.Partitions, func(p Partition) string { return p.Topic })
	streams := make(map[stream]int, 32)
	var latest []effect // by stream
	checkEffect := func(i opID) {
		op := &p.Ops[i]
		h := &p.inputEffects[p.appliedEffects[i]]
		if p.appliedEffects[i] == 0 || h.orderChecked {
			return
		}
		h.orderChecked = true
		input := &p.records[p.lookupRecord(op.Source)]
		isVisibleWithKey := input.send != none && input.visibleRead != none && p.Ops[input.send].Key != 0
		if !isVisibleWithKey || h.lost || h.pending {
			return
		}
		if p.logs[input.Partition].truncated && p.entries[input.entryHead].next != none {
			return // a truncation has since changed its offset
		}
		s := stream{h.sink, p.Ops[input.send].Key, PartitionID(topics[input.Partition]), selectValue(op.Kind == Send, op.Record.Partition, 0)}
		current := effect{i, input, input.Partition, p.entries[input.firstEntry].offset}
		n, ok := streams[s]
		if !ok {
			streams[s] = len(latest)
			latest = append(latest, current)
			return
		}
		prev := latest[n].op
		prevInput := latest[n].input
		isInOrder := current.offset >= latest[n].offset
		if latest[n].partition != current.partition {
			isInOrder = !p.isSentBefore(input, prevInput)
		}
		if isInOrder {
			latest[n] = current
			return
		}
		// An Unknown send may be appended late, and concurrent effects have no order.
		isOrderCertain := op.Outcome == OK
		if op.Kind != Send {
			isOrderCertain = p.happensBefore(prev, i) || p.Ops[prev].Client == op.Client
		}
		if isOrderCertain {
			p.reportAnomaly(KeyOrder, Ordered, func() string {
				return fmt.Sprintf("%s came before %s with the same key, but took effect after it: %s", p.formatRecord(input), p.formatRecord(prevInput), p.describeEffect(i))
			}, input.send, prevInput.send, prev, i)
		}
	}
	for _, i := range p.effects {
		if p.Ops[i].Kind == Process {
			checkEffect(i)
		}
	}
	for partition := range p.logs {
		for _, id := range p.logs[partition].entries {
			if r := &p.records[p.entries[id].record]; r.firstEntry == id && r.send != none {
				checkEffect(r.send)
			}
		}
	}
}

// isSentBefore orders two inputs with one key that are in different logs, as they
// can be after partitions are added.
func (p *pipeline) isSentBefore(a, b *record) bool {
	x, y := &p.Ops[a.send], &p.Ops[b.send]
	return x.Outcome == OK && (p.happensBefore(a.send, b.send) || x.Client == y.Client && a.send < b.send)
}
