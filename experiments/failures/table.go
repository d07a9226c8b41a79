//go:build unix

package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/txnsim/txnsim"
)

const (
	docPath = "docs/failures.md"
	header  = "| Failure | Source | Fix | Found | Runs to find | Seconds | Faults | Runs with the fix |\n|---|---|---|--:|--:|--:|--:|--:|\n"
)

// row holds the measurements of one failure, with an entry for each seed that found it.
type row struct {
	scenario     txnsim.Scenario
	runs, faults []int
	times        []time.Duration
	seedCount    int
	fixedRuns    int
}

// computeMedianAndMax returns the upper median and the maximum.
func computeMedianAndMax[T cmp.Ordered](values []T) (median, largest T) {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)/2], sorted[len(sorted)-1]
}

func (r row) String() string {
	var fix []string
	for _, key := range slices.Sorted(maps.Keys(r.scenario.Fix)) {
		fix = append(fix, "`"+key+"="+r.scenario.Fix[key]+"`")
	}
	formatCount := func(n int) string { return humanize.Comma(int64(n)) }
	runs, maxRuns := computeMedianAndMax(r.runs)
	cpuTime, maxCPUTime := computeMedianAndMax(r.times)
	faults, maxFaults := computeMedianAndMax(r.faults)
	return fmt.Sprintf("| `%s`<br>%s | %s | %s | %d/%d | %s (%s) | %.1f (%.1f) | %d (%d) | %s |",
		strings.TrimPrefix(r.scenario.Name, prefix), r.scenario.About, r.scenario.Source, strings.Join(fix, "<br>"),
		len(r.runs), r.seedCount,
		formatCount(runs), formatCount(maxRuns), cpuTime.Seconds(), maxCPUTime.Seconds(), faults, maxFaults, formatCount(r.fixedRuns))
}

// readTable returns the text before and after the table in path, and the table's lines by failure.
func readTable(path string) (before string, lines map[string]string, after string, err error) {
	text, err := os.ReadFile(path)
	before, after, found := strings.Cut(string(text), header)
	if err != nil || !found {
		return "", nil, "", cmp.Or(err, fmt.Errorf("%s does not contain the header of the failure table", path))
	}
	lines = map[string]string{}
	for strings.HasPrefix(after, "| `") {
		var line string
		line, after, _ = strings.Cut(after, "\n")
		lines[prefix+strings.Split(line, "`")[1]] = line
	}
	return before, lines, after, nil
}

// rewriteTable replaces the line of one failure.
func rewriteTable(r row) error {
	before, lines, after, err := readTable(docPath)
	if err != nil {
		return err
	}
	lines[r.scenario.Name] = r.String()
	var table strings.Builder
	for _, name := range listFailures() {
		if line, ok := lines[name]; ok {
			table.WriteString(line + "\n")
		}
	}
	return os.WriteFile(docPath, []byte(before+header+table.String()+after), 0o666)
}
