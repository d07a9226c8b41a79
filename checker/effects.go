package checker

import (
	"fmt"
	"slices"
	"time"
)

// sink is the destination of one group's effects: a topic, or a system outside Kafka.
type sink struct {
	group      string
	topic      string
	isExternal bool
}

// inputEffects summarises the effects of one input on one sink.
type inputEffects struct {
	sink         int32
	next         int32 // of the same input
	firstApplied opID  // the first effect that was applied, or none
	lastFailed   opID  // the last effect that failed or was rolled back, or none
	pending      bool  // some effect has an unknown outcome
	lost         bool  // some effect was committed, and then lost from the log
	orderChecked bool  // checkKeyOrder has visited the first effect
}

// pipeline links inputs to their effects.
type pipeline struct {
	*checker
	sinks         []sink
	sinkIDs       map[sink]int32
	groupsByTopic map[string][]string // the subscribed groups
	skipped       map[groupInput]bool
	starts        map[groupPartition]*GroupStart
}

// checkEffects checks that each group gives each input one effect, in order.
func (c *checker) checkEffects() {
	if len(c.effects)+len(c.subscribes)+len(c.Resends) == 0 {
		return
	}
	p := pipeline{checker: c, sinkIDs: map[sink]int32{}, groupsByTopic: map[string][]string{}, starts: c.indexGroupStarts()}
	for _, i := range c.subscribes {
		op := &c.Ops[i]
		topic, group := c.Partitions[op.Record.Partition].Topic, c.Clients[op.Client].Group
		if op.Outcome != Failed && !slices.Contains(p.groupsByTopic[topic], group) {
			p.groupsByTopic[topic] = append(p.groupsByTopic[topic], group)
		}
	}
	resetSlice(&p.originals, len(c.records))
	resetSlice(&p.effectHeads, len(c.records))
	resetSlice(&p.appliedEffects, len(c.Ops))
	p.inputEffects = slices.Grow(resetSlice(&p.inputEffects, 1), len(c.effects))
	p.checkResends()
	for _, i := range c.effects {
		p.addEffect(i)
	}
	if c.Truncation != nil {
		return // the checks below need each input's first effect, which may be missing from the truncated history
	}
	p.checkDeadLetters()
	if c.isEnabled(NoLoss) {
		p.skipped = p.indexSkippedInputs()
		p.checkUnprocessedInputs()
	}
	if len(c.Counts) > 0 && (c.isEnabled(NoLoss) || c.isEnabled(NoDuplicates)) {
		p.checkAggregates()
	}
	if c.isEnabled(Ordered) {
		p.checkKeyOrder()
	}
}

// mayBeDeduplicated reports whether some group must process either of two copies in one topic,
// and so can deduplicate them. In a truncated history its Subscribe may be missing.
func (p *pipeline) mayBeDeduplicated(first, duplicate *record) bool {
	for _, group := range p.groupsByTopic[p.Partitions[first.Partition].Topic] {
		for _, r := range [...]*record{first, duplicate} {
			if !p.predatesStart(r, p.starts[groupPartition{group, r.Partition}]) {
				return true
			}
		}
	}
	return p.Truncation != nil
}

// resolveEffect returns OK if effect i is present in the final state, Failed if it is proven
// absent, and otherwise Unknown.
func (c *checker) resolveEffect(i opID) Outcome {
	op := &c.Ops[i]
	if op.Kind == Process {
		return c.resolveOutcome(op)
	}
	r := c.getRecord(i)
	switch {
	case r.visibleRead != none:
		return OK
	case c.isMissing(r) || c.isAborted(r):
		return Failed
	case c.hasFinalRead:
		return Unknown
	}
	return c.resolveOutcome(op)
}

// getOriginal returns the record that id is a copy of, or id.
func (p *pipeline) getOriginal(id recordID) recordID {
	return selectValue(p.originals[id] == 0, id, p.originals[id]-1)
}

// addEffect records effect i under its input and sink, and reports it if the input already has
// an effect there.
func (p *pipeline) addEffect(i opID) {
	op := &p.Ops[i]
	outcome := p.resolveEffect(i)
	source := p.lookupRecord(op.Source)
	if outcome == OK {
		p.checkSource(i, source)
	}
	if source == none {
		return
	}
	id := p.getOrAddInputEffects(p.getOriginal(source), p.internSink(op))
	h := &p.inputEffects[id]
	mayBeDuplicate := outcome == Unknown && h.firstApplied != none || outcome != Failed && h.pending
	if p.hasFinalRead && mayBeDuplicate {
		p.markGuaranteeUndecided(NoDuplicates)
	}
	switch outcome {
	case Unknown:
		h.pending = true
	case Failed:
		h.lastFailed = i
		if op.Kind == Send && p.mustBeDurable(p.getRecord(i)) {
			h.lost = true
		}
	case OK:
		p.appliedEffects[i] = id
		switch {
		case h.firstApplied == none:
			h.firstApplied = i
		case op.Kind == Send && p.mayBeDeduplicated(p.getRecord(h.firstApplied), p.getRecord(i)):
			// The next stage may deduplicate the two outputs, so its effects are checked instead.
			p.originals[p.links[i].record] = p.links[h.firstApplied].record + 1
		case p.findSecondCopy(&p.records[source]) == nil: // otherwise the duplicate input is the root cause
			p.reportDuplicateEffect(h.firstApplied, i)
		}
	}
}

// reportDuplicateEffect reports that first and second are effects of one input, or of two
// copies of it.
func (p *pipeline) reportDuplicateEffect(first, second opID) {
	input := &p.records[p.lookupRecord(p.Ops[first].Source)]
	duplicate := &p.records[p.lookupRecord(p.Ops[second].Source)]
	sent, resent := p.findResend(input, duplicate)
	if sent != nil {
		p.reportAnomaly(DuplicateEffect, NoDuplicates, func() string {
			return fmt.Sprintf("%s took effect twice: %s; then %s, and %s",
				p.formatRecord(sent), p.describeResend(sent, resent), p.describeEffect(first), p.describeEffect(second))
		}, sent.send, resent.send, input.send, duplicate.send, first, second)
		return
	}
	p.reportAnomaly(DuplicateEffect, NoDuplicates, func() string {
		if input == duplicate {
			return fmt.Sprintf("%s took effect twice: %s, and %s", p.formatRecord(input), p.describeEffect(first), p.describeEffect(second))
		}
		return fmt.Sprintf("%s took effect twice: it was passed on as %s and again as %s, and %s gave each an effect",
			p.formatRecord(&p.records[p.lookupRecord(p.Ops[duplicate.send].Source)]), p.formatRecord(input), p.formatRecord(duplicate), p.getClientName(second))
	}, input.send, duplicate.send, first, second)
}

// internSink returns the index in p.sinks of the sink of op.
func (p *pipeline) internSink(op *Op) int32 {
	s := sink{group: p.Clients[op.Reader].Group, isExternal: op.Kind == Process}
	if !s.isExternal {
		s.topic = p.Partitions[op.Record.Partition].Topic
	}
	if n := len(p.sinks); n > 0 && p.sinks[n-1] == s {
		return int32(n - 1)
	}
	id, ok := p.sinkIDs[s]
	if !ok {
		id = int32(len(p.sinks))
		p.sinks = append(p.sinks, s)
		p.sinkIDs[s] = id
	}
	return id
}

// getOrAddInputEffects returns the index in p.inputEffects for input and sink.
func (p *pipeline) getOrAddInputEffects(input recordID, sink int32) int32 {
	for id := p.effectHeads[input]; id != 0; id = p.inputEffects[id].next {
		if p.inputEffects[id].sink == sink {
			return id
		}
	}
	p.inputEffects = append(p.inputEffects, inputEffects{sink: sink, next: p.effectHeads[input], firstApplied: none, lastFailed: none})
	p.effectHeads[input] = int32(len(p.inputEffects) - 1)
	return p.effectHeads[input]
}

// checkSource checks that an applied effect derives from a committed input.
func (p *pipeline) checkSource(effect opID, source recordID) {
	if p.Truncation != nil && (source == none || p.records[source].send == none) {
		return // the input's Send may be missing from the truncated history
	}
	if source == none {
		p.reportAnomaly(OrphanEffect, Atomic, func() string {
			return fmt.Sprintf("%s took effect (%s), though nobody sent it", p.formatRecordAt(p.Ops[effect].Source, NoOffset), p.describeEffect(effect))
		}, effect)
		return
	}
	input := &p.records[source]
	// If a committed input is missing, checkLoss reports the cause.
	isCommitted := input.visibleRead != none || p.mustBeDurable(input)
	switch {
	case p.isAborted(input):
		p.reportAnomaly(OrphanEffect, Atomic, func() string {
			return fmt.Sprintf("%s took effect (%s), though %s", p.formatRecord(input), p.describeEffect(effect), p.describeAbortReason(input.send))
		}, input.send, effect)
	case !isCommitted && p.isMissing(input):
		p.reportAnomaly(OrphanEffect, Atomic, func() string {
			return fmt.Sprintf("%s took effect (%s), though it is not in the log", p.formatRecord(input), p.describeEffect(effect))
		}, input.send, effect)
	case !isCommitted && p.hasFinalRead:
		p.markGuaranteeUndecided(Atomic)
	}
}

func (p *pipeline) describeEffect(i opID) string {
	if p.Ops[i].Kind == Process {
		return fmt.Sprintf("%s processed it at %v", p.getClientName(i), p.Ops[i].Start.Round(time.Millisecond))
	}
	return fmt.Sprintf("%s turned it into %s", p.getClientName(i), p.formatRecord(p.getRecord(i)))
}
