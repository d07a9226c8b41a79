package checker

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// The checker prunes, resolves and splits a history before it calls porcupine.
// These tests compare it with porcupine on complete small random histories,
// with plain models and no two events at one instant.

func generateRandomCalls(r *rand.Rand, n int) []Op {
	ops := make([]Op, n)
	for i := range ops {
		end := time.Duration(i+r.IntN(3)*r.IntN(3))*100 + time.Duration(1+i)
		ops[i] = Op{Outcome: selectValue(r.IntN(4) == 0, Unknown, OK), Start: time.Duration(i) * 100, End: end}
	}
	return ops
}

func requireAgreementWithPorcupine(t *testing.T, generate func(*rand.Rand) (*History, porcupine.Model)) {
	verdicts := map[bool]int{}
	for seed := range uint64(4000) {
		h, model := generate(rand.New(rand.NewPCG(seed, 0)))
		h.Partitions = []Partition{{"a", 0}}
		h.Clients = []Client{{Name: "c"}}
		var ops []porcupine.Operation
		for i, op := range h.Ops {
			ops = append(ops, porcupine.Operation{Input: &h.Ops[i], Call: int64(op.Start), Return: int64(selectValue(op.Outcome == OK, op.End, Never))})
		}
		expected := porcupine.CheckOperations(model, ops)
		if got := summarizeResult(Check(h, Linearizable)); (got == "") != expected || got == "?linearizable" {
			t.Fatalf("seed %d: found %q, but porcupine returns linearizable = %v", seed, got, expected)
		}
		verdicts[expected]++
	}
	if min(verdicts[true], verdicts[false]) < 400 {
		t.Errorf("too few histories of one verdict: %v", verdicts)
	}
}

func TestRegisterAgreesWithPorcupine(t *testing.T) {
	requireAgreementWithPorcupine(t, func(r *rand.Rand) (*History, porcupine.Model) {
		h := &History{Ops: generateRandomCalls(r, 12)}
		written := []int64{NoOffset, NoOffset}
		for i := range h.Ops {
			if op := &h.Ops[i]; r.IntN(3) == 0 {
				op.Kind, op.Outcome, op.Offset = FetchOffset, OK, written[len(written)-1-r.IntN(3)/2]
			} else {
				op.Kind, op.Offset = CommitOffset, r.Int64N(5)
				written = append(written, op.Offset)
			}
		}
		return h, porcupine.Model{
			Init: func() any { return int64(NoOffset) },
			Step: func(state, input, _ any) (bool, any) {
				op := input.(*Op)
				return op.Kind == CommitOffset || state == op.Offset, op.Offset
			},
		}
	})
}

func TestLogAgreesWithPorcupine(t *testing.T) {
	requireAgreementWithPorcupine(t, func(r *rand.Rand) (*History, porcupine.Model) {
		const records = 6
		h := &History{Ops: generateRandomCalls(r, 2*records)}
		offsets := []int64{0, 1, 2, 3, 4, 5}
		for range r.IntN(3) {
			i := r.IntN(records - 1)
			offsets[i], offsets[i+1] = offsets[i+1], offsets[i]
		}
		sent, read := 0, 0
		for i := range h.Ops {
			if op := &h.Ops[i]; sent == records || read <= sent && read < records && r.IntN(3+4*(1-min(1, sent-read))) == 0 {
				op.Kind, op.Outcome, op.Record.Value, op.Offset = Read, OK, int64(read+1), offsets[read]
				read++
			} else {
				op.Kind, op.Record.Value, op.Offset = Send, int64(sent+1), selectValue(op.Outcome == OK, offsets[sent], NoOffset)
				sent++
			}
		}
		return h, porcupine.Model{
			Init: func() any { return "" }, // a byte for each record
			Step: func(state, input, _ any) (bool, any) {
				op, log := input.(*Op), state.(string)
				if op.Kind == Read {
					return op.Offset < int64(len(log)) && int64(log[op.Offset]) == op.Record.Value, log
				}
				return op.Offset == NoOffset || op.Offset == int64(len(log)), log + string(rune(op.Record.Value))
			},
		}
	})
}

func TestExhaustedStepBudgetIsUndecided(t *testing.T) {
	// Forty concurrent commits, then a fetch of none of them, take 2^40 steps to refute.
	h := parseScript(t, "c fetch a 0; c fetch a 99")
	for i := range h.Ops {
		h.Ops[i].Start, h.Ops[i].End = h.Ops[i].Start+1000, h.Ops[i].End+1000
	}
	for offset := range int64(40) {
		h.Ops = append(h.Ops, Op{Kind: CommitOffset, Outcome: OK, Offset: offset, End: 1012})
	}
	if got := summarizeResult(Check(h, Linearizable)); got != "?linearizable" {
		t.Errorf("result = %q", got)
	}
}
