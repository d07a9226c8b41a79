package timeline_test

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
)

// extractParagraph returns the text of the page's first paragraph of a class, or "".
func extractParagraph(timeline *txnsim.Timeline, class string) string {
	match := regexp.MustCompile(`<p class="` + class + `">.*`).FindString(captureOutput(timeline.WriteHTML))
	return html.UnescapeString(regexp.MustCompile(`<.*?>`).ReplaceAllString(match, ""))
}

func TestDivergenceIsWhereOutcomesDiffer(t *testing.T) {
	for name, expected := range map[string][2]string{
		"acks-one-failover":   {"producer-1 has record 30 acknowledged", "producer-1 will retry record 30"},
		"late-end-txn":        {"broker-2 refuses record 35", "broker-2 appends record 35"},
		"outbox-cursor-skips": {"no such event for record 61", "relay-1 reads record 61"},
		"auto-commit-ahead":   {"no such event for record 1", `\S+ processes record 1`},
		"retry-reorders":      {`\S+ appends record`, `\S+ appends record`},
		"lost-offset-commit":  {`.*(offset|VIOLATED)`, `\S+ gets NOT_COORDINATOR`},
	} {
		c := loadCounterexample(t, name)
		timelines := [2]*txnsim.Timeline{requireValue(c.Timeline()), replayTimeline(c.Scenario.Fixed(), c.Result.Schedule)}
		for first := range 2 {
			pattern := "First run: " + expected[first] + ".* Second run: " + expected[1-first]
			if got := extractParagraph(timelines[first].Beside(timelines[1-first]), "comparison"); !regexp.MustCompile(pattern).MatchString(got) {
				t.Errorf("%s: pattern %q does not match %q", name, pattern, got)
			}
		}
	}
}

func decodePackedJSON[T any](t *testing.T, packed string) (value T) {
	t.Helper()
	reader := requireValue(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed))))
	if err := json.NewDecoder(reader).Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

// A second producer renumbers the records of the first, and more partitions redistribute them.
func TestComparedRunFollowsRenumberedRecord(t *testing.T) {
	c := loadCounterexample(t, "acks-one-failover")
	changed := c.Scenario.Fixed().With(txnsim.Settings{"workload.producers": "2", "workload.partitions": "3", "workload.records": "80"})
	report := requireValue(requireValue(txnsim.New(changed)).Replay(c.Result.Schedule))
	var sends []string
	for _, e := range report.Replayed.Trace.Entries {
		if e.Node == "producer-1" && strings.HasPrefix(e.Text, "sends record") {
			sends = append(sends, e.Text)
		}
	}
	send := sends[29] // the lost record 30 is producer-1's 30th
	record, partition := strings.Fields(send)[2], strings.Fields(send)[4]
	if record == "30" || partition == "events-0" {
		t.Fatalf("producer-1 %s, but the test requires another record id and partition", send)
	}

	compared := requireValue(c.Timeline()).Beside(requireValue(report.Timeline()))
	if got, expected := extractParagraph(compared, "counterparts"), "The other run's record 30 is record "+record+" here."; got != expected {
		t.Errorf("note = %q, expected %q", got, expected)
	}
	var data struct {
		Runs []struct {
			State string
			Story struct{ Steps string }
		}
	}
	if err := json.Unmarshal([]byte(captureOutput(compared.WriteJSON)), &data); err != nil {
		t.Fatal(err)
	}
	type step struct{ Text string }
	if steps := decodePackedJSON[[]step](t, data.Runs[1].Story.Steps); !slices.Contains(steps, step{"producer-1 " + send}) {
		t.Errorf("the second story lacks %q: %v", send, steps)
	}
	type series struct {
		Key   string
		Focus bool
	}
	for _, s := range decodePackedJSON[struct{ Series []series }](t, data.Runs[1].State).Series {
		if expected := s.Key == "partition "+partition; s.Focus != expected {
			t.Errorf("series %s: Focus = %t, expected %t", s.Key, s.Focus, expected)
		}
	}
}

func TestPageNamesFix(t *testing.T) {
	lateEndTxn, appliedFix := loadCounterexample(t, "late-end-txn"), loadCounterexample(t, "acks-one-failover")
	appliedFix.Scenario.Fix = txnsim.Settings{"producer.acks": "1"}
	for expected, c := range map[string]*txnsim.Counterexample{
		"The fix is kafka.version=4.2. This is Kafka's defect late-end-txn (KAFKA-17754).": lateEndTxn,
		"The scenario names no fix.": appliedFix,
	} {
		if got := extractParagraph(requireValue(c.Timeline()), "fix"); !strings.HasPrefix(got, expected) {
			t.Errorf("fix = %q, expected the prefix %q", got, expected)
		}
	}
}
