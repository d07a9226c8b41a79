//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
)

// docs/defect-accounts.md cites these counterexamples, which have no scenario under failures/.
func TestVariantsReproduceUntilFixed(t *testing.T) {
	for fixKey, name := range map[string]string{
		"kafka.fix.keep-pending-isr":                     "rejected-isr-retry",
		"kafka.fix.confirm-leadership-on-sequence-error": "deposed-leader-renumbers",
		"kafka.fix.fail-before-renumbering":              "deposed-leader-renumbers",
	} {
		saved, err := txnsim.Load(filepath.Join("testdata", "variants", name+".yaml"))
		if err != nil {
			t.Fatal(err)
		}
		for isFixed, expected := range map[string]txnsim.Verdict{"false": txnsim.Violated, "true": txnsim.OK} {
			report, err := saved.Replay(saved.Scenario.With(txnsim.Settings{fixKey: isFixed}))
			if err != nil || report.Replayed.Verdict() != expected {
				t.Errorf("%s with %s=%s: expected the verdict %s, got %v (%v)", name, fixKey, isFixed, expected, report, err)
			}
		}
	}
}

func TestStoriesShowCauseOfLostRecord(t *testing.T) {
	for path, expected := range map[string]string{
		"testdata/forgotten-isr-expansion.yaml":     "on a metadata update, though its AlterPartition is still valid",
		"testdata/stale-follower-offset.yaml":       "has truncated it",
		"testdata/variants/rejected-isr-retry.yaml": "when a retry gets INELIGIBLE_REPLICA",
	} {
		saved, err := txnsim.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		report, err := saved.Replay(saved.Scenario)
		if err != nil || !strings.Contains(report.String(), expected) {
			t.Errorf("%s: expected the story to contain %q, got %v (%v)", path, expected, report, err)
		}
	}
}
