package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func writeServedScenario(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "served.yaml")
	if err := os.WriteFile(path, []byte("format: 1\nprotocol: produce\n"+text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestServeInjectsScheduledFaults(t *testing.T) {
	file := writeServedScenario(t, `settings: {topic.replication.factor: 3, broker.broker.session.timeout.ms: 300, broker.broker.heartbeat.interval.ms: 50}
schedule:
  - {kind: crash, target: receiver, on: {event: Produce}, for: 1h}
  - {kind: pause, target: billing, at: 1h, for: 1s}
`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	stdout, stdoutWriter := io.Pipe()
	var stderr strings.Builder
	status := make(chan int, 1)
	go func() {
		defer stdoutWriter.Close()
		status <- executeCommandLine(ctx, []string{"serve", file, "--listen", ":0", "--topic", "orders"}, stdoutWriter, &stderr)
	}()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	seeds, ok := strings.CutPrefix(strings.TrimSpace(line), "bootstrap.servers=")
	if !ok || strings.Count(seeds, "127.0.0.1:") != 3 {
		t.Fatalf("got %q, expected bootstrap.servers with 3 loopback addresses", line)
	}

	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(seeds, ",")...), kgo.DefaultProduceTopic("orders"), kgo.MetadataMinAge(50*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	r, err := client.ProduceSync(ctx, kgo.StringRecord("a")).First()
	if err != nil || r.Offset != 0 {
		t.Errorf("got the record %v and error %v, expected offset 0", r, err)
	}
	create := kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{
		Topic: "flushed", NumPartitions: 1, ReplicationFactor: -1, Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "flush.ms"}},
	}}}
	if _, err := create.RequestWith(ctx, client); err != nil {
		t.Error(err)
	}
	cancel()
	if <-status != exitOK {
		t.Error("expected exit status 0 from an interrupted server")
	}
	for _, expected := range []string{"crashes", "leader of orders-0", `names "billing"`, `sets "flush.ms"`, "Fault 2 (pause) never fired"} {
		if !strings.Contains(stderr.String(), expected) {
			t.Errorf("expected %q in the log:\n%s", expected, &stderr)
		}
	}
}

func TestServeRejectsInvalidArguments(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel() // so that serve returns if it wrongly accepts the arguments
	for expected, args := range map[string][]string{
		"not a HOST:PORT":        {"--listen", "9092"},
		"is a client setting":    {"--set", "producer.acks=1"},
		"expected NAME or NAME:": {"--topic", "orders:many"},
		"INVALID_PARTITIONS":     {"--topic", "orders:0"},
		"served.yaml:4":          {writeServedScenario(t, "settings:\n  cluster.brokers: none\n")},
		"fault 1: node broker-4": {writeServedScenario(t, "schedule: [{kind: crash, target: broker-4}]")},
	} {
		var stderr strings.Builder
		status := executeCommandLine(ctx, append([]string{"serve", "--listen", ":0"}, args...), io.Discard, &stderr)
		if status != exitBadInput || !strings.Contains(stderr.String(), expected) {
			t.Errorf("%v: got status %d and %q, expected %q", args, status, &stderr, expected)
		}
	}
}

func TestServePrintsReleaseAndChangedFeatureFlags(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel() // the server returns after it has printed its start-up line
	for flags, expected := range map[string]string{
		"": "Kafka 4.4.0. ",
		"--set kafka.fix.leader-epoch-in-fetch=true":  "Kafka 4.4.0. ",
		"--set kafka.fix.leader-epoch-in-fetch=false": "Kafka 4.4.0 with kafka.fix.leader-epoch-in-fetch=false. ",
	} {
		status, _, stderr := runCommandLine(ctx, "serve --listen 127.0.0.1:0 "+flags)
		if status != exitOK || !strings.Contains(stderr, expected) {
			t.Errorf("flags %q: got status %d and stderr %q, expected status 0 and %q", flags, status, stderr, expected)
		}
	}
}
