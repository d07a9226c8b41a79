package search

// workloadEnd is the policy's plan for the end of the workload. The workload outlasts the faults, so
// that each of them interrupts some work, and ends soon after them, because further records would only cost time.
type workloadEnd struct {
	// isPending is set until the policy has chosen the record count, unless the scenario determines that.
	isPending bool
	// awaitsRecovery delays the choice from the start of the last fault to the time when no fault is active.
	awaitsRecovery bool
	// batchCount is the number of batches that follow the choice.
	batchCount int
	// recordCount is the chosen value of workload.records, or zero.
	recordCount int
}

// planWorkloadEnd sometimes ends the workload at the last fault, because later work can overwrite its damage.
func (p *policy) planWorkloadEnd() {
	p.workloadEnd = workloadEnd{isPending: !p.config.IsSet(recordsKey)}
	if !p.rand.OneIn(3) {
		p.workloadEnd.awaitsRecovery = true
		p.workloadEnd.batchCount = p.rand.Below(3)
	}
}

// maybeEndWorkload chooses the record count once the policy has added its last fault.
func (p *policy) maybeEndWorkload() {
	end := &p.workloadEnd
	if !end.isPending || p.remainingCount > 0 || end.awaitsRecovery && p.hasActiveFault() {
		return
	}
	end.isPending = false
	end.recordCount = p.log.LimitRecords(end.batchCount)
}

func (p *policy) hasActiveFault() bool {
	areInactive, _ := p.log.World().FaultsInactive()
	return !areInactive
}
