package search

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/sim"
)

// Space is the set of schedules that a search of one Engine draws from. It is safe for concurrent use.
type Space struct {
	Engine *engine.Engine

	profileOnce sync.Once
	profile     Profile
	generator   *rapid.Generator[Schedule]
	fingerprint uint64
	baseline    engine.Baseline

	getSingleFaults func() *singleFaults
	// cachedBlock is the last released Block. A search that resumes in it does not repeat its earlier runs.
	cachedBlock atomic.Pointer[Block]
}

// NewSpace returns the Space of e. The trial runs are deferred until they are needed.
func NewSpace(e *engine.Engine) *Space {
	s := &Space{Engine: e, fingerprint: e.Topology.Digest, profile: newProfile(e.Topology)}
	s.getSingleFaults = sync.OnceValue(s.listSingleFaults)
	return s
}

func newProfile(topology engine.Topology) Profile {
	return Profile{Nodes: slices.Clone(topology.Nodes), Topics: topology.Topics}
}

// ValidateSchedule returns an error if the environment of schedule is invalid, or a fault is invalid in it.
func ValidateSchedule(e *engine.Engine, schedule Schedule) error {
	topology, err := e.FindTopology(schedule.Environment)
	if err != nil {
		return fmt.Errorf("the schedule's environment: %w", err)
	}
	profile := newProfile(topology)
	for i, fault := range schedule.Faults {
		err := fault.Validate()
		if err == nil {
			err = profile.ValidateTargets(fault)
		}
		if err != nil {
			return fmt.Errorf("fault %d: %w", i+1, err)
		}
	}
	return nil
}

// ValidateFault returns an error if fault is malformed, or names a node or topic that does not exist.
func (s *Space) ValidateFault(fault sim.Fault) error {
	if err := fault.Validate(); err != nil {
		return err
	}
	return s.profile.ValidateTargets(fault)
}

// Generator returns the generator of schedules.
func (s *Space) Generator() *rapid.Generator[Schedule] {
	s.profileOnce.Do(s.buildProfile)
	return s.generator
}

// ScheduleAt returns the schedule at the zero-based index of the search with the given seed.
func (s *Space) ScheduleAt(seed uint64, index int) Schedule {
	// rapid takes an int, which has 32 bits on some platforms.
	return s.Generator().Example(int((sim.HashCombine(seed, 0) + uint64(index)) & math.MaxInt32))
}

// RunAt executes ScheduleAt(seed, index).
func (s *Space) RunAt(seed uint64, index int) *engine.Result {
	return s.Engine.RunPooled(s.ScheduleAt(seed, index))
}

// Fingerprint returns the digest of the trial runs, which most changes to the model alter.
func (s *Space) Fingerprint() uint64 {
	s.profileOnce.Do(s.buildProfile)
	return s.fingerprint
}

// BaselineStats returns the statistics of the fault-free trial run. They are zero if no fault kind is enabled.
func (s *Space) BaselineStats() engine.Stats {
	s.profileOnce.Do(s.buildProfile)
	return s.baseline.Stats
}

// buildProfile collects from trial runs the events on which faults can be triggered.
func (s *Space) buildProfile() {
	p := &s.profile
	s.generator = p.Generator()
	if !s.Engine.Driver.IsDeterministic() {
		s.generator = enableFastForward(p.AddApplicationFaults(s.generator))
	}
	kinds := s.Engine.Config.Faults.Kinds
	if len(kinds) == 0 || s.Engine.StartupFailure() != nil {
		return
	}
	baseline, ok := s.Engine.RunBaseline()
	if !ok {
		return
	}
	s.baseline = baseline
	p.Kinds = kinds
	p.WorkloadDuration = baseline.WorkloadDuration
	p.Timeouts = baseline.Timeouts

	phase := PhaseActive
	observe := func(signal sim.Signal) { p.ObserveSignal(signal, phase) }
	s.Engine.ObserveBaseline(observe, func(advanceTo func(time.Duration)) {
		advanceTo(baseline.WorkloadDuration + time.Second)
		phase = PhaseIdle
		advanceTo(baseline.WorkloadDuration + 12*time.Second)
	})

	// The events of elections, rebalances and recoveries occur only after faults.
	const maxFaultyRuns, maxEvents = 12, 5_000_000
	phase = PhaseFaulty
	var schedules []Schedule
	for i := range min(maxFaultyRuns, maxEvents/(baseline.Stats.Events+1)) {
		schedules = append(schedules, s.generator.Example(int(i)))
	}
	for _, schedule := range schedules {
		digest, ok := s.Engine.RunObserved(schedule, observe)
		if !ok {
			return // the search reports the abort when it reaches such a schedule
		}
		s.fingerprint = sim.HashCombine(s.fingerprint, digest)
	}
}
