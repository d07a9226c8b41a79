package kafka

import "github.com/txnsim/txnsim/sim"

// The coverage points that the models record.
const (
	LeaderFailover           sim.Case = "leader-failover"
	FailoverInTransaction    sim.Case = "leader-failover-in-transaction"
	TxnCoordinatorFailover   sim.Case = "transaction-coordinator-failover"
	GroupCoordinatorFailover sim.Case = "group-coordinator-failover"
	UncleanElection          sim.Case = "unclean-election"
	EligibleLeaderElection   sim.Case = "eligible-leader-election"
	LogTruncated             sim.Case = "log-truncated"
	RecordsDeleted           sim.Case = "records-deleted"
	LogCompacted             sim.Case = "log-compacted"
	RetryDeduplicated        sim.Case = "retry-deduplicated"
	LateRequest              sim.Case = "late-request"
	CommitOutcomeUnknown     sim.Case = "commit-outcome-unknown"
	TransactionTimedOut      sim.Case = "transaction-timed-out"
	MarkerSkipped            sim.Case = "marker-skipped"
	ZombieFenced             sim.Case = "zombie-fenced"
	StaleMemberRejected      sim.Case = "stale-member-refused"
	Rebalance                sim.Case = "rebalance"
	UnstableOffsets          sim.Case = "unstable-offsets"
	// SendOutsideTransaction is recorded when a producer begins a transaction after a send
	// that it rejected for lack of one. The Java client would have queued that record.
	SendOutsideTransaction sim.Case = "send-outside-transaction"
)
