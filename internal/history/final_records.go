package history

import (
	"iter"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/kafka"
)

// Content is the application's data in a record, which the history omits.
type Content struct {
	Key, Value string
	Headers    []kafka.Header
}

// ListFinalReads yields the final reader's reads of a topic or table, in offset order within each partition.
func (r *Recorder) ListFinalReads(topicOrTable string) iter.Seq[*checker.Op] {
	return func(yield func(*checker.Op) bool) {
		for i := range r.Ops {
			op := &r.Ops[i]
			isMatch := op.Kind == checker.Read && r.Clients[op.Client].Final && r.Partitions[op.Record.Partition].Topic == topicOrTable
			if isMatch && !yield(op) {
				return
			}
		}
	}
}
