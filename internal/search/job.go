package search

import (
	"slices"
	"sync"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

// Job is one planned run.
type Job struct {
	// Index is the run's index in the search.
	Index int

	block *Block
	// schedule gets its faults from policy.faults.
	schedule         Schedule
	policy           policy
	prefixLength     int
	singleFaultTotal int // zero unless the run belongs to the systematic phase

	once        sync.Once
	result      *engine.Result
	observation *observation // nil if the run was aborted
}

// observation holds the reusable buffers for the steps and features of one run.
type observation struct {
	log engine.StepLog
	featureExtractor
}

var observationPool = sync.Pool{New: func() any { return new(observation) }}

// ExecuteOnce executes the run on its first call. Jobs may execute concurrently.
func (j *Job) ExecuteOnce() {
	j.once.Do(func() {
		j.executeRun()
		if j.isEnvironmentRejected() {
			j.schedule.Environment = nil
			j.prefixLength = 0
			j.policy.faults = nil
			j.policy.workloadEnd = workloadEnd{}
			j.executeRun()
		}
	})
}

// isEnvironmentRejected reports whether the run failed because the protocol does not accept its workload.
func (j *Job) isEnvironmentRejected() bool {
	if !j.result.HasAnomaly(engine.Panicked) {
		return false
	}
	_, err := j.block.space.Engine.FindTopology(j.schedule.Environment)
	return err != nil
}

func (j *Job) executeRun() {
	e := j.block.space.Engine
	if len(e.Config.Faults.Kinds) == 0 { // a search without faults needs no corpus
		j.schedule.Seed = j.block.space.ScheduleAt(j.block.key.seed, j.Index).Seed
		j.result = e.RunPooled(j.schedule)
		return
	}
	o := observationPool.Get().(*observation)
	o.log.PrefixLength = j.prefixLength
	o.log.OnStep = j.policy.handleStep
	j.policy.log = &o.log
	j.schedule.Faults = j.policy.listFaults()
	var isLogged bool
	j.result, isLogged = e.RunLogged(j.schedule, &o.log)
	if j.result == e.StartupFailure() { // shared by every run, and independent of the faults
		return
	}
	j.result.Schedule.Faults = j.policy.listFaults()
	if recordCount := j.policy.workloadEnd.recordCount; recordCount > 0 {
		j.result.Schedule.Environment = withRecordCount(j.schedule.Environment, recordCount)
	}
	if !isLogged { // an aborted run reports no firings
		j.result.Firings = make([]sim.Firing, len(j.policy.faults))
		return
	}
	o.extractFeatures(&o.log, j.policy.faults, j.result.Firings)
	if j.block.key.techniques.replicaStates {
		o.addReplicaFeatures(&o.log)
	}
	o.addDeadlineFeatures(&o.log, j.policy.timeouts, j.policy.config.Producer.RequestTimeout)
	j.observation = o
	if j.policy.workloadEnd.recordCount > 0 && len(j.result.Anomalies) > 0 {
		// The protocol may have read workload.records before the policy lowered it.
		j.result = e.RunPooled(j.result.Schedule)
	}
}

const (
	// maxFreshFaults bounds the faults of a run that continues no prefix.
	maxFreshFaults = 10
	// maxExtraFaults is added to that bound in the first runs of a block. Many faults share the fixed
	// cost of a run, which finds shallow bugs sooner, whereas few give the corpus short prefixes.
	maxExtraFaults = 20
	// scenarioWorkloadOneIn is the inverse probability that such a run uses the scenario's workload unchanged.
	scenarioWorkloadOneIn = 16
)

// planFreshRun draws a seed and an environment, and starts the policy at the first step.
func (j *Job) planFreshRun() {
	p := &j.policy
	j.schedule.Seed = p.rand.Uint64() >> 11 // exact in JSON
	if j.block.key.techniques.environments && !p.rand.OneIn(scenarioWorkloadOneIn) {
		j.schedule.Environment = drawEnvironment(p.config, &p.rand)
		p.planWorkloadEnd()
	}
	p.focus = drawFocus(&p.rand, j.block.space.Engine, chooseRole(&p.rand))
	extraFaultCount := maxExtraFaults * freshHalfLife / (freshHalfLife + j.Index%BlockSize)
	p.remainingCount = 1 + p.rand.Below(maxFreshFaults) + p.rand.Below(1+extraFaultCount)
	p.planNextFault(p.rand.Below(recoveryDistance * 6 / 5))
}

// planContinuation repeats the prefix of c, and starts the policy at its last step.
func (j *Job) planContinuation(c *cell) {
	p := &j.policy
	j.prefixLength = c.stepIndex
	j.schedule.Seed = c.schedule.Seed
	j.schedule.Environment = c.schedule.Environment
	if j.block.key.techniques.environments && !c.hasWorkloadEnded() {
		j.schedule.Environment = extendWorkload(p.config, c.schedule.Environment)
		p.planWorkloadEnd()
	}
	isReplicaState := c.feature.family == replicaFamily || c.feature.family == internalReplicaFamily
	role := chooseRole(&p.rand)
	if isReplicaState && !p.rand.OneIn(6) {
		role = sim.Server
	} else if c.feature.isApplication && p.rand.OneIn(2) {
		role = sim.Application
	}
	p.focus = drawFocus(&p.rand, j.block.space.Engine, role)
	p.focus.nodeIndexes = []int{int(c.feature.nodeIndex), int(c.feature.peerIndex)}
	p.remainingCount = chooseOne(&p.rand, []int{1, 1, 1, 2, 2, 2, 3, 4})
	activeCount := p.inheritFaults(c.prefix)
	p.planNextFault(p.chooseNearDistance())
	switch {
	case c.feature.family == holdFamily && !p.rand.OneIn(4):
		p.releaseTimedOutRequests(c.at)
		p.remainingCount = p.rand.Below(2)
	case c.feature.family == deadlineFamily && slices.Contains(p.focus.kinds, sim.Hold) && !p.rand.OneIn(4):
		// The timeout then expires while the request is in flight.
		p.nextKind = sim.Hold
		p.distance = -1
		p.remainingCount = chooseOne(&p.rand, []int{1, 1, 1, 2})
	case isReplicaState && slices.Contains(p.focus.kinds, sim.Partition) && p.rand.OneIn(3):
		// A partition preserves the replica's state during the subsequent faults.
		p.focus.isolatedIndex = c.feature.nodeIndex
		p.nextKind = sim.Partition
		p.distance = -1
		p.remainingCount++
	case activeCount > 0 && p.rand.OneIn(6) || p.rand.OneIn(16):
		p.remainingCount = 0
	}
}
