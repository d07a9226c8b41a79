package childprocess

import (
	"time"

	"github.com/txnsim/txnsim/sim"
)

// sampleInterval is the real time between two samples of the children's state.
const sampleInterval = 100 * time.Millisecond

// variablePace implements server.Pace with a rate that changes during the run.
type variablePace struct {
	world *sim.World
	// rate is the ratio of virtual time to real time. At 0 the virtual clock is stopped.
	rate     float64
	now      time.Duration
	lastRead time.Time
}

// Now implements server.Pace. If this process itself is descheduled, it counts at most two
// sampling intervals, so that the cluster's timeouts do not expire with requests unread.
func (p *variablePace) Now() time.Duration {
	realNow := time.Now()
	elapsed := min(realNow.Sub(p.lastRead), 2*sampleInterval)
	p.lastRead = realNow
	p.now = max(p.now, p.world.Now()) + time.Duration(float64(elapsed)*p.rate) // the final read advances the world unpaced
	return p.now
}

// Until implements server.Pace.
func (p *variablePace) Until(deadline time.Duration) time.Duration {
	remaining := deadline - p.Now()
	if remaining <= 0 {
		return 0
	}
	return time.Duration(min(float64(remaining)/p.rate, float64(sampleInterval)))
}
