package conformance

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// stubCluster responds to InitProducerId from a list of error codes, repeating the
// last, and disconnects on every other request. Its clock is virtual.
type stubCluster struct {
	Cluster
	codes []int16
	now   time.Time
}

func (c *stubCluster) Now() time.Time        { return c.now }
func (c *stubCluster) Sleep(d time.Duration) { c.now = c.now.Add(d) }

func (c *stubCluster) Send(_ int32, req kmsg.Request) Reply {
	return func(time.Duration) (kmsg.Response, error) {
		if req.Key() != kmsg.InitProducerID.Int16() {
			return nil, io.EOF
		}
		resp := &kmsg.InitProducerIDResponse{ErrorCode: c.codes[0], ProducerID: 4000 + int64(len(c.codes))}
		c.codes = c.codes[min(1, len(c.codes)-1):]
		return resp, nil
	}
}

func TestReplayRetriesLoadErrorsAndAliasesIDs(t *testing.T) {
	expected := Transcript{Script{"s", []string{"init i idempotent", "init i", "read t/0 at=1"}},
		[]string{"ok pid=i epoch=0", "ok pid=i' epoch=0", "disconnected"}}
	if err := Replay(&stubCluster{codes: []int16{kerr.CoordinatorLoadInProgress.Code, 0, 0}}, v2, expected); err != nil {
		t.Error(err)
	}
}

func TestReplayReportsFirstDifference(t *testing.T) {
	expected := Transcript{Script{"s", []string{"init i idempotent", "init i", "init i"}},
		[]string{"ok pid=i epoch=0", "ok pid=i' epoch=0", "ok pid=i'' epoch=0"}}
	err := Replay(&stubCluster{codes: []int16{0, kerr.ProducerFenced.Code}}, v2, expected)
	difference, ok := errors.AsType[*Difference](err)
	if !ok || difference.Step != 1 || !strings.HasSuffix(err.Error(), "init i\n    expected: ok pid=i' epoch=0\n    actual:   PRODUCER_FENCED") {
		t.Errorf("error = %v, expected a Difference at step index 1 with PRODUCER_FENCED", err)
	}
}

func TestRunRejectsInvalidSteps(t *testing.T) {
	for line, expected := range map[string]string{
		"init i idempotent bmup":  `unexpected argument "bmup"`,
		"produce - t/x a":         `"x" is not a 32-bit integer`,
		"produce - t/0 a at=4":    "broker id 4 is outside [1, 3]",
		"produce - t/0 a pid=q":   "pid=q: unknown producer",
		"read":                    "a positional argument is missing",
		"read t/0 from=1 from=2":  "duplicate option from=",
		"sleep soon":              `"soon" is not a duration`,
		"heartbeat a":             "a has not joined a group",
		"release late":            "late is not held",
		"await reply":             "reply is not in flight",
		"hold late sleep 1s":      `"sleep" is not a request`,
		"stop 9":                  "broker id 9 is outside [1, 3]",
		"read t/0":                "timed out after 1m30s waiting for a broker",
		"init p":                  "timed out after 1m30s waiting for a coordinator",
		"topic t replicas=1,,2/3": `"" is not a 32-bit integer`,
	} {
		_, err := RunScript(&stubCluster{codes: []int16{0}}, v2, Script{"s", []string{line}})
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", line, err, expected)
		}
	}
}
