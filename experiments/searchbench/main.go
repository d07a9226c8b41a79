//go:build unix

// Command searchbench measures the CPU time that the search needs to find known bugs
// when only their cause is set, beside a baseline with every search.Technique disabled.
// docs/search.md describes the method.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/txnsim/txnsim/internal/search"
)

// options holds the flags.
type options struct {
	rowNames, disabled, measure string
	resultsPath, baselinePath   string
	firstSeed                   uint64
	seedCount                   int
	cpuLimit                    time.Duration
	skipDecided                 bool
}

func main() {
	var o options
	flag.StringVar(&o.rowNames, "rows", "", "comma-separated rows (default all)")
	flag.IntVar(&o.seedCount, "seeds", 10, "the number of searches for each row")
	flag.Uint64Var(&o.firstSeed, "seed", 1, "the seed of the first search")
	flag.DurationVar(&o.cpuLimit, "cap", 30*time.Second, "the CPU time after which a search is a miss")
	flag.StringVar(&o.disabled, "disable", "", fmt.Sprintf("comma-separated techniques to disable, of %v", search.ListTechniques()))
	flag.StringVar(&o.measure, "measure", "both", "which missing trials to run: search, baseline, both or none")
	flag.StringVar(&o.resultsPath, "results", "", "a JSON file of the search's trials, which is read and extended")
	flag.StringVar(&o.baselinePath, "baseline", "", "a JSON file of the baseline's trials, which is read and extended")
	flag.BoolVar(&o.skipDecided, "skip-settled", false, "skip a row's remaining baseline seeds once more than half of all seeds have missed")
	isListing := flag.Bool("list", false, "print the rows and exit")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q: select rows with -rows", flag.Arg(0))
	}
	if *isListing {
		for _, r := range rows {
			fmt.Println(r.name, r.builtin, r.settings, r.expect)
		}
		return
	}
	// With more threads, idle garbage collector workers would add to the CPU time.
	runtime.GOMAXPROCS(1)
	if err := runBenchmark(os.Stdout, o); err != nil {
		log.Fatal(err)
	}
}

func runBenchmark(w io.Writer, o options) error {
	if !slices.Contains([]string{"search", "baseline", "both", "none"}, o.measure) {
		return fmt.Errorf("-measure=%q, expected search, baseline, both or none", o.measure)
	}
	if o.seedCount < 1 || o.cpuLimit <= 0 || o.cpuLimit >= missSeconds*time.Second {
		return fmt.Errorf("-seeds=%d must be positive, and -cap=%v between 0s and %ds", o.seedCount, o.cpuLimit, missSeconds)
	}
	selected, err := selectRows(splitList(o.rowNames))
	if err != nil {
		return err
	}
	current, err := loadResults(o.resultsPath, o.cpuLimit, o.disabled)
	if err != nil {
		return err
	}
	baseline, err := loadResults(o.baselinePath, o.cpuLimit, allTechniques)
	if err != nil {
		return err
	}
	var seeds []uint64
	for i := range uint64(o.seedCount) {
		seeds = append(seeds, o.firstSeed+i)
	}
	var comparisons []comparison
	for _, r := range selected {
		if o.measure == "search" || o.measure == "both" {
			if err := current.measureRow(r, seeds, false, newTrialLogger("search")); err != nil {
				return err
			}
		}
		if o.measure == "baseline" || o.measure == "both" {
			if err := baseline.measureRow(r, seeds, o.skipDecided, newTrialLogger("baseline")); err != nil {
				return err
			}
		}
		comparisons = append(comparisons, comparison{
			row:      r,
			current:  summarizeTrials(current.selectTrials(r.name, seeds), o.cpuLimit),
			baseline: summarizeTrials(baseline.selectTrials(r.name, seeds), o.cpuLimit),
		})
	}
	printTable(w, comparisons)
	return nil
}

func newTrialLogger(side string) func(trial) {
	return func(t trial) {
		log.Printf("%s %s, seed %d: %s after %d runs and %.3f s", side, t.Row, t.Seed, t.Outcome, t.Runs, t.CPUSeconds)
	}
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}
