package search_test

import (
	"iter"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/protocols"
	"github.com/txnsim/txnsim/sim"
)

func newTransformSpace(t *testing.T, settings config.Settings) *search.Space {
	t.Helper()
	protocol := protocols.ConsumeTransformProduce()
	cfg, err := config.Parse(settings.With(config.Settings{"topic.replication.factor": "3", "consumer.auto.offset.reset": "earliest"}), protocol.Params...)
	if err != nil {
		t.Fatal(err)
	}
	e, err := engine.New(engine.Spec{ProtocolName: protocol.Name, Config: cfg, Driver: engine.SimulatedDriver{Deploy: protocol.Deploy}})
	if err != nil {
		t.Fatal(err)
	}
	return search.NewSpace(e)
}

func runBlock(t *testing.T, space *search.Space, runCount int) iter.Seq[*engine.Result] {
	return func(yield func(*engine.Result) bool) {
		block := space.AcquireBlock(t.Context(), 1, 0)
		for block.NextIndex() < runCount && yield(block.CommitJob()) {
			continue
		}
	}
}

// A counterexample is only a schedule, so it must repeat every decision that the policy made during the run.
func TestRecordedSchedulesRepeatTheirRuns(t *testing.T) {
	space := newTransformSpace(t, config.Settings{"faults": "harsh"})
	firedKinds, earlyEndCount := map[sim.FaultKind]bool{}, 0
	for result := range runBlock(t, space, 500) {
		if err := search.ValidateSchedule(space.Engine, result.Schedule); err != nil {
			t.Fatalf("schedule %+v is invalid: %v", result.Schedule, err)
		}
		replayed := space.Engine.RunPooled(result.Schedule)
		if replayed.Digest != result.Digest || !slices.Equal(replayed.Firings, result.Firings) {
			t.Fatalf("schedule %+v: replayed firings = %+v, expected %+v", result.Schedule, replayed.Firings, result.Firings)
		}
		for i, fault := range result.Schedule.Faults {
			if result.Firings[i].Fired {
				firedKinds[fault.Kind] = true
			}
			if fault.EndOn != nil {
				earlyEndCount++
			}
		}
	}
	if len(firedKinds) != len(space.Engine.Config.Faults.Kinds) || earlyEndCount == 0 {
		t.Errorf("fired kinds = %v and early ends = %d, expected all of %v and at least 1", firedKinds, earlyEndCount, space.Engine.Config.Faults.Kinds)
	}
}

func TestPolicyUsesOnlyEnabledKindsAndUnsetWorkloadKeys(t *testing.T) {
	space := newTransformSpace(t, config.Settings{"faults": "pause,hold", "workload.records": "6", "workload.interval.ms": "100"})
	variedKeys := map[string]bool{}
	for result := range runBlock(t, space, 300) {
		for _, fault := range result.Schedule.Faults {
			if fault.Kind != sim.Pause && fault.Kind != sim.Hold {
				t.Fatalf("fault kind = %s, expected pause or hold", fault.Kind)
			}
		}
		for key := range result.Schedule.Environment {
			variedKeys[key] = true
		}
	}
	if !variedKeys["workload.partitions"] || variedKeys["workload.records"] || variedKeys["workload.interval.ms"] || variedKeys["workload.processing.ms"] {
		t.Errorf("varied keys = %v, expected workload.partitions but neither the record count nor the interval or the processing time", variedKeys)
	}
}

func TestAbortedRunKeepsThePolicysFaults(t *testing.T) {
	cfg, err := config.Parse(config.Settings{"faults": "crash"})
	if err != nil {
		t.Fatal(err)
	}
	deploy := func(d *app.Deployment) {
		d.Start("worker", 1, func(p *app.Process) error {
			if p.Now() > 0 { // only after a restart
				runtime.Goexit()
			}
			for range 20 {
				p.Sleep(time.Second)
			}
			return nil
		})
	}
	e, err := engine.New(engine.Spec{ProtocolName: "goexit", Config: cfg, Driver: engine.SimulatedDriver{Deploy: deploy}})
	if err != nil {
		t.Fatal(err)
	}
	for result := range runBlock(t, search.NewSpace(e), 500) {
		if !result.HasAnomaly(engine.Panicked) {
			continue
		}
		if !e.RunPooled(result.Schedule).HasAnomaly(engine.Panicked) || len(result.Firings) != len(result.Schedule.Faults) {
			t.Errorf("schedule %+v with %d firings: expected it to reproduce the abort, with one firing for each fault", result.Schedule, len(result.Firings))
		}
		return
	}
	t.Fatal("none of 500 runs was aborted")
}

// The policy lowers workload.records during a run, which a protocol that has already read the value does not observe.
func TestLoweredRecordCountCausesNoViolation(t *testing.T) {
	cfg, err := config.Parse(config.Settings{"faults": "pause"})
	if err != nil {
		t.Fatal(err)
	}
	deploy := func(d *app.Deployment) {
		expectedCount, actualCount := d.Workload.Records, 0
		d.Start("worker", 1, func(p *app.Process) error {
			for requests := range p.Requests() {
				actualCount += len(requests)
			}
			p.Assertf(actualCount == expectedCount, "received %d requests, expected %d", actualCount, expectedCount)
			return nil
		})
	}
	e, err := engine.New(engine.Spec{ProtocolName: "count", Config: cfg, Driver: engine.SimulatedDriver{Deploy: deploy}})
	if err != nil {
		t.Fatal(err)
	}
	minRecordCount := cfg.Workload.Records
	for result := range runBlock(t, search.NewSpace(e), 100) {
		if len(result.Anomalies) > 0 {
			t.Fatalf("schedule %+v: anomalies = %v, expected none", result.Schedule, result.Anomalies)
		}
		if recordCount, err := strconv.Atoi(result.Schedule.Environment["workload.records"]); err == nil {
			minRecordCount = min(minRecordCount, recordCount)
		}
	}
	if minRecordCount > 12 {
		t.Errorf("lowest workload.records = %d, expected the policy to lower it to at most 12", minRecordCount)
	}
}
