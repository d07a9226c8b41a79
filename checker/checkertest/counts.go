package checkertest

import (
	"slices"

	"github.com/txnsim/txnsim/checker"
)

// mutateCount returns a corruption of a committed update of an aggregate. To a history without
// aggregates it first adds a correct one.
func mutateCount(mutate func(m *mutator, update *checker.Op, count *checker.Count)) corruption {
	return func(m *mutator, i int) bool {
		if len(m.Counts) == 0 {
			i = m.appendAggregate()
		}
		update := &m.Ops[i]
		index := slices.IndexFunc(m.Counts, func(c checker.Count) bool { return c.Record == update.Record })
		if index < 0 || !m.isVisibleSend(update) {
			return false
		}
		mutate(m, update, &m.Counts[index])
		return true
	}
}

// appendAggregate adds two topics, of inputs and of their running count. It returns the index of
// a random update.
func (m *mutator) appendAggregate() int {
	const inputCount = 4
	inputs, counts, client := m.addTopic("counted"), m.addTopic("counts"), m.addClient()
	var updates []int
	for rank := range int64(inputCount) {
		input := m.appendVisibleSend(inputs, client, 0)
		index := m.appendVisibleSend(counts, client, 0)
		update := &m.Ops[index]
		update.Source, update.Reader = m.Ops[input].Record, client
		m.finalReads[update.Record] = len(m.Ops) - 1
		m.Counts = append(m.Counts, checker.Count{Record: update.Record, InputCount: rank + 1})
		updates = append(updates, index)
	}
	return updates[m.rand.IntN(inputCount)]
}

// addTopic adds a topic with one empty partition that the final reader has read.
func (m *mutator) addTopic(name string) checker.PartitionID {
	id := checker.PartitionID(len(m.Partitions))
	m.Partitions = append(slices.Clip(m.Partitions), checker.Partition{Topic: name})
	m.Ends = append(m.Ends, checker.End{Partition: id})
	return id
}

// appendUncountedInput appends a record with the key and partition of the source of update.
func (m *mutator) appendUncountedInput(update *checker.Op, _ *checker.Count) {
	source := update.Source
	sourceSend := slices.IndexFunc(m.Ops, func(op checker.Op) bool { return op.Kind == checker.Send && op.Record == source })
	input := m.appendVisibleSend(source.Partition, m.addClient(), 0)
	m.Ops[input].Key = m.Ops[sourceSend].Key
}
