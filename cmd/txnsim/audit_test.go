package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
)

const producerDefects = "forgotten-isr-expansion,stale-follower-offset,first-batch-overtaken,restart-forgets-batches,expiry-renumbers-batches,deposed-leader-renumbers"

// runAudit runs txnsim audit on a file in the audit package's testdata.
func runAudit(t *testing.T, name string, flags ...string) (status int, stdout, stderr string) {
	var out, errorOutput strings.Builder
	args := append([]string{"audit", "../../audit/testdata/" + name, "--runs", "30", "--out", t.TempDir()}, flags...)
	status = executeCommandLine(t.Context(), args, &out, &errorOutput)
	return status, out.String(), errorOutput.String()
}

func TestAuditExitStatusAndOutput(t *testing.T) {
	for _, c := range []struct {
		file, flags  string
		status       int
		expectedText string
	}{
		{"java/producer.properties", "", exitViolated, "--accept " + producerDefects + "\n"},
		{"java/producer.properties", "--accept " + producerDefects, exitOK, "none found in 30 runs"},
		{"java/producer.properties", "--accept " + producerDefects + ",none", exitViolated, "KAFKA-15591"},
		{"java/producer.properties", "--accept late-end-tx", exitBadInput, "the nearest is late-end-txn"},
		{"java/producer.properties", "--set kafka.client=sarama", exitBadInput, "use --client"},
		{"librdkafka/producer.conf", "--expect no-duplicates", exitViolated, "fix: enable.idempotence=true  (add to "},
		{"librdkafka/producer.conf", "--expect no-duplicates --set producer.enable.idempotence=true --accept " + producerDefects, exitOK, "Set by --set"},
		{"spring/producer/application.yml", "--expect ordered", exitViolated, "fix: spring.kafka.producer.acks: all"},
		{"compose/cluster/compose.yaml", "--expect ordered", exitViolated, "fix: SPRING_KAFKA_PRODUCER_PROPERTIES_ENABLE_IDEMPOTENCE=true"},
		{"go/producer.env", "--expect ordered --client sarama", exitViolated, "Net.MaxOpenRequests = 1"},
		{"java/fast-producer.properties", "--client franz-go", exitBadInput, "fast-producer.properties:3: acks: franz-go rejects"},
		{"java/producer.properties", "--expect lossless", exitBadInput, "unknown guarantee"},
		{"java/producer.properties", "--runs 0", exitBadInput, "--runs must be"},
		{"deployed/kubernetes/broker.yaml", "--expect no-loss --stories --runs 2", exitViolated, "\nno-loss ("},
		{"java/producer.properties", "--command-config admin.properties", exitBadInput, "needs --bootstrap-server"},
		{"deployed/log/service.log", "--select payments", exitBadInput, "matches none of the clients"},
		{"absent.properties", "", exitBadInput, "absent.properties"},
	} {
		status, stdout, stderr := runAudit(t, c.file, strings.Fields(c.flags)...)
		isStdoutConsistent := (status == exitBadInput) == (stdout == "")
		if status != c.status || !strings.Contains(stdout+stderr, c.expectedText) || !isStdoutConsistent {
			t.Errorf("%s %s: status %d, expected %d and %q:\n%s%s", c.file, c.flags, status, c.status, c.expectedText, stdout, stderr)
		}
	}
}

func TestAuditReplayCommandHandlesDirectoryWithLeadingDash(t *testing.T) {
	t.Chdir(t.TempDir())
	err := os.WriteFile("producer.properties", []byte("acks=all\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	var output, errorOutput strings.Builder
	executeCommandLine(t.Context(), []string{"audit", "producer.properties", "--expect", "ordered", "--runs", "5", "--out=-d"}, &output, &errorOutput)
	_, rest, _ := strings.Cut(output.String(), "  txnsim ")
	command, _, _ := strings.Cut(rest, "\n")
	output.Reset()
	status := executeCommandLine(t.Context(), strings.Fields(command), &output, &errorOutput)
	if status != exitViolated || !strings.Contains(output.String(), "first-batch-overtaken") {
		t.Errorf("%q: got status %d, expected a first-batch-overtaken violation:\n%s%s", command, status, &output, &errorOutput)
	}
}

func TestAuditJSONHasVerdictsAndSettingSources(t *testing.T) {
	_, stdout, _ := runAudit(t, "java/retrying-producer.properties", "--json", "--expect", "no-loss,no-duplicates", "--accept", "forgotten-isr-expansion,stale-follower-offset")
	var r struct {
		Verdict, Digest string
		Runs            int
		Guarantees      map[string]string
		Anomalies       []struct{ Kind string }
		Counterexample  struct{ File string }
		Stats           struct{ Events int }
		Settings        map[string]struct{ Value, Source string }
	}
	if err := json.Unmarshal([]byte(stdout), &r); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(r.Counterexample.File); err != nil {
		t.Error(err)
	}
	retries := r.Settings["producer.retries"]
	hasVerdicts := r.Verdict == "violated" && r.Guarantees["no-loss"] == "ok" && r.Guarantees["no-duplicates"] == "violated"
	if !hasVerdicts || r.Anomalies[0].Kind != "duplicate" {
		t.Errorf("expected a duplicate that violates only no-duplicates:\n%s", stdout)
	}
	if r.Digest == "" || r.Runs < 30 || r.Stats.Events == 0 {
		t.Errorf("expected a digest, at least 30 runs and a non-zero event count:\n%s", stdout)
	}
	if retries.Value != "10" || !strings.HasSuffix(retries.Source, "retrying-producer.properties:4") {
		t.Errorf("got producer.retries %+v, expected 10 from line 4", retries)
	}
}

func TestAuditReadsServedCluster(t *testing.T) {
	file := writeServedScenario(t, "settings: {kafka.version: 4.2.0, kafka.fix.transaction-v2: false, topic.replication.factor: 2, topic.min.insync.replicas: 1}\n")
	ctx, cancel := context.WithCancel(t.Context())
	stdout, stdoutWriter := io.Pipe()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer stdoutWriter.Close()
		executeCommandLine(ctx, []string{"serve", file, "--listen", ":0", "--topic", "orders"}, stdoutWriter, io.Discard)
	}()
	defer func() {
		cancel()
		<-stopped
	}()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	servers := strings.TrimPrefix(strings.TrimSpace(line), "bootstrap.servers=")
	for topic, expectedTexts := range map[string][]string{
		"orders": {"Kafka 4.2.0.", "cluster.brokers=3", "topic.replication.factor=2", "topic.min.insync.replicas=1", "kafka.fix.transaction-v2=false", "Reported by 127.0.0.1:"},
		"order":  {`no topic "order"`, `the nearest is "orders"`},
	} {
		var output strings.Builder
		args := []string{"audit", "--bootstrap-server", servers, "--topic", topic, "--runs", "1", "--set", "faults=none", "--out", t.TempDir()}
		executeCommandLine(t.Context(), args, &output, &output)
		for _, expected := range expectedTexts {
			if !strings.Contains(strings.Join(strings.Fields(output.String()), " "), expected) {
				t.Errorf("--topic %s: expected %q in:\n%s", topic, expected, &output)
			}
		}
	}
}
