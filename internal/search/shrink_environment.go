package search

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/model/config"
)

// shrinkEnvironment reduces the workload settings that the scenario leaves unset, while
// trial fails. It returns false if it could reduce none.
func shrinkEnvironment(ctx context.Context, e *engine.Engine, failing Schedule, trial Trial) (Schedule, bool) {
	isReduced := false
	for _, key := range []string{producersKey, consumersKey, partitionsKey, recordsKey, batchSizeKey} {
		for !e.Config.IsSet(key) && ctx.Err() == nil {
			smaller, ok := reduceSetting(e, failing, key, trial)
			if !ok {
				break
			}
			failing = smaller
			isReduced = true
		}
	}
	for _, key := range []string{callDelayKey, processingKey} {
		candidate := failing
		candidate.Environment = maps.Clone(failing.Environment)
		delete(candidate.Environment, key)
		if len(candidate.Environment) == len(failing.Environment) || ctx.Err() != nil {
			continue
		}
		if fails, _ := trial(candidate); fails {
			failing = candidate
			isReduced = true
		}
	}
	return failing, isReduced
}

// reduceSetting returns failing with a lower value for key, if there is one with which trial fails.
func reduceSetting(e *engine.Engine, failing Schedule, key string, trial Trial) (Schedule, bool) {
	cfg, err := e.Config.WithEnvironment(failing.Environment)
	if err != nil {
		return failing, false
	}
	workload := cfg.Workload
	current := map[string]int{
		producersKey: workload.Producers, consumersKey: workload.Consumers, partitionsKey: workload.Partitions,
		recordsKey: workload.Records, batchSizeKey: workload.RecordsPerTransaction,
	}[key]
	for _, value := range slices.Compact([]int{1, current / 2, current * 3 / 4}) {
		if value < 1 || value >= current {
			continue
		}
		candidate := failing
		candidate.Environment = failing.Environment.With(config.Settings{key: strconv.Itoa(value)})
		if ValidateSchedule(e, candidate) != nil {
			continue
		}
		if fails, _ := trial(candidate); fails {
			return candidate, true
		}
	}
	return failing, false
}
