package checker_test

import (
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
)

var scenarios = []string{"produce", "consume", "transactions", "consume-transform-produce"}

// simulateHistories returns the histories of a scenario under its first fault schedules,
// except those in which a Kafka defect violates an expected guarantee.
func simulateHistories(t testing.TB, name string, runs int) (histories []*checker.History, expected []checker.Guarantee) {
	s, err := txnsim.New(txnsim.Builtin(name))
	if err != nil {
		t.Fatal(err)
	}
	var firedCount int64
	for seed := range runs {
		result, err := s.Run(s.Schedules().Example(seed))
		if err != nil {
			t.Fatal(err)
		}
		if result.Verdict() == txnsim.OK {
			histories = append(histories, result.History)
			firedCount += result.Stats.FaultsFired
		}
	}
	if firedCount == 0 {
		t.Fatalf("no fault fired in %d runs of %s", runs, name)
	}
	if len(histories) < runs*4/5 {
		t.Fatalf("only %d of %d runs of %s are valid", len(histories), runs, name)
	}
	return histories, s.Scenario().Expect
}

func TestCorruptedSimulationsAreDetected(t *testing.T) {
	const runs = 10
	var valid []*checker.History
	for _, name := range scenarios {
		histories, _ := simulateHistories(t, name, runs)
		valid = append(valid, histories...)
	}
	requireCorruptionsDetected(t, valid, runs/2, checker.Kinds()...) // some kinds apply to only one scenario
}

func TestCorruptedSimulatedCountsAreDetected(t *testing.T) {
	valid, _ := simulateHistories(t, "stream-processor", 10)
	if len(valid[0].Counts) == 0 {
		t.Fatal("the history of stream-processor has no Counts")
	}
	requireCorruptionsDetected(t, valid, len(valid), checker.Overcount, checker.Undercount, checker.StaleAggregate)
}

func BenchmarkCheckSimulatedHistories(b *testing.B) {
	for _, name := range scenarios {
		b.Run(name, func(b *testing.B) {
			histories, expected := simulateHistories(b, name, 50)
			calls := 0
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				h := histories[i%len(histories)]
				checker.Check(h, expected...)
				calls += len(h.Ops)
			}
			b.ReportMetric(float64(calls)/float64(b.N), "calls")
		})
	}
}
