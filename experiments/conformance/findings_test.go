package conformance

import (
	"slices"
	"strings"
	"testing"
)

// The docs and the audit rely on these responses, so a new recording that changes them must fail
// this test.
func TestRecordingsSupportDocumentedFindings(t *testing.T) {
	for _, test := range []struct{ target, suite, script, step, expectedSuffix string }{
		{"4.4.0", "libraries", "librdkafka-late-commit-tears-next-transaction", "abort q", "epoch=1"},
		{"4.4.0", "libraries", "librdkafka-late-commit-tears-next-transaction", "read t/0", "visible=[a b]"},
		{"4.4.0", "libraries", "librdkafka-late-commit-tears-next-transaction", "read t/1", "visible=[]"},
		{"4.4.0", "libraries", "sarama-late-commit-tears-next-transaction", "read t/0", "visible=[a b]"},
		{"4.4.0", "libraries", "sarama-late-commit-tears-next-transaction", "read t/1", "visible=[]"},
		{"4.4.0", "libraries", "sarama-offset-commit-without-member", "offset-fetch g t/0", "offset=7"},
		{"4.4.0-broker-min-isr", "min-isr", "broker-min-isr-is-ignored", "metadata t/0", "isr=[2]"},
		{"4.4.0-broker-min-isr", "min-isr", "broker-min-isr-is-ignored", "produce - t/0 a", "ok offset=0"},
		{"4.4.0-controller-min-isr", "min-isr", "controller-min-isr-applies", "produce - t/0 a", "NOT_ENOUGH_REPLICAS"},
	} {
		response := findRecordedResponse(t, test.target, test.suite, test.script, test.step)
		if !strings.HasSuffix(response, test.expectedSuffix) {
			t.Errorf("%s, %q: got %q, expected the suffix %q", test.script, test.step, response, test.expectedSuffix)
		}
	}
}

func findRecordedResponse(t *testing.T, targetName, suite, script, step string) string {
	t.Helper()
	targets := ListTargets()
	targetIndex := slices.IndexFunc(targets, func(target Target) bool { return target.Name == targetName })
	if targetIndex < 0 {
		t.Fatalf("target %s does not exist", targetName)
	}
	transcripts, err := LoadRecording(targets[targetIndex], suite)
	if err != nil {
		t.Fatal(err)
	}
	for _, transcript := range transcripts {
		stepIndex := slices.Index(transcript.Steps, step)
		if transcript.Name == script && stepIndex >= 0 {
			return transcript.Responses[stepIndex]
		}
	}
	t.Fatalf("%s/%s has no script %s with the step %q", targetName, suite, script, step)
	return ""
}
