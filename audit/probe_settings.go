package audit

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/directed"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// storageProbe restarts every broker after the workload, which loses records only with cluster.storage=ephemeral.
var storageProbe = directed.Probe{
	Protocol: produce, MaxAttempts: 2,
	Workload: func(*config.Config) config.Settings {
		return config.Settings{"workload.producers": "1", "workload.partitions": "1", "workload.records": "4"}
	},
	Schedule: func(cfg *config.Config, seed uint64) txnsim.Schedule {
		schedule := txnsim.Schedule{Seed: seed}
		workloadEnd := &sim.Trigger{Event: "Close", From: "producer-1"}
		for i := range cfg.Brokers {
			restart := sim.Fault{Kind: sim.Restart, Target: kafka.BrokerID(i + 1).String(), On: workloadEnd, At: 2 * time.Second, For: time.Second}
			schedule.Faults = append(schedule.Faults, restart)
		}
		return schedule
	},
}

// probeSettings records the losses that the cluster's settings allow on every release, and that a short random search can miss.
func (s *searcher) probeSettings() {
	var targets []probeTarget
	app := s.plan.apps[0]
	if s.plan.config.Topic.MinInsyncReplicas < 2 {
		// Eligible leader replicas cannot remove this loss if the ISR may shrink to the leader.
		targets = s.setup.listProbeTargets(s.plan, "last-replica-standing")
	}
	if s.plan.config.EphemeralStorage && app != twoPhaseCommit {
		targets = append(targets, probeTarget{storageProbe, produce, app})
	}
	for _, target := range targets {
		run := s.prepareProbe(s.plan, target)
		if run == nil {
			continue
		}
		for schedule := range s.generateSchedules(run) {
			for _, g := range s.runSchedule(run.control, schedule).Violated() {
				s.probed.addSettingsViolation(g, probeViolation{target, run.control, schedule})
			}
		}
	}
	s.probed.interrupted = s.ctx.Err() != nil
}

// passesFailedProbes reports whether the changed plan p satisfies g in each probe in which the user's settings violated it.
func (s *searcher) passesFailedProbes(p *plan, g txnsim.Guarantee) bool {
	for _, violation := range s.probed.settingsViolations[g] {
		if !s.passesProbe(p, g, violation.target) {
			return false
		}
	}
	return true
}

// passesProbe reports whether no schedule of target violates g under p, with every defect fixed.
func (s *searcher) passesProbe(p *plan, g txnsim.Guarantee, target probeTarget) bool {
	target.app = p.apps[slices.Index(s.plan.apps, target.app)]
	if target.probe.Defect != "" {
		target.pattern = s.setup.selectProbePattern(p, target.app, target.probe.Protocol)
	}
	if target.pattern == "" {
		return true
	}
	run := s.prepareProbe(p, target)
	if run == nil {
		return true
	}
	for schedule := range s.generateSchedules(run) {
		if s.runSchedule(run.control, schedule).Keeps(g) == txnsim.Violated {
			return false
		}
	}
	return true
}
