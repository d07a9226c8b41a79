package search

import (
	"context"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

// BlockSize is the number of consecutive runs that share a corpus. Blocks are independent
// of each other, so they are the unit of sharding, and they bound the memory of a search.
const BlockSize = 32768

// MaxPendingCount is the number of runs of a block that can execute concurrently.
const MaxPendingCount = 64

// Block is the state of one block of a guided search. The schedule of each run depends only
// on the seed and on the results of earlier runs, up to a fixed distance before it.
type Block struct {
	key   blockKey
	space *Space
	rand  sim.Rand

	corpus corpus
	// pending has the runs that are planned and not committed, in order.
	pending        []*Job
	committedCount int
	// rarities is recomputed when committedCount reaches nextRarityUpdate.
	rarities         *classRarities
	nextRarityUpdate int
}

// blockKey determines every run of a Block.
type blockKey struct {
	seed       uint64
	firstIndex int
	techniques techniqueSet
}

// AcquireBlock returns the block that contains index, with no run at or after index committed.
func (s *Space) AcquireBlock(ctx context.Context, seed uint64, index int) *Block {
	key := blockKey{seed: seed, firstIndex: index - index%BlockSize, techniques: newTechniqueSet(ctx)}
	cached := s.cachedBlock.Swap(nil)
	if cached != nil && cached.key == key && cached.NextIndex() <= index {
		return cached
	}
	b := &Block{key: key, space: s, rand: sim.NewRand(sim.HashCombine(sim.HashCombine(0, seed), uint64(key.firstIndex)), "block")}
	b.corpus.cells = map[uint64]*cell{}
	b.planJobs()
	return b
}

// ReleaseToCache stores b for a later AcquireBlock. No Job of it may be executing.
func (b *Block) ReleaseToCache() {
	b.space.cachedBlock.Store(b)
}

// NextIndex returns the index of the first run that is not committed.
func (b *Block) NextIndex() int { return b.key.firstIndex + b.committedCount }

// PendingJobs returns the planned runs from NextIndex on. It is empty at the end of the block.
func (b *Block) PendingJobs() []*Job { return b.pending }

// CommitJob adds the first pending run to the corpus, plans further runs, and returns the result.
func (b *Block) CommitJob() *engine.Result {
	job := b.pending[0]
	job.ExecuteOnce()
	b.pending[0] = nil
	b.pending = b.pending[1:]
	b.committedCount++
	if o := job.observation; o != nil {
		job.result.SingleFaultTotal = job.singleFaultTotal
		job.result.NewEventClasses = b.corpus.addRun(newParent(&job.policy, job.result), &o.log, o.features)
		observationPool.Put(o)
	}
	if b.key.techniques.rarity && b.committedCount >= b.nextRarityUpdate {
		b.rarities = b.corpus.computeRarities()
		b.nextRarityUpdate = b.committedCount + b.committedCount/8 + 4
	}
	b.planJobs()
	return job.result
}

// planJobs keeps a number of runs pending that does not depend on the workers. That number
// starts at 1, so that the second run is planned from the result of the first.
func (b *Block) planJobs() {
	pendingCount := min(1+b.committedCount/8, MaxPendingCount, BlockSize-b.committedCount)
	for len(b.pending) < pendingCount {
		b.pending = append(b.pending, b.planJob(b.committedCount+len(b.pending)))
	}
}

const (
	// minFreshPercent is the lowest share of runs that continue no prefix. The share is about half at freshHalfLife.
	minFreshPercent = 33
	freshHalfLife   = 200
)

// planJob plans the run at offset in the block. Most early runs have no prefix, because a bug with few faults needs none.
func (b *Block) planJob(offset int) *Job {
	job := &Job{Index: b.key.firstIndex + offset, block: b}
	job.schedule.FastForward = b.key.techniques.fastForward
	job.policy = policy{rand: sim.NewRand(b.rand.Uint64(), "policy"), config: b.space.Engine.Config, rarities: b.rarities}
	if len(job.policy.config.Faults.Kinds) == 0 || b.key.techniques.systematic && job.planSingleFault() {
		return job
	}
	isFresh := b.rand.Below(100) < minFreshPercent || b.rand.Below(freshHalfLife+offset) < freshHalfLife
	var selected *cell
	if b.key.techniques.continuation && !isFresh {
		selected = b.corpus.selectCell(&b.rand)
	}
	if selected == nil {
		job.planFreshRun()
	} else {
		job.planContinuation(selected)
	}
	return job
}
