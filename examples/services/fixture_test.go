//go:build synctests

package services

import (
	"context"
	"flag"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/servicetest"
	"github.com/txnsim/txnsim/sim"
)

var (
	runCount = flag.Int("runs", 30, "schedules for each correct service")
	seed     = flag.Uint64("seed", 0, "seed of the search")
)

// maxSearchRuns bounds the search for a bug. Runs are not deterministic, so it is far above the
// usual count: at 1 violation in 100 runs, the probability of a miss is below 1e-13.
const maxSearchRuns = 3000

func parseRecordNumber(r servicetest.Record) int {
	n, _ := strconv.Atoi(string(r.Value)) // an input left without an output fails the test
	return n
}

func openPool(ctx context.Context, in servicetest.Instance) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(in.DatabaseURL)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.DialFunc = in.DialContext
	return pgxpool.NewWithConfig(ctx, config)
}

// requirePass is servicetest.Check with a fixed number of schedules and no saved files.
func requirePass(t *testing.T, system servicetest.System) {
	t.Helper()
	report := servicetest.Explore(t, system, txnsim.Options{Runs: *runCount, Seed: *seed})
	t.Log("\n", report)
	if report.Verdict != txnsim.OK || report.Stats.FaultsFired == 0 {
		t.Error("expected fired faults and the verdict ok")
	}
}

// requireViolation requires that a search finds a violation, and logs its run count. With -v it logs the story.
func requireViolation(t *testing.T, system servicetest.System) {
	t.Helper()
	report := servicetest.Explore(t, system, txnsim.Options{Runs: maxSearchRuns, Seed: *seed, SkipShrink: !testing.Verbose()})
	if report.Verdict != txnsim.Violated {
		t.Fatalf("expected a violation within %d runs, got\n%v", maxSearchRuns, report)
	}
	t.Logf("the search found a violation in run %d:\n%v", report.Runs, report)
}

// requireStory replays faults, and requires an anomaly of the expected kind, with each of phrases in its story.
func requireStory(t *testing.T, system servicetest.System, faults []sim.Fault, expected checker.Kind, phrases ...string) {
	t.Helper()
	simulator, err := txnsim.New(servicetest.NewScenario(t, system))
	if err != nil {
		t.Fatal(err)
	}
	report, err := simulator.Replay(txnsim.Schedule{Faults: faults})
	if err != nil {
		t.Fatal(err)
	}
	if report.Verdict != txnsim.Violated || report.Counterexample.Anomaly.Kind != expected {
		t.Fatalf("expected an anomaly of kind %s, got\n%v", expected, report)
	}
	for _, phrase := range phrases {
		if !strings.Contains(report.String(), phrase) {
			t.Errorf("expected %q in the story, got\n%v", phrase, report)
		}
	}
}

// newCrashFaults returns a schedule that kills an instance as it sends the nth request with that name.
func newCrashFaults(requestName string, nth int) []sim.Fault {
	return []sim.Fault{{Kind: sim.Crash, Target: sim.Sender, On: &sim.Trigger{Event: requestName, Nth: nth}, For: time.Second}}
}
