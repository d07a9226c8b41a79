package playground

import (
	"context"
	"time"

	"github.com/txnsim/txnsim"
)

// SearchOptions are the --seed and --runs of txnsim run. A RunLimit of 0 selects the scenario's default.
type SearchOptions struct {
	Seed     uint64 `json:"seed"`
	RunLimit int    `json:"runLimit"`
}

// SearchProgress is the state of a search that has not ended.
type SearchProgress struct {
	RunCount    int  `json:"runCount"`
	RunLimit    int  `json:"runLimit"`
	IsShrinking bool `json:"isShrinking"`
}

// SearchResult is the outcome of a search.
type SearchResult struct {
	Verdict          txnsim.Verdict `json:"verdict"`
	RunCount         int            `json:"runCount"`
	UndecidedReasons []string       `json:"undecidedReasons"`
	// Link is the shrunk counterexample, if Verdict is txnsim.Violated.
	Link string `json:"link,omitempty"`
}

const progressInterval = 100 * time.Millisecond

// searchSchedules ignores the schedule of r. The page cancels it by terminating the Web Worker.
func (r Run) searchSchedules(options SearchOptions, reportProgress func(SearchProgress)) (*SearchResult, error) {
	scenario := r.removeEnvironment()
	simulator, err := newSimulator(scenario)
	if err != nil {
		return nil, err
	}
	runLimit := options.RunLimit
	if runLimit <= 0 {
		builtin, _ := findBuiltin(scenario.Name) // a link omits the key runs
		runLimit = max(builtin.Runs, txnsim.DefaultRuns)
	}
	var lastProgressTime time.Time
	throttleProgress := func(report *txnsim.Report) {
		if time.Since(lastProgressTime) >= progressInterval {
			lastProgressTime = time.Now()
			reportProgress(SearchProgress{RunCount: report.Runs, RunLimit: runLimit})
		}
	}
	ctx := context.Background()
	report := simulator.Explore(ctx, txnsim.Options{Seed: options.Seed, Runs: runLimit, Workers: 1, SkipShrink: true, Progress: throttleProgress})
	result := &SearchResult{Verdict: report.Verdict, RunCount: report.Runs, UndecidedReasons: report.Doubts}
	if report.Counterexample != nil {
		reportProgress(SearchProgress{RunCount: report.Runs, RunLimit: runLimit, IsShrinking: true})
		shrunk := simulator.Shrink(ctx, report.Counterexample.Result)
		result.Link = newScheduledRun(scenario, shrunk.Result.Schedule).EncodeLink()
	}
	return result, nil
}
