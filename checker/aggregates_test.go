package checker_test

import (
	"slices"
	"testing"

	"github.com/txnsim/txnsim/checker"
)

// update is a send to the topic of counts, which is made from the input at sourceOffset.
type update struct {
	sourceOffset, count int64
	isAborted           bool
}

// buildCountHistory returns a history with one input for each element of keys, the updates, and a final read.
func buildCountHistory(keys []int32, updates ...update) *checker.History {
	const inputs, counts, finalReader = 0, 1, 1
	h := &checker.History{
		Partitions: []checker.Partition{{Topic: "inputs"}, {Topic: "counts"}},
		Clients:    []checker.Client{{Name: "counter"}, {Name: "final", Final: true}},
		Ends:       []checker.End{{Partition: inputs}, {Partition: counts}},
	}
	appendRecord := func(partition checker.PartitionID, send checker.Op) checker.Record {
		end := &h.Ends[partition]
		send.Kind, send.Offset = checker.Send, end.HighWatermark
		send.Record = checker.Record{Partition: partition, Value: int64(len(h.Ops) + 1)}
		h.Ops = append(h.Ops, send)
		if send.Outcome == checker.OK {
			h.Ops = append(h.Ops, checker.Op{Kind: checker.Read, Outcome: checker.OK, Client: finalReader, Record: send.Record, Offset: send.Offset})
			end.HighWatermark++
			end.LastStableOffset++
		}
		return send.Record
	}
	var sources []checker.Record
	for _, key := range keys {
		sources = append(sources, appendRecord(inputs, checker.Op{Outcome: checker.OK, Key: key}))
	}
	for _, u := range updates {
		send := checker.Op{Outcome: checker.OK, Source: sources[u.sourceOffset]}
		if u.isAborted {
			send.Outcome = checker.Failed
		}
		h.Counts = append(h.Counts, checker.Count{Record: appendRecord(counts, send), InputCount: u.count})
	}
	return h
}

func TestAggregatesAreComparedWithCommittedInputs(t *testing.T) {
	keys := []int32{1, 2, 1, 1}
	for _, c := range []struct {
		name     string
		updates  []update
		expected []checker.Kind
	}{
		{"every input has an update", []update{{0, 1, false}, {1, 1, false}, {2, 2, false}, {3, 3, false}}, nil},
		{"a cache merges updates", []update{{1, 1, false}, {3, 3, false}}, nil},
		{"a wrong count is aborted", []update{{1, 1, false}, {3, 7, true}, {3, 3, false}}, nil},
		{"later updates inherit an overcount", []update{{0, 2, false}, {1, 1, false}, {2, 3, false}, {3, 4, false}}, []checker.Kind{checker.Overcount}},
		{"two errors cancel", []update{{0, 2, false}, {1, 1, false}, {2, 1, false}, {3, 3, false}}, []checker.Kind{checker.Overcount, checker.Undercount}},
		{"an old update is appended last", []update{{1, 1, false}, {3, 3, false}, {2, 2, false}}, []checker.Kind{checker.StaleAggregate}},
		{"a key has no committed update", []update{{1, 1, true}, {3, 3, false}}, []checker.Kind{checker.StaleAggregate}},
	} {
		result := checker.Check(buildCountHistory(keys, c.updates...), checker.NoLoss, checker.NoDuplicates)
		var actual []checker.Kind
		for _, anomaly := range result.Anomalies {
			actual = append(actual, anomaly.Kind)
		}
		if !slices.Equal(actual, c.expected) || len(result.Undecided) > 0 {
			t.Errorf("%s: got %+v, expected the kinds %v", c.name, result, c.expected)
		}
	}
}

func TestFinalCountIsUndecidedBehindAnOpenTransaction(t *testing.T) {
	h := buildCountHistory([]int32{1, 1}, update{0, 1, false})
	h.Ends[1].HighWatermark++
	result := checker.Check(h, checker.NoLoss)
	if len(result.Anomalies) > 0 || !slices.Contains(result.Undecided, checker.NoLoss) {
		t.Errorf("got %+v, expected no-loss to be undecided", result)
	}
}
