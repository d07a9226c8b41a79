// Package attribution finds the defect of Kafka that causes a violation, by repeating the run with defects fixed.
package attribution

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
)

// Attributor attributes the violations of one scenario. It is safe for concurrent use.
type Attributor struct {
	space      *search.Space
	newVariant func(overrides config.Settings) (*search.Space, error)

	mutex    sync.Mutex
	variants map[string]*search.Space // by the names of the fixed defects, or config.ExtensionKey
}

// New returns an Attributor. newVariant returns the space of the same scenario with overrides applied.
func New(space *search.Space, newVariant func(overrides config.Settings) (*search.Space, error)) *Attributor {
	return &Attributor{space: space, newVariant: newVariant, variants: map[string]*search.Space{}}
}

// ListDefects returns the defects that the simulated configuration has.
func (a *Attributor) ListDefects() []config.Defect {
	return slices.DeleteFunc(config.Defects(), func(d config.Defect) bool { return !d.AppliesTo(a.space.Engine.Config) })
}

// Limits on the runs that FindDefect executes.
const (
	// seedsPerBroker bounds the number of alternative seeds. The seed determines the replica assignment,
	// so a schedule that targets specific brokers reproduces for fewer seeds in a larger cluster.
	seedsPerBroker = 10
	// requiredReproductions is the number of failing seeds needed to exclude a timing effect of a feature flag.
	requiredReproductions = 6
	// controlRuns is the run count of the fallback search, used if fewer than requiredReproductions seeds fail.
	controlRuns = 200
)

// FindDefect returns the defect of Kafka that causes the first anomaly of a
// violated run, or nil if none does: the anomaly must not reproduce when that one defect
// is fixed, and must reproduce without the selected extension, if there is one.
//
// A feature flag can also mask an anomaly by changing the run's timing. The schedule is therefore
// run with other seeds too, and the result is nil if the anomaly reproduces
// with every defect fixed, since the settings or the application then cause it.
func (a *Attributor) FindDefect(failing *engine.Result) *config.Defect {
	if len(failing.Anomalies) == 0 || failing.HasAnomaly(engine.Spinning) || a.RequiresExtension(failing) {
		return nil
	}
	if a.space.Engine.IsRealTime() {
		return a.findDefectInRealTime(failing)
	}
	reproducesAnomaly := func(space *search.Space, schedule engine.Schedule) bool {
		for range space.Engine.AttemptCount() {
			if space.Engine.RunPooled(schedule).HasAnomaly(failing.Anomalies[0].Kind) {
				return true
			}
		}
		return false
	}
	candidates := slices.DeleteFunc(a.ListDefects(), func(d config.Defect) bool { return reproducesAnomaly(a.getFixedVariant(d), failing.Schedule) })
	if len(candidates) == 0 {
		return nil
	}

	control := a.getFixedVariant(a.ListDefects()...)
	removedCounts := make([]int, len(candidates))
	reproductions := 0
	for offset := uint64(0); offset <= uint64(seedsPerBroker*a.space.Engine.Config.Brokers) && reproductions < requiredReproductions; offset++ {
		schedule := failing.Schedule
		schedule.Seed += offset
		if reproducesAnomaly(control, schedule) {
			return nil
		}
		if !reproducesAnomaly(a.space, schedule) {
			continue
		}
		reproductions++
		for i, candidate := range candidates {
			if !reproducesAnomaly(a.getFixedVariant(candidate), schedule) {
				removedCounts[i]++
			}
		}
	}
	if reproductions < requiredReproductions {
		for index := range controlRuns {
			result := control.RunAt(0, index)
			if result.HasAnomaly(failing.Anomalies[0].Kind) {
				return nil
			}
		}
	}
	return &candidates[slices.Index(removedCounts, slices.Max(removedCounts))]
}

// getFixedVariant returns the cached space of the same scenario in which defects are fixed.
func (a *Attributor) getFixedVariant(defects ...config.Defect) *search.Space {
	var names []string
	overrides := config.Settings{}
	for _, defect := range defects {
		names = append(names, defect.Name)
		maps.Copy(overrides, defect.FixSettings())
	}
	return a.getVariant(strings.Join(names, ","), overrides)
}

// getVariant returns the space of the same scenario with overrides applied, which is cached under key.
func (a *Attributor) getVariant(key string, overrides config.Settings) *search.Space {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.variants[key] == nil {
		space, err := a.newVariant(overrides)
		if err != nil {
			panic(fmt.Sprintf("the settings %v are invalid for the scenario: %v", overrides, err))
		}
		a.variants[key] = space
	}
	return a.variants[key]
}
