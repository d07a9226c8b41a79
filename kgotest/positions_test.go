//go:build synctests

package kgotest

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/servicetest"
	"github.com/txnsim/txnsim/sim"
)

func TestLatestResetLosesRecordsOnlyAfterCrash(t *testing.T) {
	atEnd := kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd())
	for name, options := range map[string][]kgo.Opt{"classic": {atEnd}, "consumer": {atEnd, kgo.ServerSideBalancer()}} {
		t.Run(name, func(t *testing.T) {
			service := copier{}.newService()
			service.Run = func(ctx context.Context, in Instance) error {
				time.Sleep(2 * time.Second)
				return copier{options: options}.runInstance(ctx, in)
			}
			service.Settings = txnsim.Settings{"workload.consumers": "1", "workload.records.per.transaction": "1", "workload.interval.ms": "300"}
			simulator, err := txnsim.New(servicetest.NewScenario(t, service.newSystem(t)))
			if err != nil {
				t.Fatal(err)
			}

			report, err := simulator.Replay(txnsim.Schedule{})
			if err != nil {
				t.Fatal(err)
			}
			if report.Verdict != txnsim.OK || len(report.Replayed.NotOwed) == 0 {
				t.Errorf("expected a pass with records that are not owed: %v", report)
			}

			crash := sim.Fault{Kind: sim.Crash, Target: "service-1", On: &sim.Trigger{Event: "Fetch", From: "service-1"}, For: 3 * time.Second}
			report, err = simulator.Replay(txnsim.Schedule{Faults: []sim.Fault{crash}})
			if err != nil {
				t.Fatal(err)
			}
			if !report.Replayed.Firings[0].Fired {
				t.Error("the crash fault did not fire")
			}
			if report.Verdict != txnsim.Violated || report.Counterexample.Anomaly.Kind != checker.Unprocessed {
				t.Errorf("expected the second reset to lose a record: %v", report)
			}
		})
	}
}
