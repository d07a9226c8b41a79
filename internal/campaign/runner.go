// Package campaign distributes numbered units of work over workers and shards, and
// reads the saved reports from which a campaign is resumed or merged.
package campaign

import (
	"context"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// Plan selects the units with an index in [First, End) that belong to Shard.
type Plan struct {
	First, End int
	Shard      Shard
	// Workers defaults to GOMAXPROCS.
	Workers int
}

func (p Plan) countWorkers() int {
	if p.Workers <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return p.Workers
}

// Run calls work concurrently for each unit of plan, and yields the outputs in order of index,
// so they do not depend on plan.Workers. A unit may be one run or a block of runs.
// When ctx is canceled or the consumer stops, Run starts no more units and waits for those in progress.
func Run[T any](ctx context.Context, plan Plan, work func(index int) T) iter.Seq2[int, T] {
	workerCount := plan.countWorkers()
	first, stride := FindNextIndex(plan.Shard, plan.First), max(plan.Shard.Count, 1)
	type completion struct {
		index  int
		output T
	}
	return func(yield func(int, T) bool) {
		defer HoldBallast(workerCount)()
		ctx, cancel := context.WithCancel(ctx)
		completions := make(chan completion, workerCount)
		var claimedCount atomic.Int64
		var workers sync.WaitGroup
		for range workerCount {
			workers.Go(func() {
				for ctx.Err() == nil {
					index := int64(first) + (claimedCount.Add(1)-1)*int64(stride)
					if index >= int64(plan.End) {
						return
					}
					completions <- completion{int(index), work(int(index))}
				}
			})
		}
		go func() {
			workers.Wait()
			close(completions)
		}()
		defer func() {
			cancel()
			for range completions {
				continue // unblocks the workers
			}
		}()
		reorderBuffer := map[int]T{}
		next := first
		for completed := range completions {
			reorderBuffer[completed.index] = completed.output
			for {
				output, isReady := reorderBuffer[next]
				if !isReady {
					break
				}
				if !yield(next, output) {
					return
				}
				delete(reorderBuffer, next)
				next += stride
			}
		}
	}
}

// ballastPool lets consecutive searches share a ballast, since the runtime zeroes recycled memory.
var ballastPool = sync.Pool{New: func() any { return new([]byte) }}

// HoldBallast keeps memory allocated, and never accesses it, until release is called. A run's live heap is
// so small that the garbage collector would otherwise start every few runs, and take a third of the time.
// Unlike GOGC, a ballast has no effect on the caller's program two collections after its release.
func HoldBallast(workerCount int) (release func()) {
	ballast := ballastPool.Get().(*[]byte)
	if size := (16 + 8*min(workerCount, 32)) << 20; len(*ballast) < size {
		*ballast = make([]byte, size)
	}
	return func() { ballastPool.Put(ballast) }
}
