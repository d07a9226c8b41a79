package apphost

// HasUnclaimedRecords reports whether the application has a workload record left to claim.
func (p *Process) HasUnclaimedRecords() bool { return p.instance.app.countUnclaimedRecords(1) > 0 }

// ClaimRecords claims up to limit workload records, and returns their count.
func (p *Process) ClaimRecords(limit int) int {
	count := p.instance.app.countUnclaimedRecords(limit)
	p.instance.app.claimedRecordCount += count
	p.instance.app.host.ClaimCount++
	return count
}

// countUnclaimedRecords returns at most limit. It is the only reader of the record limit, so that LimitRecords can keep every earlier result.
func (a *application) countUnclaimedRecords(limit int) int {
	h := a.host
	count := min(limit, h.recordLimit-a.claimedRecordCount)
	h.requiredRecordCount = max(h.requiredRecordCount, a.claimedRecordCount+count)
	if count < limit {
		h.WorkloadEndTime = min(h.WorkloadEndTime, h.World.Now())
	}
	return count
}

// LimitRecords lowers workload.records, so that the workload ends after batchCount further batches, and returns the
// new value. The run has the same events as one that starts with that value, provided that it takes its records from ClaimRecords.
func (h *Host) LimitRecords(batchCount int) int {
	batchSize := h.Cluster.Config.Workload.RecordsPerTransaction
	requiredBatchCount := (h.requiredRecordCount + batchSize - 1) / batchSize
	if requiredBatchCount > 0 {
		h.recordLimit = min(h.recordLimit, (requiredBatchCount+batchCount)*batchSize)
		h.deployment.Workload.Records = h.recordLimit
	}
	return h.recordLimit
}
