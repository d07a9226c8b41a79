package apphost

import (
	"math"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/database"
	"github.com/txnsim/txnsim/sim"
)

// infiniteTimeout is the value that Kafka's configurations use to disable a timeout.
const infiniteTimeout = math.MaxInt32 * time.Millisecond

// RegisterTimeouts adds timeouts to Timeouts, from which the search draws fault
// durations, and extends StallTimeout to cover them.
func (h *Host) RegisterTimeouts(timeouts ...time.Duration) {
	for _, timeout := range timeouts {
		h.ExtendStallTimeout(timeout)
		if timeout < infiniteTimeout && !slices.Contains(h.Timeouts, timeout) {
			h.Timeouts = append(h.Timeouts, timeout)
		}
	}
}

// ExtendStallTimeout registers a delay during which a correct application may make no progress.
func (h *Host) ExtendStallTimeout(delay time.Duration) {
	if delay < infiniteTimeout {
		h.maxTimeout = max(h.maxTimeout, delay)
	}
}

// RegisterIdleInterval extends IdleThreshold for a task that polls for work every interval.
func (h *Host) RegisterIdleInterval(interval time.Duration) {
	h.maxIdleInterval = max(h.maxIdleInterval, interval)
}

// StallTimeout returns the maximum time without progress while no fault is active. The longest
// timeout can expire twice within it, as when a rebalance follows stale metadata.
func (h *Host) StallTimeout() time.Duration {
	workload := &h.Cluster.Config.Workload
	if workload.StallTimeout > 0 {
		return workload.StallTimeout
	}
	return min(2*h.maxTimeout, sim.MaxFaultTime) + 2*workload.Interval + workload.ProcessingTime + h.IdleThreshold() + time.Minute
}

// IdleThreshold returns the period of inactivity within which every idle task polls for work.
func (h *Host) IdleThreshold() time.Duration { return time.Second + 2*h.maxIdleInterval }

// IsQuiescent reports whether every process has finished or is idle, and every
// database transaction has ended.
func (h *Host) IsQuiescent() bool {
	return !slices.ContainsFunc(h.instances, func(in *instance) bool { return in.describePendingWork() != "" }) &&
		!slices.ContainsFunc(h.Databases, func(db *database.Server) bool { return db.DescribePendingWork() != "" })
}

// ListStalls returns the pending work of each database and process that is not quiescent.
func (h *Host) ListStalls() []checker.Stall {
	var stalls []checker.Stall
	for _, db := range h.Databases {
		if work := db.DescribePendingWork(); work != "" {
			stalls = append(stalls, checker.Stall{Who: db.Node.Name, What: work, Subject: db.PendingSubject()})
		}
	}
	for _, in := range h.instances {
		if work := in.describeStall(); work != "" {
			stalls = append(stalls, checker.Stall{Who: in.node.Name, What: work})
		}
	}
	return stalls
}
