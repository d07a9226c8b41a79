package search

import (
	"time"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

// parent is a completed run whose prefixes the corpus can store.
type parent struct {
	schedule Schedule
	faults   []policyFault
	firings  []sim.Firing
	timeouts []time.Duration
	// workloadEndTime is when the workload ran out of records. Up to then, a higher record count gives the same run.
	workloadEndTime time.Duration
}

func newParent(p *policy, result *engine.Result) *parent {
	return &parent{
		schedule: result.Schedule, faults: p.faults, firings: result.Firings,
		timeouts: p.timeouts, workloadEndTime: p.log.WorkloadEndTime,
	}
}

// prefix is a run up to one step. Re-execution is exact, so continuing from it needs no snapshot.
type prefix struct {
	*parent
	stepIndex int
	at        time.Duration
}

// includesFault reports whether the parent's fault at index has started in the prefix.
func (x prefix) includesFault(index int) bool {
	return x.firings[index].Fired && x.firings[index].At <= x.at && x.faults[index].startStepIndex < x.stepIndex
}

func (x prefix) countFaults() int {
	count := 0
	for i := range x.faults {
		if x.includesFault(i) {
			count++
		}
	}
	return count
}

func (x prefix) hasWorkloadEnded() bool { return x.at >= x.workloadEndTime }

// inheritFaults gives p the faults of the prefix, and draws a new end for those that are still
// active. It returns their count.
func (p *policy) inheritFaults(x prefix) (activeCount int) {
	p.timeouts = x.timeouts
	// The prefix's state depends on its active faults, so half of the continuations extend all of them.
	extendsAll := p.rand.OneIn(2)
	for i, f := range x.faults {
		if !x.includesFault(i) {
			continue
		}
		f.earliestEnd = sim.Never
		f.releaseStage = requestPending
		clear(f.stageStepIndexes[f.findHoldStage(x.stepIndex-1)+1:])
		firing := x.firings[i]
		if firing.End > x.at || f.EndOn != nil && f.endStepIndex >= x.stepIndex {
			activeCount++
			p.redrawEnd(&f, firing, x.at, extendsAll)
		}
		p.faults = append(p.faults, f)
	}
	return activeCount
}

// redrawEnd extends the active fault f by one or two random durations, keeps the parent's duration, or ends f at an upcoming step.
func (p *policy) redrawEnd(f *policyFault, firing sim.Firing, now time.Duration, isExtended bool) {
	f.EndOn = nil
	elapsed := (now - firing.At).Truncate(time.Millisecond) + time.Millisecond
	if isExtended && !p.rand.OneIn(6) {
		p.setDuration(f, firing.At, elapsed+p.chooseDuration(sim.Server)+p.chooseDuration(sim.Server))
		return
	}
	if p.rand.OneIn(3) {
		p.setDuration(f, firing.At, elapsed+p.chooseDuration(sim.Server))
		return
	}
	if p.rand.OneIn(3) {
		f.For = max(elapsed, (firing.End - firing.At).Round(time.Millisecond))
		return
	}
	f.For = min(elapsed+maxEndWait, sim.MaxFaultTime)
	f.earliestEnd = now
	f.endDistance = p.chooseNearDistance()
}

// chooseNearDistance returns -1, which selects the current step, or a distance that is biased toward zero.
func (p *policy) chooseNearDistance() int {
	if p.rand.OneIn(3) {
		return -1
	}
	return p.chooseDistance() >> p.rand.Below(4)
}
