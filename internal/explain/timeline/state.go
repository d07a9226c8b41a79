package timeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/model/broker"
	"github.com/txnsim/txnsim/model/database"
	"github.com/txnsim/txnsim/model/group"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/txn"
	"github.com/txnsim/txnsim/sim"
)

// state is the history of the cluster's state, in the format that the page's script reads.
type state struct {
	// Batches is a tree: a log consists of its last batch and that batch's ancestors.
	Batches []batch  `json:"batches"`
	Series  []series `json:"series"`
	Texts   []string `json:"texts"`
	Tables  []*table `json:"tables"`
	// Times has the index, and the time in seconds, of each entry that can change the state.
	Times [][2]float64 `json:"times"`
}

func listTimes(trace *sim.Trace) [][2]float64 {
	hasChange := make([]bool, len(trace.Entries))
	for _, c := range trace.Changes {
		hasChange[c.Entry] = true
	}
	times := [][2]float64{}
	for i := range trace.Entries {
		if e := &trace.Entries[i]; hasChange[i] || e.Level != sim.Delivery {
			times = append(times, [2]float64{float64(i), e.At.Seconds()})
		}
	}
	return times
}

type batch struct {
	Parent   int     `json:"parent"` // -1 for none
	Offset   int64   `json:"offset"`
	Count    int32   `json:"count"`
	Epoch    int32   `json:"epoch"`
	Producer string  `json:"producer,omitempty"`
	TxnOf    string  `json:"txnOf,omitempty"` // the producer id, if it is transactional
	Marker   string  `json:"marker,omitempty"`
	Summary  string  `json:"summary,omitempty"` // of a coordinator's record
	Records  []int64 `json:"records,omitempty"`
	Focus    []int64 `json:"focus,omitempty"` // the elements of Records that the anomaly involves
}

// series holds the successive snapshots of one key on one node.
type series struct {
	Node   string  `json:"node"`
	Key    string  `json:"key"`
	Focus  bool    `json:"focus"`
	Values []value `json:"values"`
	// FocusOffsets lists the offsets at which the replica ever held a record that the anomaly involves.
	FocusOffsets []int64 `json:"focusOffsets,omitempty"`

	log []int // the indexes of the replica's current batches
}

// value begins with the index of the first entry at which it applies. A large run has a few hundred
// thousand values, so the other elements are integers too, with each string encoded as its index in
// Texts:
//
//	a node:        1 if it is up
//	a replica:     last batch, 1 if it is the leader, leader epoch, ISR, high watermark, last stable offset
//	a coordinator: its state and other fields, or nothing after its resignation
type value []int64

type stateBuilder struct {
	state
	run          *Run
	batchIndexes map[batchKey]int
	textIndexes  map[string]int64
}

type batchKey struct {
	batch  *kafka.Batch
	parent int
}

func buildState(r *Run) state {
	b := stateBuilder{state: state{Batches: []batch{}, Series: []series{}}, run: r, batchIndexes: map[batchKey]int{}, textIndexes: map[string]int64{}}
	seriesIndexes := map[[2]string]int{}
	b.Tables, b.Times = buildTables(r), listTimes(r.Trace)
	for _, c := range r.Trace.Changes {
		switch c.Snapshot.(type) {
		case database.TableRow, database.RowLock:
			continue // buildTables handles them
		}
		key := [2]string{c.Node, c.Snapshot.Key()}
		i, ok := seriesIndexes[key]
		if !ok {
			i, seriesIndexes[key] = len(b.Series), len(b.Series)
			b.Series = append(b.Series, series{Node: c.Node, Key: key[1], Focus: r.Focus.HasSnapshot(c.Snapshot)})
		}
		s, v := &b.Series[i], value{int64(c.Entry)}
		switch f := c.Snapshot.(type) {
		case sim.Running:
			v = append(v, convertBoolToInt(bool(f)))
		case broker.Replica:
			v = append(v, int64(b.updateReplicaLog(s, f)), convertBoolToInt(f.IsLeader), int64(f.LeaderEpoch), b.internText(f.ISR.String()), f.HighWatermark, f.LastStableOffset)
		case txn.Status:
			v = b.appendTexts(v, formatTransactionFields(f))
		case group.Status:
			v = b.appendTexts(v, formatGroupFields(f))
		}
		s.Values = append(s.Values, v)
	}
	return b.state
}

func convertBoolToInt(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func (b *stateBuilder) internText(s string) int64 {
	if _, ok := b.textIndexes[s]; !ok {
		b.textIndexes[s], b.Texts = int64(len(b.Texts)), append(b.Texts, s)
	}
	return b.textIndexes[s]
}

func (b *stateBuilder) appendTexts(v value, texts []string) value {
	for _, s := range texts {
		v = append(v, b.internText(s))
	}
	return v
}

// updateReplicaLog applies r to s.log, and returns the index of the last batch, or -1.
func (b *stateBuilder) updateReplicaLog(s *series, r broker.Replica) (last int) {
	s.log, last = s.log[:r.RetainedBatchCount], -1
	if r.RetainedBatchCount > 0 {
		last = s.log[r.RetainedBatchCount-1]
	}
	for _, added := range r.AddedBatches {
		key := batchKey{added, last}
		if _, ok := b.batchIndexes[key]; !ok {
			b.batchIndexes[key] = len(b.Batches)
			b.Batches = append(b.Batches, b.convertBatch(added, last))
		}
		last = b.batchIndexes[key]
		s.log = append(s.log, last)
		for _, id := range b.Batches[last].Focus {
			s.FocusOffsets = append(s.FocusOffsets, added.BaseOffset+int64(slices.Index(b.Batches[last].Records, id)))
		}
	}
	return last
}

func (b *stateBuilder) convertBatch(k *kafka.Batch, parent int) batch {
	d := batch{Parent: parent, Offset: k.BaseOffset, Count: k.Count, Epoch: k.LeaderEpoch}
	if k.Producer.ID >= 0 {
		d.Producer = fmt.Sprintf("producer id %d, epoch %d", k.Producer.ID, k.Producer.Epoch)
	}
	if k.Transactional || k.Control != kafka.Data {
		d.TxnOf = fmt.Sprint(k.Producer.ID)
	}
	if k.Control != kafka.Data {
		d.Marker = k.Control.String()
	} else if k.State != nil {
		d.Summary = k.State.CoordinatorKey()
		if s, ok := k.State.(interface{ Summary() string }); ok {
			d.Summary = s.Summary() + " of " + d.Summary
		}
	}
	d.Records = kafka.CollectRecordIDs(k)
	for _, id := range d.Records {
		if b.run.Focus.HasRecord(id) {
			d.Focus = append(d.Focus, id)
		}
	}
	return d
}

func formatTransactionFields(s txn.Status) []string {
	fields := []string{s.State.String(), fmt.Sprintf("producer id %d, epoch %d", s.Producer.ID, s.Producer.Epoch)}
	fields = appendListField(fields, "partitions", s.Partitions, kafka.TopicPartition.String)
	if s.Pending {
		fields = append(fields, "its next state is being written")
	}
	return fields
}

func formatGroupFields(s group.Status) []string {
	formatOffset := func(o kafka.PartitionOffset) string { return fmt.Sprintf("%v at %d", o.TopicPartition, o.Offset) }
	fields := []string{s.State, fmt.Sprint("generation ", s.Generation)}
	fields = appendListField(fields, "members", s.Members, func(id string) string { return id })
	fields = appendListField(fields, "committed", s.Committed, formatOffset)
	return appendListField(fields, "pending in a transaction", s.Pending, formatOffset)
}

func appendListField[T any](fields []string, title string, items []T, formatItem func(T) string) []string {
	if len(items) == 0 {
		return fields
	}
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = formatItem(item)
	}
	return append(fields, truncateUserText(title+": "+strings.Join(names, ", ")))
}
