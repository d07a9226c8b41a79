package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// readSampleHistory returns a file of the historyfile package's testdata, with LF line endings.
func readSampleHistory(t *testing.T, name string) string {
	text, err := os.ReadFile("../../checker/historyfile/testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// checkHistory runs txnsim check on text. It requires that only bad input writes to stderr, and that it leaves
// stdout empty.
func checkHistory(t *testing.T, text string, flags ...string) (status int, output string) {
	path := filepath.Join(t.TempDir(), "history")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	status = executeCommandLine(t.Context(), append([]string{"check", path}, flags...), &stdout, &stderr)
	isBadInput := status == exitBadInput
	if isBadInput != (stdout.Len() == 0) || isBadInput != (stderr.Len() > 0) {
		t.Errorf("status %d with stdout %q and stderr %q", status, &stdout, &stderr)
	}
	return status, stdout.String() + stderr.String()
}

func TestCheckExitStatusAndAnomalyKinds(t *testing.T) {
	lost := readSampleHistory(t, "lost-write.jsonl")
	const interleaved = `{:type :invoke, :process 0, :f :send, :value [[:send 0 1] [:send 0 3]]}
{:type :invoke, :process 1, :f :send, :value [[:send 0 2]]}
{:type :ok, :process 1, :f :send, :value [[:send 0 [1 2]]]}
{:type :ok, :process 0, :f :send, :value [[:send 0 [0 1]] [:send 0 [2 3]]]}
{:type :invoke, :process 2, :f :assign, :value [0], :seek-to-beginning? true}
{:type :ok, :process 2, :f :assign, :value [0], :seek-to-beginning? true}
{:type :invoke, :process 2, :f :poll, :value [[:poll]]}
{:type :ok, :process 2, :f :poll, :value [[:poll {0 [[0 1] [1 2] [2 3]]}]]}`
	for _, c := range []struct {
		name, history       string
		status              int
		expectedText, kinds string
	}{
		{"lost", lost, exitViolated, "  line 5: producer sent record 2", "lost-write vanished-record"},
		{"aborted read", readSampleHistory(t, "aborted-read.edn"), exitViolated, "violated:  atomic", "g1a"},
		{"valid", strings.Replace(lost, `"offset": 1, "outcome": "ok"`, `"outcome": "failed"`, 1), exitOK, "OK: 3 sends and 1 read", ""},
		{"tolerated", interleaved, exitOK, "no better: 1 g0, 1 int-send-skip", "g0 int-send-skip"},
		{"not read to the end", strings.Replace(lost, `"log-end", "topic": "orders"`, `"log-end", "topic": "other"`, 1), exitUndecided, "undecided: no-loss", ""},
		{"empty", "", exitBadInput, "history: line 1: the history is empty", ""},
		{"truncated", lost[:len(lost)/2], exitUndecided, "incomplete: the file ends before line 5 is complete.", ""},
		{"pending poll", interleaved[:strings.LastIndex(interleaved, "\n")], exitUndecided, "invoked on line 7 is still pending", "g0 int-send-skip"},
		{"live is not checked", interleaved, exitOK, "unchecked: live", "g0 int-send-skip"},
		{"another workload", "{:type :invoke, :process 0, :f :cas, :value [1 2]}", exitBadInput, "line 1: :f :cas is not of the Kafka workload", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			status, output := checkHistory(t, c.history)
			if status != c.status || !strings.Contains(output, c.expectedText) {
				t.Errorf("status %d, expected %d and %q in:\n%s", status, c.status, c.expectedText, output)
			}
			status, output = checkHistory(t, c.history, "--json")
			if status != c.status {
				t.Errorf("status %d under --json, expected %d", status, c.status)
			}
			if status == exitBadInput {
				return
			}
			var report struct {
				Valid      bool
				Incomplete string
				Anomalies  []struct{ Kind string }
			}
			if err := json.Unmarshal([]byte(output), &report); err != nil {
				t.Fatal(err)
			}
			if (status == exitUndecided) && report.Incomplete == "" {
				t.Errorf("expected a cause in:\n%s", output)
			}
			var kinds []string
			for _, a := range report.Anomalies {
				kinds = append(kinds, a.Kind)
			}
			if report.Valid != (status == exitOK) || report.Anomalies == nil || strings.Join(kinds, " ") != c.kinds {
				t.Errorf("expected the kinds %q in:\n%s", c.kinds, output)
			}
		})
	}
}

func TestCheckReadsStandardInput(t *testing.T) {
	cmd := newCheckCommand()
	cmd.SetIn(strings.NewReader(readSampleHistory(t, "lost-write.jsonl")))
	file, err := loadHistory(cmd, "-")
	if err != nil || len(file.History.Ops) != 4 {
		t.Errorf("got %+v and error %v, expected a history of 4 operations", file, err)
	}
}

func TestCheckOutputMatchesDocs(t *testing.T) {
	_, output := checkHistory(t, readSampleHistory(t, "lost-write.jsonl"))
	manual, err := os.ReadFile("../../docs/history-format.md")
	if err != nil || !strings.Contains(strings.ReplaceAll(string(manual), "\r\n", "\n"), output) {
		t.Errorf("docs/history-format.md does not contain this output (error %v):\n%s", err, output)
	}
}
