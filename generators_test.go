package txnsim_test

import (
	"flag"
	"maps"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/sim"
)

var shrinkSeedCount = flag.Int("shrink-seeds", 0, "compare rapid's shrinker with the built-in one on several failures, from this many seeds")

// shrinkWithRapid runs a plain rapid property over s.Schedules(), and returns its first failing run and its last.
func shrinkWithRapid(t *testing.T, s *txnsim.Simulator, seed int) (first, shrunk *txnsim.Result) {
	setFlag(t, "rapid.seed", strconv.Itoa(seed*1_000_003))
	done := make(chan struct{})
	go func() {
		defer close(done)
		rapid.Check(&recordingTB{TB: t}, func(rt *rapid.T) {
			result, err := s.Run(s.Schedules().Draw(rt, "schedule"))
			if err != nil {
				t.Error(err)
				return
			}
			if result.Verdict() != txnsim.Violated {
				return
			}
			if first == nil {
				first = result
			}
			shrunk = result // rapid's last call uses the minimal case
			rt.FailNow()
		})
	}()
	<-done
	if first == nil {
		t.Fatalf("seed %d: rapid found no violation", seed)
	}
	return first, shrunk
}

func computeMedian(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }

func TestRapidShrinksWithinOneFaultOfBuiltInShrinker(t *testing.T) {
	setFlag(t, "rapid.nofailfile", "true")
	setRapidCheckCount(t, 5000)
	names, seedCount := []string{"retry-duplicates"}, 3
	if *shrinkSeedCount > 0 {
		names = append(names, "acks-one-failover", "late-end-txn", "hw-truncation", "isr-of-one-unclean-election", "zombie-offset-commit")
		seedCount = *shrinkSeedCount
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			s := newSimulator(t, txnsim.Builtin("failures/"+name))
			var initialCounts, rapidCounts, builtInCounts []int
			for seed := 1; seed <= seedCount; seed++ {
				first, shrunk := shrinkWithRapid(t, s, seed)
				initialCounts = append(initialCounts, len(first.Schedule.Faults))
				rapidCounts = append(rapidCounts, len(shrunk.Schedule.Faults))
				builtInCounts = append(builtInCounts, len(s.Shrink(t.Context(), first).Result.Schedule.Faults))
			}
			t.Logf("fault counts: initial %v, rapid %v, built-in %v", initialCounts, rapidCounts, builtInCounts)
			limit := computeMedian(builtInCounts) + 1
			if computeMedian(rapidCounts) > limit {
				t.Errorf("rapid's median fault count is %d, expected at most %d", computeMedian(rapidCounts), limit)
			}
		})
	}
}

func TestGeneratedFaultsAreValidAndCoverTheEnabledKinds(t *testing.T) {
	s := newSimulator(t, newSmallScenario().With(txnsim.Settings{"faults": "crash,partition,hold,slow-link,twin"}))
	for name, schedules := range map[string]*rapid.Generator[txnsim.Schedule]{
		"Schedules": s.Schedules(),
		"Faults":    txnsim.SchedulesOf(rapid.SliceOf(s.Faults())),
	} {
		kinds := map[sim.FaultKind]bool{}
		for seed := range 500 {
			for _, fault := range schedules.Example(seed).Faults {
				if err := fault.Validate(); err != nil {
					t.Fatalf("%s: %v: %v", name, fault, err)
				}
				kinds[fault.Kind] = true
			}
		}
		expected := []sim.FaultKind{sim.Crash, sim.Hold, sim.Partition, sim.SlowLink, sim.Twin}
		actual := slices.Sorted(maps.Keys(kinds))
		if !slices.Equal(actual, expected) {
			t.Errorf("%s: kinds %v, expected %v", name, actual, expected)
		}
	}
}
