package checker

// Kind is the type of an anomaly, such as "lost-write".
type Kind string

// The kinds, defined in docs/checker.md. Those that Jepsen also checks use its names.
const (
	PhantomRead         Kind = "phantom-read"
	InconsistentOffsets Kind = "inconsistent-offsets"
	ZombieCommit        Kind = "zombie-commit"
	TornTransaction     Kind = "torn-transaction"
	AbortedRead         Kind = "g1a"
	LostWrite           Kind = "lost-write"
	VanishedRecord      Kind = "vanished-record"
	Duplicate           Kind = "duplicate"
	FutureRead          Kind = "future-read"
	PrecommittedRead    Kind = "precommitted-read"
	EarlyRead           Kind = "early-read"
	StuckPartition      Kind = "stuck-lso"
	Stalled             Kind = "stall"
	Unseen              Kind = "unseen"
	IntNonmonotonicSend Kind = "int-nonmonotonic-send"
	NonmonotonicSend    Kind = "nonmonotonic-send"
	RealtimeOrder       Kind = "realtime-order"
	StaleOffset         Kind = "stale-offset"
	IntPollSkip         Kind = "int-poll-skip"
	IntNonmonotonicPoll Kind = "int-nonmonotonic-poll"
	PollSkip            Kind = "poll-skip"
	NonmonotonicPoll    Kind = "nonmonotonic-poll"
	OrphanEffect        Kind = "orphan-effect"
	Unprocessed         Kind = "unprocessed"
	DuplicateEffect     Kind = "duplicate-effect"
	Overcount           Kind = "overcount"
	Undercount          Kind = "undercount"
	StaleAggregate      Kind = "stale-aggregate"
	KeyOrder            Kind = "key-order"
	G1c                 Kind = "g1c"
	G1cRealtime         Kind = "g1c-realtime"
	G0                  Kind = "g0"
	G0Realtime          Kind = "g0-realtime"
	IntSendSkip         Kind = "int-send-skip"
)

// Kinds returns every kind in report order: a cause precedes its symptoms.
func Kinds() []Kind {
	return []Kind{
		PhantomRead, InconsistentOffsets, ZombieCommit, TornTransaction, AbortedRead,
		LostWrite, VanishedRecord, Duplicate, FutureRead, PrecommittedRead, EarlyRead,
		StuckPartition, Stalled, Unseen,
		IntNonmonotonicSend, NonmonotonicSend, RealtimeOrder, StaleOffset,
		IntPollSkip, IntNonmonotonicPoll, PollSkip, NonmonotonicPoll,
		OrphanEffect, Unprocessed, DuplicateEffect, Overcount, Undercount, StaleAggregate, KeyOrder,
		G1c, G1cRealtime, G0, G0Realtime, IntSendSkip,
	}
}
