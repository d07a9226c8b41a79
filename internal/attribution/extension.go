package attribution

import (
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/extension"
)

// RequiresExtension reports whether an extension is selected, and the first anomaly of failing
// does not reproduce without it. An extension may change the timing, so several seeds are tried.
func (a *Attributor) RequiresExtension(failing *engine.Result) bool {
	if a.space.Engine.Config.Extension == nil || len(failing.Anomalies) == 0 || failing.HasAnomaly(engine.Spinning) {
		return false
	}
	unmodified := a.getVariant(config.ExtensionKey, config.Settings{config.ExtensionKey: extension.None})
	schedule := failing.Schedule
	for range 1 + seedsPerBroker*a.space.Engine.Config.Brokers {
		if unmodified.Engine.RunPooled(schedule).HasAnomaly(failing.Anomalies[0].Kind) {
			return false
		}
		schedule.Seed++
	}
	return true
}
