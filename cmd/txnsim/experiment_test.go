package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExperimentResumesAndWritesSeededResults(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "scenario: produce\nruns: 5\nx: {key: producer.acks, values: [1, all]}\nmeasure: ack-latency\n"
	if err := os.WriteFile("mine.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	runSweep := func(ctx context.Context, expectedStatus int, expectedOutput string, args ...string) (csv string) {
		t.Helper()
		var output strings.Builder
		status := executeCommandLine(ctx, append([]string{"experiment", "--out", "out"}, args...), &output, &output)
		if status != expectedStatus || !strings.Contains(output.String(), expectedOutput) {
			t.Errorf("%q: status %d and\n%s\nexpected %d and %q", args, status, &output, expectedStatus, expectedOutput)
		}
		saved, _ := os.ReadFile("out/mine.csv")
		return string(saved)
	}
	canceledContext, cancel := context.WithCancel(t.Context())
	cancel()
	csv := runSweep(canceledContext, exitUndecided, "run the same command", "mine.yaml")
	if csv != "" {
		t.Errorf("expected no CSV from an interrupted sweep, got\n%s", csv)
	}
	first := runSweep(t.Context(), exitOK, "resuming from", "mine.yaml")
	files, _ := filepath.Glob("out/*")
	if filepath.ToSlash(strings.Join(files, " ")) != "out/mine.csv out/mine.png out/mine.svg" {
		t.Errorf("got the files %q, expected only the CSV, PNG and SVG", files)
	}
	repeated := runSweep(t.Context(), exitOK, "mine.svg", "mine.yaml")
	if repeated != first {
		t.Errorf("two sweeps with the same seed wrote different CSVs:\n%s\n%s", first, repeated)
	}
	reseeded := runSweep(t.Context(), exitOK, "mine.svg", "mine.yaml", "--seed", "2")
	if reseeded == first {
		t.Error("--seed 2 wrote the same CSV as the default seed, expected a different one")
	}
	runSweep(t.Context(), exitBadInput, "acks", "ack")
	runSweep(t.Context(), exitBadInput, "--workers", "mine.yaml", "--workers", "0")
}

func TestExperimentPrintsReleasesAndAcceptedDefects(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"default.yaml":   "protocol: produce\n",
		"accepting.yaml": "protocol: produce\naccept: [first-batch-overtaken]\n",
		"sweep.yaml": `runs: 1
measure: ack-latency
grids:
  - {scenario: accepting.yaml, x: {key: kafka.version, values: [4.2.2, 4.4]}}
  - {scenario: default.yaml, x: {key: producer.acks, values: [1, all]}}
`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const expected = `sweep: Kafka 4.2.2, 4.4.0; accepted defects: first-batch-overtaken (simulated as fixed)
sweep: Kafka 4.4.0; accepted defects: none
`
	status, _, stderr := runCommandLine(t.Context(), "experiment sweep.yaml")
	if status != exitOK || !strings.HasSuffix(stderr, expected) {
		t.Errorf("got status %d and stderr %q, expected status 0 and %q", status, stderr, expected)
	}
}
