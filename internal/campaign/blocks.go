package campaign

import (
	"context"
	"iter"
	"sync"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/search"
)

// stripedRunCount is the number of initial runs of a guided search that are assigned to shards
// round-robin, so that every shard of a short campaign has runs. Later runs are assigned by block.
const stripedRunCount = 1024

// FindNextGuidedIndex returns the first index at or after index that the shard owns in a guided search.
func FindNextGuidedIndex(s Shard, index int) int {
	if index < stripedRunCount && FindNextIndex(s, index) < stripedRunCount {
		return FindNextIndex(s, index)
	}
	index = max(index, stripedRunCount)
	firstIndex := int64(FindNextIndex(s, index/search.BlockSize)) * int64(search.BlockSize)
	return max(index, int(min(firstIndex, maxIndex)))
}

// maxIndex is an exclusive upper bound on run indexes.
const maxIndex = 1<<31 - 1

// RunGuided yields the results of the runs of a guided search that plan selects, in order of
// index. A run depends on the earlier runs of its block, so those are executed too, even if
// plan does not select them. When ctx is canceled or the consumer stops, it waits for the runs in progress.
func RunGuided(ctx context.Context, plan Plan, space *search.Space, seed uint64) iter.Seq2[int, *engine.Result] {
	return func(yield func(int, *engine.Result) bool) {
		defer HoldBallast(plan.countWorkers())()
		next := FindNextGuidedIndex(plan.Shard, plan.First)
		for next < plan.End && ctx.Err() == nil {
			block := space.AcquireBlock(ctx, seed, next)
			for index, result := range runBlock(ctx, plan, block) {
				if index < next {
					continue
				}
				if !yield(index, result) {
					return
				}
				next = FindNextGuidedIndex(plan.Shard, index+1)
				if next >= plan.End || next/search.BlockSize != index/search.BlockSize {
					break
				}
			}
		}
	}
}

// runBlock yields the results of the block's remaining runs below plan.End, and then releases it.
func runBlock(ctx context.Context, plan Plan, block *search.Block) iter.Seq2[int, *engine.Result] {
	return func(yield func(int, *engine.Result) bool) {
		defer block.ReleaseToCache()
		ctx, cancel := context.WithCancel(ctx)
		jobs := make(chan *search.Job, 2*search.MaxPendingCount)
		var workers sync.WaitGroup
		defer workers.Wait()
		defer close(jobs)
		defer cancel()
		// With one worker, Commit executes each job on this goroutine.
		isParallel := plan.countWorkers() > 1
		for i := 0; isParallel && i < min(plan.countWorkers(), search.MaxPendingCount); i++ {
			workers.Go(func() {
				for job := range jobs {
					if ctx.Err() == nil {
						job.ExecuteOnce()
					}
				}
			})
		}
		firstUnsentIndex := 0
		for len(block.PendingJobs()) > 0 && block.NextIndex() < plan.End && ctx.Err() == nil {
			for _, job := range block.PendingJobs() {
				if isParallel && job.Index >= firstUnsentIndex && job.Index < plan.End {
					jobs <- job
					firstUnsentIndex = job.Index + 1
				}
			}
			index := block.NextIndex()
			if !yield(index, block.CommitJob()) {
				return
			}
		}
	}
}
