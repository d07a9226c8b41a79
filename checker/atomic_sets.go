package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// atomicSetSend is a send to a topic or table that some atomic set names.
type atomicSetSend struct {
	root recordID // the record that it derives from, or its own
	send opID
}

// checkAtomicSets finds the records whose effects cover only part of an atomic set.
func (c *checker) checkAtomicSets() {
	if len(c.AtomicSets) == 0 || c.Truncation != nil {
		return
	}
	sends := c.listAtomicSetSends()
	for len(sends) > 0 {
		n := 1
		for n < len(sends) && sends[n].root == sends[0].root {
			n++
		}
		c.checkAtomicSet(sends[:n])
		sends = sends[n:]
	}
}

// listAtomicSetSends returns the sends to the topics and tables of History.AtomicSets, sorted by
// root.
func (c *checker) listAtomicSetSends() (sends []atomicSetSend) {
	roots := make([]recordID, len(c.records))
	for id := range roots {
		roots[id] = recordID(id)
	}
	for _, resend := range c.Resends {
		first := c.lookupRecord(resend.First)
		duplicate := c.lookupRecord(resend.Record)
		if first != none && duplicate != none {
			roots[duplicate] = first
		}
	}
	for _, i := range c.effects { // a source record is sent before the records derived from it
		source := c.lookupRecord(c.Ops[i].Source)
		if source != none && c.Ops[i].Kind == Send {
			roots[c.links[i].record] = roots[source]
		}
	}
	isInAtomicSet := make([]bool, len(c.Partitions))
	topics := slices.Concat(c.AtomicSets...)
	for i, p := range c.Partitions {
		isInAtomicSet[i] = slices.Contains(topics, p.Topic)
	}
	for id := range c.records {
		if r := &c.records[id]; r.send != none && isInAtomicSet[r.Partition] {
			sends = append(sends, atomicSetSend{roots[id], r.send})
		}
	}
	slices.SortStableFunc(sends, func(a, b atomicSetSend) int { return cmp.Compare(a.root, b.root) })
	return sends
}

// checkAtomicSet checks that the applied sends, which share one root, reach no topic or
// exactly one atomic set.
func (c *checker) checkAtomicSet(sends []atomicSetSend) {
	reached := make([]string, 0, 4)
	pending := false
	for _, p := range sends {
		topic := c.Partitions[c.Ops[p.send].Record.Partition].Topic
		outcome := c.resolveEffect(p.send)
		switch {
		case outcome == Unknown:
			pending = true
		case outcome == OK && !slices.Contains(reached, topic):
			reached = append(reached, topic)
		}
	}
	isAtomic := len(reached) == 0 || slices.ContainsFunc(c.AtomicSets, func(w []string) bool { return isSubset(w, reached) && isSubset(reached, w) })
	switch {
	case pending, !isAtomic && (len(c.Stalls) > 0 || !c.hasFinalRead):
		c.markGuaranteeUndecided(Atomic)
	case !isAtomic:
		root := &c.records[sends[0].root]
		proof := []opID{root.send}
		for _, p := range sends {
			proof = append(proof, p.send)
		}
		c.reportAnomaly(TornTransaction, Atomic, func() string { return c.formatLabel(root.Record) + c.describePartialEffects(reached) }, proof...)
	}
}

func isSubset(subset, superset []string) bool {
	return !slices.ContainsFunc(subset, func(s string) bool { return !slices.Contains(superset, s) })
}

// describePartialEffects returns the predicate of an anomaly's text: the topics reached, and
// those that would complete an atomic set.
func (c *checker) describePartialEffects(reached []string) string {
	var missingTopics []string
	for _, w := range c.AtomicSets {
		if isSubset(reached, w) {
			absent := slices.DeleteFunc(slices.Clone(w), func(s string) bool { return slices.Contains(reached, s) })
			missingTopics = append(missingTopics, c.formatTopics(absent))
		}
	}
	if missingTopics == nil {
		return fmt.Sprintf(" took effect in %s, which exclude each other", c.formatTopics(reached))
	}
	return fmt.Sprintf(" is half done: it took effect in %s, but not in %s", c.formatTopics(reached), strings.Join(missingTopics, " or "))
}

func (c *checker) formatTopics(topics []string) string {
	names := make([]string, len(topics))
	for i, topic := range topics {
		names[i] = selectValue(slices.Contains(c.Partitions, Partition{topic, Table}), "table ", "topic ") + topic
	}
	return strings.Join(names, " and ")
}
