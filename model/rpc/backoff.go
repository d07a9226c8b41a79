package rpc

import (
	"time"

	"github.com/txnsim/txnsim/sim"
)

// Backoff is Kafka's ExponentialBackoff: it doubles up to Max, with 20% jitter.
type Backoff struct{ Initial, Max time.Duration }

// ComputeDelay returns the backoff after failureCount consecutive failures, which is at least 1.
func (b Backoff) ComputeDelay(failureCount int, r *sim.Rand) time.Duration {
	if b.Max <= b.Initial {
		return b.Max
	}
	d := b.Initial
	for ; failureCount > 1 && 0 < d && d < b.Max; failureCount-- {
		d *= 2
	}
	d = min(d, b.Max)
	return min(r.Between(d-d/5, d+d/5), b.Max)
}
