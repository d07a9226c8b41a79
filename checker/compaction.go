package checker

import "slices"

// markCompactedEntries marks the visible entries that compaction may have removed before a consumer
// read them: each one that a later record of its key supersedes, and each tombstone.
func (c *checker) markCompactedEntries(compaction Compaction) {
	hasLaterRecord := map[int32]bool{}
	for _, id := range slices.Backward(c.logs[compaction.Partition].entries) {
		e := &c.entries[id]
		send := c.records[e.record].send
		if !e.visible || e.offset >= compaction.EndOffset || send == none || c.Ops[send].Key == 0 {
			continue
		}
		op := &c.Ops[send]
		e.superseded = hasLaterRecord[op.Key]
		e.compactable = e.superseded || op.IsTombstone
		hasLaterRecord[op.Key] = true
	}
}

// isExemptByCompaction reports whether group need not process input. A tombstone that is its key's latest
// record is required if the last record of that key that the group processed has a value.
func (p *pipeline) isExemptByCompaction(input *record, group string) bool {
	inputEntry := &p.entries[input.firstEntry]
	if inputEntry.superseded || !inputEntry.compactable {
		return inputEntry.superseded
	}
	for _, id := range slices.Backward(p.logs[input.Partition].entries) {
		e := &p.entries[id]
		if !e.superseded {
			continue
		}
		send := &p.Ops[p.records[e.record].send]
		if send.Key == p.Ops[input.send].Key && p.hasAppliedEffect(e.record, group) {
			return send.IsTombstone
		}
	}
	return true
}

// hasAppliedEffect reports whether group gave input id an effect that is in the final state.
func (p *pipeline) hasAppliedEffect(id recordID, group string) bool {
	for index := p.effectHeads[p.getOriginal(id)]; index != 0; index = p.inputEffects[index].next {
		if h := &p.inputEffects[index]; p.sinks[h.sink].group == group && h.firstApplied != none {
			return true
		}
	}
	return false
}
