package sweep

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeTestFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func loadSweep(t *testing.T, nameOrPath string) *Sweep {
	t.Helper()
	s, err := Load(nameOrPath)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const sampleSweep = `format: 1
scenario: produce
settings: {workload.records: 20}
runs: 40
x: {key: producer.acks, values: [0, 1, all]}
measure: [lost, ack-latency]
`

func TestFileSweepMatchesGoSweep(t *testing.T) {
	expected := formatCSV(t, runSweep(t, newSmallSweep(Lost, AckLatency), Options{}))
	dir := t.TempDir()
	writeTestFile(t, dir, "mine.yaml", "protocol: produce\nsettings: {topic.replication.factor: 3, broker.min.insync.replicas: 2, consumer.isolation.level: read_committed}")
	for name, text := range map[string]string{
		"clean":        sampleSweep,
		"from Windows": "\uFEFF# a comment\r\n\r\n" + strings.ReplaceAll(strings.Replace(strings.ToUpper(sampleSweep), "ALL", "all", 1), "\n", "\r\n"),
		"own scenario": strings.Replace(sampleSweep, "produce\n", "mine.yaml\n", 1),
	} {
		actual := formatCSV(t, runSweep(t, loadSweep(t, writeTestFile(t, dir, "sweep.yaml", text)), Options{}))
		if actual != expected {
			t.Errorf("%s: got\n%sexpected\n%s", name, actual, expected)
		}
	}
}

func TestGridOverridesAreIsolated(t *testing.T) {
	s := loadSweep(t, writeTestFile(t, t.TempDir(), "sweep.yaml", sampleSweep+"grids:\n- settings: {workload.keys: 1}\n  runs: 2\n- about: plain\n"))
	first, second := s.Grids[0], s.Grids[1]
	if len(first.Settings) != 2 || first.Runs != 2 || len(second.Settings) != 1 || second.Runs != 40 {
		t.Errorf("expected the overrides in only the first grid, got %+v and %+v", first, second)
	}
}

func TestErrorsHaveFileAndLine(t *testing.T) {
	for _, c := range []struct{ old, replacement, expected string }{
		{"format: 1", "format: 2", `:1: unsupported format "2"`},
		{"produce\n", "produse\n", "the nearest is produce"},
		{"scenario: produce\n", "", "scenario is missing"},
		{"records: 20", "record: 20", `:3: at "0": workload.record`},
		{"runs: 40", "runs: 0", ":4: runs must be"},
		{"runs: 40", "runs: 2000000", ":4: runs must be"},
		{"runs: 40", "run: 40", `:4: unknown key "run"`},
		{"1, all", "1,\n  some", `:6: at "some": producer.acks`},
		{"1, all", "1, 1", `:5: duplicate axis label "1"`},
		{"all]", "all], scale: linear", `:5: a linear scale requires numbers or durations, got "all"`},
		{", all]", "], scale: log", `:5: a log scale requires values above 0`},
		{"key: producer.acks, ", "", ":5: values requires key"},
		{"[0, 1, all]", "[]", ":5: an axis requires"},
		{"x:", "series:", "x requires 1 to 100 values"},
		{"lost,", "loss,", `:6: unknown measure "loss"`},
		{"measure:", "#", "expected at least 1 measure"},
		{"ack-latency]", "ack-latency]\ny: {title: T}", ":7: y.title requires"},
		{"ack-latency]", "mean:no-such-note]", "mean:no-such-note has no value in any run"},
		{"ack-latency]", "sum:no-such-note]", "sum:no-such-note has no value in any run"},
		{"runs: 40", "for: 1s", "for=1s requires a schedule"},
		{"runs: 40", "jitter: 1s", "jitter=1s requires a schedule"},
		{"runs: 40", "fixed: true", "produce has no fix"},
		{"runs: 40", "schedule: [{kind: crash, target: broker-9}]", `there is no node "broker-9"`},
		{"runs: 40", "runs: 2\nschedule: [{kind: crash, target: sender, on: {event: EndTxn}}]", "fired in none of the 2 runs"},
		{"runs: 40", "schedule: [{kind: crash, target: sender, on: {event: Prodce}}]", `unknown event "Prodce"; the nearest is Produce`},
		{"[lost, ack-latency]", "[violated, torn]\ngrids: [{scenario: consume}]", `:7: at "0": measure torn requires atomic`},
	} {
		path := writeTestFile(t, t.TempDir(), "sweep.yaml", strings.Replace(sampleSweep, c.old, c.replacement, 1))
		s, err := Load(path)
		if err == nil {
			_, err = s.Run(t.Context(), Options{})
		}
		if err == nil || !strings.Contains(err.Error(), c.expected) || !strings.HasPrefix(err.Error(), path+":") {
			t.Errorf("with %q: got %v, expected %q", c.replacement, err, c.expected)
		}
	}
}

func TestDocumentedSweepFindsDuplicates(t *testing.T) {
	manual, err := os.ReadFile("../../docs/experiments.md")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(manual), "```yaml\n")
	text, _, _ = strings.Cut(text, "```")
	rows := runSweep(t, loadSweep(t, writeTestFile(t, t.TempDir(), "sweep.yaml", text+"runs: 10")), Options{}).Rows
	if short, long := rows[len(rows)/2], rows[len(rows)-1]; short.Value != 0 || long.Value == 0 {
		t.Errorf("expected duplicates only after the longer pause; for=%s gave %v and for=%s gave %v", short.X, short.Value, long.X, long.Value)
	}
}
