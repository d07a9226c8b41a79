//go:build browser

package browser

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

// reportMedian replaces the mean time of b with the median and the maximum of durations.
func reportMedian(b *testing.B, durations []time.Duration) {
	slices.Sort(durations)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(durations[len(durations)/2].Seconds(), "median-s")
	b.ReportMetric(slices.Max(durations).Seconds(), "max-s")
}

// BenchmarkPlayground measures the time from navigation to a run that can be stepped,
// and from "Break it" to the shrunk story of each lesson. Each iteration of a lesson has a new seed.
func BenchmarkPlayground(b *testing.B) {
	site := startPlaygroundSite(b)
	b.Run("load", func(b *testing.B) {
		var durations []time.Duration
		for b.Loop() {
			p := site.openFragment(b, acksFragment)
			milliseconds := requireValue(strconv.ParseFloat(p.evalJS("performance.now()"), 64))
			durations = append(durations, time.Duration(milliseconds*float64(time.Millisecond)))
		}
		reportMedian(b, durations)
		b.ReportMetric(float64(site.measureSize())/1e6, "MB")
	})

	var catalog struct {
		Lessons []struct {
			Name    string
			Failure *struct{}
		}
	}
	if err := json.Unmarshal(requireValue(os.ReadFile(filepath.Join(site.directory, "catalog.json"))), &catalog); err != nil {
		b.Fatal(err)
	}
	for _, lesson := range catalog.Lessons {
		if lesson.Failure != nil {
			b.Run(lesson.Name, func(b *testing.B) { measureSearches(b, site.openFragment(b, "#lesson="+lesson.Name)) })
		}
	}
}

// measureSearches also reports the longest task of the page's thread, which is 0 if none took 50 ms.
func measureSearches(b *testing.B, p playgroundTab) {
	p.evalJS(`globalThis.longestTask = 0`)
	p.evalJS(`new PerformanceObserver((list) => {
		longestTask = Math.max(longestTask, ...list.getEntries().map((task) => task.duration));
	}).observe({ type: "longtask" })`)
	var durations []time.Duration
	for b.Loop() {
		start := time.Now()
		if verdict := p.searchWithButton("#start-search"); verdict != "violated" {
			b.Errorf("search %d: expected the verdict violated, got %q", len(durations)+1, verdict)
		}
		durations = append(durations, time.Since(start))
	}
	reportMedian(b, durations)
	b.ReportMetric(requireValue(strconv.ParseFloat(p.evalJS("longestTask"), 64)), "longest-task-ms")
}
