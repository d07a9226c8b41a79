package attribution

import (
	"slices"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
)

// confirmationCount is the number of runs for each of the two conditions of findDefectInRealTime. An anomaly that
// is independent of a defect, and reproduces with any fixed probability, meets both with a probability of at most 1/1024.
const confirmationCount = 5

// findDefectInRealTime is FindDefect for an engine.RealTimeDriver. The anomaly must never reproduce with
// every defect fixed, and must always reproduce with all but one fixed. That condition is tested last,
// so that a Driver which cancels its remaining runs causes no attribution.
func (a *Attributor) findDefectInRealTime(failing *engine.Result) *config.Defect {
	isOutcomeConstant := func(space *search.Space, expectsAnomaly bool) bool {
		for range confirmationCount {
			if space.Engine.RunPooled(failing.Schedule).HasAnomaly(failing.Anomalies[0].Kind) != expectsAnomaly {
				return false
			}
		}
		return true
	}
	defects := a.ListDefects()
	if len(defects) == 0 || !isOutcomeConstant(a.getFixedVariant(defects...), false) {
		return nil
	}
	for i := range defects {
		otherDefects := slices.Delete(slices.Clone(defects), i, i+1)
		if isOutcomeConstant(a.getFixedVariant(otherDefects...), true) {
			return &defects[i]
		}
	}
	return nil
}
