package audit_test

import (
	"slices"
	"testing"

	"github.com/txnsim/txnsim/internal/cputime"
)

// BenchmarkAudit audits each configuration with the command's defaults, so with no defect accepted, and logs the medians.
func BenchmarkAudit(b *testing.B) {
	var wallSeconds, cpuSeconds []float64
	for _, c := range configurations {
		b.Run(c.formatName(), func(b *testing.B) {
			options, startCPU := c.options, cputime.ReadTotal()
			options.Seed = 1
			for b.Loop() {
				b.ReportMetric(float64(loadAudit(b, c.listPaths(), options).Run(b.Context()).Runs), "runs")
			}
			wallSeconds = append(wallSeconds, b.Elapsed().Seconds()/float64(b.N))
			cpuSeconds = append(cpuSeconds, (cputime.ReadTotal()-startCPU).Seconds()/float64(b.N))
			b.ReportMetric(cpuSeconds[len(cpuSeconds)-1], "CPU-s/op")
		})
	}
	if count := len(wallSeconds); count > 0 {
		slices.Sort(wallSeconds)
		slices.Sort(cpuSeconds)
		b.Logf("median of %d audits: %.2f s, %.2f CPU-s; slowest: %.2f s", count, wallSeconds[count/2], cpuSeconds[count/2], wallSeconds[count-1])
	}
}
