package checker

import "fmt"

// checkUnprocessedInputs finds the visible inputs that a subscribed group gave no effect.
func (p *pipeline) checkUnprocessedInputs() {
	type subscription struct{ group, topic string }
	known := map[subscription]bool{}
	byTopic := map[string][]opID{}
	for _, i := range p.subscribes {
		op := &p.Ops[i]
		s := subscription{p.Clients[op.Client].Group, p.Partitions[op.Record.Partition].Topic}
		if !known[s] && op.Outcome != Failed {
			known[s] = true
			byTopic[s.topic] = append(byTopic[s.topic], i)
		}
	}
	for partition := range p.logs {
		for _, subscribe := range byTopic[p.Partitions[partition].Topic] {
			start := p.starts[groupPartition{p.Clients[p.Ops[subscribe].Client].Group, PartitionID(partition)}]
			for _, id := range p.logs[partition].entries {
				input := p.entries[id].record
				r := &p.records[input]
				if r.firstEntry == id && r.visibleRead != none && !p.isAborted(r) {
					p.checkInput(input, subscribe, start)
				}
			}
		}
	}
}

// checkInput reports input id as unprocessed if the group of subscribe gave it no effect, none
// is pending, and the input is not compacted and does not predate start.
func (p *pipeline) checkInput(id recordID, subscribe opID, start *GroupStart) {
	group := p.Clients[p.Ops[subscribe].Client].Group
	if p.skipped[groupInput{group, p.getOriginal(id)}] {
		return
	}
	pending := len(p.Stalls) > 0
	lastFailed := opID(none)
	for h := &p.inputEffects[p.effectHeads[p.getOriginal(id)]]; h != &p.inputEffects[0]; h = &p.inputEffects[h.next] {
		if p.sinks[h.sink].group != group {
			continue
		}
		if h.firstApplied != none || h.lost {
			return
		}
		pending = pending || h.pending
		lastFailed = max(lastFailed, h.lastFailed)
	}
	input := &p.records[id]
	if p.isExemptByCompaction(input, group) {
		return
	}
	if p.predatesStart(input, start) {
		if p.result.NotOwed == nil {
			p.result.NotOwed = map[string]int{}
		}
		p.result.NotOwed[group]++
		return
	}
	if pending {
		p.markGuaranteeUndecided(NoLoss)
		return
	}
	p.reportAnomaly(Unprocessed, NoLoss, func() string {
		return fmt.Sprintf("%s is committed, but group %q never processed it to any lasting effect", p.formatRecord(input), group)
	}, input.send, input.visibleRead, subscribe, lastFailed)
}
