package checker

import "fmt"

// resendState is the status of all the sends of one application record.
type resendState struct {
	visible opID // the first send that took effect, or none
	pending bool // some send has an Unknown outcome
}

// checkResends reports the records that the application sent twice and that are
// in their topic twice. In a topic with a subscriber it links the copies instead,
// so it must run before the subscriber's effects are added.
func (p *pipeline) checkResends() {
	if len(p.Resends) == 0 {
		return
	}
	states := map[recordID]*resendState{}
	for _, resend := range p.Resends {
		first := p.lookupSentRecord(resend.First)
		duplicate := p.lookupSentRecord(resend.Record)
		if first == none || duplicate == none || first == duplicate {
			continue
		}
		state := states[first]
		if state == nil {
			state = &resendState{visible: none}
			states[first] = state
			p.addCopy(state, first)
		}
		p.addCopy(state, duplicate)
	}
}

// lookupSentRecord returns the ID of r, or none unless r has a Send.
func (c *checker) lookupSentRecord(r Record) recordID {
	id := c.lookupRecord(r)
	if id == none || c.records[id].send == none {
		return none
	}
	return id
}

// addCopy adds record id to the sends of one application record, and reports a duplicate if an
// earlier send is visible too and no group can deduplicate them.
func (p *pipeline) addCopy(state *resendState, id recordID) {
	r := &p.records[id]
	outcome := p.resolveEffect(r.send)
	if outcome == Failed {
		return
	}
	mayBeDuplicate := state.pending || outcome == Unknown && state.visible != none
	if mayBeDuplicate && p.hasFinalRead {
		p.markGuaranteeUndecided(NoDuplicates)
	}
	switch {
	case outcome == Unknown:
		state.pending = true
	case state.visible == none:
		state.visible = r.send
	case p.mayBeDeduplicated(p.getRecord(state.visible), r):
		p.originals[id] = p.links[state.visible].record + 1
	default:
		first := p.getRecord(state.visible)
		p.reportAnomaly(Duplicate, NoDuplicates, func() string {
			topic := p.formatTopics([]string{p.Partitions[r.Partition].Topic})
			return fmt.Sprintf("%s is in %s twice: %s", p.formatRecord(first), topic, p.describeResend(first, r))
		}, first.send, r.send, first.visibleRead, r.visibleRead)
	}
}

// describeResend describes the two sends of one application record, as a clause whose subject
// is first.
func (c *checker) describeResend(first, duplicate *record) string {
	return fmt.Sprintf("%s sent it, and %s sent it again as %s", c.getClientName(first.send), c.getClientName(duplicate.send), c.formatRecord(duplicate))
}

// findResend follows two linked copies back through their sources. It returns the two sends of
// one application record that they derive from, or nil if they derive from two effects of one
// input.
func (p *pipeline) findResend(a, b *record) (first, duplicate *record) {
	for range p.records { // a malformed history can have a cycle of sources
		if a == b || a.send == none || b.send == none {
			break
		}
		sourceA, sourceB := p.Ops[a.send].Source, p.Ops[b.send].Source
		if sourceA.Value == 0 || sourceB.Value == 0 {
			if b.send < a.send {
				return b, a
			}
			return a, b
		}
		idA, idB := p.lookupRecord(sourceA), p.lookupRecord(sourceB)
		if idA == none || idB == none {
			break
		}
		a, b = &p.records[idA], &p.records[idB]
	}
	return nil, nil
}
