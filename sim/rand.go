package sim

import (
	"math/bits"
	"math/rand/v2"
	"time"
)

// Rand is a stream of random numbers, the same on every architecture.
type Rand struct{ pcg rand.PCG }

// NewRand returns a generator derived from seed and name. Each node and link has its own, so
// removing one fault has little effect on the random values of the others.
func NewRand(seed uint64, name string) Rand {
	var r Rand
	r.pcg.Seed(HashCombine(seed, 1), HashString(seed, name))
	return r
}

// Rand returns a new generator whose seed is derived from the world's seed and name.
func (w *World) Rand(name string) Rand { return NewRand(w.seed, name) }

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 { return r.pcg.Uint64() }

// Below returns a number in [0, n).
func (r *Rand) Below(n int) int { return int(scaleBelow(r.Uint64(), uint64(n))) }

// OneIn returns true with probability 1/n.
func (r *Rand) OneIn(n int) bool { return r.Below(n) == 0 }

// Between returns a duration in [lo, hi].
func (r *Rand) Between(lo, hi time.Duration) time.Duration { return scaleBetween(r.Uint64(), lo, hi) }

// scaleBelow maps 64 random bits to a number in [0, n).
func scaleBelow(randomBits, n uint64) uint64 {
	v, _ := bits.Mul64(randomBits, n)
	return v
}

// scaleBetween maps 64 random bits to a duration in [lo, hi].
func scaleBetween(randomBits uint64, lo, hi time.Duration) time.Duration {
	return lo + time.Duration(scaleBelow(randomBits, uint64(hi-lo)+1))
}

// HashCombine folds v into the hash h.
func HashCombine(h, v uint64) uint64 {
	hi, lo := bits.Mul64(h^v^0x9e3779b97f4a7c15, 0xd6e8feb86659fd93)
	return hi ^ lo + h<<1
}

// HashString folds s into the hash h.
func HashString(h uint64, s string) uint64 {
	for i := range len(s) {
		h = HashCombine(h, uint64(s[i]))
	}
	return h
}
