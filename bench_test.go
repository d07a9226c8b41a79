package txnsim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
)

// benchmarkSearch reports the rates of a checked search on one core.
func benchmarkSearch(b *testing.B, name string, settings txnsim.Settings) {
	b.Helper()
	s, err := txnsim.New(txnsim.Builtin(name).With(settings))
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	b.ResetTimer()
	r := s.Explore(b.Context(), txnsim.Options{Runs: b.N, Seed: 1, Workers: 1})
	if r.Verdict != txnsim.OK {
		b.Fatal(r)
	}
	seconds := b.Elapsed().Seconds()
	runs := float64(r.Runs)
	b.ReportMetric(runs/seconds, "runs/s")
	b.ReportMetric(float64(r.Stats.CommittedTransactions)/seconds, "txns/s")
	b.ReportMetric(float64(r.Stats.Events)/runs, "events/run")
	b.ReportMetric(float64(r.Stats.FaultsFired)/runs, "faults/run")
	b.ReportMetric(r.Stats.Simulated().Seconds()/runs, "simulated-s/run")
}

func BenchmarkTransactions(b *testing.B) {
	benchmarkSearch(b, "transactions", txnsim.Settings{"faults": "none", "workload.records": "800"})
}

func BenchmarkTransform(b *testing.B) {
	benchmarkSearch(b, "consume-transform-produce", txnsim.Settings{"faults": "none", "workload.records": "400"})
}

func BenchmarkTransformUnderFaults(b *testing.B) {
	benchmarkSearch(b, "consume-transform-produce", nil)
}

// BenchmarkScale executes one checked run without faults. Each pair of cases differs tenfold in size.
func BenchmarkScale(b *testing.B) {
	const (
		dense = " workload.interval.ms=5 workload.keys=10000"
		bulk  = dense + " workload.records.per.transaction=100"
	)
	for _, c := range []struct{ name, scenario, settings string }{
		{"10k-records", "transactions", "workload.records=10000" + dense},
		{"100k-records", "transactions", "workload.records=100000" + dense},
		{"100k-records-in-bulk", "consume", "workload.records=100000" + bulk},
		{"1M-records-in-bulk", "consume", "workload.records=1000000" + bulk},
		{"100-partitions", "transactions", "workload.records=10000 workload.partitions=100" + dense},
		{"1000-partitions", "transactions", "workload.records=10000 workload.partitions=1000" + dense},
		{"1000-empty-partitions", "produce", "workload.partitions=1000"},
		{"10000-empty-partitions", "produce", "workload.partitions=10000"},
		{"3-brokers-100-partitions-10-clients", "consume-transform-produce", "workload.records=1000 workload.keys=10000 workload.partitions=100 workload.producers=5 workload.consumers=5"},
		{"30-brokers-1000-partitions-100-clients", "consume-transform-produce", "workload.records=10000 workload.keys=10000 cluster.brokers=30 workload.partitions=1000 workload.producers=50 workload.consumers=50"},
		{"tenth-of-a-day", "consume-transform-produce", "workload.records=100 workload.interval.ms=700000"},
		{"a-day", "consume-transform-produce", "workload.records=1000 workload.interval.ms=700000"},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := newSimulator(b, loadBuiltin(c.scenario, c.settings+" faults=none"))
			for b.Loop() {
				result, err := s.Run(txnsim.Schedule{})
				if err != nil || result.Verdict() != txnsim.OK {
					b.Fatal(result.Result, err)
				}
				b.ReportMetric(float64(result.Stats.Events), "events")
			}
		})
	}
}

// benchmarkSchedules cycles through schedules, once without FastForward and once with it.
func benchmarkSchedules(b *testing.B, s *txnsim.Simulator, schedules []txnsim.Schedule) {
	b.Helper()
	for _, fastForward := range []bool{false, true} {
		b.Run(fmt.Sprint("FastForward=", fastForward), func(b *testing.B) {
			var runCount int
			var eventCount, simulatedMillis int64
			for b.Loop() {
				schedule := schedules[runCount%len(schedules)]
				schedule.FastForward = fastForward
				result, err := s.Run(schedule)
				if err != nil || result.Verdict() != txnsim.OK {
					b.Fatal(result, err)
				}
				runCount++
				eventCount += result.Stats.Events
				simulatedMillis += result.Stats.SimulatedMillis
			}
			b.ReportMetric(float64(eventCount)/float64(runCount), "events/run")
			b.ReportMetric(float64(b.Elapsed().Microseconds())/(float64(simulatedMillis)/3.6e6), "µs/simulated-hour")
		})
	}
}

// BenchmarkIdle simulates a day in which the producers write about once in six hours.
func BenchmarkIdle(b *testing.B) {
	scenario := loadBuiltin("consume-transform-produce", "workload.records=32 workload.interval.ms=21600000")
	benchmarkSchedules(b, newSimulator(b, scenario), []txnsim.Schedule{{Seed: 1}})
}

// BenchmarkLongFaults runs independent draws with at least 3 faults and 60 simulated seconds.
func BenchmarkLongFaults(b *testing.B) {
	s := newSimulator(b, loadBuiltin("consume-transform-produce", "workload.records=200 workload.interval.ms=0"))
	var schedules []txnsim.Schedule
	for seed := 0; len(schedules) < 150; seed++ {
		result, err := s.Run(s.Schedules().Example(seed))
		if err != nil {
			b.Fatal(err)
		}
		if result.Stats.FaultsFired >= 3 && result.Stats.Simulated() >= time.Minute {
			schedules = append(schedules, result.Schedule)
		}
	}
	benchmarkSchedules(b, s, schedules)
}
