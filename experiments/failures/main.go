//go:build unix

// Command failures searches for each known failure with several seeds, checks that
// the trace matches the bug report and that the fixed scenario passes, and rewrites the table in
// docs/failures.md and the counterexamples that the tests replay.
//
// Run it from the repository's root. Positional arguments select failures by name.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/cputime"
)

const (
	prefix   = "failures/"
	savedDir = "experiments/failures/testdata"
	// By default the fixed scenario must pass fixFactor times the run count that found the failure.
	fixFactor, minFixedRuns = 20, 10_000
)

// options holds the flags.
type options struct {
	firstSeed                  uint64
	seedCount, runs, fixedRuns int
	tryFix                     bool
}

func main() {
	var o options
	flag.IntVar(&o.seedCount, "seeds", 10, "the number of searches for each failure")
	flag.Uint64Var(&o.firstSeed, "seed", 1, "the seed of the first search")
	flag.IntVar(&o.runs, "runs", 0, "the limit of each search (default the scenario's own)")
	flag.BoolVar(&o.tryFix, "fixed", true, "also try each fix, and rewrite the table")
	flag.IntVar(&o.fixedRuns, "fixed-runs", 0, "the runs with each fix (default 20 times the longest search, and at least 10,000)")
	flag.Parse()
	log.SetFlags(0)

	names := listFailures()
	if flag.NArg() > 0 {
		names = nil
		for _, arg := range flag.Args() {
			names = append(names, prefix+strings.TrimPrefix(arg, prefix))
		}
	}
	runtime.GOMAXPROCS(1)
	status := 0
	for _, name := range names {
		r, err := measureFailure(name, o)
		if err == nil && o.tryFix {
			err = rewriteTable(r)
		}
		if err != nil {
			log.Print(err)
		} else {
			log.Print(r)
		}
		if err != nil || len(r.runs) < o.seedCount {
			status = 1
		}
	}
	os.Exit(status)
}

func listFailures() []string {
	return slices.DeleteFunc(txnsim.Builtins(), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// measureFailure runs each search as `txnsim run NAME --workers 1` would. It logs each search that
// does not find the expected event sequence, and returns an error if none finds it.
func measureFailure(name string, o options) (r row, err error) {
	file, err := txnsim.Load(name)
	if err != nil {
		return r, err
	}
	r.scenario = file.Scenario
	r.seedCount = o.seedCount
	var simplest *txnsim.Counterexample
	for seed := range uint64(o.seedCount) {
		start := cputime.ReadTotal()
		report, err := runSearch(r.scenario, txnsim.Options{Seed: o.firstSeed + seed, Runs: o.runs})
		if err != nil {
			return r, err
		}
		c := report.Counterexample
		if c == nil {
			log.Printf("seed %d: %s was not found in %d runs", report.Seed, name, report.Runs)
			continue
		}
		if err := checkEventSequence(name, c); err != nil {
			log.Printf("seed %d: %v", report.Seed, err)
			continue
		}
		r.runs = append(r.runs, report.Runs)
		r.times = append(r.times, cputime.ReadTotal()-start)
		r.faults = append(r.faults, len(c.Result.Firings))
		if simplest == nil || computeComplexity(c) < computeComplexity(simplest) {
			simplest = c
		}
	}
	if simplest == nil {
		return r, fmt.Errorf("none of %d searches found %s", o.seedCount, name)
	}
	if o.tryFix {
		runs := cmp.Or(o.fixedRuns, max(minFixedRuns, fixFactor*slices.Max(r.runs)))
		report, err := runSearch(r.scenario.Fixed(), txnsim.Options{Seed: o.firstSeed, Runs: runs})
		if err != nil || report.Verdict != txnsim.OK {
			return r, errors.Join(err, fmt.Errorf("the fixed variant of scenario %s did not pass a search with Runs=%d:\n%v", name, runs, report))
		}
		r.fixedRuns = report.Runs
	}
	return r, saveCounterexample(name, simplest)
}

func computeComplexity(c *txnsim.Counterexample) int { return 100*len(c.Result.Firings) + len(c.Story) }

func runSearch(s txnsim.Scenario, o txnsim.Options) (*txnsim.Report, error) {
	simulator, err := txnsim.New(s)
	if err != nil {
		return nil, err
	}
	o.Workers = 1
	return simulator.Explore(context.Background(), o), nil
}

// saveCounterexample saves only the YAML file of c in savedDir, without the history and timeline.
func saveCounterexample(name string, c *txnsim.Counterexample) error {
	dir, err := os.MkdirTemp(savedDir, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := c.Save(dir); err != nil {
		return err
	}
	return os.Rename(c.File, filepath.Join(savedDir, strings.TrimPrefix(name, prefix)+".yaml"))
}
