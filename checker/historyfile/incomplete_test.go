package historyfile

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/checkertest"
)

func checkText(t *testing.T, text string) *Report {
	t.Helper()
	f, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return f.Check()
}

const (
	twoSends    = "0 ok send [[:send 0 [0 1]]]; 0 ok send [[:send 0 [1 2]]]; "
	finalAssign = "1 ok assign [0]" + rewound + "; "
	second      = "1 ok poll [[:poll {0 [[1 2]]}]]"
	emptyPoll   = "1 ok poll [[:poll {}]]"
)

func TestJepsenHistoryTruncationIsDetected(t *testing.T) {
	for _, c := range []struct{ name, script, verdict, cause string }{
		{"complete", twoSends + finalAssign + first + second, verdictOK, ""},
		{"complete with an unseen record", twoSends + finalAssign + first + emptyPoll, verdictViolated, ""},
		{"complete with a lost record", twoSends + finalAssign + second, verdictViolated, ""},
		{"complete with an old operation pending", "2 invoke send [[:send 0 9]]; " + twoSends + finalAssign + first + emptyPoll, verdictViolated, ""},
		{"a poll is pending", twoSends + "1 invoke poll [[:poll]]", verdictUnknown, "the :poll that process 1 invoked on line 5 is still pending"},
		{"a final poll is pending", twoSends + finalAssign + emptyPoll + "; 1 invoke poll [[:poll]]", verdictUnknown, "line 9 is still pending"},
		{"all was read, but not by final reads", twoSends + first + second, verdictUnknown, "no final reads"},
		{"a send follows the assign", finalAssign + twoSends + first + second, verdictUnknown, "no final reads"},
		{"every final poll failed", twoSends + finalAssign + "1 fail poll [[:poll]]", verdictUnknown, "no poll of the final reads has succeeded"},
		{"the final reads are under way", twoSends + finalAssign + emptyPoll + "; " + first + "2 info crash nil", verdictUnknown, "key 0 have neither reached offset 1"},
		{"cut after an aborted read", "0 fail send [[:send 0 1]]; " + first + "1 invoke poll [[:poll]]", verdictViolated, "still pending"},
		{"no acknowledged record", "0 info send [[:send 0 1]]; " + finalAssign + first + emptyPoll, verdictUnknown, "no acknowledged record"},
		{"only an aborted record", "0 fail send [[:send 0 [0 1]]]; " + finalAssign + emptyPoll, verdictUnknown, "no acknowledged record"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, err := Read(strings.NewReader(expandEDNScript(c.script)))
			if err != nil {
				t.Fatal(err)
			}
			report := f.Check()
			hasCause := (c.cause == "") == (report.Incomplete == "") && strings.Contains(report.String(), c.cause)
			if report.Verdict != c.verdict || !hasCause {
				t.Errorf("expected %s and the cause %q, got:\n%s", c.verdict, c.cause, report)
			}
			checkRoundTrip(t, f.History)
		})
	}
}

func TestEveryPrefixIsUndecided(t *testing.T) {
	valid := strings.TrimSpace(expandEDNScript(twoSends + finalAssign + first + second))
	for _, text := range []string{valid, "[" + valid + "]", strings.TrimSpace(readSample(t, "lost-write.jsonl"))} {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, encoded := range []string{text, utf16} {
			for length := strings.Index(encoded, "\n"); length < len(encoded); length++ {
				report := checkText(t, encoded[:length])
				if report.Verdict != verdictUnknown || report.Incomplete == "" {
					t.Fatalf("got %s for:\n%s", report, encoded[:length])
				}
			}
		}
	}
}

// Entries are ordered only within each client, so a truncation can leave any
// prefix of each client's calls, with or without the other entries.
func TestTruncatedValidHistoryIsNeverViolated(t *testing.T) {
	for seed := range uint64(20) {
		h := checkertest.Generate(seed, 60)
		for client := range checker.ClientID(len(h.Clients)) {
			for _, keptCalls := range []int{0, 2, 5, 11} {
				cut := *h
				cut.Ops, cut.Truncation = nil, &checker.Truncation{Cause: "cut"}
				callCount := 0
				for _, op := range h.Ops {
					if op.Client == client {
						callCount++
					}
					if op.Client != client || callCount <= keptCalls {
						cut.Ops = append(cut.Ops, op)
					}
				}
				if result := checker.CheckAll(&cut); len(result.Violated()) > 0 {
					t.Fatalf("seed %d with %d calls of client %d: %+v", seed, keptCalls, client, result.Anomalies)
				}
			}
		}
	}
}

func TestMissingTxnEntryYieldsUnknownOutcome(t *testing.T) {
	const text = `{"format": "txnsim-history", "version": 1}
{"type": "client", "client": "c"}
{"type": "client", "client": "p"}
{"type": "send", "client": "p", "txn": 7, "topic": "t", "partition": 0, "value": 1, "offset": 0, "outcome": "ok", "start": 1, "end": 2}
{"type": "read", "client": "c", "topic": "t", "partition": 0, "value": 1, "offset": 0, "start": 5, "end": 6}
`
	if report := checkText(t, text); report.Verdict != verdictUnknown || !strings.Contains(report.Incomplete, "after line 5, without an eof") {
		t.Errorf("got %s", report)
	}
	aborted := text + `{"type": "txn", "client": "p", "txn": 7, "outcome": "failed", "start": 0}`
	if report := checkText(t, aborted); report.Guarantees[checker.Atomic] != verdictViolated {
		t.Errorf("got %s", report)
	}
}

func TestUnseenNeedsAReadAfterTheLastSend(t *testing.T) {
	const text = `{"format": "txnsim-history", "version": 1}
{"type": "client", "client": "c"}
{"type": "send", "client": "c", "topic": "t", "partition": 0, "value": 1, "offset": 0, "outcome": "ok", "start": 3, "end": 4}
{"type": "seek", "client": "c", "topic": "t", "partition": 0, "start": TIME, "end": TIME}
{"type": "eof", "entries": 3}`
	for seekTime, expected := range map[string]string{"1": verdictUnknown, "5": verdictViolated} {
		if report := checkText(t, strings.ReplaceAll(text, "TIME", seekTime)); report.Verdict != expected {
			t.Errorf("with a seek at %s, expected %s, got %s", seekTime, expected, report)
		}
	}
}
