package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/cputime"
)

// A row is one line of the table. A value that does not apply is zero.
type row struct {
	name, description, unit string
	txnsim                  float64
	builtin                 float64 // the rate of the built-in scenario, which does additional work
	peerName                string
	peer                    float64
	kafka                   float64 // real Kafka's rate per wall-clock second
	notes                   string
}

// newComparison returns a function that measures w on txnsim and on kfake, with no faults.
func (b benchmark) newComparison(w workload) func(context.Context) (row, error) {
	return func(ctx context.Context) (row, error) {
		minimal, err := b.newCampaign(w.newMinimalScenario())
		builtin, builtinErr := b.newCampaign(w.newBuiltinScenario())
		err = errors.Join(err, builtinErr)
		if err != nil {
			return row{}, err
		}
		var runs, committed float64
		rates, err := b.measureRates(ctx, cputime.ReadTotal, minimal.runBatch, builtin.runBatch, func(context.Context) (int, error) {
			n, err := b.runKfakeWorkload(w)
			runs++
			committed += float64(n)
			return n, err
		})
		if err != nil {
			return row{}, err
		}
		actual := minimal.computeMeanPerRun(minimal.total.Records)
		expected := w.records * len(w.topics)
		if actual != float64(expected) {
			return row{}, fmt.Errorf("txnsim wrote %v records per run of %s, expected %d as on kfake", actual, w.name, expected)
		}
		return row{
			name: w.name, description: "no faults: " + w.description, unit: "transactions per CPU-second",
			txnsim: rates[0], builtin: rates[1], peerName: "kfake", peer: rates[2],
			notes: fmt.Sprintf("A run commits %.1f transactions in txnsim, %.1f in the built-in and %.1f in kfake.",
				minimal.computeMeanPerRun(minimal.total.CommittedTransactions), builtin.computeMeanPerRun(builtin.total.CommittedTransactions), committed/runs),
		}, nil
	}
}

// newFaultyScenario returns the built-in transform scenario with the default faults. Unlike deployTransform,
// it handles errors.
func newFaultyScenario() txnsim.Scenario {
	return txnsim.Builtin(transform.name).With(txnsim.Settings{"workload.records": "200"})
}

// faultyRuns holds the indexes of the schedules that reach a minimum fault count and simulated duration.
type faultyRuns struct {
	*campaign
	indexes []int
}

const sampledScheduleCount = 1000

// selectFaultyRuns runs sampledScheduleCount schedules and keeps those that reach minFaults and minDuration.
func (b benchmark) selectFaultyRuns(scenario txnsim.Scenario) (h faultyRuns, err error) {
	const minFaults, minDuration = 3, time.Minute
	h.campaign, err = b.newCampaign(scenario)
	if err != nil {
		return h, err
	}
	for i := range sampledScheduleCount {
		result, err := h.runSchedule(i)
		if err != nil || result.Verdict() != txnsim.OK {
			return h, errors.Join(err, fmt.Errorf("run %d of scenario %s: expected the verdict ok", i+1, scenario.Name))
		}
		if s := result.Stats; s.FaultsFired >= minFaults && s.Simulated() >= minDuration {
			h.indexes = append(h.indexes, i)
			h.addStats(1, s)
		}
	}
	if h.runs == 0 {
		return h, fmt.Errorf("none of %d runs has FaultsFired >= %d and a simulated duration >= %v", sampledScheduleCount, minFaults, minDuration)
	}
	return h, nil
}

// runSchedule runs the independent draw at index with FastForward, as the search's runs have.
func (h faultyRuns) runSchedule(index int) (*txnsim.Result, error) {
	schedule := h.Schedule(h.seed, index)
	schedule.FastForward = true
	return h.Run(schedule)
}

// repeatRuns is a stepFunc that executes every selected schedule once.
func (h faultyRuns) repeatRuns(context.Context) (int, error) {
	for _, i := range h.indexes {
		if _, err := h.runSchedule(i); err != nil {
			return 0, err
		}
	}
	return h.runs, nil
}

func (h faultyRuns) computeMeanSimulatedSeconds() float64 {
	return h.computeMeanPerRun(h.total.SimulatedMillis) / 1000
}

func (h faultyRuns) String() string {
	return fmt.Sprintf("%d of %d schedules qualify, with %.1f faults, %.0f s and %.0f transactions on average",
		h.runs, sampledScheduleCount, h.computeMeanPerRun(h.total.FaultsFired), h.computeMeanSimulatedSeconds(), h.computeMeanPerRun(h.total.CommittedTransactions))
}

// measureFaultyRuns measures runs per CPU-second on the schedules that selectFaultyRuns keeps.
func (b benchmark) measureFaultyRuns(ctx context.Context) (row, error) {
	minimal, err := b.selectFaultyRuns(newFaultyScenario().With(txnsim.Settings{"workload.interval.ms": "0"}))
	builtin, builtinErr := b.selectFaultyRuns(newFaultyScenario())
	err = errors.Join(err, builtinErr)
	if err != nil {
		return row{}, err
	}
	// This row has no peer that normalises for CPU speed, so kfake is timed as a reference.
	rates, err := b.measureRates(ctx, cputime.ReadTotal, minimal.repeatRuns, builtin.repeatRuns, func(context.Context) (int, error) { return b.runKfakeWorkload(transactions) })
	if err != nil {
		return row{}, err
	}
	return row{
		name: "under faults", description: "the same with 200 records, 3 or more faults fired and 60 or more simulated seconds", unit: "runs per CPU-second",
		txnsim: rates[0], builtin: rates[1], peerName: "real time", peer: 1 / minimal.computeMeanSimulatedSeconds(),
		notes: fmt.Sprintf("%v; of the built-in, %v. Real time is worked out, not measured: real Kafka would need those seconds. "+
			"Meanwhile kfake did the first row's work at %s transactions per CPU-second.", minimal, builtin, formatNumber(rates[2])),
	}, nil
}

// measureShrinking finds each known failure, and then times a repeat of the failing run with shrinking and
// tracing.
func (b benchmark) measureShrinking(ctx context.Context) (row, error) {
	const searchRuns = 2000
	names := slices.DeleteFunc(txnsim.Builtins(), func(name string) bool { return !strings.HasPrefix(name, "failures/") })
	var times []float64
	for _, name := range names {
		s, err := txnsim.New(txnsim.Builtin(name))
		if err != nil {
			return row{}, err
		}
		found := s.Explore(ctx, txnsim.Options{Seed: b.seed, Runs: searchRuns, Workers: 1, SkipShrink: true})
		if found.Verdict != txnsim.Violated {
			continue
		}
		start := cputime.ReadTotal()
		shrunk := s.Explore(ctx, txnsim.Options{Seed: b.seed, First: found.Next - 1, Runs: found.Next, Workers: 1})
		if shrunk.Counterexample == nil {
			return row{}, fmt.Errorf("run %d of %s did not reproduce its violation", found.Next, name)
		}
		times = append(times, (cputime.ReadTotal() - start).Seconds())
	}
	if len(times) == 0 {
		return row{}, fmt.Errorf("none of the %d known failures was found within %d runs", len(names), searchRuns)
	}
	return row{
		name: "shrinking", description: "a counterexample", unit: "CPU-seconds, median", txnsim: computeMedian(times),
		notes: fmt.Sprintf("Over the %d of %d built-in failures that show within %d runs; the slowest takes %s s.", len(times), len(names), searchRuns, formatNumber(slices.Max(times))),
	}, nil
}

// measureTwoWorkers compares one worker with two. It uses wall time, so it requires an idle machine.
func (b benchmark) measureTwoWorkers(ctx context.Context) (row, error) {
	const runs = 500
	var cpu, wall [3]time.Duration
	steps := make([]stepFunc, 2)
	for i := range steps {
		c, err := b.newCampaign(newFaultyScenario())
		if err != nil {
			return row{}, err
		}
		steps[i] = func(ctx context.Context) (int, error) {
			workers := i + 1
			cpuBefore := cputime.ReadTotal()
			wallBefore := getWallTime()
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
			_, err := c.runSearch(ctx, runs, workers)
			cpu[workers] += cputime.ReadTotal() - cpuBefore
			wall[workers] += getWallTime() - wallBefore
			return runs, err
		}
	}
	rates, err := b.measureRates(ctx, getWallTime, steps...)
	if err != nil {
		return row{}, err
	}
	return row{
		name: "two workers", description: "on two cores, under faults", unit: "runs per second", txnsim: rates[1], peerName: "one worker", peer: rates[0],
		notes: fmt.Sprintf("By the wall clock. The machine gave one worker %.2f cores, and two %.2f.", cpu[1].Seconds()/wall[1].Seconds(), cpu[2].Seconds()/wall[2].Seconds()),
	}, nil
}
