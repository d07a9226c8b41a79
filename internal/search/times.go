package search

import (
	"time"

	"github.com/txnsim/txnsim/sim"
)

// setFaultEnd sets f.For, and sometimes f.Until, so that the fault ends during a
// protocol step and not while the system is idle.
func (g *swarm) setFaultEnd(f *sim.Fault) {
	f.For = g.chooseDuration()
	isTimedHold := f.Kind == sim.Hold && len(g.Timeouts) > 0 && g.rand.Below(3) < 2
	if isTimedHold && !g.rand.OneIn(4) {
		f.For = g.chooseTimeout() + time.Millisecond // just after the request times out
	}
	if len(g.events) > 0 && (isTimedHold || g.rand.OneIn(6)) {
		e := g.chooseEvent(acceptAnyEvent)
		f.Until = &sim.Trigger{Event: e.name, Reply: e.reply, Nth: 1 + g.rand.Below(1+g.rand.Below(4))}
	}
}

// chooseDuration usually returns slightly more than a configured timeout, because
// retries and failovers begin when a timeout expires.
func (g *swarm) chooseDuration() time.Duration {
	switch n := g.rand.Below(10); {
	case n < 3 || len(g.Timeouts) == 0:
		return chooseLogUniform(&g.rand, time.Millisecond, 10*time.Second)
	case n < 9:
		t := g.chooseTimeout()
		return t + chooseLogUniform(&g.rand, time.Millisecond, t/2+time.Second)
	default:
		return g.rand.Between(0, g.chooseTimeout()+g.chooseTimeout()).Round(time.Millisecond)
	}
}

// chooseTimeout is biased toward short timeouts, which are sorted first, as they expire more often.
func (g *swarm) chooseTimeout() time.Duration {
	i := g.rand.Below(len(g.Timeouts))
	if g.rand.OneIn(2) {
		i = min(i, g.rand.Below(len(g.Timeouts)))
	}
	return min(g.Timeouts[i], maxTimeout)
}

// chooseNextFaultDelay returns the time from the start of one fault to the start of the next in its episode.
func (g *swarm) chooseNextFaultDelay(previous sim.Fault) time.Duration {
	switch g.rand.Below(5) {
	case 0:
		return g.chooseShortDelay()
	case 1:
		return g.rand.Between(0, previous.For).Round(time.Millisecond)
	case 2:
		return max(0, previous.For-chooseLogUniform(&g.rand, time.Millisecond, 5*time.Second))
	case 3:
		return previous.For + chooseLogUniform(&g.rand, time.Millisecond, 5*time.Second)
	default:
		return g.chooseDuration()
	}
}

// chooseShortDelay returns a delay on the scale of a few network round trips.
func (g *swarm) chooseShortDelay() time.Duration {
	return chooseLogUniform(&g.rand, 100*time.Microsecond, 10*time.Millisecond)
}

// chooseLogUniform gives each order of magnitude between lo and hi the same probability, and
// keeps two or three digits.
func chooseLogUniform(r *sim.Rand, lo, hi time.Duration) time.Duration {
	doublings := 0
	for lo<<(doublings+1) < hi {
		doublings++
	}
	from := lo << r.Below(doublings+1)
	return r.Between(from, max(from, min(2*from, hi))).Round(min(lo, time.Millisecond))
}
