package conformance

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestRecordingsMatchCurrentScripts(t *testing.T) {
	for _, target := range ListTargets() {
		suites, err := LoadSuites(target)
		if err != nil {
			t.Fatal(err)
		}
		recordings, err := LoadRecordings(target)
		if err != nil {
			t.Fatal(err)
		}
		names := map[string]bool{}
		for _, suite := range suites {
			if !slices.EqualFunc(suite.Scripts, recordings[suite.Name], func(s Script, r Transcript) bool { return reflect.DeepEqual(s, r.Script) }) {
				t.Errorf("%s is out of date: record it again", BuildRecordingPath(target, suite.Name))
			}
			for _, script := range suite.Scripts {
				if names[script.Name] {
					t.Errorf("duplicate script name %s: the scripts would share topics", script.Name)
				}
				names[script.Name] = true
			}
		}
		// An until= that timed out records the last response, which a replay would not detect.
		for _, transcripts := range recordings {
			for _, transcript := range transcripts {
				for i, line := range transcript.Steps {
					if until := parseStep(line).readOption("until"); until != "" && !slices.Contains(strings.Fields(transcript.Responses[i]), until) {
						t.Errorf("%s, %s: the until= condition of %q was not met", target.Name, transcript.Name, line)
					}
				}
			}
		}
	}
}

// KAFKA-17754: b and c are one transaction, which its producer aborted.
func TestLateCommitViolatesAtomicityOnlyUnderV1(t *testing.T) {
	for target, expected := range map[Target]string{v1: "visible=[a b]", v2: "visible=[a]"} {
		late, err := LoadRecording(target, "late")
		if err != nil {
			t.Fatal(err)
		}
		torn := late[slices.IndexFunc(late, func(t Transcript) bool { return t.Name == "late-commit-tears-next-transaction" })]
		reads := torn.Responses[len(torn.Responses)-2:]
		if !strings.HasSuffix(reads[0], expected) || !strings.HasSuffix(reads[1], "visible=[]") {
			t.Errorf("%s: expected the last two reads to end in %s and visible=[]\n%v", target.Name, expected, torn)
		}
	}
}

func TestSequencesCoverErrorCodes(t *testing.T) {
	for _, target := range []Target{v1, v2} {
		sequences, err := LoadRecording(target, Generated)
		if err != nil || len(sequences) < 1000 {
			t.Fatalf("%s: sequence count = %d, error = %v; expected at least 1000 and nil", target.Name, len(sequences), err)
		}
		counts := map[string]int{}
		for _, sequence := range sequences {
			for _, response := range sequence.Responses {
				code, _, _ := strings.Cut(response, " ")
				counts[code]++
			}
		}
		for _, code := range []string{"ok", "PRODUCER_FENCED", "INVALID_PRODUCER_EPOCH", "OUT_OF_ORDER_SEQUENCE_NUMBER", "INVALID_TXN_STATE",
			"INVALID_PRODUCER_ID_MAPPING", "CONCURRENT_TRANSACTIONS", "TRANSACTION_ABORTABLE", "UNSTABLE_OFFSET_COMMIT"} {
			if counts[code] < 100 {
				t.Errorf("%s: count of %s = %d, expected at least 100", target.Name, code, counts[code])
			}
		}
	}
}

func TestEditedRecordingIsRejected(t *testing.T) {
	expected := []Transcript{
		{Script{"a", []string{"init p", "sleep 1s"}}, []string{"ok pid=p epoch=0", ""}},
		{Script{"b", []string{"commit p"}}, []string{"INVALID_TXN_STATE"}},
	}
	read := func(target Target, suite string, edit func([]byte) []byte) ([]Transcript, error) {
		data, err := EncodeRecording(v2, suite, expected)
		if err != nil {
			t.Fatal(err)
		}
		return ReadRecording(fstest.MapFS{BuildRecordingPath(target, suite): {Data: edit(data)}}, target, suite)
	}
	replace := func(from, to string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(from), []byte(to)) }
	}
	for suite, edit := range map[string]func([]byte) []byte{"plain": bytes.Clone, Generated: bytes.Clone, "crlf": replace("\n", "\r\n")} {
		if actual, err := read(v2, suite, edit); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: transcripts = %v, error = %v; expected %v", suite, actual, err, expected)
		}
	}
	if _, err := read(v2, "plain", replace("epoch=0", "epoch=1")); err == nil {
		t.Error("error = nil for an edited recording, expected a checksum mismatch")
	}
	if _, err := read(v1, "plain", bytes.Clone); err == nil {
		t.Error("error = nil for another release's recording, expected a header mismatch")
	}
}
