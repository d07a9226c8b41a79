//go:build unix

package main

import (
	"context"
	"runtime"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/cputime"
	"github.com/txnsim/txnsim/internal/search"
)

// outcome is the reason why a search ended.
type outcome string

const (
	found    outcome = "found"
	timedOut outcome = "timed-out"
	// otherViolation is a violation that the row's fix does not remove. It counts as a miss.
	otherViolation outcome = "other-violation"
)

// trial is one search of one row.
type trial struct {
	Row        string  `json:"row"`
	Seed       uint64  `json:"seed"`
	Outcome    outcome `json:"outcome"`
	CPUSeconds float64 `json:"cpu_seconds"`
	Runs       int     `json:"runs"`
}

// runTrial searches on one worker until a violation or cpuLimit. The time includes set-up, and excludes shrinking.
func runTrial(r row, seed uint64, cpuLimit time.Duration, disabled []search.Technique) (trial, error) {
	runtime.GC() // excludes the previous trial's garbage from the CPU time
	start := cputime.ReadTotal()
	ctx, cancel := cputime.WithLimit(search.WithDisabled(context.Background(), disabled...), cpuLimit)
	defer cancel()
	simulator, err := txnsim.New(r.buildScenario())
	if err != nil {
		return trial{}, err
	}
	report := simulator.Explore(ctx, txnsim.Options{Seed: seed, Runs: txnsim.MaxRuns, Workers: 1, SkipShrink: true})
	used := cputime.ReadTotal() - start

	result := trial{Row: r.name, Seed: seed, Outcome: timedOut, CPUSeconds: used.Seconds(), Runs: report.Runs}
	if report.Counterexample == nil || used > cpuLimit {
		return result, nil
	}
	isCause, err := r.isCauseOf(report.Counterexample.Result)
	result.Outcome = otherViolation
	if isCause {
		result.Outcome = found
	}
	return result, err
}
