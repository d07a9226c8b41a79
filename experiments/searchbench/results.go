//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/txnsim/txnsim/internal/search"
)

// results holds the trials of one configuration of the search.
type results struct {
	CPULimitSeconds float64 `json:"cpu_limit_seconds"`
	// Disabled is the value of -disable, or "all" for the baseline.
	Disabled string  `json:"disabled"`
	Trials   []trial `json:"trials"`

	path string // empty if the trials are not saved
}

// loadResults reads the trials at path, if that file exists. They must have the same cpuLimit and disabled techniques.
func loadResults(path string, cpuLimit time.Duration, disabled string) (*results, error) {
	r := &results{CPULimitSeconds: cpuLimit.Seconds(), Disabled: disabled, path: path}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// Trials with a higher limit are valid for a lower cpuLimit, because each records its CPU time.
	if r.CPULimitSeconds < cpuLimit.Seconds() || r.Disabled != disabled {
		return nil, fmt.Errorf("%s has -cap=%vs and -disable=%q, expected -cap=%v or more and -disable=%q",
			path, r.CPULimitSeconds, r.Disabled, cpuLimit, disabled)
	}
	return r, nil
}

func (r *results) saveTrials() error {
	if r.path == "" {
		return nil
	}
	data, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(r.path, append(data, '\n'), 0o666)
}

// selectTrials returns the trials of one row whose seed is in seeds.
func (r *results) selectTrials(rowName string, seeds []uint64) []trial {
	return slices.DeleteFunc(slices.Clone(r.Trials), func(t trial) bool {
		return t.Row != rowName || !slices.Contains(seeds, t.Seed)
	})
}

// measureRow runs and saves the trials that r lacks. With skipDecided it stops once
// more than half of the seeds have missed, because the median is then a miss.
func (r *results) measureRow(target row, seeds []uint64, skipDecided bool, onTrial func(trial)) error {
	disabled, err := parseTechniques(r.Disabled)
	if err != nil {
		return err
	}
	cpuLimit := time.Duration(r.CPULimitSeconds * float64(time.Second))
	for _, seed := range seeds {
		partial := summarizeTrials(r.selectTrials(target.name, seeds), cpuLimit)
		if skipDecided && 2*(partial.triedCount-partial.foundCount) > len(seeds) {
			return nil
		}
		if len(r.selectTrials(target.name, []uint64{seed})) > 0 {
			continue
		}
		result, err := runTrial(target, seed, cpuLimit, disabled)
		if err != nil {
			return fmt.Errorf("row %s, seed %d: %w", target.name, seed, err)
		}
		r.Trials = append(r.Trials, result)
		onTrial(result)
		if err := r.saveTrials(); err != nil {
			return err
		}
	}
	return nil
}

const allTechniques = "all"

// parseTechniques parses a comma-separated list of techniques, or allTechniques.
func parseTechniques(list string) ([]search.Technique, error) {
	if list == allTechniques {
		return search.ListTechniques(), nil
	}
	var techniques []search.Technique
	for _, name := range splitList(list) {
		if !slices.Contains(search.ListTechniques(), search.Technique(name)) {
			return nil, fmt.Errorf("unknown technique %q, expected one of %v", name, search.ListTechniques())
		}
		techniques = append(techniques, search.Technique(name))
	}
	return techniques, nil
}
