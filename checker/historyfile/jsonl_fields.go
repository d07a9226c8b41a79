package historyfile

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
)

func (r *jsonReader) recordError(format string, args ...any) {
	if r.err == nil {
		r.err = newLineError(r.line, format, args...)
	}
}

// requireField returns *field, or records an error if field is nil.
func requireField[T any](r *jsonReader, name string, field *T) T {
	if field == nil {
		r.recordError("%q is missing", name)
		field = new(T)
	}
	return *field
}

func (r *jsonReader) requireString(name, field string) string {
	if field == "" {
		r.recordError("%q is missing", name)
	}
	return field
}

func (r *jsonReader) requireMinimum(minimum int64, name string, field int64) int64 {
	if field < minimum {
		r.recordError("%q must be at least %d, but found %d", name, minimum, field)
	}
	return field
}

func (r *jsonReader) readInterval(e *entry) (start, end time.Duration) {
	start = time.Duration(r.requireMinimum(0, "start", requireField(r, "start", e.Start)))
	if e.End == nil {
		return start, checker.Never
	}
	end = time.Duration(*e.End)
	if end < start {
		r.recordError(`"end" is before "start": %d < %d`, end, start)
	}
	return start, end
}

func (r *jsonReader) parseOutcome(name string) checker.Outcome {
	i := slices.Index(outcomeNames[:], r.requireString("outcome", name))
	if i < 0 {
		r.recordError(`"outcome" must be "ok", "failed" or "unknown", not %q`, name)
	}
	return checker.Outcome(i)
}

func (r *jsonReader) lookupClient(name string) checker.ClientID {
	id, ok := r.clients[r.requireString("client", name)]
	if !ok {
		r.recordError("client %q is used before a client entry declares it", name)
	}
	return id
}

func (r *jsonReader) internPartition(topic string, number *int32) checker.PartitionID {
	p := checker.Partition{Topic: r.requireString("topic", topic), Number: requireField(r, "partition", number)}
	id, ok := r.partitions[p]
	if !ok {
		other := r.topics.addName(topic)
		if other != "" {
			r.recordError("topic %+q equals %+q after normalization: use one name or, if they are two topics, declare each in a partition entry first", topic, other)
		}
		id = checker.PartitionID(len(r.Partitions))
		r.Partitions = append(r.Partitions, p)
		r.partitions[p] = id
	}
	return id
}

// internTxn returns the ID of transaction number. Its txn entry may follow, once its outcome
// is known.
func (r *jsonReader) internTxn(number int64) checker.TxnID {
	id, ok := r.txns[number]
	if !ok && r.requireMinimum(0, "txn", number) > 0 {
		r.Txns = append(r.Txns, checker.Txn{Number: number, End: checker.Never})
		r.undeclared = append(r.undeclared, r.line)
		id = checker.TxnID(len(r.Txns))
		r.txns[number] = id
	}
	return id
}
