package checkertest

import (
	"math/rand/v2"
	"slices"

	"github.com/txnsim/txnsim/checker"
)

// Corrupt returns a copy of h with an anomaly of the given kind at an op that seed selects, or
// nil if no op of h is suitable. h must satisfy every guarantee and have a final read.
func Corrupt(h *checker.History, kind checker.Kind, seed uint64) *checker.History {
	m := mutator{History: *h, rand: rand.New(rand.NewPCG(seed, 1)), finalReads: map[checker.Record]int{}}
	m.Clients = slices.Clone(h.Clients)
	m.Txns = slices.Clone(h.Txns)
	m.Ops = slices.Clone(h.Ops)
	m.Ends = slices.Clone(h.Ends)
	m.Stalls = slices.Clone(h.Stalls)
	m.Counts = slices.Clone(h.Counts)
	for i, op := range m.Ops {
		m.now = max(m.now, op.Start)
		m.maxValue = max(m.maxValue, op.Record.Value)
		if op.End != checker.Never {
			m.now = max(m.now, op.End)
		}
		if op.Kind == checker.Read && m.Clients[op.Client].Final {
			m.finalReads[op.Record] = i
		}
	}
	// Try each call as the target, in a random order.
	for _, i := range m.rand.Perm(len(m.Ops)) {
		if corruptions[kind](&m, i) {
			return &m.History
		}
	}
	return nil
}

// corruption mutates the history at or near Ops[i], or returns false and changes nothing.
type corruption func(v *mutator, i int) bool

var corruptions = map[checker.Kind]corruption{
	checker.LostWrite:      mutateVisibleSend((*mutator).removeReads),
	checker.VanishedRecord: mutateVisibleSend((*mutator).removeReads),
	checker.Unseen: mutateVisibleSend(func(v *mutator, send *checker.Op) {
		v.removeReads(send)
		send.Offset = checker.NoOffset
	}),
	checker.TornTransaction: mutateSendPair(func(a, b *checker.Op) bool { return a.Txn != 0 && a.Txn == b.Txn },
		func(v *mutator, a, _ *checker.Op) { v.removeReads(a) }),
	checker.InconsistentOffsets: mutateSendPair(isSamePartition, func(_ *mutator, a, b *checker.Op) { a.Offset = b.Offset }),
	checker.Duplicate:           mutateVisibleSend(func(v *mutator, send *checker.Op) { v.appendFinalRead(send.Record) }),
	checker.PhantomRead: mutateVisibleSend(func(v *mutator, send *checker.Op) {
		v.appendFinalRead(checker.Record{Partition: send.Record.Partition, Value: v.maxValue + 1})
	}),
	checker.AbortedRead: mutateVisibleSend(func(v *mutator, send *checker.Op) {
		if send.Txn == 0 {
			send.Outcome = checker.Failed
		} else {
			v.Txns[send.Txn-1].Outcome = checker.Failed
		}
	}),
	checker.EarlyRead:        mutateVisibleSend(func(v *mutator, send *checker.Op) { v.Txns[send.Txn-1].Commit = v.now + 1 }).restrictToOps(isInTxn),
	checker.PrecommittedRead: mutateVisibleSend(func(v *mutator, send *checker.Op) { v.getFinalRead(send).Txn = send.Txn }).restrictToOps(isInTxn),
	checker.FutureRead:       mutateVisibleSend(func(v *mutator, send *checker.Op) { send.Start, send.End = v.now+1, v.now+2 }),
	checker.ZombieCommit: mutateVisibleSend(func(v *mutator, send *checker.Op) {
		v.Clients = append(v.Clients, v.Clients[send.Client])
		v.appendOp(checker.Op{Kind: checker.Init, Client: send.Client})
		v.appendOp(checker.Op{Kind: checker.Init, Client: checker.ClientID(len(v.Clients) - 1)})
		v.Txns[send.Txn-1].Commit = v.now + 1
	}).restrictToOps(isInTxn),

	checker.IntNonmonotonicSend: mutateSendPair(func(a, b *checker.Op) bool { return isSamePartition(a, b) && a.Txn != 0 && a.Txn == b.Txn }, swapRecords),
	checker.NonmonotonicSend: mutateSendPair(func(a, b *checker.Op) bool {
		return isSamePartition(a, b) && a.Client == b.Client && (a.Txn == 0 || a.Txn != b.Txn)
	}, swapRecords),
	checker.RealtimeOrder: mutateSendPair(func(a, b *checker.Op) bool { return isSamePartition(a, b) && a.End < b.Start }, swapRecords),

	checker.PollSkip:            addConsumerReads(false, func(run []checker.Op) []checker.Op { return []checker.Op{run[0], run[2]} }),
	checker.IntPollSkip:         addConsumerReads(true, func(run []checker.Op) []checker.Op { return []checker.Op{run[0], run[2]} }),
	checker.NonmonotonicPoll:    addConsumerReads(false, func(run []checker.Op) []checker.Op { return []checker.Op{run[0], run[1], run[0]} }),
	checker.IntNonmonotonicPoll: addConsumerReads(true, func(run []checker.Op) []checker.Op { return []checker.Op{run[0], run[0]} }),

	checker.DuplicateEffect: mutateAppliedEffect(func(v *mutator, op *checker.Op) {
		first := *op
		if first.Kind == checker.Process {
			v.appendOp(first)
			return
		}
		duplicateIndex := v.appendVisibleSend(first.Record.Partition, first.Client, 0)
		v.Ops[duplicateIndex].Source, v.Ops[duplicateIndex].Reader = first.Source, first.Reader
	}),
	checker.OrphanEffect: mutateAppliedEffect(func(v *mutator, op *checker.Op) { op.Source.Value = v.maxValue + 1 }),
	checker.Unprocessed: mutateAppliedEffect(func(v *mutator, op *checker.Op) {
		source := op.Source
		for i := range v.Ops {
			if v.Ops[i].Source == source {
				v.Ops[i].Source.Value = v.maxValue + 1
			}
		}
	}).restrictToOps(func(v *mutator, _ *checker.Op) bool {
		return slices.ContainsFunc(v.Ops, func(op checker.Op) bool { return op.Kind == checker.Subscribe })
	}),
	checker.Overcount:      mutateCount(func(_ *mutator, _ *checker.Op, count *checker.Count) { count.InputCount++ }),
	checker.Undercount:     mutateCount(func(_ *mutator, _ *checker.Op, count *checker.Count) { count.InputCount-- }),
	checker.StaleAggregate: mutateCount((*mutator).appendUncountedInput),
	checker.KeyOrder: mutateSendPair(func(a, b *checker.Op) bool {
		return isSamePartition(a, b) && a.Key != 0 && a.Key == b.Key && a.Offset < b.Offset
	},
		func(v *mutator, a, b *checker.Op) {
			first, second := a.Record, b.Record
			c := v.addClient()
			v.appendOp(checker.Op{Kind: checker.Process, Client: c, Reader: c, Source: second})
			v.appendOp(checker.Op{Kind: checker.Process, Client: c, Reader: c, Source: first})
		}),
	checker.StaleOffset: func(v *mutator, i int) bool {
		if op := &v.Ops[i]; op.Kind == checker.FetchOffset && op.Outcome == checker.OK {
			op.Offset = 1 << 40
			return true
		}
		return false
	},

	checker.StuckPartition: mutateVisibleSend(func(v *mutator, send *checker.Op) { v.getLogEnd(send.Record.Partition).HighWatermark++ }),
	checker.Stalled: mutateVisibleSend(func(v *mutator, send *checker.Op) {
		v.Stalls = append(v.Stalls, checker.Stall{Who: v.Clients[send.Client].Name, What: "is still blocked"})
	}),

	checker.G1c: mutateSendPair(func(a, b *checker.Op) bool { return a.Txn != 0 && b.Txn != 0 && a.Txn != b.Txn },
		func(v *mutator, a, b *checker.Op) { v.getFinalRead(a).Txn, v.getFinalRead(b).Txn = b.Txn, a.Txn }),
	checker.G0:          mutateVisibleSend((*mutator).appendInterleavedTxn),
	checker.IntSendSkip: mutateVisibleSend((*mutator).appendInterleavedTxn),
	checker.G0Realtime: mutateVisibleSend(func(v *mutator, send *checker.Op) {
		p := send.Record.Partition
		first := v.appendVisibleSend(p, v.addClient(), 0)
		second := v.appendVisibleSend(p, v.addClient(), 0)
		swapRecords(v, &v.Ops[first], &v.Ops[second])
	}),
	checker.G1cRealtime: mutateVisibleSend(func(v *mutator, send *checker.Op) {
		late := &v.Ops[v.appendVisibleSend(send.Record.Partition, v.addClient(), 0)]
		late.Start, late.End = v.now+1, v.now+2
	}),
}

func isSamePartition(a, b *checker.Op) bool { return a.Record.Partition == b.Record.Partition }

func isInTxn(_ *mutator, op *checker.Op) bool { return op.Txn != 0 }

func swapRecords(_ *mutator, a, b *checker.Op) {
	a.Record, a.Offset, b.Record, b.Offset = b.Record, b.Offset, a.Record, a.Offset
}

// restrictToOps returns a corruption that applies c only to the ops that satisfy matches.
func (c corruption) restrictToOps(matches func(*mutator, *checker.Op) bool) corruption {
	return func(m *mutator, i int) bool { return matches(m, &m.Ops[i]) && c(m, i) }
}

// mutateVisibleSend returns a corruption of a send that was acknowledged, committed and read.
func mutateVisibleSend(mutate func(m *mutator, send *checker.Op)) corruption {
	return func(m *mutator, i int) bool {
		if !m.isVisibleSend(&m.Ops[i]) {
			return false
		}
		mutate(m, &m.Ops[i])
		return true
	}
}

// mutateSendPair returns a corruption of a visible send and the next one for which matches is
// true.
func mutateSendPair(matches func(a, b *checker.Op) bool, mutate func(m *mutator, a, b *checker.Op)) corruption {
	return func(m *mutator, i int) bool {
		for j := i + 1; j < len(m.Ops) && m.isVisibleSend(&m.Ops[i]); j++ {
			if m.isVisibleSend(&m.Ops[j]) && matches(&m.Ops[i], &m.Ops[j]) {
				mutate(m, &m.Ops[i], &m.Ops[j])
				return true
			}
		}
		return false
	}
}

// mutateAppliedEffect returns a corruption of an effect that is in the final state.
func mutateAppliedEffect(mutate func(m *mutator, op *checker.Op)) corruption {
	return func(m *mutator, i int) bool {
		op := &m.Ops[i]
		isAppliedProcess := op.Kind == checker.Process && op.Outcome == checker.OK && op.Txn == 0
		if op.Source.Value == 0 || !m.isVisibleSend(op) && !isAppliedProcess {
			return false
		}
		mutate(m, op)
		return true
	}
}

// addConsumerReads returns a corruption in which a new consumer reads a selection of three
// consecutive records, in one poll or several.
func addConsumerReads(onePoll bool, choose func(run []checker.Op) []checker.Op) corruption {
	return func(m *mutator, i int) bool {
		var run []checker.Op
		for j := i; j < len(m.Ops) && len(run) < 3; j++ {
			op := m.Ops[j]
			if op.Kind == checker.Read && m.Clients[op.Client].Final && isSamePartition(&op, &m.Ops[i]) {
				run = append(run, op)
			}
		}
		if len(run) < 3 {
			return false
		}
		client := m.addClient()
		for k, read := range choose(run) {
			if onePoll && k > 0 {
				m.now -= callDuration
			}
			read.Client = client
			m.appendOp(read)
		}
		return true
	}
}
