//go:build synctests

package services

import (
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// BenchmarkPostgreSQL reports schedules per second of the correct services that use PostgreSQL. testing/synctest
// needs a *testing.T, so each iteration runs a test in a child process. Its CPU time includes the server's.
func BenchmarkPostgreSQL(b *testing.B) {
	const scheduleCount = 200
	executable, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	for _, example := range []string{"Ledger", "Counter", "Outbox"} {
		b.Run(example, func(b *testing.B) {
			var cpuTime time.Duration
			for b.Loop() {
				child := exec.CommandContext(b.Context(), executable, "-test.run", "^Test"+example+"$/^correct$", "-runs", strconv.Itoa(scheduleCount))
				child.Env = append(os.Environ(), "GOMAXPROCS=1")
				output, err := child.CombinedOutput()
				if err != nil {
					b.Fatalf("%v: %v\n%s", child.Args, err, output)
				}
				cpuTime += child.ProcessState.UserTime() + child.ProcessState.SystemTime()
			}
			b.ReportMetric(float64(b.N*scheduleCount)/b.Elapsed().Seconds(), "schedules/s")
			b.ReportMetric(float64(b.N*scheduleCount)/cpuTime.Seconds(), "schedules/cpu-s")
		})
	}
}
