package checker

import (
	"fmt"
	"slices"
)

// inputKey identifies the inputs of one aggregate: the records with one key in one partition.
type inputKey struct {
	partition PartitionID
	key       int32
}

// inputRanks numbers the committed inputs of each key in log order. Copies of one record count once.
type inputRanks struct {
	rankByRecord []int64 // by recordID: the number of distinct inputs up to and including it, or 0
	inputsByKey  map[inputKey][]recordID
	keys         []inputKey // in order of their first input
}

// aggregateKey identifies the updates that one group writes to one topic for one inputKey.
type aggregateKey struct {
	sink   int32
	inputs inputKey
}

// aggregateState summarises the committed updates of one aggregate so far.
type aggregateState struct {
	lastUpdate                  opID
	lastCount                   int64
	hasOvercount, hasUndercount bool
}

// aggregation is a topic of counts, and the topic whose records it counts.
type aggregation struct {
	sink       int32
	inputTopic string
}

// checkAggregates compares each committed count with the committed inputs up to its source,
// and the last count of each key with all of them.
func (p *pipeline) checkAggregates() {
	if !p.hasFinalRead { // without it the set of committed inputs is unknown
		p.markGuaranteeUndecided(NoLoss)
		p.markGuaranteeUndecided(NoDuplicates)
		return
	}
	counts := make(map[recordID]int64, len(p.Counts))
	var aggregations []aggregation
	for _, count := range p.Counts {
		id := p.lookupSentRecord(count.Record)
		if id == none || p.Ops[p.records[id].send].Source.Value == 0 {
			continue
		}
		counts[id] = count.InputCount
		send := &p.Ops[p.records[id].send]
		a := aggregation{p.internSink(send), p.Partitions[send.Source.Partition].Topic}
		if !slices.Contains(aggregations, a) {
			aggregations = append(aggregations, a)
		}
	}
	ranks := p.rankInputs(aggregations)
	states := map[aggregateKey]*aggregateState{}
	for partition := range p.logs {
		for _, id := range p.listCommittedRecords(PartitionID(partition)) {
			if count, isUpdate := counts[id]; isUpdate {
				p.checkUpdate(p.records[id].send, count, &ranks, states)
			}
		}
	}
	for _, a := range aggregations {
		for _, key := range ranks.keys {
			if p.Partitions[key.partition].Topic == a.inputTopic {
				p.checkFinalCount(p.sinks[a.sink].topic, states[aggregateKey{a.sink, key}], ranks.inputsByKey[key])
			}
		}
	}
}

// listCommittedRecords returns the sent records that the final reader read in partition, by their first offset.
func (c *checker) listCommittedRecords(partition PartitionID) []recordID {
	var ids []recordID
	for _, entry := range c.logs[partition].entries {
		id := c.entries[entry].record
		if r := &c.records[id]; r.firstEntry == entry && r.visibleRead != none && r.send != none {
			ids = append(ids, id)
		}
	}
	return ids
}

func (p *pipeline) getInputKey(id recordID) inputKey {
	return inputKey{p.records[id].Partition, p.Ops[p.records[id].send].Key}
}

// rankInputs numbers the committed records of the topics that aggregations count.
func (p *pipeline) rankInputs(aggregations []aggregation) inputRanks {
	ranks := inputRanks{rankByRecord: make([]int64, len(p.records)), inputsByKey: map[inputKey][]recordID{}}
	isCounted := make([]bool, len(p.records)) // by the recordID of an original
	for i, partition := range p.Partitions {
		if !slices.ContainsFunc(aggregations, func(a aggregation) bool { return a.inputTopic == partition.Topic }) {
			continue
		}
		for _, id := range p.listCommittedRecords(PartitionID(i)) {
			key := p.getInputKey(id)
			if !isCounted[p.getOriginal(id)] {
				isCounted[p.getOriginal(id)] = true
				if ranks.inputsByKey[key] == nil {
					ranks.keys = append(ranks.keys, key)
				}
				ranks.inputsByKey[key] = append(ranks.inputsByKey[key], id)
			}
			ranks.rankByRecord[id] = int64(len(ranks.inputsByKey[key]))
		}
	}
	return ranks
}

// checkUpdate checks the count of one committed update. It reports only the first overcount and
// the first undercount of an aggregate, because later updates inherit the error.
func (p *pipeline) checkUpdate(update opID, count int64, ranks *inputRanks, states map[aggregateKey]*aggregateState) {
	source := p.lookupRecord(p.Ops[update].Source)
	if source == none || ranks.rankByRecord[source] == 0 {
		return // checkSource reports an effect of an uncommitted input
	}
	rank := ranks.rankByRecord[source]
	key := aggregateKey{p.internSink(&p.Ops[update]), p.getInputKey(source)}
	state := states[key]
	if state == nil {
		state = &aggregateState{}
		states[key] = state
	}
	formatText := func() string {
		return fmt.Sprintf("%s has the count %d, but it was made from %s, which is committed input number %d of its key",
			p.formatRecord(p.getRecord(update)), count, p.formatRecord(&p.records[source]), rank)
	}
	if count > rank && p.logs[key.inputs.partition].truncated {
		p.markGuaranteeUndecided(NoDuplicates) // the count may include inputs that the log has since lost
	} else if count > rank && !state.hasOvercount {
		state.hasOvercount = true
		p.reportAnomaly(Overcount, NoDuplicates, formatText, update)
	}
	if count < rank && !state.hasUndercount {
		state.hasUndercount = true
		p.reportAnomaly(Undercount, NoLoss, formatText, update)
	}
	state.lastUpdate, state.lastCount = update, count
}

// checkFinalCount checks that the last update of an aggregate in topic counts all its inputs.
// state is nil if no update has committed.
func (p *pipeline) checkFinalCount(topic string, state *aggregateState, inputs []recordID) {
	if state == nil {
		state = &aggregateState{lastUpdate: none}
	}
	if state.hasUndercount || state.lastCount >= int64(len(inputs)) {
		return
	}
	for i, partition := range p.Partitions {
		if partition.Topic == topic && !p.isFullyRead(&p.logs[i]) {
			p.markGuaranteeUndecided(NoLoss)
			return
		}
	}
	omitted := &p.records[inputs[state.lastCount]]
	p.reportAnomaly(StaleAggregate, NoLoss, func() string {
		return fmt.Sprintf("the final count in topic %s for the key of %s is %d, but that key has %d committed inputs",
			topic, p.formatRecord(omitted), state.lastCount, len(inputs))
	}, omitted.send, omitted.visibleRead, state.lastUpdate)
}
