package main

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

// runCommandLine splits line at spaces and runs it as the arguments of txnsim.
func runCommandLine(ctx context.Context, line string) (status int, stdout, stderr string) {
	var out, errorOutput strings.Builder
	status = executeCommandLine(ctx, strings.Fields(line), &out, &errorOutput)
	return status, out.String(), errorOutput.String()
}

// jsonReport has the fields of the --json output that external scripts depend on.
type jsonReport struct {
	Verdict, Digest string
	Runs            int
	Guarantees      map[string]string
	Anomalies       []struct{ Kind string }
	Counterexample  *struct {
		File   string
		Faults int
	}
	Stats map[string]float64
}

// runJSONCommand runs line with --json, requires expectedStatus and decodes the report.
func runJSONCommand(t *testing.T, line string, expectedStatus int) (report jsonReport) {
	t.Helper()
	status, stdout, stderr := runCommandLine(t.Context(), line+" --json")
	err := json.Unmarshal([]byte(stdout), &report)
	if err != nil || status != expectedStatus {
		t.Fatalf("%s: status %d, %v\n%s%s", line, status, err, stdout, stderr)
	}
	return report
}

func TestRunSavesCounterexampleThatReplays(t *testing.T) {
	t.Chdir(t.TempDir())
	pass := runJSONCommand(t, "run --runs 20 --expect exactly-once", exitOK)
	if pass.Verdict != "ok" || pass.Runs != 20 || len(pass.Guarantees) != 3 || pass.Counterexample != nil || pass.Anomalies == nil {
		t.Errorf("expected 20 passing runs with 3 guarantees and an empty anomaly list, got %+v", pass)
	}
	for _, stat := range []string{"events", "committed_transactions", "faults_fired", "simulated_seconds", "wall_seconds"} {
		if pass.Stats[stat] <= 0 {
			t.Errorf("stats.%s is %v, expected a positive value", stat, pass.Stats[stat])
		}
	}
	leftoverFiles, _ := filepath.Glob("*")
	if len(leftoverFiles) > 0 && pass.Stats["wall_seconds"] < saveInterval.Seconds() {
		t.Errorf("expected no files after a short passing search, got %v", leftoverFiles)
	}

	fail := runJSONCommand(t, "run produce --set producer.acks=1 --expect no-loss --out here", exitViolated)
	if fail.Guarantees["no-loss"] != "violated" || fail.Anomalies[0].Kind != "lost-write" || filepath.Dir(fail.Counterexample.File) != "here" {
		t.Fatalf("expected a lost-write saved in the directory \"here\", got %+v", fail)
	}
	replayed := runJSONCommand(t, "replay "+fail.Counterexample.File, exitViolated)
	if *replayed.Counterexample != *fail.Counterexample {
		t.Errorf("got the counterexample %+v, expected %+v", replayed.Counterexample, fail.Counterexample)
	}
	runJSONCommand(t, "replay "+fail.Counterexample.File+" --set producer.acks=all", exitOK)
	runJSONCommand(t, "run failures/acks-one-failover --fixed --runs 20", exitOK)
	runJSONCommand(t, "run produce --runs 2 --set broker.message.max.bytes=0", exitUndecided)
}

func TestShardsResumeAndMerge(t *testing.T) {
	t.Chdir(t.TempDir())
	const searchCommand = "run produce --runs 30 --seed 9"
	canceledContext, cancel := context.WithCancel(t.Context())
	cancel()
	status, stdout, _ := runCommandLine(canceledContext, searchCommand+" --shard 2/2 --out shards")
	if status != exitUndecided || !strings.Contains(stdout, "interrupted") {
		t.Errorf("expected an interrupted shard, got status %d: %s", status, stdout)
	}
	runJSONCommand(t, searchCommand+" --shard 1/2 --out shards", exitOK)
	status, _, stderr := runCommandLine(t.Context(), "merge shards")
	if status != exitBadInput || !strings.Contains(stderr, "shard 2/2") {
		t.Errorf("expected merge to reject shard 2/2, got status %d: %s", status, stderr)
	}
	_, _, stderr = runCommandLine(t.Context(), searchCommand+" --shard 0/2 --out shards")
	if !strings.Contains(stderr, "resuming") {
		t.Errorf("expected the shard to resume, got %q", stderr)
	}
	merged := runJSONCommand(t, "merge shards", exitOK)
	unsharded := runJSONCommand(t, searchCommand, exitOK)
	if merged.Digest != unsharded.Digest || merged.Runs != 30 {
		t.Errorf("got the merged report %+v, expected the unsharded %+v", merged, unsharded)
	}
}

func TestInvalidArgumentsExitWithBadInput(t *testing.T) {
	for line, expected := range map[string]string{
		"run produc":                       "the nearest is produce",
		"run missing.yaml":                 "missing.yaml",
		"run --set acks=1":                 "producer.acks",
		"run --set producer.acks":          "KEY=VALUE",
		"run --set kafka.version=9":        "expected a release",
		"run --set cluster.brokers=2":      "exceeds cluster.brokers=2",
		"run --set cluster.brokers=100000": "expected at most",
		"run --expect no-los":              "no-loss",
		"run --runs 0":                     "greater than 0",
		"run --workers -1":                 "--workers",
		"run --shard 5/4":                  "I/N",
		"run --fixed":                      "has no fix",
		"replay produce":                   "no schedule",
		"rnu":                              "run",
	} {
		status, stdout, stderr := runCommandLine(t.Context(), line)
		if status != exitBadInput || stdout != "" || !strings.Contains(stderr, expected) {
			t.Errorf("%s: status %d, stdout %q, stderr %q; expected status 2 and %q", line, status, stdout, stderr, expected)
		}
	}
}

func TestListedScenariosPassWithoutFaults(t *testing.T) {
	t.Chdir(t.TempDir())
	_, stdout, _ := runCommandLine(t.Context(), "list --json")
	var scenarios []struct{ Name, About string }
	err := json.Unmarshal([]byte(stdout), &scenarios)
	if err != nil || len(scenarios) < 11+24 {
		t.Fatalf("expected at least 35 scenarios, got error %v and:\n%s", err, stdout)
	}
	for _, s := range scenarios {
		status, _, stderr := runCommandLine(t.Context(), "run --runs 1 --set faults=none "+s.Name)
		if status != exitOK || s.About == "" {
			t.Errorf("scenario %s: expected status 0 with faults=none and a non-empty About, got status %d: %s", s.Name, status, stderr)
		}
	}
}
