package conformance

import (
	"fmt"
)

// A Difference is the first step at which a cluster's response differs from a transcript.
type Difference struct {
	Expected Transcript
	// Step indexes Expected's steps.
	Step   int
	Actual string
}

// Error returns the transcript up to the difference, then both responses.
func (d *Difference) Error() string {
	commonPrefix := Transcript{Script: d.Expected.Script, Responses: d.Expected.Responses[:d.Step]}
	return fmt.Sprintf("step %d differs\n%v%s\n    expected: %s\n    actual:   %s",
		d.Step+1, commonPrefix, d.Expected.Steps[d.Step], d.Expected.Responses[d.Step], d.Actual)
}

// Replay runs a transcript's steps on a cluster, and returns a *[Difference] at the first one that
// fails or has a different response.
func Replay(c Cluster, target Target, expected Transcript) error {
	r := newRunner(c, target, expected.Name)
	for i, line := range expected.Steps {
		actual, err := r.executeStep(line)
		if err != nil {
			actual = "failed: " + err.Error()
		}
		if actual != expected.Responses[i] {
			return &Difference{Expected: expected, Step: i, Actual: actual}
		}
	}
	return nil
}
