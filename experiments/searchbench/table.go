//go:build unix

package main

import (
	"fmt"
	"io"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
)

// missSeconds is the CPU time that a miss counts as.
const missSeconds = 300

// summary aggregates the trials of one row.
type summary struct {
	foundCount, triedCount int
	// medianSeconds is the lower median, so it is a miss only if more than half of the trials are.
	medianSeconds float64
}

func summarizeTrials(trials []trial, cpuLimit time.Duration) summary {
	s := summary{triedCount: len(trials)}
	var seconds []float64
	for _, t := range trials {
		if t.Outcome == found && t.CPUSeconds <= cpuLimit.Seconds() {
			s.foundCount++
			seconds = append(seconds, t.CPUSeconds)
		} else {
			seconds = append(seconds, missSeconds)
		}
	}
	if len(seconds) > 0 {
		slices.Sort(seconds)
		s.medianSeconds = stat.Quantile(0.5, stat.Empirical, seconds, nil)
	}
	return s
}

// formatCells returns the share found and the median as two table cells.
func (s summary) formatCells() string {
	median := fmt.Sprintf("%.2f", s.medianSeconds)
	switch {
	case s.triedCount == 0:
		median = "-"
	case s.medianSeconds == missSeconds:
		median = "miss"
	}
	return fmt.Sprintf("%5s | %6s", fmt.Sprintf("%d/%d", s.foundCount, s.triedCount), median)
}

// comparison is one line of the table.
type comparison struct {
	row               row
	current, baseline summary
}

// printTable prints a Markdown table, and then the speedups over the rows that have trials on both sides.
func printTable(w io.Writer, comparisons []comparison) {
	fmt.Fprintf(w, "| %-32s | Found | Median s | Baseline found | Baseline median s | Speedup |\n|---|--:|--:|--:|--:|--:|\n", "Row")
	var names []string
	var speedups, heldOutSpeedups []float64
	for _, c := range comparisons {
		label := "`" + c.row.name + "`"
		if c.row.isHeldOut {
			label += " †"
		}
		speedupCell := "-"
		if c.current.triedCount > 0 && c.baseline.triedCount > 0 {
			speedup := c.baseline.medianSeconds / c.current.medianSeconds
			speedupCell = fmt.Sprintf("%.2f", speedup)
			names = append(names, c.row.name)
			speedups = append(speedups, speedup)
			if c.row.isHeldOut {
				heldOutSpeedups = append(heldOutSpeedups, speedup)
			}
		}
		fmt.Fprintf(w, "| %-32s | %s | %s | %7s |\n", label, c.current.formatCells(), c.baseline.formatCells(), speedupCell)
	}
	if len(speedups) == 0 {
		return
	}
	fmt.Fprintf(w, "\n- Geometric mean speedup over %d rows, with a miss as %d s: %.2f\n", len(speedups), missSeconds, stat.GeometricMean(speedups, nil))
	lowest := slices.Min(speedups)
	fmt.Fprintf(w, "- Lowest speedup: %.2f (`%s`)\n", lowest, names[slices.Index(speedups, lowest)])
	if len(heldOutSpeedups) > 0 {
		fmt.Fprintf(w, "- Geometric mean speedup over the %d held-out rows (†): %.2f\n", len(heldOutSpeedups), stat.GeometricMean(heldOutSpeedups, nil))
	}
}
