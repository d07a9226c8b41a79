package search

import (
	"math"
	"slices"
	"time"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/model/config"
	modelevent "github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
)

// policy starts and ends faults while a run executes, at steps that it chooses as they occur. It
// records each decision as a trigger, so the run repeats from an ordinary Schedule.
//
// Distances are sums of step weights, and not times. A step's weight is highest if it is the first of its class
// since a fault began or ended, so a fault is more likely during a failover than at a repeated heartbeat.
type policy struct {
	rand     sim.Rand
	config   *config.Config
	log      *engine.StepLog
	timeouts []time.Duration
	focus    focus

	faults []policyFault
	// remainingCount is the number of faults to add. The next has nextKind, and starts at distance after earliestStart.
	remainingCount int
	nextKind       sim.FaultKind
	distance       int
	earliestStart  time.Duration
	// classCounts counts the steps of each class, by hash, since a fault began or ended, or a batch started without one.
	classCounts [1024]struct{ busy, idle uint8 }
	// classSets has, for each node, a bit for each class of step that it has taken, by hash.
	classSets []uint64
	// rarity is the multiplier of the last step. It is commonRarity if rarities is nil.
	rarities *classRarities
	rarity   int
	// busyUntil is busyPeriod after the last typed event.
	busyUntil time.Duration
	// batchCount is the number of batches that the workload had started at the last step.
	batchCount  int
	workloadEnd workloadEnd
}

// policyFault is a fault of the schedule, with the state that decides its end.
type policyFault struct {
	sim.Fault
	// startStepIndex and endStepIndex are the steps that On and EndOn match.
	startStepIndex, endStepIndex int
	// A step ends the fault endDistance after earliestEnd, unless that is sim.Never.
	earliestEnd time.Duration
	endDistance int

	// nodeIndex is the target, or the sender of the message that a Hold delays.
	nodeIndex int32
	// staleAfter is the time after which the target's peers treat it as failed, or zero if it loses its state.
	staleAfter time.Duration
	// heldRequest is the step that sent the request that a Hold delays, if that is a mutation.
	heldRequest engine.Step
	// stageStepIndexes has the step at which heldRequest reached each stage after the first, or zero.
	stageStepIndexes [holdStageCount]int
	// releaseStage, unless it is requestPending, is the stage that sets earliestEnd.
	releaseStage holdStage
}

// stepWeight is the weight of the first occurrence of an ordinary step.
const stepWeight = 256

// handleStep is the StepLog's OnStep.
func (p *policy) handleStep() {
	step := &p.log.Steps[len(p.log.Steps)-1]
	if step.IsFaultChange() {
		clear(p.classCounts[:])
		return
	}
	// The weights of repeated steps have a finite sum, so a long distance would otherwise never be reached.
	if p.batchCount != p.log.BatchCount() && !p.hasActiveFault() {
		clear(p.classCounts[:])
	}
	p.batchCount = p.log.BatchCount()
	p.addToClassSet(step)
	weight := p.computeStepWeight(step)
	if len(p.log.Steps) <= p.log.PrefixLength {
		return
	}
	p.maybeEndWorkload()
	if step.IsReply || step.Kind == modelevent.KindRequestTimedOut {
		p.trackHeldRequests(step)
	}
	for i := range p.faults {
		if step.At >= p.faults[i].earliestEnd {
			p.advanceFaultEnd(i, p.faults[i].scaleWeightForEnd(weight, step))
		}
	}
	if p.remainingCount == 0 || step.At < p.earliestStart {
		return
	}
	p.distance -= p.scaleWeightForKind(weight, step)
	for p.remainingCount > 0 && p.distance < 0 && (p.nextKind != sim.Hold || step.To != engine.NoNode) {
		p.addFault(step)
		p.remainingCount--
		p.focus.isolatedIndex = engine.NoNode
		p.planNextFault(p.chooseNextStart(step.At))
	}
}

// busyPeriod is how long after a typed event the steps count as its consequences. Other steps are periodic.
const busyPeriod = 20 * time.Millisecond

func (p *policy) computeStepWeight(step *engine.Step) int {
	if step.Kind != nil {
		p.busyUntil = step.At + busyPeriod
	}
	counts := &p.classCounts[step.Class%uint64(len(p.classCounts))]
	weight, count := stepWeight, &counts.busy
	if step.At >= p.busyUntil {
		weight /= 8
		count = &counts.idle
	}
	isPeriodicMessage := counts.idle > 0 && step.To != engine.NoNode && !step.IsMutation
	if isPeriodicMessage {
		weight /= 3
	}
	if step.IsNotable() {
		weight *= 2
	}
	weight = weight * p.updateRarity(step.Class, *count == 0) / commonRarity
	*count = min(*count, math.MaxUint8-1) + 1
	// The first few occurrences have similar weights, and all of them sum to three times the first.
	n := int(*count)
	return weight * 8 / (n * (n + 7))
}

// scaleWeightForKind returns weight, scaled by the relevance of step to the focus and to nextKind.
func (p *policy) scaleWeightForKind(weight int, step *engine.Step) int {
	if !p.focus.includesStep(step) {
		weight /= 4
		if p.focus.role == sim.Application { // an application is in the same state as at its own last step
			weight /= 4
		}
	}
	switch {
	case p.nextKind != sim.Hold:
		return weight
	case step.To == engine.NoNode:
		return 0
	case step.IsMutation: // a late mutation can change state, whereas any other late message is discarded
		return 8 * weight
	default:
		return weight
	}
}

func (p *policy) advanceFaultEnd(index, weight int) {
	f := &p.faults[index]
	f.endDistance -= weight
	if f.endDistance >= 0 {
		return
	}
	f.earliestEnd = sim.Never
	firing := p.log.World().Firing(index)
	if firing.Fired && firing.End == 0 {
		f.EndOn = p.newStepTrigger()
		f.endStepIndex = len(p.log.Steps) - 1
		p.log.World().EndFaultOn(index, matchFirstOccurrence(*f.EndOn))
	}
}

func (p *policy) planNextFault(distance int) {
	p.nextKind = p.focus.chooseKind(&p.rand)
	p.distance = distance
}

// addFault injects a fault of nextKind at the current step, unless the scenario has no target for one.
func (p *policy) addFault(step *engine.Step) {
	p.timeouts = p.log.Timeouts()
	f, ok := p.drawFault(step)
	if !ok {
		return
	}
	f.On = p.newStepTrigger()
	f.startStepIndex = len(p.log.Steps) - 1
	p.faults = append(p.faults, f)
	f.On = new(matchFirstOccurrence(*f.On))
	p.log.World().Inject(f.Fault)
}

// newStepTrigger returns a trigger that matches the current step, counting from the start of the run.
func (p *policy) newStepTrigger() *sim.Trigger {
	steps, nodes := p.log.Steps, p.log.World().Nodes()
	current := &steps[len(steps)-1]
	trigger := &sim.Trigger{Event: current.Event, Reply: current.IsReply}
	if p.isInitialNode(nodes[current.From]) {
		trigger.From = nodes[current.From].Alias()
	}
	for i := range steps {
		step := &steps[i]
		if step.Event == trigger.Event && step.IsReply == trigger.Reply && (trigger.From == "" || nodes[step.From].Alias() == trigger.From) {
			trigger.Nth++
		}
	}
	return trigger
}

// isInitialNode reports whether a schedule can refer to node by name, which it cannot if a fault added it.
func (p *policy) isInitialNode(node *sim.Node) bool {
	initialNodes := p.log.World().Nodes()[:p.log.InitialNodeCount]
	return slices.ContainsFunc(initialNodes, func(initial *sim.Node) bool { return initial.Name == node.Alias() })
}

func matchFirstOccurrence(trigger sim.Trigger) sim.Trigger {
	trigger.Nth = 1
	return trigger
}

// listFaults returns the faults of the schedule so far.
func (p *policy) listFaults() []sim.Fault {
	var faults []sim.Fault
	for i := range p.faults {
		faults = append(faults, p.faults[i].Fault)
	}
	return faults
}
