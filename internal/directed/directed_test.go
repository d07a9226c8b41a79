package directed_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/directed"
	"github.com/txnsim/txnsim/model/config"
)

var seedCount = flag.Int("seeds", 1, "from how many starting seeds each probe must reach its defect")

// preconditions are the user's settings without which a defect cannot occur.
var preconditions = map[string]config.Settings{
	"rejoin-revives-zombie":     {"consumer.group.protocol": "consumer", "app.group.metadata": "at-commit"},
	"late-heartbeat-orphan":     {"consumer.group.protocol": "consumer"},
	"static-cooperative-orphan": {"consumer.partition.assignment.strategy": "cooperative-sticky", "consumer.group.instance.id": "instance"},
	"stale-coordinator-rewind":  {"app.rewind": "committed"},
	"unstable-offset-fetch":     {"consumer.isolation.level": "read_uncommitted"},
}

// Each probe is tried on the oldest and the newest affected release of each client library.
func TestProbesReachTheirDefects(t *testing.T) {
	for _, defect := range config.Defects() {
		for _, library := range config.Libraries() {
			var affected []config.Version
			for _, release := range config.Releases() {
				if defect.AffectsRelease(release, library) {
					affected = append(affected, release)
				}
			}
			if len(affected) == 0 {
				continue
			}
			for _, release := range []config.Version{affected[0], affected[len(affected)-1]} {
				t.Run(fmt.Sprint(defect.Name, "/", library.Name, "/", release), func(t *testing.T) {
					settings := config.Settings{"kafka.version": release.String(), "kafka.client": library.Name}.With(preconditions[defect.Name])
					for seed := range uint64(*seedCount) {
						if !canReproduceDefect(t, defect.Name, settings, 1000*seed) {
							t.Errorf("no probe reproduced the defect with firstSeed=%d", 1000*seed)
						}
					}
				})
			}
		}
	}
}

// canReproduceDefect reports whether an attempt of some probe has a violation that is attributed to defect.
func canReproduceDefect(t *testing.T, defect string, settings config.Settings, firstSeed uint64) bool {
	t.Helper()
	for _, probe := range directed.ListProbes(defect) {
		scenario := txnsim.Builtin(probe.Protocol).With(settings)
		scenario.Accept = nil
		scenario.Expect = nil
		_, err := config.Parse(scenario.Settings, scenario.Protocol.Params...)
		if err != nil {
			continue // the precondition is a parameter of another protocol
		}
		scenario, cfg := applyProbeWorkload(t, scenario, probe)
		if probe.Protocol == "consume" {
			scenario.Expect = []txnsim.Guarantee{txnsim.NoLoss, txnsim.Ordered, txnsim.Linearizable, txnsim.Live}
		}
		simulator := newSimulator(t, scenario)
		for attempt := range uint64(probe.MaxAttempts) {
			result := runSchedule(t, simulator, probe.Schedule(cfg, firstSeed+attempt))
			cause := simulator.FindDefect(result)
			if cause != nil && cause.Name == defect {
				requireFaultFired(t, result)
				return true
			}
		}
	}
	return false
}
