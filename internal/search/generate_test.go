package search_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

const scheduleCount = 2000

// newProfile describes two brokers, a controller, an application, and an observer.
func newProfile(kinds ...sim.FaultKind) *search.Profile {
	p := &search.Profile{Kinds: kinds, Topics: []string{"events"}, WorkloadDuration: 2 * time.Second, Timeouts: []time.Duration{30 * time.Second, 2 * time.Minute}}
	world := sim.New(1)
	addNode := func(name string, role sim.Role) *sim.Node {
		p.Nodes = append(p.Nodes, search.Node{Name: name, Role: role})
		return world.AddNode(name, role, nil)
	}
	leader, follower := addNode("broker-1", sim.Server), addNode("broker-2", sim.Server)
	controller, application := addNode("controller", sim.Service), addNode("app", sim.Application)
	for range 5 {
		p.ObserveSignal(sim.Signal{Event: "Produce", From: application, To: leader}, search.PhaseActive)
		p.ObserveSignal(sim.Signal{Event: "Produce", Reply: true, From: leader, To: application}, search.PhaseActive)
		p.ObserveSignal(sim.Signal{Event: "commit", From: application}, search.PhaseActive)
		p.ObserveSignal(sim.Signal{Event: "Heartbeat", From: follower, To: controller}, search.PhaseActive)
	}
	p.ObserveSignal(sim.Signal{Event: "Heartbeat", From: follower, To: controller}, search.PhaseIdle)
	p.ObserveSignal(sim.Signal{Event: "AlterPartition", From: leader, To: controller}, search.PhaseFaulty)
	p.ObserveSignal(sim.Signal{Event: "FinalFetch", From: world.AddNode("reader", sim.Observer, nil), To: leader}, search.PhaseActive)
	return p
}

func generateFaults(t *testing.T, p *search.Profile) (faults []sim.Fault) {
	t.Helper()
	generator := p.Generator()
	for seed := range scheduleCount {
		faults = append(faults, generator.Example(seed).Faults...)
	}
	if len(faults) < scheduleCount/2 {
		t.Fatalf("%d schedules have only %d faults", scheduleCount, len(faults))
	}
	return faults
}

func TestScheduleDependsOnlyOnProfileAndSeed(t *testing.T) {
	first, second := newProfile(sim.FaultKinds()...).Generator(), newProfile(sim.FaultKinds()...).Generator()
	second.Example(1000) // an earlier draw must leave no state
	runSeeds := map[uint64]bool{}
	for seed := range 200 {
		schedule := first.Example(seed)
		if repeated := second.Example(seed); !reflect.DeepEqual(schedule, repeated) {
			t.Fatalf("seed %d generated %v, then %v", seed, schedule, repeated)
		}
		if schedule.Seed >= 1<<53 {
			t.Errorf("Schedule.Seed %d is not exact as a JSON number", schedule.Seed)
		}
		runSeeds[schedule.Seed] = true
	}
	if len(runSeeds) != 200 {
		t.Errorf("200 schedules have %d distinct seeds", len(runSeeds))
	}
}

func TestGeneratedFaultsAreValid(t *testing.T) {
	p := newProfile(sim.FaultKinds()...)
	for _, f := range generateFaults(t, p) {
		if err := f.Validate(); err != nil {
			t.Fatalf("%v: %v", f, err)
		}
		if err := p.ValidateTargets(f); err != nil {
			t.Fatalf("%v: %v", f, err)
		}
		if slices.Contains(f.Peers, f.Target) {
			t.Fatalf("%v: the target is its own peer", f)
		}
		if f.Target == sim.Receiver && f.On.Event == "commit" {
			t.Fatalf("%v: a call has no receiver", f)
		}
	}
}

func TestGeneratorUsesExactlyTheEnabledKinds(t *testing.T) {
	for _, kinds := range [][]sim.FaultKind{sim.FaultKinds(), {sim.Crash, sim.Pause}, {sim.Hold}} {
		generated := map[sim.FaultKind]bool{}
		for _, f := range generateFaults(t, newProfile(kinds...)) {
			if !slices.Contains(kinds, f.Kind) {
				t.Fatalf("kinds %v: generated %v", kinds, f)
			}
			generated[f.Kind] = true
		}
		if len(generated) != len(kinds) {
			t.Errorf("kinds %v: generated only %v", kinds, generated)
		}
	}
}

func TestGeneratorOmitsFaultsWithNoPossibleTarget(t *testing.T) {
	withoutTopics := newProfile(kafka.AddPartitionsFault)
	withoutTopics.Topics = nil
	for name, p := range map[string]*search.Profile{"no kinds": newProfile(), "no topics": withoutTopics} {
		for seed := range 50 {
			if faults := p.Generator().Example(seed).Faults; len(faults) > 0 {
				t.Fatalf("%s: generated %v", name, faults)
			}
		}
	}
}

func TestTriggersPreferWorkloadAndRecoveryEvents(t *testing.T) {
	counts := map[string]int{}
	for _, f := range generateFaults(t, newProfile(sim.Crash)) {
		if f.On == nil {
			continue
		}
		counts[f.On.Event]++
		if f.On.Event == "Produce" && (f.On.Nth < 1 || f.On.Nth > 5) {
			t.Fatalf("%v: Produce was observed only 5 times", f)
		}
		if f.On.Event == "AlterPartition" && f.On.From != "" {
			t.Fatalf("%v: an event that follows a fault may have any sender", f)
		}
	}
	background := counts["Heartbeat"]
	if background == 0 || counts["Produce"] < 2*background || counts["AlterPartition"] < 2*background || counts["FinalFetch"] > 0 {
		t.Errorf("trigger counts %v: expected few on Heartbeat, and none on the observer's FinalFetch", counts)
	}
}

func TestMostDurationsJustExceedATimeout(t *testing.T) {
	p := newProfile(sim.Pause)
	faults, matchCount := generateFaults(t, p), 0
	for _, f := range faults {
		if slices.ContainsFunc(p.Timeouts, func(timeout time.Duration) bool { return f.For > timeout && f.For <= timeout*3/2+time.Second }) {
			matchCount++
		}
	}
	if matchCount <= len(faults)/2 || matchCount == len(faults) {
		t.Errorf("%d of %d durations just exceed a timeout, expected most but not all", matchCount, len(faults))
	}
}
