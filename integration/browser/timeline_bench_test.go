//go:build browser

package browser

import (
	"testing"
	"time"

	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
)

// readCPUTime returns the CPU time of the renderer process, which is independent of machine load.
func (p tab) readCPUTime() (seconds float64) {
	p.Helper()
	if _, err := chromedp.Call(p.ctx, performance.Enable, performance.EnableParams{}); err != nil {
		p.Fatal(err)
	}
	result, err := chromedp.Call(p.ctx, performance.GetMetrics, struct{}{})
	if err != nil {
		p.Fatal(err)
	}
	for _, m := range result.Metrics {
		if m.Name == "ProcessTime" {
			seconds = m.Value
		}
	}
	return seconds
}

// BenchmarkOpenLargePage times a load until the whole file is read and the diagram is drawn.
func BenchmarkOpenLargePage(b *testing.B) {
	p := openTimeline(b, newLargeTimeline(b))
	var showAllTime time.Duration
	var cpu float64
	for b.Loop() {
		before := p.readCPUTime()
		p.loadTimeline("")
		b.StopTimer()
		cpu += p.readCPUTime() - before
		start := time.Now()
		p.showAllEvents()
		showAllTime += time.Since(start)
		b.StartTimer()
	}
	b.ReportMetric(1000*cpu/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(showAllTime.Milliseconds())/float64(b.N), "ms/everything")
}
