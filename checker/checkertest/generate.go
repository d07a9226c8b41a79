// Package checkertest generates valid histories and injects known anomalies into them,
// to test the checker and the code that records histories for it.
package checkertest

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
)

// Generate returns a history that satisfies every guarantee, from a fault-free cluster whose
// clients take the given number of steps. It has interleaved and aborted transactions, unknown
// outcomes of both kinds, delayed sends, seeks, and a group that processes each record.
func Generate(seed uint64, steps int) *checker.History {
	g := generator{rand: rand.New(rand.NewPCG(seed, 0))}
	g.Clients = []checker.Client{
		{Name: "p1", TransactionalID: "p1"}, {Name: "p2", TransactionalID: "p2"}, {Name: "p3"},
		{Name: "worker", Group: "g"}, {Name: "browser"}, {Name: "final", Group: "g", Final: true},
	}
	g.logs = make([]partitionLog, 1+g.rand.IntN(3))
	for p := range g.logs {
		g.Partitions = append(g.Partitions, checker.Partition{Topic: "orders", Number: int32(p)})
		g.logs[p].committed = checker.NoOffset
	}
	g.recordCall(checker.Op{Kind: checker.Init, Client: 0, Offset: checker.NoOffset})
	g.recordCall(checker.Op{Kind: checker.Init, Client: 1, Offset: checker.NoOffset})
	g.recordCall(checker.Op{Kind: checker.Subscribe, Client: groupConsumer, Offset: checker.NoOffset})
	for range steps {
		g.runRandomStep(checker.PartitionID(g.rand.IntN(len(g.logs))))
	}
	for client := range plainProducer {
		g.endTxn(client)
	}
	for p := range checker.PartitionID(len(g.logs)) {
		end := len(g.logs[p].entries)
		g.pollRecords(groupConsumer, p, end)
		g.pollRecords(finalReader, p, end)
		g.recordCall(checker.Op{Kind: checker.FetchOffset, Client: finalReader, Record: checker.Record{Partition: p}, Offset: g.logs[p].committed})
		g.Ends = append(g.Ends, checker.End{Partition: p, HighWatermark: int64(end), LastStableOffset: int64(end)})
	}
	return &g.History
}

// The clients after the two transactional producers.
const (
	plainProducer checker.ClientID = iota + 2
	groupConsumer
	seekingConsumer
	finalReader
)

// generator is a reference model of a cluster that records its clients' calls.
type generator struct {
	checker.History
	rand         *rand.Rand
	now          time.Duration
	logs         []partitionLog
	lastValue    int64
	openTxns     [plainProducer]checker.TxnID
	txnOutcomes  []checker.Outcome // by TxnID-1; Unknown while open
	delayedSends []checker.Op      // timed out, and not yet appended
}

type partitionLog struct {
	entries   []logEntry
	positions [finalReader + 1]int
	committed int64
}

// logEntry is the content of one offset. One without a value is a transaction marker.
type logEntry struct {
	value int64
	txn   checker.TxnID
}

// recordCall records a successful call that takes effect now, and may overlap the next calls.
func (g *generator) recordCall(op checker.Op) *checker.Op {
	g.now += 10
	op.Outcome = checker.OK
	op.Reader = op.Client
	op.Start = g.now
	op.End = g.now + time.Duration(g.rand.IntN(25))
	g.Ops = append(g.Ops, op)
	return &g.Ops[len(g.Ops)-1]
}

func (g *generator) drawOneIn(n int) bool { return g.rand.IntN(n) == 0 }

// runRandomStep performs one random client action on partition p.
func (g *generator) runRandomStep(p checker.PartitionID) {
	n := g.rand.IntN(16)
	switch {
	case n < 7:
		g.sendRecord(checker.ClientID(g.rand.IntN(int(plainProducer)+1)), p)
	case n < 10:
		g.endTxn(checker.ClientID(g.rand.IntN(int(plainProducer))))
	case n < 12:
		g.pollRecords(groupConsumer, p, 1+g.rand.IntN(4))
	case n < 14:
		if g.drawOneIn(6) {
			g.logs[p].positions[seekingConsumer] = g.rand.IntN(len(g.logs[p].entries) + 1)
			g.recordCall(checker.Op{Kind: checker.Seek, Client: seekingConsumer, Record: checker.Record{Partition: p}, Offset: checker.NoOffset})
		}
		g.pollRecords(seekingConsumer, p, 1+g.rand.IntN(4))
	case n < 15:
		g.recordCall(checker.Op{Kind: checker.FetchOffset, Client: groupConsumer, Record: checker.Record{Partition: p}, Offset: g.logs[p].committed})
	case len(g.delayedSends) > 0:
		g.appendToLog(&g.delayedSends[0])
		g.delayedSends = g.delayedSends[1:]
	}
}

// sendRecord sends a new record, in a transaction unless client is plainProducer, whose sends
// may fail or be delayed.
func (g *generator) sendRecord(client checker.ClientID, p checker.PartitionID) {
	var txn checker.TxnID
	if client != plainProducer {
		if g.openTxns[client] == 0 {
			g.Txns = append(g.Txns, checker.Txn{Client: client, Outcome: checker.Failed, Begin: g.now, Commit: checker.Never, End: checker.Never})
			g.txnOutcomes = append(g.txnOutcomes, checker.Unknown)
			g.openTxns[client] = checker.TxnID(len(g.Txns))
		}
		txn = g.openTxns[client]
	}
	g.lastValue++
	op := g.recordCall(checker.Op{
		Kind: checker.Send, Client: client, Txn: txn, Key: 1 + 2*int32(p) + g.rand.Int32N(2),
		Record: checker.Record{Partition: p, Value: g.lastValue}, Offset: checker.NoOffset,
	})
	switch {
	case txn == 0 && g.drawOneIn(8):
		op.Outcome = checker.Failed
	case txn == 0 && g.drawOneIn(5):
		op.Outcome = checker.Unknown
		g.delayedSends = append(g.delayedSends, *op)
	default:
		op.Offset = g.appendToLog(op)
	}
}

func (g *generator) appendToLog(send *checker.Op) (offset int64) {
	log := &g.logs[send.Record.Partition]
	log.entries = append(log.entries, logEntry{send.Record.Value, send.Txn})
	return int64(len(log.entries) - 1)
}

// endTxn commits or aborts any open transaction of client, and appends its
// markers. With probability 1/4 the recorded Outcome is Unknown.
func (g *generator) endTxn(client checker.ClientID) {
	id := g.openTxns[client]
	if id == 0 {
		return
	}
	g.now += 30 // later than the End of its sends
	txn := &g.Txns[id-1]
	outcome := checker.Failed
	n := g.rand.IntN(8)
	switch n {
	case 0:
		txn.End = g.now
	case 1, 2:
		txn.Outcome = checker.Unknown
		txn.Commit = g.now
		outcome = checker.Outcome(n) // OK or Failed
	default:
		txn.Outcome = checker.OK
		txn.Commit = g.now
		txn.End = g.now + 20
		outcome = checker.OK
	}
	g.txnOutcomes[id-1] = outcome
	g.openTxns[client] = 0
	for p := range g.logs {
		g.logs[p].entries = append(g.logs[p].entries, logEntry{})
	}
}

// pollRecords reads up to limit records at read_committed. groupConsumer also processes them
// and commits.
func (g *generator) pollRecords(client checker.ClientID, p checker.PartitionID, limit int) {
	log := &g.logs[p]
	position := &log.positions[client]
	g.now += 10
	first := len(g.Ops)
	for ; *position < len(log.entries) && len(g.Ops)-first < limit; *position++ {
		s := log.entries[*position]
		outcome := checker.OK
		if s.txn != 0 {
			outcome = g.txnOutcomes[s.txn-1]
		}
		if outcome == checker.Unknown {
			break
		}
		if outcome == checker.OK && s.value != 0 {
			g.Ops = append(g.Ops, checker.Op{
				Kind: checker.Read, Outcome: checker.OK, Client: client, Reader: client,
				Record: checker.Record{Partition: p, Value: s.value}, Offset: int64(*position), Start: g.now, End: g.now + 5,
			})
		}
	}
	if client != groupConsumer {
		return
	}
	for _, read := range slices.Clone(g.Ops[first:]) {
		g.recordCall(checker.Op{Kind: checker.Process, Client: groupConsumer, Source: read.Record, Offset: checker.NoOffset})
	}
	commit := g.recordCall(checker.Op{Kind: checker.CommitOffset, Client: groupConsumer, Record: checker.Record{Partition: p}, Offset: int64(*position)})
	if g.drawOneIn(4) {
		commit.Outcome = checker.Unknown
	}
	if commit.Outcome == checker.OK || g.drawOneIn(2) {
		log.committed = commit.Offset
	}
}
