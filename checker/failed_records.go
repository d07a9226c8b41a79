package checker

import "slices"

// groupInput identifies an input, or any copy of it, as one group consumes it.
type groupInput struct {
	group string
	input recordID
}

// indexSkippedInputs returns the set of inputs that a Skip exempts.
func (p *pipeline) indexSkippedInputs() map[groupInput]bool {
	if len(p.skips) == 0 {
		return nil
	}
	skipped := map[groupInput]bool{}
	for _, i := range p.skips {
		op := &p.Ops[i]
		if input := p.lookupRecord(op.Source); input != none && p.resolveOutcome(op) == OK {
			skipped[groupInput{p.Clients[op.Reader].Group, p.getOriginal(input)}] = true
		}
	}
	return skipped
}

// checkDeadLetters reports each input that a group both dead-lettered and gave another
// effect, because replaying the dead-letter topic would repeat that effect.
func (p *pipeline) checkDeadLetters() {
	if len(p.DeadLetterTopics) == 0 {
		return
	}
	isDeadLetter := func(h *inputEffects) bool { return slices.Contains(p.DeadLetterTopics, p.sinks[h.sink].topic) }
	for input, head := range p.effectHeads {
		for id := head; id != 0; id = p.inputEffects[id].next {
			deadLetter := &p.inputEffects[id]
			// If the input is in its log twice, that duplicate is the root cause.
			if !isDeadLetter(deadLetter) || p.findSecondCopy(&p.records[input]) != nil {
				continue
			}
			for otherID := head; otherID != 0; otherID = p.inputEffects[otherID].next {
				other := &p.inputEffects[otherID]
				if !isDeadLetter(other) && p.sinks[other.sink].group == p.sinks[deadLetter.sink].group {
					p.checkExclusiveEffects(deadLetter, other)
				}
			}
		}
	}
}

// checkExclusiveEffects reports a duplicate if both a and b were applied.
func (p *pipeline) checkExclusiveEffects(a, b *inputEffects) {
	mayBeApplied := func(h *inputEffects) bool { return h.firstApplied != none || h.pending }
	switch {
	case a.firstApplied != none && b.firstApplied != none:
		p.reportDuplicateEffect(min(a.firstApplied, b.firstApplied), max(a.firstApplied, b.firstApplied))
	case p.hasFinalRead && mayBeApplied(a) && mayBeApplied(b):
		p.markGuaranteeUndecided(NoDuplicates)
	}
}
