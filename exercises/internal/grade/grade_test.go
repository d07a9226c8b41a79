package grade_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/exercises"
	"github.com/txnsim/txnsim/exercises/internal/grade"
	"github.com/txnsim/txnsim/exercises/solutions"
)

var runs = flag.Int("runs", 200, "the number of runs that each solution must pass")

func runSearch(t *testing.T, scenario txnsim.Scenario, runs int) *txnsim.Report {
	t.Helper()
	s, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	return s.Explore(t.Context(), txnsim.Options{Seed: 1, Runs: runs, SkipShrink: true})
}

// expectViolation allows half of DefaultRuns, as a margin for the exercise tests, which have no fixed seed.
func expectViolation(t *testing.T, scenario txnsim.Scenario, expectedText string) {
	t.Helper()
	report := runSearch(t, scenario, txnsim.DefaultRuns/2)
	if report.Verdict != txnsim.Violated || !strings.Contains(report.String(), expectedText) {
		t.Errorf("expected a violation with %q, got:\n%v", expectedText, report)
	}
}

func TestExercisesFailAndSolutionsPass(t *testing.T) {
	for _, c := range []struct {
		exercise, solution txnsim.Scenario
		expectedText       string
	}{
		{grade.Publish(exercises.Publish), grade.Publish(solutions.Publish), "no-duplicates"},
		{grade.Mail(exercises.Mail), grade.Mail(solutions.Mail), "no-loss"},
		{grade.Bill(exercises.Bill), grade.Bill(solutions.Bill), "VIOLATED no-"},
		{grade.Transform(exercises.Transform), grade.Transform(solutions.Transform), "VIOLATED no-"},
		{grade.Post(exercises.Post), grade.Post(solutions.Post), "no-duplicates"},
		{grade.Relay(exercises.Relay), grade.Relay(solutions.Relay), "no-loss"},
		{grade.Resolve(exercises.Resolve), grade.Resolve(solutions.Resolve), "atomic"},
		{grade.Recover(exercises.Recover), grade.Recover(solutions.Recover), "overcount"},
		{grade.Fence(exercises.Fence), grade.Fence(solutions.Fence), "VIOLATED"},
	} {
		t.Run(c.exercise.Name, func(t *testing.T) {
			expectViolation(t, c.exercise, c.expectedText)
			if report := runSearch(t, c.solution, *runs); report.Verdict != txnsim.OK {
				t.Errorf("the solution fails:\n%v", report)
			}
		})
	}
}
