package explain_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/explain"
	"github.com/txnsim/txnsim/sim"
)

// This test checks rendered stories. It replays saved counterexamples, so that a change to the search does not change its inputs.
func TestRenderedStoriesShowCauseAndEffect(t *testing.T) {
	for failure, expected := range map[string]struct{ inOrder, excluded []string }{
		"acks-one-failover": {
			[]string{"appends record", "acknowledged", "makes broker-. leader|finds that its copy", "without record"},
			[]string{"polls", "no answer to Fetch"},
		},
		"retry-duplicates": {[]string{"sends record", "appends record", "appends record"}, nil},
		"abort-without-rewind": {
			[]string{"polls record", "made from record", "asks to abort", `\(past record \d+\)`},
			[]string{"to input-.$", "acknowledged"},
		},
		"late-end-txn": {
			[]string{"asks to (commit|abort)", `handles the EndTxn.*meant for transaction \d+, but ends transaction \d+`, "marker for record"},
			[]string{"CONCURRENT_TRANSACTIONS"},
		},
		"hanging-transaction":  {[]string{"sends record", "abort", "appends record"}, nil},
		"zombie-offset-commit": {[]string{"polls record", "polls record", "made from record", "has committed"}, []string{"to input-.$"}},
	} {
		t.Run(failure, func(t *testing.T) {
			directory := "../../experiments/failures/testdata/format-1/"
			if failure == "abort-without-rewind" { // in that directory's run, no later commit passes the record
				directory = "testdata/"
			}
			file, err := txnsim.Load(directory + failure + ".yaml")
			if err != nil {
				t.Fatal(err)
			}
			report, err := file.Replay(file.Scenario)
			if err != nil || report.Counterexample == nil {
				t.Fatalf("expected a violation, got %v%v", report, err)
			}
			c := report.Counterexample
			remaining := c.Story
			for _, pattern := range expected.inOrder {
				i := slices.IndexFunc(remaining, newLineMatcher(pattern))
				if i < 0 {
					t.Fatalf("pattern %q is missing or out of order in\n%v", pattern, c)
				}
				remaining = remaining[i+1:]
			}
			for _, pattern := range expected.excluded {
				if slices.ContainsFunc(c.Story, newLineMatcher(pattern)) {
					t.Errorf("excluded pattern %q matches a line of\n%v", pattern, c)
				}
			}
			if faults := len(c.Result.Schedule.Faults); len(c.Story) > 14+faults {
				t.Errorf("the story has %d lines, expected at most %d:\n%v", len(c.Story), 14+faults, c)
			}
		})
	}
}

func newLineMatcher(pattern string) func(explain.Line) bool {
	re := regexp.MustCompile(pattern)
	return func(l explain.Line) bool { return re.MatchString(l.Text) }
}

// A partitioned broker cannot complete a controlled shutdown, so the restart ends after the partition despite its shorter duration.
func TestOverlappingFaultsHaveMatchingEndEntries(t *testing.T) {
	s, err := txnsim.New(txnsim.Builtin("produce"))
	if err != nil {
		t.Fatal(err)
	}
	result, err := s.Trace(txnsim.Schedule{Faults: []sim.Fault{
		{Kind: sim.Partition, Target: "broker-1", At: time.Second, For: 5 * time.Second},
		{Kind: sim.Restart, Target: "broker-1", At: 2 * time.Second, For: time.Second},
	}})
	if err != nil {
		t.Fatal(err)
	}
	var ends []string
	for _, e := range result.Trace.Entries {
		if e.Level == sim.Healed {
			ends = append(ends, fmt.Sprint(e.Fault, " ", e.Payload.(sim.FaultEnded).Fault.Kind))
		}
	}
	if expected := []string{"1 partition", "2 restart"}; !slices.Equal(ends, expected) {
		t.Errorf("got %q, expected %q", ends, expected)
	}
}
