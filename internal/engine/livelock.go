package engine

import (
	"slices"

	"github.com/txnsim/txnsim/checker"
)

// A run is checked early once its history exceeds these sizes, which are far above those of a run without a livelock.
const (
	earlyCheckBaseOps      = 1000
	earlyCheckOpsPerRecord = 50
)

// stopAtCertainDuplicate ends a run that repeats its work, as soon as the history so far proves a
// duplicate. It then sets the result, marks the history as truncated, and returns true.
// The history must double between two checks, so their total cost is linear.
func (r *run) stopAtCertainDuplicate() bool {
	h := &r.recorder.History
	threshold := max(earlyCheckBaseOps+earlyCheckOpsPerRecord*r.cluster.Config.Workload.Records, 2*r.checkedOpCount)
	if len(h.Ops) < threshold || !slices.Contains(r.engine.Expect, checker.NoDuplicates) {
		return false
	}
	r.checkedOpCount = len(h.Ops)
	h.Truncation = &checker.Truncation{Cause: "the run was stopped early, as it had a duplicate and kept repeating its work", AllSends: true}
	result := checker.Check(h, checker.NoDuplicates)
	if len(result.Anomalies) == 0 {
		h.Truncation = nil
		return false
	}
	result.Undecided = slices.DeleteFunc(slices.Clone(r.engine.Expect), func(g checker.Guarantee) bool { return g == checker.NoDuplicates })
	r.result.Result = result
	return true
}
