package search

import (
	"time"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

const (
	// maxTimeout keeps the sum of a few durations below sim.MaxFaultTime.
	maxTimeout = sim.MaxFaultTime / 100
	// maxEndWait is the timeout for the step that ends a fault.
	maxEndWait = 30 * time.Second
	// recoveryDistance is about the weight of the steps that follow the start or end of a fault.
	recoveryDistance = 40 * stepWeight
)

// chooseDistance returns a distance up to recoveryDistance, with a roughly log-uniform distribution.
func (p *policy) chooseDistance() int {
	return p.rand.Below(recoveryDistance >> chooseOne(&p.rand, []int{0, 0, 1, 1, 2, 3, 5}))
}

// chooseNextStart sets earliestStart and returns the distance of the next fault: at the same step as the
// last one, soon after it, while it is active, or after it has ended.
func (p *policy) chooseNextStart(now time.Duration) (distance int) {
	const sameStepPercent, soonPercent, whileActivePercent = 12, 18, 25
	n := p.rand.Below(100)
	if n < sameStepPercent || len(p.faults) == 0 {
		return -1
	}
	last := &p.faults[len(p.faults)-1]
	end := min(now+last.At+last.For, last.earliestEnd)
	if last.releaseStage != requestPending {
		end -= maxEndWait
	}
	switch {
	case n < sameStepPercent+soonPercent:
		p.earliestStart = now
	case n < sameStepPercent+soonPercent+whileActivePercent:
		p.earliestStart = p.rand.Between(now, max(now, end))
	default:
		p.earliestStart = end
	}
	return p.chooseDistance()
}

// chooseStartDelay usually returns zero. A longer delay can fall in an idle period, which has no steps.
func (p *policy) chooseStartDelay(step *engine.Step) time.Duration {
	if p.focus.isSenderForced || !p.rand.OneIn(4) {
		return 0
	}
	if p.rand.OneIn(3) && step.To != engine.NoNode {
		return chooseLogUniform(&p.rand, 100*time.Microsecond, 10*time.Millisecond)
	}
	return chooseLogUniform(&p.rand, 50*time.Millisecond, 20*time.Second)
}

// setDuration makes f, which starts at start, last for duration, and sometimes then until a step.
func (p *policy) setDuration(f *policyFault, start, duration time.Duration) {
	f.For = min(duration, sim.MaxFaultTime-maxEndWait)
	f.earliestEnd = sim.Never
	if f.Kind == sim.Hold && p.rand.OneIn(2) || p.rand.OneIn(4) {
		f.earliestEnd = start + f.For
		f.endDistance = p.chooseDistance()
		f.For += chooseOne(&p.rand, []time.Duration{maxEndWait / 10, maxEndWait})
	}
}

// chooseDuration returns a short duration, or one near a timeout, for a fault on a node of that role.
func (p *policy) chooseDuration(role sim.Role) time.Duration {
	const shortPercent, belowTimeoutPercent = 30, 12
	n := p.rand.Below(100)
	if n < shortPercent {
		return chooseLogUniform(&p.rand, 50*time.Millisecond, 8*time.Second)
	}
	timeout := p.chooseTimeout(role)
	if n < shortPercent+belowTimeoutPercent {
		return max(timeout-chooseLogUniform(&p.rand, 50*time.Millisecond, timeout/4+time.Second), time.Millisecond)
	}
	return timeout + p.rand.Between(0, timeout/4+5*time.Second).Round(time.Millisecond)
}

// chooseTimeout is biased toward short timeouts, because the cost of a run grows with its virtual time.
func (p *policy) chooseTimeout(role sim.Role) time.Duration {
	index := chooseWeighted(&p.rand, len(p.timeouts), func(i int) int {
		switch {
		case p.timeouts[i] != p.config.Broker.SessionTimeout:
			return 1 + int(10_000*time.Second/(p.timeouts[i]+10*time.Second))
		case role.Base() == sim.Application: // the broker session timeout does not apply to an application
			return 10
		default:
			return 800
		}
	})
	return min(p.timeouts[index], maxTimeout)
}
