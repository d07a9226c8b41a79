package search

import "math"

// classRarities has a weight multiplier for each class of step, by hash, in units of 1/commonRarity.
// A class that few runs have reached attracts more faults. The runs that share one value must not modify it.
type classRarities [2048]uint8

const (
	commonRarity = 4
	maxRarity    = 8 * commonRarity
)

// computeRarities makes the multiplier of a class the inverse square root of the share of runs that have reached it.
func (c *corpus) computeRarities() *classRarities {
	computeRarity := func(hitCount int64) uint8 {
		return uint8(min(commonRarity*math.Sqrt(float64(c.runCount+1)/float64(hitCount+1)), maxRarity))
	}
	rarities := new(classRarities)
	unseenRarity := computeRarity(0)
	for i := range rarities {
		rarities[i] = unseenRarity
	}
	for _, cell := range c.byFamily[stepFamily] {
		rarity := &rarities[cell.feature.class%uint64(len(rarities))]
		*rarity = min(*rarity, computeRarity(cell.hitCount))
	}
	return rarities
}

// updateRarity returns the multiplier of the current step. A rare step usually opens a
// window of several steps, so its multiplier decays over those that follow.
func (p *policy) updateRarity(class uint64, isFirstOfClass bool) int {
	p.rarity = max(p.rarity*3/4, commonRarity)
	if isFirstOfClass && p.rarities != nil {
		p.rarity = max(p.rarity, int(p.rarities[class%uint64(len(p.rarities))]))
	}
	return p.rarity
}
