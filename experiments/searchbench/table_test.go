//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTableCountsAMissAs300Seconds(t *testing.T) {
	summarizeSeconds := func(seconds ...float64) summary {
		var trials []trial
		for _, s := range seconds {
			trials = append(trials, trial{Outcome: found, CPUSeconds: s})
		}
		return summarizeTrials(append(trials, trial{Outcome: otherViolation}), 30*time.Second)
	}
	var output strings.Builder
	printTable(&output, []comparison{
		{row{name: "faster", isHeldOut: true}, summarizeSeconds(1, 3), summarizeSeconds(5, 31)},
		{row{name: "slower"}, summarizeSeconds(4, 2), summarizeSeconds(1, 1)},
		{row{name: "unmeasured"}, summarizeSeconds(1), summary{}},
	})
	for _, expected := range []string{"2/3 |   3.00 |   1/3 |   miss |  100.00", "over 2 rows, with a miss as 300 s: 5.00", "0.25 (`slower`)", "(†): 100.00"} {
		if !strings.Contains(output.String(), expected) {
			t.Errorf("expected %q in:\n%s", expected, output.String())
		}
	}
}

func TestSavedTrialsAreReusedAndDecidedRowsSkipped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baseline.json")
	// No search ends within this limit, so every trial is a miss.
	const cpuLimit = time.Nanosecond
	for _, expectedCount := range []int{2, 0} {
		baseline, err := loadResults(path, cpuLimit, allTechniques)
		if err != nil {
			t.Fatal(err)
		}
		trialCount := 0
		err = baseline.measureRow(rows[0], []uint64{1, 2, 3}, true, func(trial) { trialCount++ })
		if err != nil || trialCount != expectedCount {
			t.Errorf("ran %d trials, expected %d (error %v)", trialCount, expectedCount, err)
		}
	}
	if _, err := loadResults(path, time.Second, allTechniques); err == nil {
		t.Error("expected an error for trials with a lower -cap")
	}
}
