package main

import (
	"path/filepath"
	"strings"
	"testing"
)

// The files under testdata/format-N are inputs and outputs of a released version.
// They are never edited: a new format gets a new directory.
func TestReleasedFileFormatsStillLoad(t *testing.T) {
	const dir = "testdata/format-1/"
	out := t.TempDir()
	for _, c := range []struct {
		args         []string
		status       int
		expectedText string
	}{
		{[]string{"replay", dir + "counterexample.yaml"}, exitViolated, "lost-write"},
		{[]string{"run", dir + "counterexample.yaml", "--fixed", "--runs", "20", "--out", out}, exitOK, "faults=crash,slow-disk"},
		{[]string{"check", dir + "history.jsonl"}, exitViolated, "lost-write"},
		{[]string{"merge", dir + "shards"}, exitOK, "20 runs of produce | 3,781 records | 10 * leader-failover"},
		{[]string{"experiment", dir + "sweep.yaml", "--out", out}, exitOK, ""},
	} {
		var output strings.Builder
		status := executeCommandLine(t.Context(), c.args, &output, &output)
		if status != c.status || findFirstMissingPhrase(output.String(), c.expectedText) != "" {
			t.Errorf("%v: expected status %d and %q, got %d:\n%s", c.args, c.status, c.expectedText, status, &output)
		}
	}
	const columns = "format,panel,measure,unit,series,x,value,low,high,runs,samples,undecided"
	csv := (&docPage{T: t}).readFile(filepath.Join(out, "sweep.csv"))
	if !strings.HasPrefix(csv, columns) || strings.Count(csv, "\n1,1,duplicated,") != 8 {
		t.Errorf("expected the sweep's 8 points, got:\n%s", csv)
	}
}
