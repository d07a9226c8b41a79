// Package directed builds fault schedules that trigger Kafka's known defects, so that an audit
// does not depend on a random search reaching them. A schedule only injects
// faults: the simulation and the checker determine whether a guarantee is violated.
package directed

import (
	"slices"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
)

// Probe generates schedules that target one defect in one built-in protocol.
type Probe struct {
	// Defect is a name in config.Defects.
	Defect string
	// Protocol is the name of a built-in protocol.
	Protocol string
	// MaxAttempts bounds the runs that are made before the defect is reported as not reached.
	MaxAttempts int
	// Workload returns the workload.* and app.* settings that the schedules need under
	// cfg, the user's configuration, and cluster.brokers if they need more brokers.
	// It never returns a setting of a producer, consumer, topic or broker.
	Workload func(cfg *config.Config) config.Settings
	// Schedule returns the schedule of one attempt. cfg includes the result of Workload.
	// Each attempt has a different seed, from which any variation must derive.
	Schedule func(cfg *config.Config, seed uint64) search.Schedule
}

// ListProbes returns the probes of a defect.
func ListProbes(defect string) []Probe {
	return slices.DeleteFunc(slices.Clone(probes), func(p Probe) bool { return p.Defect != defect })
}
