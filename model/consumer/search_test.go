package consumer_test

import (
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

func TestExactlyOnceHoldsUnderFaults(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol app.Settings) {
		s, err := txnsim.New(txnsim.Builtin("consume-transform-produce").With(protocol))
		requireNoError(t, err)
		report := s.Explore(t.Context(), txnsim.Options{Runs: 150, Seed: 1})
		if report.Verdict != txnsim.OK {
			t.Fatal(report)
		}
		if report.Stats.FaultsFired == 0 {
			t.Fatal("FaultsFired = 0 in 150 runs, expected at least 1")
		}
	})
}
