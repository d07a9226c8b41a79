package historyfile

import "github.com/txnsim/txnsim/checker"

// The header of txnsim's format. Every version ever written must stay readable.
const (
	formatName    = "txnsim-history"
	formatVersion = 1
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// entry is a line after the header. Type determines its other fields.
// Pointers distinguish an absent number from zero.
type entry struct {
	Type string `json:"type"`

	Client               string `json:"client,omitempty"`
	Name                 string `json:"name,omitempty"`
	TransactionalID      string `json:"transactional_id,omitempty"`
	Group                string `json:"group,omitempty"`
	Final                bool   `json:"final,omitempty"`
	RebalancesUnrecorded bool   `json:"roaming,omitempty"`

	Txn      int64  `json:"txn,omitempty"`
	Prepared bool   `json:"prepared,omitempty"`
	Reader   string `json:"reader,omitempty"`

	Topic     string     `json:"topic,omitempty"`
	Partition *int32     `json:"partition,omitempty"`
	Value     int64      `json:"value,omitempty"`
	Label     string     `json:"label,omitempty"`
	Key       int32      `json:"key,omitempty"`
	Offset    *int64     `json:"offset,omitempty"`
	Source    *recordRef `json:"source,omitempty"`
	ResendOf  *recordRef `json:"resend_of,omitempty"`
	Count     *int64     `json:"count,omitempty"`

	IsTombstone bool `json:"tombstone,omitempty"`

	Outcome string `json:"outcome,omitempty"`
	Start   *int64 `json:"start,omitempty"`
	Commit  *int64 `json:"commit,omitempty"`
	End     *int64 `json:"end,omitempty"`
	Time    *int64 `json:"time,omitempty"`

	HighWatermark    *int64 `json:"high_watermark,omitempty"`
	LastStableOffset *int64 `json:"last_stable_offset,omitempty"`

	Topics []string `json:"topics,omitempty"`

	Who  string `json:"who,omitempty"`
	What string `json:"what,omitempty"`

	Cause    string `json:"cause,omitempty"`
	AllSends bool   `json:"all_sends,omitempty"`

	Entries *int   `json:"entries,omitempty"`
	Note    string `json:"note,omitempty"`
}

type recordRef struct {
	Topic     string `json:"topic"`
	Partition *int32 `json:"partition"`
	Value     int64  `json:"value"`
}

// The types of entry that are not calls.
const (
	typeClient     = "client"
	typePartition  = "partition"
	typeTxn        = "txn"
	typeLogEnd     = "log-end"
	typeUnread     = "unread"
	typeAtomicSet  = "whole"
	typeDeadLetter = "dead-letter"
	typeStall      = "stall"
	typeGroupStart = "group-start"
	typeCompaction = "compaction"
	typeTruncated  = "truncated"
	typeEOF        = "eof"
)

var opTypes = [...]string{
	checker.Send: "send", checker.Read: "read", checker.Process: "process", checker.Subscribe: "subscribe",
	checker.Seek: "seek", checker.CommitOffset: "commit-offset", checker.FetchOffset: "fetch-offset", checker.Init: "init",
	checker.Skip: "skip",
}

var outcomeNames = [...]string{checker.Unknown: "unknown", checker.OK: "ok", checker.Failed: "failed"}

// hasOutcome reports whether calls of kind can fail.
func hasOutcome(kind checker.OpKind) bool {
	return kind != checker.Read && kind != checker.Seek && kind != checker.Subscribe
}

// requiresSource reports whether calls of kind name an input record, and no partition of their own.
func requiresSource(kind checker.OpKind) bool { return kind == checker.Process || kind == checker.Skip }
