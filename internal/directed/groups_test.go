package directed_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/directed"
	"github.com/txnsim/txnsim/model/config"
)

// groupDefects has, for each consumer group defect, its switch and settings that expose it.
var groupDefects = []struct {
	name     string
	fix      config.Feature
	settings config.Settings
}{
	{"lost-offset-commit", config.IgnoreStaleHighWatermark, config.Settings{"kafka.version": "4.2.1"}},
	{"refused-commit-drops-offset", config.KeepOffsetsOnRejectedCommit, config.Settings{"kafka.version": "3.9"}},
	{"stale-coordinator-rewind", config.ConfirmLeadershipOnOffsetFetch, config.Settings{"app.rewind": "committed"}},
	{"false-truncation", config.ConfirmLeadershipOnTruncation, nil},
	{"late-heartbeat-orphan", config.AssignmentInEveryHeartbeat, config.Settings{"consumer.group.protocol": "consumer"}},
	{"rejoin-revives-zombie", config.KeepPolledGroupMetadata, config.Settings{"consumer.group.protocol": "consumer", "app.group.metadata": "at-commit"}},
	{"static-cooperative-orphan", config.RebalanceOnStaticRejoin, config.Settings{"consumer.partition.assignment.strategy": "cooperative-sticky", "consumer.group.instance.id": "instance"}},
}

// Unlike TestProbesReachTheirDefects, this requires every probe of a defect to work.
func TestEachGroupProbeViolatesAGuaranteeUnlessFixed(t *testing.T) {
	variants := map[string]config.Settings{
		"defaults":       nil,
		"five brokers":   {"cluster.brokers": "5"},
		"short timeouts": {"consumer.request.timeout.ms": "10000", "producer.request.timeout.ms": "10000", "producer.transaction.timeout.ms": "10000"},
	}
	for _, defect := range groupDefects {
		probes := directed.ListProbes(defect.name)
		if len(probes) == 0 {
			t.Errorf("%s has no probe", defect.name)
		}
		for index, probe := range probes {
			for name, variant := range variants {
				t.Run(fmt.Sprint(defect.name, "/", index, "/", name), func(t *testing.T) {
					scenario := newGroupScenario(probe.Protocol, defect.settings.With(variant))
					scenario, cfg := applyProbeWorkload(t, scenario, probe)
					defective, fixed := newSimulatorPair(t, scenario, config.Settings{defect.fix.Key(): "true"})
					for seed := range uint64(probe.MaxAttempts) {
						schedule := probe.Schedule(cfg, seed)
						if !isViolatedByFaults(t, defective, schedule) {
							continue
						}
						anomalies := runSchedule(t, fixed, schedule).Anomalies
						if len(anomalies) > 0 {
							t.Errorf("seed %d with %s=true: %v", seed, defect.fix.Key(), anomalies)
						}
						return
					}
					t.Errorf("no violation in %d attempts", probe.MaxAttempts)
				})
			}
		}
	}
}

// Random schedules rarely take a defective branch, so a switch that changes many of
// them would make unrelated violations disappear and be attributed to its defect.
func TestGroupSwitchesLeaveOtherRunsUnchanged(t *testing.T) {
	const runCount, maxChangedCount = 100, 3
	for _, defect := range groupDefects {
		t.Run(defect.name, func(t *testing.T) {
			scenario := newGroupScenario("consume-transform-produce", defect.settings.With(config.Settings{"workload.records": "20"}))
			defective, fixed := newSimulatorPair(t, scenario, config.Settings{defect.fix.Key(): "true"})
			changedCount := 0
			var firedCount int64
			for index := range runCount {
				schedule := defective.Schedule(1, index)
				result := runSchedule(t, defective, schedule)
				firedCount += result.Stats.FaultsFired
				if result.Digest != runSchedule(t, fixed, schedule).Digest {
					changedCount++
				}
			}
			if firedCount == 0 {
				t.Errorf("no fault fired in %d runs", runCount)
			}
			if changedCount > maxChangedCount {
				t.Errorf("%s changes %d of %d runs, expected at most %d", defect.fix.Key(), changedCount, runCount, maxChangedCount)
			}
		})
	}
}

// newGroupScenario omits the app.* settings that belong to another protocol.
func newGroupScenario(protocol string, settings config.Settings) txnsim.Scenario {
	scenario := txnsim.Builtin(protocol).With(settings)
	scenario.Accept = nil
	if protocol == "consume" {
		delete(scenario.Settings, "app.rewind")
		scenario.Expect = append(slices.Clone(scenario.Expect), txnsim.Linearizable)
	}
	return scenario
}
