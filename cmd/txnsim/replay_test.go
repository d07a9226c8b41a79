package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReplayWritesHTMLAndSVG(t *testing.T) {
	const scenario = "format: 1\nprotocol: produce\nseed: 1\nschedule:\n  - {kind: pause, target: broker-1, for: 1s}\n"
	dir := t.TempDir()
	scenarioPath := filepath.Join(dir, "run.yaml")
	htmlPath := filepath.Join(dir, "new", "run.html")
	svgPath := filepath.Join(dir, "run.svg")
	if err := os.WriteFile(scenarioPath, []byte(scenario), 0o666); err != nil {
		t.Fatal(err)
	}
	runReplay := func(expected int, flags ...string) {
		t.Helper()
		var output strings.Builder
		status := executeCommandLine(t.Context(), append([]string{"replay", scenarioPath, "--expect", "no-loss"}, flags...), &output, &output)
		if status != expected {
			t.Fatalf("%v: got status %d, expected %d: %s", flags, status, expected, &output)
		}
		if expected == exitOK && !strings.Contains(output.String(), "1 fault fired") {
			t.Errorf("%v: expected the pause to fire:\n%s", flags, &output)
		}
	}
	requireOccurrences := func(path, text string, expected int) {
		t.Helper()
		contents, err := os.ReadFile(path)
		if err != nil || strings.Count(string(contents), text) != expected {
			t.Errorf("%s: expected %q to occur %d times (error %v)", path, text, expected, err)
		}
	}
	runReplay(exitOK, "--html", htmlPath, "--svg", svgPath)
	requireOccurrences(htmlPath, `<section class="run">`, 1)
	requireOccurrences(svgPath, "freezes", 1)

	runReplay(exitOK, "--html", htmlPath, "--svg", svgPath, "--set", "producer.acks=1")
	requireOccurrences(htmlPath, `<section class="run">`, 2)
	requireOccurrences(svgPath, "freezes", 2)

	runReplay(exitBadInput, "--html", scenarioPath)
	requireOccurrences(scenarioPath, scenario, 1)
	runReplay(exitBadInput, "--svg", dir)
}
