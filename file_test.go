package txnsim_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
)

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func replayFile(path string) (*txnsim.Report, error) {
	file, err := txnsim.Load(path)
	if err != nil {
		return nil, err
	}
	return file.Replay(file.Scenario)
}

const validScenario = `format: 1
protocol: produce
settings:
  topic.replication.factor: 3
  producer.acks: all
  faults: [crash, pause]
  workload.records: 20
expect: [exactly-once]
seed: 5
schedule:
  - {kind: crash, target: broker-1, at: 1s, for: 10s}
  - {kind: hold, on: {event: Produce, reply: true, nth: 2}, for: 31s}
`

func TestLoadAcceptsEditorVariants(t *testing.T) {
	expected, err := replayFile(writeFile(t, validScenario))
	if err != nil || expected.Stats.FaultsFired != 2 {
		t.Fatalf("expected 2 fired faults, got %v and error %v", expected, err)
	}
	for name, text := range map[string]string{
		"CRLF and a BOM": "\ufeff" + strings.ReplaceAll(validScenario, "\n", "\r\n"),
		"comments":       "# mine\n---\n\n" + strings.ReplaceAll(validScenario, "\n", "  # why\n\n"),
		"other case":     strings.NewReplacer("protocol: produce", "Protocol: Produce", "acks: all", "ACKS: ALL", "kind: crash", "Kind: CRASH", "exactly", "EXACTLY", "event: Produce", "event: produce").Replace(validScenario),
		"quoted":         strings.NewReplacer("factor: 3", `factor: "3"`, "all", "-1", "nth: 2", "nth: '2'", "[crash, pause]", "crash,pause").Replace(validScenario),
		"nested":         strings.Replace(validScenario, "producer.acks:", "producer:\n    acks:", 1),
		"no format":      strings.TrimPrefix(validScenario, "format: 1\n"),
	} {
		actual, err := replayFile(writeFile(t, text))
		if err != nil || actual.Digest != expected.Digest || !reflect.DeepEqual(actual.Guarantees, expected.Guarantees) {
			t.Errorf("%s: expected the digest and verdicts of the plain file, got %v and error %v", name, actual, err)
		}
	}
}

func TestLoadErrorsHaveLineNumbers(t *testing.T) {
	for _, c := range []struct{ old, new, expected string }{
		{"format: 1", "format: 3", `s.yaml:1: unsupported format "3"`},
		{"produce\n", "prodce\n", `s.yaml:2: unknown protocol "prodce"`},
		{"protocol: produce\n", "", `required key "protocol" is missing`},
		{"settings", "setings", `s.yaml:3: unknown key "setings"`},
		{"producer.acks", "producer.ack", "s.yaml:5: producer.ack: not a setting that txnsim models; the nearest is producer.acks"},
		{"acks: all", "acks: 2", "s.yaml:5: producer.acks: bad value"},
		{"acks: all", "acks: all\n  PRODUCER.acks: 1", `s.yaml:6: duplicate key "producer.acks"`},
		{"records: 20", "records: 99999999999", "s.yaml:7: workload.records"},
		{"exactly-once", "exactly-twice", "s.yaml:8: unknown guarantee"},
		{"broker-1", "broker-9", `s.yaml:11: there is no node "broker-9"`},
		{"for: 10s", "for: 10", `s.yaml:11: invalid value "10"`},
		{"kind: crash, target: broker-1", "kind: wipe, target: producer-1", `s.yaml:11: kind=wipe does not apply to target="producer-1"`},
		{"event: Produce", "event: Prodce", `s.yaml:12: unknown event "Prodce"; the nearest is Produce`},
		{"seed: 5", "accept: [late-markr]", `s.yaml:9: unknown defect "late-markr"; the nearest is late-marker`},
		{"nth: 2", "nht: 2", `s.yaml:12: unknown key "nht"`},
		{"seed: 5", "seed: 5\n---\nseed: 6", "s.yaml:11: a second document"},
		{"settings:", "settings: &a\n  more: *a", "an alias may refer only to a scalar"},
		{validScenario, "# nothing\n", "the file is empty"},
		{validScenario, strings.Repeat("#", 5<<20), "exceeds the limit"},
	} {
		_, err := replayFile(writeFile(t, strings.Replace(validScenario, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%.40q: expected %q, got %v", c.new, c.expected, err)
		}
	}
}

func TestSavedCounterexampleReplays(t *testing.T) {
	scenario := txnsim.Builtin("failures/acks-one-failover")
	scenario.Name = "../odd: name\n# x"
	c := newSimulator(t, scenario).Explore(t.Context(), txnsim.Options{}).Counterexample
	dir := t.TempDir()
	err := c.Save(dir)
	if err != nil || filepath.Dir(c.File) != dir {
		t.Fatalf("got the file %q and error %v, expected a file in %s", c.File, err, dir)
	}
	replayed, err := replayFile(c.File)
	if err != nil || replayed.Verdict != txnsim.Violated || replayed.Counterexample.String() != c.String() {
		t.Fatalf("got %v and error %v, expected\n%v", replayed, err, c)
	}
	file, _ := txnsim.Load(c.File)
	fixed, err := file.Replay(file.Scenario.Fixed())
	if err != nil || !strings.Contains(fixed.String(), "does not reproduce") {
		t.Errorf("expected the fix to remove the violation, got %v and error %v", fixed, err)
	}

	edited := c.File
	if err := os.WriteFile(edited, []byte("my notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	err = c.Save(dir)
	text, _ := os.ReadFile(edited)
	if err != nil || string(text) != "my notes" {
		t.Errorf("after a second Save (error %v), %s contains %q, expected the edit to be preserved", err, edited, text)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(validScenario)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := txnsim.Load(writeFile(t, text))
		if (file == nil) == (err == nil) {
			t.Errorf("Load returned file=%v and err=%v, expected exactly one to be nil", file, err)
		}
	})
}

func TestLoadOmitsUnmodelledKafkaSettings(t *testing.T) {
	file, err := txnsim.Load(writeFile(t, "protocol: produce\nsettings:\n  producer.acks:\u00a01\n  producer.compression.type: lz4\n"))
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(file.Scenario.Settings, txnsim.Settings{"producer.acks": "1"}) || len(file.NotModelled) != 1 {
		t.Errorf("got Settings=%v and NotModelled=%v, expected only producer.acks to be modelled", file.Scenario.Settings, file.NotModelled)
	}
}

func TestUnmodelledSettingsThatDiscardDataLeaveTheVerdictUndecided(t *testing.T) {
	for setting, isLossy := range map[string]bool{
		"topic.cleanup.policy: compact":          false,
		"broker.log.retention.bytes: 1024":       true,
		"broker.log.retention.bytes: -1":         false,
		"broker.log.retention.minutes: 1":        true,
		"broker.offsets.commit.required.acks: 1": true,
	} {
		file, err := txnsim.Load(writeFile(t, "protocol: produce\nsettings:\n  faults: none\n  "+setting+"\n"))
		if err != nil {
			t.Fatal(err)
		}
		simulator, err := txnsim.New(file.Scenario)
		if err != nil {
			t.Fatal(err)
		}
		report := simulator.Explore(t.Context(), txnsim.Options{Runs: 1})
		key, _, _ := strings.Cut(setting, ":")
		hasCause := strings.Contains(report.String(), key+" is not modelled")
		if (report.Verdict == txnsim.Unknown) != isLossy || hasCause != isLossy {
			t.Errorf("%s: expected undecided = %v, got:\n%v", setting, isLossy, report)
		}
	}
}

func TestLoadMigratesOnlyFormat1FilesWithASchedule(t *testing.T) {
	const schedule = "schedule: [{kind: pause, target: broker-1, for: 1s}]\n"
	for text, isMigrated := range map[string]bool{
		"format: 1\n" + schedule: true,
		schedule:                 true, // the default format is 1
		"format: 1\n":            false,
		"format: 2\n" + schedule: false,
	} {
		file, err := txnsim.Load(writeFile(t, text+"protocol: produce\n"))
		if err != nil {
			t.Fatal(err)
		}
		settings := file.Scenario.Settings
		if isMigrated && settings["app.producer"] != "careful" {
			t.Errorf("%q: got settings %v, expected app.producer=careful", text, settings)
		}
		if !isMigrated && len(settings) > 0 {
			t.Errorf("%q: got settings %v, expected none", text, settings)
		}
	}
}
