package search

import (
	"time"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

// The systematic phase takes one run in singleFaultPeriod from firstSingleFaultIndex on,
// until it is complete, so that it does not delay the search for bugs that need several faults.
const (
	singleFaultPeriod     = 8
	firstSingleFaultIndex = 63
)

// singleFaults enumerates every kind of fault at every message and call of one small fault-free run.
type singleFaults struct {
	schedule Schedule
	// cases are in a fixed random order, so that any range of them is an unbiased sample.
	cases []singleFault
}

type singleFault struct {
	stepIndex int
	kind      sim.FaultKind
}

// listSingleFaults returns no cases if the fault-free run is aborted, or too long for a StepLog.
func (s *Space) listSingleFaults() *singleFaults {
	cfg := s.Engine.Config
	shape := workloadShape{recordCount: 4, batchSize: 2, producerCount: 1, consumerCount: 2, partitionCount: 2, duration: time.Second}
	list := &singleFaults{schedule: Schedule{Environment: shape.toEnvironment(cfg), FastForward: true}}
	topology, err := s.Engine.FindTopology(list.schedule.Environment)
	if err != nil {
		list.schedule.Environment = nil
		topology = s.Engine.Topology
	}
	var log engine.StepLog
	_, isLogged := s.Engine.RunLogged(list.schedule, &log)
	if !isLogged || log.IsTruncated() {
		return list
	}
	for i, step := range log.Steps {
		if step.Kind != nil || step.At > log.LastActivityAt || int(step.From) >= len(topology.Nodes) {
			continue
		}
		for _, kind := range cfg.Faults.Kinds {
			isApplicable := kind.AppliesTo(topology.Nodes[step.From].Role) || kind.Descriptor().Resource != ""
			if isApplicable && (kind != sim.Hold || step.To != engine.NoNode) {
				list.cases = append(list.cases, singleFault{i, kind})
			}
		}
	}
	r := sim.NewRand(0, "single faults")
	for i := range list.cases {
		j := r.Below(i + 1)
		list.cases[i], list.cases[j] = list.cases[j], list.cases[i]
	}
	return list
}

// planSingleFault makes j a run of the systematic phase, if its index is that of one. The fault
// targets the node that takes the step. Its duration and peers are random.
func (j *Job) planSingleFault() bool {
	position := j.Index - firstSingleFaultIndex
	if position < 0 || position%singleFaultPeriod != 0 {
		return false
	}
	list, ordinal := j.block.space.getSingleFaults(), uint64(position/singleFaultPeriod)
	caseCount := uint64(len(list.cases))
	if ordinal >= caseCount {
		return false
	}
	c := list.cases[(sim.HashCombine(0, j.block.key.seed)%caseCount+ordinal)%caseCount]
	j.singleFaultTotal = len(list.cases)
	j.schedule = list.schedule // the same for every set of techniques, since the cases are its steps
	j.prefixLength = c.stepIndex
	j.policy.focus = focus{kinds: []sim.FaultKind{c.kind}, kindWeights: []int{1}, isSenderForced: true, isolatedIndex: engine.NoNode}
	j.policy.remainingCount = 1
	j.policy.planNextFault(-1)
	return true
}
