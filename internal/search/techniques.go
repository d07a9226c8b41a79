package search

import (
	"context"
	"slices"
)

// Technique is a part of the search that a benchmark can disable to measure its effect.
// With all of them disabled, a search consists of the independent draws of Space.ScheduleAt.
type Technique string

// The techniques.
const (
	// FastForward skips the periodic exchanges of idle nodes.
	FastForward Technique = "fast-forward"
	// Environments varies the workload settings that the scenario leaves unset.
	Environments Technique = "environments"
	// Rarity makes a fault more likely at a class of step that few runs have reached.
	Rarity Technique = "rarity"
	// Continuation adds faults to the prefix of a run that reached a rare state.
	Continuation Technique = "continuation"
	// ReplicaStates adds the abstract state of each partition's replicas to the coverage.
	ReplicaStates Technique = "replica-states"
	// Systematic injects every kind of fault at every step of a small fault-free run.
	Systematic Technique = "systematic"
)

// ListTechniques returns every technique.
func ListTechniques() []Technique {
	return []Technique{FastForward, Environments, Rarity, Continuation, ReplicaStates, Systematic}
}

type disabledKey struct{}

// WithDisabled returns a context under which a search does not use the given techniques.
func WithDisabled(ctx context.Context, disabled ...Technique) context.Context {
	return context.WithValue(ctx, disabledKey{}, disabled)
}

// IsEnabled reports whether a search under ctx uses t.
func (t Technique) IsEnabled(ctx context.Context) bool {
	disabled, _ := ctx.Value(disabledKey{}).([]Technique)
	return !slices.Contains(disabled, t)
}

// techniqueSet has the techniques that are enabled.
type techniqueSet struct{ fastForward, environments, rarity, continuation, replicaStates, systematic bool }

func newTechniqueSet(ctx context.Context) techniqueSet {
	return techniqueSet{
		fastForward:   FastForward.IsEnabled(ctx),
		environments:  Environments.IsEnabled(ctx),
		rarity:        Rarity.IsEnabled(ctx),
		continuation:  Continuation.IsEnabled(ctx),
		replicaStates: ReplicaStates.IsEnabled(ctx),
		systematic:    Systematic.IsEnabled(ctx),
	}
}

// IsGuided reports whether a search under ctx runs in blocks. If not, it consists of independent draws.
func (s *Space) IsGuided(ctx context.Context) bool {
	return s.Engine.Driver.IsDeterministic() && newTechniqueSet(ctx) != techniqueSet{}
}
