package directed_test

import (
	"maps"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/directed"
	"github.com/txnsim/txnsim/model/config"
)

// logProbeVariants are settings under which the replication and idempotence probes
// must all work. Each is applied to three replicas with min.insync.replicas=2.
var logProbeVariants = map[string]config.Settings{
	"defaults":                {},
	"five brokers":            {"cluster.brokers": "5"},
	"two replicas":            {"topic.replication.factor": "2"},
	"short producer timeouts": {"producer.request.timeout.ms": "2000", "producer.delivery.timeout.ms": "10000"},
	"expiry in first attempt": {"producer.linger.ms": "0", "producer.delivery.timeout.ms": "30000"},
	"long linger":             {"producer.linger.ms": "1000"},
	"long reconnect backoff":  {"producer.delivery.timeout.ms": "300000", "producer.reconnect.backoff.max.ms": "10000"},
	"long retry backoff":      {"producer.request.timeout.ms": "10000", "producer.retry.backoff.ms": "250", "producer.retry.backoff.max.ms": "5000"},
	"short broker session":    {"broker.broker.session.timeout.ms": "3000", "broker.broker.heartbeat.interval.ms": "500"},
	"long broker session":     {"broker.broker.session.timeout.ms": "45000", "broker.broker.heartbeat.interval.ms": "5000"},
}

// logProbeOutcome summarises the attempts of a probe.
type logProbeOutcome string

const (
	noAttemptHasFaults      logProbeOutcome = "the probe does not apply to the settings"
	noAttemptViolates       logProbeOutcome = "no attempt violates a guarantee"
	fixRemovesAllViolations logProbeOutcome = "attempts violate a guarantee, and the defect's fix removes every violation"
	fixLeavesViolation      logProbeOutcome = "an attempt violates a guarantee with the defect fixed too"
)

// requireLogProbeOutcome runs each of a defect's probes, with and without its fix.
func requireLogProbeOutcome(t *testing.T, defectName string, overrides config.Settings, expected logProbeOutcome) {
	t.Helper()
	defect, err := config.FindDefect(defectName)
	if err != nil {
		t.Fatal(err)
	}
	probes := directed.ListProbes(defectName)
	if len(probes) == 0 {
		t.Fatalf("%s has no probe", defectName)
	}
	settings := config.Settings{
		"topic.replication.factor":                       "3",
		"broker.min.insync.replicas":                     "2",
		"producer.max.in.flight.requests.per.connection": "5",
		"consumer.isolation.level":                       "read_committed",
	}.With(overrides)
	applicableCount := 0
	for _, probe := range probes {
		actual := runLogProbe(t, probe, defect, settings)
		if actual == noAttemptHasFaults {
			continue // for example, a probe for another client library
		}
		applicableCount++
		if actual != expected {
			t.Errorf("%s in %s: %s; expected: %s", defectName, probe.Protocol, actual, expected)
		}
	}
	if applicableCount == 0 && expected != noAttemptViolates {
		t.Errorf("no probe of %s applies; expected: %s", defectName, expected)
	}
}

// runLogProbe runs the attempts of probe, and repeats each violating one with the defect fixed.
func runLogProbe(t *testing.T, probe directed.Probe, defect config.Defect, settings config.Settings) logProbeOutcome {
	t.Helper()
	scenario, cfg := applyProbeWorkload(t, txnsim.Scenario{Protocol: txnsim.Builtin(probe.Protocol).Protocol, Settings: settings}, probe)
	affected, fixed := newSimulatorPair(t, scenario, defect.FixSettings())

	const sufficientViolationCount = 3
	violationCount := 0
	hasFaults := false
	for seed := range uint64(probe.MaxAttempts) {
		schedule := probe.Schedule(cfg, seed)
		hasFaults = hasFaults || len(schedule.Faults) > 0
		if !isViolatedByFaults(t, affected, schedule) {
			continue
		}
		if isViolatedByFaults(t, fixed, schedule) {
			return fixLeavesViolation
		}
		violationCount++
		if violationCount == sufficientViolationCount {
			break
		}
	}
	if !hasFaults {
		return noAttemptHasFaults
	}
	if violationCount == 0 {
		return noAttemptViolates
	}
	return fixRemovesAllViolations
}

// releaseWithBothReplicationDefects is used to verify that each probe depends only on its own defect.
var releaseWithBothReplicationDefects = config.Settings{"kafka.version": "3.4"}

func TestReplicationProbesAdaptToSettings(t *testing.T) {
	for name, variant := range logProbeVariants {
		t.Run(name, func(t *testing.T) {
			settings := releaseWithBothReplicationDefects.With(variant)
			requireLogProbeOutcome(t, "stale-isr-expansion", settings, fixRemovesAllViolations)
			requireLogProbeOutcome(t, "last-replica-standing", settings, fixRemovesAllViolations)
		})
	}
}

func TestForgottenISRExpansionProbeAdaptsToSettings(t *testing.T) {
	for name, variant := range logProbeVariants {
		t.Run(name, func(t *testing.T) {
			expected := fixRemovesAllViolations
			if variant["topic.replication.factor"] == "2" {
				expected = noAttemptViolates // an ISR that can expand is below min.insync.replicas
			}
			requireLogProbeOutcome(t, "forgotten-isr-expansion", config.Settings{"kafka.version": "4.2"}.With(variant), expected)
		})
	}
}

func TestReplicationProbesWithMinISROfOne(t *testing.T) {
	settings := releaseWithBothReplicationDefects.With(config.Settings{"broker.min.insync.replicas": "1"})
	requireLogProbeOutcome(t, "stale-isr-expansion", settings, fixRemovesAllViolations)
	// An ISR of one is not below the minimum, so no replica becomes an eligible leader.
	requireLogProbeOutcome(t, "last-replica-standing", settings, fixLeavesViolation)
}

func TestReplicationProbesFindNothingWithOneReplica(t *testing.T) {
	settings := releaseWithBothReplicationDefects.With(config.Settings{"topic.replication.factor": "1", "broker.min.insync.replicas": "1"})
	requireLogProbeOutcome(t, "stale-isr-expansion", settings, noAttemptViolates)
	requireLogProbeOutcome(t, "last-replica-standing", settings, noAttemptViolates)
}

func TestStaleFollowerOffsetProbeAdaptsToSettings(t *testing.T) {
	variants := map[string]config.Settings{
		"Kafka 3.0":      {"kafka.version": "3.0"},
		"min ISR of one": {"broker.min.insync.replicas": "1"},
	}
	maps.Copy(variants, logProbeVariants)
	for name, variant := range variants {
		t.Run(name, func(t *testing.T) {
			expected := fixRemovesAllViolations
			if name == "two replicas" {
				expected = noAttemptViolates // the successor is the only follower, and does not truncate
			}
			requireLogProbeOutcome(t, "stale-follower-offset", config.Settings{"kafka.version": "4.2"}.With(variant), expected)
		})
	}
}
