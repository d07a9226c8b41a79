package checkertest

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
)

// mutator modifies a copy of a history.
type mutator struct {
	checker.History
	rand       *rand.Rand
	now        time.Duration          // when the last call ended
	maxValue   int64                  // the highest Record.Value in use
	finalReads map[checker.Record]int // index into Ops of the final reader's Read
}

const callDuration = 2

// appendOp appends a successful call after all others, and returns its index.
func (m *mutator) appendOp(op checker.Op) int {
	m.now += callDuration
	op.Outcome = checker.OK
	op.Start, op.End = m.now-1, m.now
	m.Ops = append(m.Ops, op)
	return len(m.Ops) - 1
}

func (m *mutator) addClient() checker.ClientID {
	m.Clients = append(m.Clients, checker.Client{Name: "newcomer", Group: "newcomers"})
	return checker.ClientID(len(m.Clients) - 1)
}

func (m *mutator) isVisibleSend(op *checker.Op) bool {
	_, seen := m.finalReads[op.Record]
	isAcknowledged := op.Kind == checker.Send && op.Outcome == checker.OK && op.Offset != checker.NoOffset
	return isAcknowledged && seen && (op.Txn == 0 || m.Txns[op.Txn-1].Outcome == checker.OK)
}

func (m *mutator) getFinalRead(send *checker.Op) *checker.Op {
	return &m.Ops[m.finalReads[send.Record]]
}

func (m *mutator) getLogEnd(p checker.PartitionID) *checker.End {
	return &m.Ends[slices.IndexFunc(m.Ends, func(e checker.End) bool { return e.Partition == p })]
}

// removeReads replaces every Read of the record of send with a Seek.
func (m *mutator) removeReads(send *checker.Op) {
	for i := range m.Ops {
		if op := &m.Ops[i]; op.Kind == checker.Read && op.Record == send.Record {
			op.Kind = checker.Seek
		}
	}
}

// appendFinalRead adds a final read of r at the end of its log, and returns its offset.
func (m *mutator) appendFinalRead(r checker.Record) int64 {
	end := m.getLogEnd(r.Partition)
	final := slices.IndexFunc(m.Clients, func(c checker.Client) bool { return c.Final })
	m.appendOp(checker.Op{Kind: checker.Read, Client: checker.ClientID(final), Record: r, Offset: end.HighWatermark})
	end.HighWatermark++
	end.LastStableOffset++
	return end.HighWatermark - 1
}

// appendVisibleSend appends a new record to a log, and returns the index of its send.
func (m *mutator) appendVisibleSend(p checker.PartitionID, client checker.ClientID, txn checker.TxnID) int {
	m.maxValue++
	r := checker.Record{Partition: p, Value: m.maxValue}
	i := m.appendOp(checker.Op{Kind: checker.Send, Client: client, Txn: txn, Record: r})
	offset := m.appendFinalRead(r)
	m.Ops[i].Offset = offset
	return i
}

// appendInterleavedTxn appends a transaction of two records, with another producer's record
// between them.
func (m *mutator) appendInterleavedTxn(send *checker.Op) {
	p := send.Record.Partition
	client := m.addClient()
	m.Txns = append(m.Txns, checker.Txn{Client: client, Outcome: checker.OK, Begin: m.now, Commit: m.now, End: m.now + 100})
	txn := checker.TxnID(len(m.Txns))
	m.appendVisibleSend(p, client, txn)
	m.appendVisibleSend(p, m.addClient(), 0)
	m.appendVisibleSend(p, client, txn)
}
