package campaign

import (
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
)

func TestRunYieldsAShardInIndexOrder(t *testing.T) {
	secondUnitDone := make(chan struct{})
	work := func(index int) int {
		switch index {
		case 4: // the first unit completes after the second
			<-secondUnitDone
		case 10:
			close(secondUnitDone)
		}
		return index * index
	}
	var indexes []int
	for index, output := range Run(t.Context(), Plan{First: 2, End: 14, Shard: Shard{Index: 2, Count: 3}, Workers: 2}, work) {
		if output != index*index {
			t.Errorf("output of unit %d = %d, expected %d", index, output, index*index)
		}
		indexes = append(indexes, index)
	}
	if expected := []int{4, 7, 10, 13}; !slices.Equal(indexes, expected) {
		t.Errorf("indexes = %v, expected %v", indexes, expected)
	}
}

func TestRunWaitsForStartedUnitsAfterBreak(t *testing.T) {
	var startedCount, finishedCount atomic.Int64
	work := func(int) bool {
		startedCount.Add(1)
		runtime.Gosched()
		finishedCount.Add(1)
		return true
	}
	const unitCount = 100_000_000
	for range Run(t.Context(), Plan{End: unitCount, Workers: 4}, work) {
		break
	}
	started, finished := startedCount.Load(), finishedCount.Load()
	if started != finished || started == unitCount {
		t.Errorf("%d of %d units started and %d finished, expected an early stop with all started units finished", started, unitCount, finished)
	}
}
