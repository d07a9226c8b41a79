package main

import (
	"testing"

	"github.com/txnsim/txnsim"
)

func TestSafeConfigurationsPass(t *testing.T) {
	for n := range uint64(30) {
		simulator, err := txnsim.New(generateScenario(n))
		if err != nil {
			t.Fatalf("configuration %d: %v", n, err)
		}
		report := simulator.Explore(t.Context(), txnsim.Options{Seed: n, Runs: 100})
		if report.Verdict != txnsim.OK || report.Stats.FaultsFired == 0 {
			t.Errorf("configuration %d: expected a pass in which faults fired: %v", n, report)
		}
	}
}
