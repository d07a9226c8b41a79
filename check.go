package txnsim

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim/internal/campaign"
	"github.com/txnsim/txnsim/internal/rapidgen"
	"github.com/txnsim/txnsim/internal/reporttext"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/internal/stack"
)

// Check searches scenario for a violation, and fails t with the counterexample's story.
//
// With no generator it runs the search of [Simulator.Explore], from a seed that rapid draws.
// Otherwise rapid draws every schedule from one of generators. In both cases rapid's flags
// apply: -rapid.checks, -rapid.seed and -short. The default run count is Scenario.Runs, rounded
// up to hundreds, or else 1,000. A failure is shrunk and saved under testdata/txnsim/NAME, and
// every file there is replayed first, so a committed file is a regression test.
func Check(t testing.TB, scenario Scenario, generators ...*rapid.Generator[Schedule]) {
	t.Helper()
	s, err := New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	s.replaySavedFiles(t, getSaveDirectory(t))

	var report *Report
	switch {
	case len(generators) > 0:
		report = s.checkGenerator(t, rapid.OneOf(generators...))
	case s.engine.Driver.IsDeterministic():
		report = s.Explore(t.Context(), s.drawOptions(t))
	default: // such a Driver may call t.FailNow, so its runs stay on this goroutine
		report = s.checkGenerator(t, s.space.Generator())
	}
	if report.Counterexample != nil {
		saveCounterexampleAndFailTest(t, getSaveDirectory(t), report)
	}
	if report.Verdict != OK {
		t.Fatal("\n", report)
	}
	t.Log("\n", report)
}

func getSaveDirectory(t testing.TB) string {
	return filepath.Join("testdata", "txnsim", unsafeFileNameChars.ReplaceAllString(t.Name(), "-"))
}

// saveCounterexampleAndFailTest saves the report's counterexample in directory, and fails t with its text.
func saveCounterexampleAndFailTest(t testing.TB, directory string, report *Report) {
	t.Helper()
	c := report.Counterexample
	if err := c.Save(directory); err != nil {
		t.Fatalf("\n%v\nSaving the counterexample in %s failed: %v", c, directory, err)
	}
	var setup strings.Builder
	reporttext.WriteSetup(&setup, report.Setup)
	seedFlag := ""
	if report.Seed != 0 {
		seedFlag = " of -rapid.seed=" + strconv.FormatUint(report.Seed, 10)
	}
	t.Fatalf("\n%v\nFound in run %d%s. Saved as %s, which this test replays first from now on.\n%sSee it in a browser: %s",
		c, report.Runs, seedFlag, c.File, &setup, c.Page)
}

// drawOptions returns the seed and the run count that rapid's flags select. rapid does not
// expose its random seed, so -rapid.seed is used unchanged, which lets Report.Seed reproduce the search.
func (s *Simulator) drawOptions(t testing.TB) Options {
	t.Helper()
	options := Options{Seed: readRapidSeed()}
	seeds := rapidgen.Seeds()
	rapid.Check(silentTB{t}, func(rt *rapid.T) {
		options.Runs++
		if options.Seed == 0 {
			options.Seed = seeds.Draw(rt, "seed")
		}
	})
	options.Runs = max(1, options.Runs*s.countRapidRounds())
	return options
}

// checkGenerator runs the schedules that rapid draws, until one violates a guarantee.
func (s *Simulator) checkGenerator(t testing.TB, generator *rapid.Generator[Schedule]) *Report {
	t.Helper()
	defer campaign.HoldBallast(1)()
	defer stack.HoldBallast()()
	report, start := s.newReport(), time.Now()
	roundCount := s.countRapidRounds()
	if readRapidSeed() != 0 { // every round would draw the same schedules
		roundCount = 1
	}
	var failing *Result
	var validationErr error
	for range roundCount {
		// Failures are not reported to rapid. The built-in shrinker needs far fewer
		// runs than rapid's, and also supports nondeterministic drivers.
		rapid.Check(silentTB{t}, func(rt *rapid.T) {
			if failing != nil || validationErr != nil {
				return
			}
			schedule := generator.Draw(rt, "schedule")
			validationErr = s.validateDrawnSchedule(schedule)
			if validationErr != nil {
				return
			}
			result := s.engine.RunPooled(schedule)
			report.addResult(report.Runs, result)
			if result.Verdict() == Violated {
				failing = result
			}
		})
	}
	if validationErr != nil {
		t.Fatal(validationErr)
	}
	if failing != nil {
		report.Counterexample = s.Shrink(t.Context(), failing)
	}
	report.finalizeVerdict(time.Since(start))
	return report
}

func (s *Simulator) validateDrawnSchedule(schedule Schedule) error {
	if s.engine.StartupFailure() != nil {
		return nil // the topology is unknown, and every run reports that failure
	}
	if err := search.ValidateSchedule(s.engine, schedule); err != nil {
		return fmt.Errorf("the generator drew an invalid schedule: %w", err)
	}
	return nil
}

// readRapidSeed returns the value of -rapid.seed or RAPID_SEED, or 0 if neither is set.
func readRapidSeed() uint64 {
	return flag.Lookup("rapid.seed").Value.(flag.Getter).Get().(uint64)
}

// countRapidRounds returns how often to repeat rapid's default of 100 checks, which
// is too few for most violations. It returns 1 if the user has set -rapid.checks.
func (s *Simulator) countRapidRounds() int {
	if os.Getenv("RAPID_CHECKS") != "" || isFlagSet("rapid.checks") {
		return 1
	}
	const checksPerRound = 100
	return (cmp.Or(s.scenario.Runs, DefaultRuns) + checksPerRound - 1) / checksPerRound
}

func isFlagSet(name string) bool {
	isSet := false
	flag.Visit(func(f *flag.Flag) { isSet = isSet || f.Name == name })
	return isSet
}

// silentTB discards Logf output, in which rapid prints the check count of each round.
type silentTB struct{ testing.TB }

func (silentTB) Logf(string, ...any) {}

// replaySavedFiles uses the test's scenario and only the schedule of each file, so that
// fixing the protocol or its settings makes the test pass.
func (s *Simulator) replaySavedFiles(t testing.TB, dir string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))
	for _, path := range paths {
		f, err := Load(path, s.scenario.Protocol)
		if err != nil {
			t.Fatal(err)
		}
		report, err := f.Replay(s.scenario)
		if err != nil {
			t.Fatal(err)
		}
		if report.Verdict == Violated {
			t.Fatalf("\n%v\nReplayed from %s.", report, path)
		}
		// A fixed protocol may no longer reach a trigger. The subsequent search determines the verdict.
		if report.Verdict == Unknown {
			t.Logf("replaying %s gave the verdict unknown, so it no longer works as a regression test:\n%v", path, report)
		}
	}
}
