package historyfile

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/txnsim/txnsim/checker"
)

func TestAtomicSetsAndTablesRoundTrip(t *testing.T) {
	request, row := checker.Record{Partition: 0, Value: 1}, checker.Record{Partition: 1, Value: 2}
	h := &checker.History{
		Partitions: []checker.Partition{{Topic: "requests"}, {Topic: "orders", Number: checker.Table}},
		Clients:    []checker.Client{{Name: "service"}, {Name: "final", Final: true}},
		Txns:       []checker.Txn{{Prepared: true}},
		AtomicSets: [][]string{{"orders", "events"}},
		Ops: []checker.Op{
			{Kind: checker.Send, Outcome: checker.OK, Record: request},
			{Kind: checker.Send, Outcome: checker.OK, Record: row, Source: request, Offset: 1},
			{Kind: checker.Read, Outcome: checker.OK, Client: 1, Record: request},
			{Kind: checker.Read, Outcome: checker.OK, Client: 1, Record: row, Offset: 1},
		},
	}
	var text bytes.Buffer
	if err := Write(&text, h); err != nil {
		t.Fatal(err)
	}
	f, err := readJSONLines(text.String())
	if err != nil || !reflect.DeepEqual(f.History.AtomicSets, h.AtomicSets) || !f.History.Txns[0].Prepared {
		t.Fatalf("read %v, %v", f, err)
	}
	expected := "record 1 is half done: it took effect in table orders, but not in topic events"
	if got := checker.Check(f.History, checker.Atomic).Anomalies; len(got) != 1 || got[0].Text != expected {
		t.Errorf("found %v, expected %q", got, expected)
	}
	for _, invalidTopics := range []string{`[]`, `[""]`, `"orders"`, `["Orders"]`, "[" + strings.Repeat(`"a",`, maxAtomicSetTopics) + `"a"]`} {
		if _, err := readJSONLines(strings.Replace(text.String(), `["orders","events"]`, invalidTopics, 1)); err == nil {
			t.Errorf("the invalid atomic set %.20s was accepted", invalidTopics)
		}
	}
}
