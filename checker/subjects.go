package checker

import (
	"slices"

	"github.com/txnsim/txnsim/subject"
)

// collectSubjects returns the distinct entities that the ops at opIndexes refer to.
func (c *checker) collectSubjects(opIndexes []int) []subject.Subject {
	var subjects []subject.Subject
	for _, i := range opIndexes {
		subjects = appendDistinct(subjects, c.SubjectsOf(i)...)
	}
	return subjects
}

// addSubjects extends the anomaly at index. It does nothing if reportAnomaly omitted that anomaly.
func (c *checker) addSubjects(index int, subjects ...subject.Subject) {
	if index < len(c.result.Anomalies) {
		anomaly := &c.result.Anomalies[index]
		anomaly.Subjects = appendDistinct(anomaly.Subjects, subjects...)
	}
}

func appendDistinct(subjects []subject.Subject, additions ...subject.Subject) []subject.Subject {
	for _, s := range additions {
		if s.Type != "" && !slices.Contains(subjects, s) {
			subjects = append(subjects, s)
		}
	}
	return subjects
}

// SubjectsOf returns the entities that h.Ops[opIndex] refers to.
func (h *History) SubjectsOf(opIndex int) []subject.Subject {
	op := &h.Ops[opIndex]
	client := h.Clients[op.Client]
	subjects := []subject.Subject{subject.Node(client.Name)}
	for _, record := range []Record{op.Record, op.Source} {
		if record.Value != 0 {
			subjects = append(subjects, subject.Record(record.Value), subject.Partition(h.Partitions[record.Partition].String()))
		}
	}
	if op.Kind == CommitOffset || op.Kind == FetchOffset {
		subjects = append(subjects, subject.Offset(h.Partitions[op.Record.Partition].String(), op.Offset))
		client.Group = h.Clients[op.Reader].Group
	}
	if op.Txn != 0 {
		subjects = append(subjects, subject.Transaction(int64(op.Txn)))
	}
	if client.TransactionalID != "" {
		subjects = append(subjects, subject.TransactionalID(client.TransactionalID))
	}
	if client.Group != "" {
		subjects = append(subjects, subject.Group(client.Group))
	}
	return subjects
}
