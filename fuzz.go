package txnsim

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Fuzz is Check for go test -fuzz: the fuzzer's input supplies rapid's draws, through
// [rapid.MakeFuzz]. The schedules come from generators, or else from [Simulator.Schedules].
// Without -fuzz it runs a small seed corpus and the inputs under testdata/fuzz.
// It changes the default of -fuzzminimizetime to 0.
func Fuzz(f *testing.F, scenario Scenario, generators ...*rapid.Generator[Schedule]) {
	f.Helper()
	s, err := New(scenario)
	if err != nil {
		f.Fatal(err)
	}
	if len(generators) == 0 {
		generators = append(generators, s.Schedules())
	}
	generator := rapid.OneOf(generators...)
	// By default the fuzzer takes up to a minute to minimize each input that adds
	// coverage, which most inputs do. A failure is shrunk as a schedule instead.
	if !isFlagSet("test.fuzzminimizetime") {
		if err := flag.Set("test.fuzzminimizetime", "0x"); err != nil {
			f.Fatal(err)
		}
	}
	// Workers run in parallel and may repeat a failure, so they save no files.
	isFuzzWorker := flag.Lookup("test.fuzzworker").Value.String() == "true"
	if !isFuzzWorker {
		s.replaySavedFiles(f, getSaveDirectory(f))
	}

	const corpusSize, inputSize = 8, 4096
	random := rand.NewChaCha8([32]byte{})
	for range corpusSize {
		input := make([]byte, inputSize)
		_, _ = random.Read(input) // never fails
		f.Add(input)
	}
	// rapid skips an input that ends before the last draw. Zeros select the simplest values instead.
	padding := make([]byte, inputSize)
	f.Fuzz(func(t *testing.T, input []byte) {
		var schedule Schedule
		rapid.MakeFuzz(func(rt *rapid.T) {
			schedule = generator.Draw(rt, "schedule")
		})(t, slices.Concat(input, padding))
		if err := s.validateDrawnSchedule(schedule); err != nil {
			t.Fatal(err)
		}
		result := s.engine.RunPooled(schedule)
		if result.Verdict() != Violated {
			return
		}
		report := s.newReport()
		report.addResult(0, result)
		report.Counterexample = s.Shrink(t.Context(), result)
		if isFuzzWorker {
			t.Fatalf("\n%v\nRun the test without -fuzz to save this counterexample.", report.Counterexample)
		}
		saveCounterexampleAndFailTest(t, getSaveDirectory(f), report)
	})
}
