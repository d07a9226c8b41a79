package checker_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/checkertest"
)

func TestValidHistoriesPass(t *testing.T) {
	for seed := range uint64(1000) {
		r := checker.CheckAll(checkertest.Generate(seed, int(seed%300)))
		if len(r.Violated())+len(r.Undecided) > 0 {
			t.Fatalf("seed %d: %+v", seed, r)
		}
	}
}

func countAnomalies(r checker.Result, kind checker.Kind) int {
	n := r.Omitted[kind]
	for _, a := range r.Anomalies {
		if a.Kind == kind {
			n++
		}
	}
	return n
}

func TestCorruptionsAreDetected(t *testing.T) {
	var valid []*checker.History
	for seed := range uint64(30) {
		valid = append(valid, checkertest.Generate(seed, 150))
	}
	requireCorruptionsDetected(t, valid, len(valid)*3/4, checker.Kinds()...)
}

// requireCorruptionsDetected injects each of kinds into each history, and checks that
// it is reported. At least minAppliedCount histories must have a suitable op.
func requireCorruptionsDetected(t *testing.T, valid []*checker.History, minAppliedCount int, kinds ...checker.Kind) {
	var before []checker.Result
	for _, h := range valid {
		before = append(before, checker.CheckAll(h))
	}
	// These may violate the guarantees listed, and no others.
	allowedViolations := map[checker.Kind][]checker.Guarantee{
		checker.Duplicate:           {checker.NoDuplicates},
		checker.DuplicateEffect:     {checker.NoDuplicates},
		checker.Overcount:           {checker.NoDuplicates},
		checker.Undercount:          {checker.NoLoss},
		checker.StaleAggregate:      {checker.NoLoss},
		checker.LostWrite:           {checker.NoLoss, checker.Atomic, checker.Linearizable},
		checker.InconsistentOffsets: {checker.Linearizable},
		checker.EarlyRead:           {checker.Atomic},
		checker.PollSkip:            {checker.Ordered},
		checker.KeyOrder:            {checker.Ordered},
		checker.StaleOffset:         {checker.Linearizable},
		checker.StuckPartition:      {checker.Live},
	}
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			applied := 0
			for seed := range valid {
				h := checkertest.Corrupt(valid[seed], kind, uint64(seed))
				if h == nil {
					continue
				}
				applied++
				r := checker.CheckAll(h)
				if countAnomalies(r, kind) <= countAnomalies(before[seed], kind) {
					t.Fatalf("seed %d: not detected: %+v", seed, r)
				}
				for _, g := range r.Violated() {
					if allowed, ok := allowedViolations[kind]; ok && !slices.Contains(allowed, g) && !slices.Contains(before[seed].Violated(), g) {
						t.Fatalf("seed %d: unexpected violation of %s: %+v", seed, g, r)
					}
				}
				if !reflect.DeepEqual(r, checker.CheckAll(h)) {
					t.Fatalf("seed %d: the result differs from run to run", seed)
				}
				checker.RequireIndependentVerdicts(t, h)
			}
			if applied < minAppliedCount {
				t.Errorf("only %d of %d histories had a suitable op", applied, len(valid))
			}
		})
	}
}
