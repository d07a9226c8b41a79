package search

import (
	"math"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

// cell holds a low-cost prefix that reaches one feature.
type cell struct {
	prefix
	feature feature
	// cost is the estimateCost of the prefix, and minCost is the lowest cost of any candidate for the cell.
	cost, minCost int64
	// hitCount counts the runs that reached the feature, and selectionCount the continuations from it.
	hitCount, selectionCount int64
	// age counts the continuations from the current prefix.
	age int64
	// rarity grows with the number of runs before the first that reached the feature.
	rarity int64
}

// maxCellsPerFamily bounds the memory of a corpus.
const maxCellsPerFamily = 2000

// corpus has a cell for each feature that the runs of a block have reached.
type corpus struct {
	cells    map[uint64]*cell
	byFamily [familyCount][]*cell
	runCount int
}

const (
	// agingPeriod is the number of continuations that raise the cost limit for a cell's replacement by minCost.
	agingPeriod = 16
	// rarityOffset gives similar rarities to the features of the first few runs.
	rarityOffset = 50
	// runOverhead is the cost of starting and checking a run, in steps.
	runOverhead = 3000
	// finishedWorkloadPenalty multiplies the cost of a prefix after which no record is written.
	finishedWorkloadPenalty = 2
)

// familyWeights are multiplied by the square root of the cell count, so that the shares adapt to the protocol.
var familyWeights = [familyCount]int{
	stepFamily: 3, holdFamily: 3, lateEffectFamily: 2, staleNodeFamily: 3, replicaFamily: 5, internalReplicaFamily: 1, deadlineFamily: 3,
}

// addRun counts the features of a run, and stores each prefix whose cost is within the limit of its cell.
// It returns the hashes of the classes of step that are new.
func (c *corpus) addRun(run *parent, log *engine.StepLog, features []feature) (newClasses []uint64) {
	c.runCount++
	for _, f := range features {
		target := c.cells[f.hash]
		if target == nil {
			if len(c.byFamily[f.family]) == maxCellsPerFamily {
				continue
			}
			target = &cell{rarity: int64(math.Sqrt(float64(c.runCount + rarityOffset)))}
			c.cells[f.hash] = target
			c.byFamily[f.family] = append(c.byFamily[f.family], target)
			if f.family == stepFamily {
				newClasses = append(newClasses, f.hash)
			}
		}
		target.hitCount++
		candidate := prefix{parent: run, stepIndex: f.stepIndex, at: log.Steps[f.stepIndex].At}
		cost := candidate.estimateCost()
		if target.parent == nil || cost < target.minCost {
			target.minCost = cost
		}
		// Prefixes with the same feature can differ in state that the feature omits, so a candidate
		// replaces the stored prefix if its cost is near minCost. The limit grows with age.
		if cost*agingPeriod <= target.minCost*(agingPeriod*5/4+target.age) {
			target.prefix = candidate
			target.feature = f
			target.cost = cost
			target.age = 0
		}
	}
	return newClasses
}

// estimateCost grows with the step count and fault count of x, and is higher if no record remains to be created.
func (x prefix) estimateCost() int64 {
	cost := int64(runOverhead+x.stepIndex) * int64(1+x.countFaults())
	if x.hasWorkloadEnded() {
		cost *= finishedWorkloadPenalty
	}
	return cost
}

// selectCell returns the cell with the lowest selection cost in a random family, or nil if the corpus is empty.
// A new feature is thus selected repeatedly, so the expected run counts of consecutive rare steps add instead of multiplying.
func (c *corpus) selectCell(r *sim.Rand) *cell {
	family := chooseWeighted(r, len(familyWeights), func(f int) int { return int(math.Sqrt(float64(len(c.byFamily[f])))) * familyWeights[f] })
	if family < 0 {
		return nil
	}
	var best *cell
	for _, candidate := range c.byFamily[family] {
		if best == nil || candidate.computeSelectionCost() < best.computeSelectionCost() {
			best = candidate
		}
	}
	best.selectionCount++
	best.age++
	return best
}

// computeSelectionCost returns the prefix's cost, weighted by the cell's hitCount, selectionCount and rarity.
func (c *cell) computeSelectionCost() int64 {
	if c.feature.family == holdFamily { // hitCount is ignored, because those runs did not release the request at this step
		return (c.selectionCount + 1) * c.cost
	}
	return (2*int64(math.Sqrt(float64(c.hitCount))) + c.selectionCount) * c.cost / c.rarity
}
