package event

import (
	"fmt"
	"strings"

	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// Offsets is a list of consumer offsets.
type Offsets []kafka.PartitionOffset

// String returns a list such as "offset 3 of events-0, offset 5 of events-1".
func (offsets Offsets) String() string {
	if len(offsets) == 0 {
		return "nothing"
	}
	parts := make([]string, len(offsets))
	for i, o := range offsets {
		parts[i] = fmt.Sprintf("offset %d of %v", o.Offset, o.TopicPartition)
	}
	return strings.Join(parts, ", ")
}

// Subjects implements subject.Source.
func (offsets Offsets) Subjects() []subject.Subject {
	subjects := make([]subject.Subject, len(offsets))
	for i, o := range offsets {
		subjects[i] = subject.Offset(o.String(), o.Offset)
	}
	return subjects
}

// Request identifies a request in an event.
type Request struct {
	Name     string
	Argument string // such as the result of an EndTxn
	Subjects []subject.Subject
}

// String returns a label such as "EndTxn(COMMIT)".
func (r Request) String() string {
	if r.Argument == "" {
		return r.Name
	}
	return r.Name + "(" + r.Argument + ")"
}

// PositionOrigin is the source of a consumer's new position.
type PositionOrigin uint8

// The sources of a position. The last two are a real client's OffsetFetch responses.
const (
	PositionSeek PositionOrigin = iota
	PositionCommitted
	PositionEarliest
	PositionLatest
	PositionFetched
	PositionMissing
)

func (e PositionSet) buildOffsets() Offsets {
	return Offsets{{TopicPartition: e.Partition, Offset: e.Offset}}
}

// TruncationTarget is the source of the offset that a follower truncates to.
type TruncationTarget uint8

// The truncation targets.
const (
	TruncateToHighWatermark TruncationTarget = iota
	TruncateToEpochEnd
	TruncateToLeaderEnd
	TruncateToDivergence
)

// String returns the suffix of the trace text "truncates PARTITION ...".
func (t TruncationTarget) String() string {
	return [...]string{"to its own high watermark", "there", "to the end of its leader's log", "to match its leader"}[t]
}

// Election is the set of replicas that a leader was chosen from.
type Election uint8

// The types of election.
const (
	ElectionFromISR Election = iota
	ElectionFromELR
	ElectionOfLastKnownLeader
	ElectionUnclean
)

// String returns the suffix of the trace text "makes BROKER leader of PARTITION...".
func (e Election) String() string {
	return [...]string{"", " as an eligible leader replica", " as its last known leader", " by unclean election"}[e]
}

// MemberTimeout is the timeout that removed a group member.
type MemberTimeout uint8

// The timeouts of a group member.
const (
	SessionTimeout MemberTimeout = iota
	RejoinTimeout
	RevocationTimeout
)

// String returns the suffix of the trace text "drops MEMBER, as ...".
func (t MemberTimeout) String() string {
	return [...]string{"its session has timed out", "it has not rejoined in time", "it has not given up partitions in time"}[t]
}

// DatabaseOutcome is the state that a statement moves a database transaction to.
type DatabaseOutcome uint8

// The outcomes of a database transaction.
const (
	DatabaseCommitted DatabaseOutcome = iota
	DatabaseRolledBack
	DatabasePrepared
)

// String returns the outcome as a verb.
func (o DatabaseOutcome) String() string { return [...]string{"commits", "rolls back", "prepares"}[o] }

func describeResult(commit bool) string {
	if commit {
		return "commit"
	}
	return "abort"
}

func describeLineage(record, source, original int64) sim.Text {
	switch {
	case source != 0:
		return sim.Textf("%v, made from %v,", kafka.RecordIDs{record}, kafka.RecordIDs{source})
	case original != 0:
		return sim.Textf("%v, a copy of %v,", kafka.RecordIDs{record}, kafka.RecordIDs{original})
	default:
		return sim.Textf("%v", kafka.RecordIDs{record})
	}
}

func describeRemoved(records kafka.RecordIDs) sim.Text {
	if len(records) == 0 {
		return sim.Text{}
	}
	return sim.Textf(", without %v", records)
}
