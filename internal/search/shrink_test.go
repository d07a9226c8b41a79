package search_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/sim"
)

// triggerTime is when every trigger matches in the runs of newTrial.
const triggerTime = 7 * time.Second

// newTrial returns a Trial in which every fault fires, and fails decides the verdict.
func newTrial(t *testing.T, fails func(search.Schedule) bool) search.Trial {
	return func(s search.Schedule) (bool, []sim.Firing) {
		firings := make([]sim.Firing, len(s.Faults))
		for i, f := range s.Faults {
			if err := f.Validate(); err != nil {
				t.Fatalf("ShrinkSchedule tried the invalid fault %v: %v", f, err)
			}
			firings[i] = sim.Firing{Fired: true, At: f.At}
			if f.On != nil {
				firings[i].At += triggerTime
			}
		}
		return fails(s), firings
	}
}

func newCrashSchedule(faultCount int) (s search.Schedule) {
	for i := range faultCount {
		s.Faults = append(s.Faults, sim.Fault{Kind: sim.Crash, Target: fmt.Sprint("broker-", i+1)})
	}
	return s
}

func hasTargets(s search.Schedule, targets ...string) bool {
	for _, target := range targets {
		if !slices.ContainsFunc(s.Faults, func(f sim.Fault) bool { return f.Target == target }) {
			return false
		}
	}
	return true
}

func TestShrinkReturnsAMinimalFailingSchedule(t *testing.T) {
	generator := newProfile(sim.FaultKinds()...).Generator()
	for seed := range 300 {
		input := generator.Example(seed)
		var required []string
		for i := 0; i < len(input.Faults); i += 3 {
			required = append(required, input.Faults[i].Target)
		}
		slices.Sort(required)
		required = slices.Compact(required)

		shrunk := search.ShrinkSchedule(t.Context(), input, newTrial(t, func(s search.Schedule) bool { return hasTargets(s, required...) }))
		if !hasTargets(shrunk, required...) || len(shrunk.Faults) != len(required) {
			t.Fatalf("seed %d: shrunk to %v, expected one fault for each of %q", seed, shrunk.Faults, required)
		}
		if !reflect.DeepEqual(input, generator.Example(seed)) {
			t.Fatalf("seed %d: ShrinkSchedule modified its argument", seed)
		}
	}
}

func TestShrinkSimplifiesAFault(t *testing.T) {
	trigger := &sim.Trigger{Event: "Produce"}
	for name, c := range map[string]struct {
		input, expected sim.Fault
		fails           func(sim.Fault) bool // nil means always
	}{
		"kind": {
			input:    sim.Fault{Kind: sim.Wipe, Target: "a"},
			expected: sim.Fault{Kind: sim.Crash, Target: "a"},
		},
		"kind that must lose data": {
			input:    sim.Fault{Kind: sim.Wipe, Target: "a"},
			expected: sim.Fault{Kind: sim.PowerLoss, Target: "a"},
			fails:    func(f sim.Fault) bool { return f.Kind != sim.Crash },
		},
		"peers, direction and end trigger": {
			input:    sim.Fault{Kind: sim.Partition, Target: "a", Peers: []string{"b"}, Direction: sim.Inbound, Until: trigger},
			expected: sim.Fault{Kind: sim.Partition, Target: "a"},
		},
		"duration": {
			input:    sim.Fault{Kind: sim.Pause, Target: "a", For: 81 * time.Second},
			expected: sim.Fault{Kind: sim.Pause, Target: "a", For: 10 * time.Second},
			fails:    func(f sim.Fault) bool { return f.For > 9*time.Second },
		},
		"long delay after a trigger": {
			input:    sim.Fault{Kind: sim.Crash, Target: "a", On: trigger, At: 2003 * time.Millisecond},
			expected: sim.Fault{Kind: sim.Crash, Target: "a", At: triggerTime + 2*time.Second},
		},
		"trigger that selects the target": {
			input:    sim.Fault{Kind: sim.Crash, Target: sim.Receiver, On: trigger, At: 2 * time.Second},
			expected: sim.Fault{Kind: sim.Crash, Target: sim.Receiver, On: trigger},
		},
	} {
		t.Run(name, func(t *testing.T) {
			trial := newTrial(t, func(s search.Schedule) bool { return len(s.Faults) == 1 && (c.fails == nil || c.fails(s.Faults[0])) })
			shrunk := search.ShrinkSchedule(t.Context(), search.Schedule{Faults: []sim.Fault{c.input}}, trial)
			if !reflect.DeepEqual(shrunk.Faults, []sim.Fault{c.expected}) {
				t.Errorf("shrunk to %v, expected %v", shrunk.Faults, c.expected)
			}
		})
	}
}

func TestShrinkRetriesARemovalUnderOtherSeeds(t *testing.T) {
	trial := newTrial(t, func(s search.Schedule) bool { return len(s.Faults) == 3 || s.Seed == 4 && hasTargets(s, "broker-1") })
	shrunk := search.ShrinkSchedule(t.Context(), newCrashSchedule(3), trial)
	if shrunk.Seed != 4 || len(shrunk.Faults) != 1 {
		t.Errorf("shrunk to %v, expected seed 4 and one fault", shrunk)
	}
}

func TestShrinkRemovesUnfiredFaultsInOneTrial(t *testing.T) {
	// No single removal fails, because the count of faults must stay odd.
	trial := func(s search.Schedule) (bool, []sim.Firing) {
		firings := make([]sim.Firing, len(s.Faults))
		for i, f := range s.Faults {
			firings[i].Fired = f.Target == "broker-3"
		}
		return len(s.Faults)%2 == 1, firings
	}
	shrunk := search.ShrinkSchedule(t.Context(), newCrashSchedule(5), trial)
	if len(shrunk.Faults) != 1 || !hasTargets(shrunk, "broker-3") {
		t.Errorf("shrunk to %v, expected only the fault that fired", shrunk.Faults)
	}
}

func TestCancelledShrinkReturnsTheSmallestScheduleSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	trial := newTrial(t, func(s search.Schedule) bool {
		if len(s.Faults) == 3 {
			cancel()
		}
		return true
	})
	if shrunk := search.ShrinkSchedule(ctx, newCrashSchedule(5), trial); len(shrunk.Faults) != 3 {
		t.Errorf("shrunk to %d faults, expected the 3 at cancellation", len(shrunk.Faults))
	}
}
