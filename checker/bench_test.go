package checker

import (
	"fmt"
	"testing"
	"time"
)

// buildTypicalHistory returns a valid history: two producers commit txns transactions of
// four overlapping sends, and a consumer and the final reader read them. With
// transform, the consumer also processes each record and commits its offset.
func buildTypicalHistory(txns, partitions int, transform bool) *History {
	h := &History{Clients: []Client{
		{Name: "p1", TransactionalID: "p1"}, {Name: "p2", TransactionalID: "p2"},
		{Name: "c", Group: "g"}, {Name: "final", Group: "g", Final: true},
	}}
	for p := range partitions {
		h.Partitions = append(h.Partitions, Partition{"orders", int32(p)})
	}
	if transform {
		h.Ops = append(h.Ops, Op{Kind: Subscribe, Outcome: OK, Client: 2})
	}
	next, committed := make([]int64, partitions), make([]int64, partitions)
	logs := make([][]Op, partitions)
	var now time.Duration
	var value int64
	for range txns / 2 {
		for client := range ClientID(2) {
			h.Txns = append(h.Txns, Txn{Client: client, Outcome: OK, Begin: now, Commit: now + 20, End: now + 30})
		}
		sends := make([]Op, 8)
		for i := range sends {
			value++
			p := PartitionID(value % int64(partitions))
			sends[i] = Op{
				Kind: Send, Outcome: OK, Client: ClientID(i % 2), Txn: TxnID(len(h.Txns) - 1 + i%2),
				Key: int32(p + 1), Record: Record{p, value}, Start: now + time.Duration(i), End: now + 10,
			}
		}
		var reads []Op
		for _, i := range []int{1, 3, 5, 7, 0, 2, 4, 6} { // the second producer's batch arrives first
			p := sends[i].Record.Partition
			sends[i].Offset = next[p]
			next[p] += 2
			read := Op{Kind: Read, Outcome: OK, Client: 2, Record: sends[i].Record, Offset: sends[i].Offset, Start: now + 30, End: now + 40}
			reads = append(reads, read)
			logs[p] = append(logs[p], read)
		}
		h.Ops = append(append(h.Ops, sends...), reads...)
		now += 50
		for _, read := range selectValue(transform, reads, nil) {
			committed[read.Record.Partition] = read.Offset + 1
			h.Ops = append(h.Ops,
				Op{Kind: Process, Outcome: OK, Client: 2, Reader: 2, Source: read.Record, Start: now, End: now},
				Op{Kind: CommitOffset, Outcome: OK, Client: 2, Reader: 2, Record: read.Record, Offset: read.Offset + 1, Start: now, End: now + 5})
			now += 10
		}
	}
	for p, log := range logs {
		for _, read := range log {
			read.Client = 3
			read.Start, read.End = now, now+10
			h.Ops = append(h.Ops, read)
		}
		if transform {
			h.Ops = append(h.Ops, Op{Kind: FetchOffset, Outcome: OK, Client: 3, Reader: 3, Record: Record{Partition: PartitionID(p)}, Offset: committed[p], Start: now, End: now + 10})
		}
		h.Ends = append(h.Ends, End{PartitionID(p), next[p], next[p]})
	}
	return h
}

func BenchmarkCheck(b *testing.B) {
	for _, size := range []struct {
		txns, partitions int
		transform        bool
	}{{200, 3, false}, {200, 3, true}, {200_000, 3, false}, {200_000, 3000, true}} {
		b.Run(fmt.Sprintf("txns=%d/partitions=%d/effects=%v", size.txns, size.partitions, size.transform), func(b *testing.B) {
			h := buildTypicalHistory(size.txns, size.partitions, size.transform)
			b.ReportAllocs()
			for b.Loop() {
				if r := Check(h, Guarantees()...); summarizeResult(r) != "" {
					b.Fatal(r)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(len(h.Ops)), "ns/call")
		})
	}
}
