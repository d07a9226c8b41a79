package checker

import "testing"

func TestCompactionExemptsOnlySupersededRecordsAndTombstones(t *testing.T) {
	// Records 2 and 3 have one key.
	const (
		sends     = "p send a 1@0 key=1; p send a 2@1 key=2; p send a 3@2 key=2; p send a 4@3 key=3; c subscribe a; "
		finalRead = "; final read a 1@0 2@1 3@2 4@3; final end a 4"
		skips2    = "c read a 1@0 3@2 4@3; c process a 1; c process a 3; c process a 4" + finalRead
		skips3    = "c read a 1@0 2@1; c read a 4@3; c process a 1; c process a 2; c process a 4" + finalRead
		skipsBoth = "c read a 1@0; c read a 4@3; c process a 1; c process a 4" + finalRead
	)
	for name, c := range map[string]struct {
		calls       string
		endOffset   int64
		isTombstone bool // record 3
		expected    string
	}{
		"a superseded record is skipped":            {skips2, 4, false, ""},
		"its successor is not yet compacted":        {skips2, 2, false, "int-poll-skip unprocessed"},
		"the latest value is skipped":               {skips3, 4, false, "poll-skip unprocessed"},
		"a deleted key is skipped":                  {skipsBoth, 4, true, ""},
		"the tombstone of a processed value is not": {skips3, 4, true, "unprocessed"},
		"the latest value is lost from the log": {
			"c process a 1; c process a 2; c process a 4; final read a 1@0 2@1 4@3; final end a 4", 4, false, "lost-write vanished-record",
		},
	} {
		h := parseScript(t, sends+c.calls)
		h.Compactions = []Compaction{{EndOffset: c.endOffset}}
		h.Ops[2].IsTombstone = c.isTombstone
		if actual := summarizeResult(CheckAll(h)); actual != c.expected {
			t.Errorf("%s: result = %q, expected %q", name, actual, c.expected)
		}
	}
}
