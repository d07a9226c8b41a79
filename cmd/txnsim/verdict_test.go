package main

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
)

const safeProduce = `protocol: produce
settings:
  topic.replication.factor: 3
  broker.min.insync.replicas: 2
`

var verdictFiles = map[string]string{
	"one-broker.yaml": `format: 1
protocol: produce
settings: {cluster.brokers: 1, producer.request.timeout.ms: 1500, producer.delivery.timeout.ms: 4000, workload.records: 40,
  workload.partitions: 1, workload.producers: 1, faults: [partition, hold]}
expect: [no-duplicates]
`,
	"two-wipes.yaml": safeProduce + `schedule:
  - {kind: wipe, target: broker-2, at: 3s, for: 4s}
  - {kind: power-loss, target: broker-3, at: 3s, for: 4s}
`,
	"idle-trigger.yaml": safeProduce + "schedule: [{kind: crash, target: sender, on: {event: EndTxn}, for: 1s}]\n",
	"down-target.yaml":  safeProduce + "schedule: [{kind: crash, target: broker-1, at: 1s, for: 5s}, {kind: pause, target: broker-1, at: 2s, for: 1s}]\n",
	"misspelt.yaml":     safeProduce + "schedule: [{kind: crash, target: broker-1, for: 1s, until: {event: Fetsh}}]\n",
	"escape.yaml":       `name: "a\e[2J\nb"` + "\n" + safeProduce,
}

// runCommandWithFixtures runs a command in a directory that holds verdictFiles.
func runCommandWithFixtures(t *testing.T, command string) (status int, output string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range verdictFiles {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var b strings.Builder
	status = executeCommandLine(t.Context(), strings.Fields(command), &b, &b)
	return status, b.String()
}

func TestVerdictsReflectSimulatedWorkAndFaults(t *testing.T) {
	const fiveBrokers = " --set cluster.brokers=5 --set workload.partitions=5 --set faults=crash,restart"
	for _, c := range []struct {
		command string
		status  int
		phrases string
	}{
		// The release, the client and Kafka's defaults.
		{"run one-broker.yaml --runs 20000", exitViolated, "duplicate | expiry-renumbers-batches (KAFKA-14397) | max.in.flight | Kafka: * 4.4.0"},
		{"run one-broker.yaml --accept expiry-renumbers-batches,first-batch-overtaken", exitOK, "accepted: first-batch-overtaken, expiry-renumbers-batches"},
		{"run transactions --set kafka.version=4.4.0" + fiveBrokers, exitViolated, "skipped-marker (KAFKA-20734) | no release; merged for 4.3.3, 4.4.1"},
		{"run failures/skipped-marker --set kafka.version=4.4.1 --runs 300", exitOK, "4.4.1 (not released by * assumed"},
		{"run produce --set kafka.version=4.5", exitBadInput, "expected a release from 3.0 to 4.4"},
		{"run failures/late-end-txn --set kafka.version=4.2 --set kafka.client=librdkafka", exitViolated, "late-end-txn | no release, with the librdkafka client"},
		{"run transactions --accept none --runs 1 --json", exitOK, `"kafka_version": "4.2.2" | "accepted_defects": []`},
		{"run produce --accept late-markr", exitBadInput, "the nearest is late-marker"},
		{"run produce --set app.producer=careful --runs 1", exitOK, "producer sets | producer.max.in.flight.requests.per.connection=1"},
		{"run produce --set producer.acks=1 --set faults=none --runs 1", exitOK, "producer.acks=1 | producer.enable.idempotence=false"},
		{"run checkpoint-sink --set consumer.isolation.level=read_uncommitted", exitViolated, "VIOLATED atomic | reader-1"},
		{"run consume-transform-produce --set consumer.isolation.level=read_uncommitted", exitViolated, "VIOLATED atomic | reader-1"},

		// Workloads that did not complete.
		{"run transactions --set app.processing.ms=30000 --set workload.records=40 --set faults=none --runs 3", exitUndecided, "none of the 30 transactions committed"},
		{"run transactions --set app.processing.ms=30000 --set workload.records=41 --set workload.producers=1 --set app.abort.one.in=0 --runs 3", exitUndecided, "with no fault at all"},
		{"run transactions --set app.abort.one.in=1 --runs 3", exitUndecided, "transactions committed"},
		{"run produce --set producer.retries=0 --set faults=restart --expect no-loss --runs 30", exitOK, "sends not acknowledged; no-loss covers only acknowledged records"},
		{"run consume --set consumer.auto.offset.reset=latest --set faults=none --runs 5", exitOK, "skipped: * records written before"},
		{"run consume --set consumer.auto.offset.reset=latest --set faults=none --set workload.records=4 --runs 5", exitUndecided, "that group was not tested"},

		// Faults that were not injected.
		{"replay two-wipes.yaml --json", exitUndecided, "fault 2 (power-loss) did not fire: the fault budget"},
		{"replay two-wipes.yaml --set faults=harsh --expect live", exitOK, "2 faults fired"},
		{"replay idle-trigger.yaml", exitUndecided, `fault 1 (crash) did not fire: its trigger, occurrence 1 of "EndTxn"`},
		{"replay down-target.yaml", exitUndecided, "fault 2 (pause) did not fire: its target was not running"},
		{"replay misspelt.yaml", exitBadInput, `misspelt.yaml:5: unknown event "Fetsh"; the nearest is Fetch`},

		// Escaping of user-supplied text.
		{"run escape.yaml --runs 1", exitOK, `1 run of a\x1b[2J\nb (`},
		{"run failures/retry-duplicates --out=-d", exitViolated, "txnsim replay ./-d/"},
	} {
		t.Run(c.command, func(t *testing.T) {
			status, output := runCommandWithFixtures(t, c.command)
			missing := findFirstMissingPhrase(output, c.phrases)
			if status != c.status || missing != "" {
				t.Errorf("expected status %d and %q, got status %d:\n%s", c.status, missing, status, output)
			}
		})
	}
}

func TestOnlyKafkaDefectsAreAttributed(t *testing.T) {
	for command, expected := range map[string]string{
		"run failures/late-end-txn":                                 "late-end-txn",
		"run produce --set producer.acks=1 --accept none":           "",
		"run consume-transform-produce --set app.rewind=false":      "",
		"run outbox --set app.relay=cursor --set kafka.version=3.4": "",
	} {
		status, output := runCommandWithFixtures(t, command+" --json")
		var report struct {
			Accepted       []string `json:"accepted_defects"`
			Counterexample struct{ Defect string }
		}
		err := json.Unmarshal([]byte(output), &report)
		if err != nil || status != exitViolated {
			t.Fatalf("%s: status %d, %v:\n%s", command, status, err, output)
		}
		if report.Counterexample.Defect != expected || report.Accepted == nil || slices.Contains(report.Accepted, expected) {
			t.Errorf("%s: expected the defect %q:\n%s", command, expected, output)
		}
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, errors.New("no space left on device") }

func TestStdoutWriteFailureExitsWithError(t *testing.T) {
	var stderr strings.Builder
	status := executeCommandLine(t.Context(), []string{"run", "produce", "--runs", "1"}, failingWriter{}, &stderr)
	if status != exitBadInput || !strings.Contains(stderr.String(), "no space left on device") {
		t.Errorf("got status %d and %q, expected status 2 and the write error", status, &stderr)
	}
}
