package historyfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/checkertest"
)

func readSample(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// describeFirstAnomaly returns the first anomaly of a history, with its proof.
func describeFirstAnomaly(t *testing.T, text string) []string {
	f, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	a := f.Check().Anomalies[0]
	lines := []string{a.Text}
	for _, call := range a.Proof {
		lines = append(lines, fmt.Sprintf("line %d: %s", call.Line, call.Text))
	}
	return lines
}

func TestSamplesParseInEveryEncoding(t *testing.T) {
	for name, expected := range map[string][]string{
		"lost-write.jsonl": {
			"record 2 (orders-0 offset 1) was acknowledged to producer and then lost: the final reader reached the end of the log without it",
			"line 5: producer sent record 2 (orders-0 offset 1)",
		},
		"aborted-read.edn": {
			"process 0 read record 1 (key 0 offset 7), though transaction 3 of process 1, which wrote it, did not commit",
			"line 5: process 1 sent record 1 (key 0 offset 7), in transaction 3 (not committed)",
			"line 7: process 0 read record 1 (key 0 offset 7)",
		},
	} {
		text := readSample(t, name)
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, saved := range []string{text, "\ufeff" + text, utf16, strings.ReplaceAll(text, "\n", " \r\n"), text + "\n\n", strings.TrimSpace(text)} {
			if got := describeFirstAnomaly(t, saved); !slices.Equal(got, expected) {
				t.Errorf("got %q, expected %q", got, expected)
			}
		}
	}
	describeFirstAnomaly(t, "["+readSample(t, "aborted-read.edn")+"]")
}

func TestSingleLineHistoryIsParsed(t *testing.T) {
	f, err := Read(strings.NewReader(strings.ReplaceAll(expandEDNScript("0 fail send [[:send 0 1]]; 0 fail send [[:send 0 2]]; "+first+"1 ok crash nil"), "\n", " ")))
	if err != nil {
		t.Fatal(err)
	}
	if got := summarizeVerdict(checkRoundTrip(t, f.History)); !strings.HasPrefix(got, "g1a ?") {
		t.Errorf("found %q", got)
	}
}

func TestDeclaredTopicsMayHaveSimilarNames(t *testing.T) {
	h := checkertest.Generate(1, 20)
	h.Partitions = append(h.Partitions, checker.Partition{Topic: "Orders"})
	checkRoundTrip(t, h)
}

func TestDocsContainTheSample(t *testing.T) {
	if !strings.Contains(readSample(t, "../../../docs/history-format.md"), readSample(t, "lost-write.jsonl")) {
		t.Error("docs/history-format.md does not show testdata/lost-write.jsonl")
	}
}

func TestInvalidInputIsRejected(t *testing.T) {
	jsonl := readSample(t, "lost-write.jsonl")
	replaceInSample := func(from, to string) string { return strings.Replace(jsonl, from, to, 1) }
	send := expandEDNScript("0 ok send [[:send 0 [0 1]]]")
	for _, c := range []struct {
		text     string
		line     int
		expected string
	}{
		{" \n", 1, "empty"},
		{"; nothing\n", 1, "nothing to check"},
		{"topic,offset\n", 1, "expected an operation"},
		{"\x1f\x8b\x08", 1, "expected an operation"},
		{"{:valid? true}", 1, "not an operation"},
		{expandEDNScript("0 info send [[:send 0 1]]; 1 ok assign [0]" + rewound + "; 1 ok poll [[:poll {}]]"), 6, "nothing to check"},
		{expandEDNScript("0 ok read nil"), 1, "not of the Kafka workload"},
		{send + expandEDNScript("0 ok txn [[:append 1 2]]"), 3, "Kafka workload"},
		{"{:type :invoke, :process 1, :f :po", 1, "truncated"},
		{send + `{:error "no end}` + "\n" + send, 3, "truncated"},
		{send + "{:type :invoke\n" + send, 3, "truncated"},
		{send + "{:type :ok]\n", 3, "unexpected ]"},
		{send + "{:type}", 3, "without a value"},
		{send + "{:type :ok :type :fail}", 3, "twice"},
		{send + "{:a " + strings.Repeat("[", 2000), 3, "nested"},
		{send + expandEDNScript("0 done. send []"), 3, ":type must be"},
		{send + expandEDNScript("0 ok. send []"), 3, "never invoked"},
		{send + expandEDNScript(`"0" ok send []`), 3, "must be an integer"},
		{expandEDNScript("0 invoke poll [[:poll]]; 0 ok poll [[:poll]]"), 2, "still in flight"},
		{expandEDNScript("0 invoke poll [[:poll]]; 0 ok. send []"), 2, "on line 1 it invoked :poll"},
		{send + send, 4, "line 2 has already sent"},
		{send + expandEDNScript("0 ok poll [[:poll {0 [[nil 1]]}]]"), 4, "no offset"},
		{send + expandEDNScript("0 ok poll [[:poll {0 [[1.5 1]]}]]"), 4, "expected [offset value]"},
		{send + expandEDNScript("0 ok poll [[:poll [1]]]"), 4, "a map"},
		{send + expandEDNScript("0 ok assign 5"), 4, "vector of keys"},

		{`{"type": "invoke", "f": "send"}`, 1, "not a txnsim history"},
		{`[{"type": "invoke"}]`, 1, "not a txnsim history"},
		{replaceInSample(`"version": 1`, `"version": 2`), 1, `"version": 2`},
		{replaceInSample(`"offset": 1`, `"ofset": 1`), 5, `unknown field "ofset"`},
		{replaceInSample(`"offset": 1`, `"offset": "1"`), 5, `"offset" must be`},
		{replaceInSample(`"value": 2`, `"value": 0`), 5, `"value" must be`},
		{replaceInSample(`"value": 2`, `"value": 1`), 5, "line 4 has already sent"},
		{replaceInSample(`"value": 2`, `"value": 2, "txn": 4`), 5, "no txn entry"},
		{replaceInSample(`"outcome": "ok", `, ""), 4, `"outcome" is missing`},
		{replaceInSample(`"unknown"`, `"info"`), 6, `"outcome" must be`},
		{replaceInSample(`"end": 250`, `"end": 50`), 4, "before"},
		{replaceInSample(`"auditor", "final"`, `"audit", "final"`), 7, `client "auditor"`},
		{replaceInSample(`"auditor", "final"`, `"producer", "final"`), 3, "twice"},
		{replaceInSample(`"orders", "partition": 0, "value": 2`, `"Orders ", "partition": 0, "value": 2`), 5, `topic "Orders " equals "orders" after normalization`},
		{replaceInSample(`"read"`, `"poll"`), 7, "unknown type"},
		{replaceInSample(`"entries": 7`, `"entries": 8`), 9, "lines are missing"},
		{replaceInSample(`"value": 2`, `"value": 2, "resend_of": {"topic": "orders", "partition": 0, "value": 9}`), 5, "no send entry"},
		{replaceInSample(`"value": 2`, `"value": 2, "resend_of": {"topic": "orders", "partition": 0, "value": 2}`), 5, "first send"},
		{replaceInSample(`"value": 2`, `"value": 2, "resend_of": {"topic": "other", "partition": 0, "value": 1}`), 5, "same topic"},
		{replaceInSample(`"log-end"`, `"group-start", "group": "g", "offset": 1`), 8, `"time" is missing`},
		{jsonl + jsonl, 10, "after the eof"},
	} {
		_, err := Read(strings.NewReader(c.text))
		if lineErr, ok := errors.AsType[*Error](err); !ok || lineErr.Line != c.line || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("got %v, expected line %d: %s", err, c.line, c.expected)
		}
	}
	if _, err := ReadFile("historyfile.go"); err == nil || !strings.HasPrefix(err.Error(), "historyfile.go: line 1: ") {
		t.Errorf("got %v, expected the file and line", err)
	}
}

// checkRoundTrip checks that Write and Read do not change the result of checking h.
func checkRoundTrip(t *testing.T, h *checker.History) *checker.History {
	var text bytes.Buffer
	if err := Write(&text, h); err != nil {
		t.Fatal(err)
	}
	f, err := Read(&text)
	if err != nil {
		t.Fatal(err)
	}
	if got, expected := checker.CheckAll(f.History), checker.CheckAll(h); !reflect.DeepEqual(got, expected) {
		t.Fatalf("got %+v, expected %+v", got, expected)
	}
	return f.History
}

func TestWriteAndReadPreserveHistory(t *testing.T) {
	for i, kind := range checker.Kinds() {
		h := checkertest.Generate(uint64(i), 150)
		if reloaded := checkRoundTrip(t, h); !slices.Equal(reloaded.Ops, h.Ops) || !slices.Equal(reloaded.Clients, h.Clients) {
			t.Errorf("seed %d: the history has changed", i)
		}
		h = checkertest.Corrupt(h, kind, 0)
		if h != nil {
			checkRoundTrip(t, h)
		}
	}
}

// FuzzRead checks that any input is either rejected with a line number, or can be checked and
// formatted.
func FuzzRead(f *testing.F) {
	f.Add(readSample(f, "lost-write.jsonl"))
	f.Add(readSample(f, "aborted-read.edn"))
	for _, c := range jepsenCases {
		f.Add(expandEDNScript(c.script))
	}
	var generated strings.Builder
	if err := Write(&generated, checkertest.Generate(3, 12)); err != nil {
		f.Fatal(err)
	}
	f.Add(generated.String())
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read(strings.NewReader(text))
		if err != nil {
			if lineErr, ok := errors.AsType[*Error](err); !ok || lineErr.Line < 1 {
				t.Fatalf("error %v has no line number", err)
			}
			return
		}
		report := file.Check()
		if strings.ContainsAny(report.String(), "\x1b\r") {
			t.Fatalf("control characters in %q", report)
		}
		for _, a := range report.Anomalies {
			if len(a.Proof) == 0 && a.Guarantee != checker.Live {
				t.Fatalf("no proof of %+v", a)
			}
		}
		if reloaded := checkRoundTrip(t, file.History); len(reloaded.Ops) != len(file.History.Ops) {
			t.Fatal("Write and Read changed the number of calls")
		}
	})
}
