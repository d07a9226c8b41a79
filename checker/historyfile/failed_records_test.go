package historyfile

import (
	"bytes"
	"slices"
	"testing"

	"github.com/txnsim/txnsim/checker"
)

func TestSkipsAndDeadLetterTopicsRoundTrip(t *testing.T) {
	input := checker.Record{Value: 1}
	skip := checker.Op{Kind: checker.Skip, Outcome: checker.OK, Source: input, Offset: checker.NoOffset}
	h := &checker.History{
		Partitions:       []checker.Partition{{Topic: "in"}},
		Clients:          []checker.Client{{Name: "service", Group: "g"}},
		DeadLetterTopics: []string{"dead"},
		Ops:              []checker.Op{{Kind: checker.Send, Outcome: checker.OK, Record: input}, skip},
	}
	var text bytes.Buffer
	if err := Write(&text, h); err != nil {
		t.Fatal(err)
	}
	f, err := readJSONLines(text.String())
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(f.History.DeadLetterTopics, h.DeadLetterTopics) || !slices.Contains(f.History.Ops, skip) {
		t.Errorf("read %+v, expected %+v", f.History, h)
	}
}
