package directed

import (
	"slices"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// buildImplicitAckSchedule is buildFirstBatchOvertakenSchedule without the connection reset, so the response to batch 2
// arrives. A library with implicit acknowledgements then reports batch 1 as delivered, and never resends it.
func buildImplicitAckSchedule(cfg *config.Config, seed uint64) search.Schedule {
	if !cfg.Library.ImplicitAck {
		return search.Schedule{Seed: seed}
	}
	schedule := buildFirstBatchOvertakenSchedule(cfg, seed)
	schedule.Faults = slices.DeleteFunc(schedule.Faults, func(fault sim.Fault) bool { return fault.Kind == sim.Reset })
	return schedule
}
