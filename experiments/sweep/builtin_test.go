package sweep

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

// expectedRange bounds the estimate of one point. The text of docs/experiments.md depends on these bounds.
type expectedRange struct {
	panel              int
	series, x          string
	minValue, maxValue float64
}

var unbounded = math.Inf(1)

var expectedRanges = map[string][]expectedRange{
	"acks": {
		{1, "min.insync.replicas=2", "acks=1", 10, unbounded},
		{1, "min.insync.replicas=1", "acks=all", 0, 0},
		{2, "min.insync.replicas=1", "acks=all", 10, unbounded},
		{2, "min.insync.replicas=2", "acks=all", 0, 0},
		{2, "2, with unclean election", "acks=all", 10, unbounded},
		{3, "min.insync.replicas=2", "acks=1", 0.5, 1},
		{3, "min.insync.replicas=2", "acks=all", 1.2, 2},
	},
	"idempotence": {{1, "true", "1", 0, 0}, {1, "false", "1", 0.01, unbounded}, {2, "true", "5", 0, 0}, {2, "false", "1", 0, 0}, {2, "false", "5", 0.01, unbounded}},
	"commits": {
		{1, "", "commit before processing", 1, unbounded},
		{2, "", "commit before processing", 0, 0},
		{1, "", "commit after processing", 0, 0},
		{2, "", "commit after processing", 1, unbounded},
		{2, "", "offsets in the database", 0, 0},
		{3, "in poll, as Java does", "100", 0, 0},
		{3, "by a timer, as librdkafka does", "100", 0.5, unbounded},
		{4, "in poll, as Java does", "5000", 60, 180},
	},
	"transaction-size": {{1, "protocol v1", "1", 30, 50}, {1, "protocol v2 (KIP-890)", "1000", 980, 1000}, {2, "protocol v2 (KIP-890)", "1000", 500, 520}},
	"coordinator-crash": {
		{1, "two-phase commit: coordinator", "120s", 120, 122},
		{1, "saga: a step", "120s", 0, 0.1},
		{1, "Kafka: coordinator", "120s", 6, 12},
		{1, "Kafka: producer", "120s", 55, 71},
		{1, "KIP-939: producer", "120s", 115, 122},
		{2, "saga: a step", "120s", 40, 55},
	},
	"sink-outage": {{1, "5 minutes", "4.5m", 0, 0}, {1, "5 minutes", "5.5m", 10, unbounded}, {1, "no timeout (KIP-939, proposed)", "20m", 0, 0}},
	"dual-write":  {{1, "crashes", "dual write, Kafka first", 1, 100}, {1, "crashes", "outbox, flagged after", 0, 0}, {1, "crashes", "KIP-939 (proposed)", 0, 0}},
	"groups": {
		{1, "3", "16", 240, 301},
		{2, "eager", "4", 0, 0.2},
		{2, "cooperative", "4", 0.2, 1},
		{3, "eager", "4", 38, 46},
		{3, "cooperative", "4", 9, 13},
		{3, "KIP-848", "4", 9, 13},
		{3, "static", "4", 0, 1},
	},
	"versions": {
		{1, "", "3.5", 90, 100}, {1, "", "3.6", 0, 0},
		{2, "", "3.9", 90, 100}, {2, "", "4.0", 0, 0},
		{3, "", "3.9", 1, 100}, {3, "", "4.0", 0, 0},
		{4, "", "4.0", 1, 100}, {4, "", "4.1", 0, 0},
		{5, "", "4.1", 1, 100}, {5, "", "4.2", 0, 0},
		{6, "", "4.2", 0, 0}, {6, "", "4.3", 1, 100},
	},
	"commit-interval": {
		{1, "exactly_once_v2", "1000", 1300, 1700}, {1, "at_least_once", "1000", 10, 30},
		{3, "exactly_once_v2", "1000", 0, 0}, {3, "at_least_once", "1000", 50, unbounded},
	},
	"runs-to-find": {{1, "", "retry-duplicates", 1, 30}},
}

// selectPoint returns a copy of s that has only the point of c, with at most 100 runs.
func selectPoint(t *testing.T, s *Sweep, c expectedRange) *Sweep {
	t.Helper()
	panel := c.panel
	for _, g := range s.Grids {
		if panel > len(g.Measures) {
			panel -= len(g.Measures)
			continue
		}
		g.Measures = g.Measures[panel-1 : panel]
		g.Runs = min(g.Runs, 100)
		g.X.Values = slices.DeleteFunc(slices.Clone(g.X.Values), func(v Value) bool { return v.Label != c.x })
		g.Series.Values = slices.DeleteFunc(slices.Clone(g.Series.Values), func(v Value) bool { return v.Label != c.series })
		if c.series != "" && len(g.Series.Values) == 0 {
			break
		}
		return &Sweep{Name: s.Name, Seed: s.Seed, Grids: []Grid{g}}
	}
	t.Fatalf("%s has no point for %+v", s.Name, c)
	return nil
}

func TestBuiltinResultsAreInDocumentedRanges(t *testing.T) {
	manual, err := os.ReadFile("../../docs/experiments.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range Builtins() {
		t.Run(name, func(t *testing.T) {
			s := loadSweep(t, name)
			if _, err := s.buildPoints(); err != nil {
				t.Fatal(err)
			}
			if len(expectedRanges[name]) == 0 || !strings.Contains(string(manual), fmt.Sprintf("(figures/%s.svg)", name)) {
				t.Errorf("%s needs an entry in expectedRanges and a figure in docs/experiments.md", name)
			}
			for _, c := range expectedRanges[name] {
				actual := runSweep(t, selectPoint(t, s, c), Options{}).Rows[0].Value
				if !(actual >= c.minValue && actual <= c.maxValue) {
					t.Errorf("got %v, expected a value in %+v", actual, c)
				}
			}
		})
	}
}
