package txnsim

import (
	"errors"
	"sync"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/attribution"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/rapidgen"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
)

// Simulator runs one scenario. It is safe for concurrent use.
type Simulator struct {
	scenario   Scenario
	engine     *engine.Engine
	space      *search.Space
	attributor *attribution.Attributor
	generators func() *rapidgen.Generators // lazy, because it needs trial runs
}

// New validates a scenario. It rejects the settings that Kafka would reject, for the same reason.
func New(scenario Scenario) (*Simulator, error) {
	s := &Simulator{scenario: scenario.resolveName()}
	spec := engine.Spec{ProtocolName: scenario.Protocol.Name, Driver: scenario.Driver, Expect: checker.Guarantees()}
	if spec.Driver == nil {
		if scenario.Protocol.Deploy == nil {
			return nil, errors.New("Scenario.Protocol.Deploy and Scenario.Driver are both nil; set one of them")
		}
		spec.Driver = engine.SimulatedDriver{Deploy: scenario.Protocol.Deploy}
	}
	var err error
	if len(scenario.Expect) > 0 {
		spec.Expect, err = ParseGuarantees(scenario.Expect...)
		if err != nil {
			return nil, err
		}
	}
	accepted, settings, err := resolveAcceptedDefects(scenario)
	if err != nil {
		return nil, err
	}
	s.scenario.Expect = spec.Expect
	s.scenario.Accept = accepted
	spec.Config, err = config.Parse(settings, scenario.Protocol.Params...)
	if err != nil {
		return nil, scenario.wrapWithLocation(err)
	}
	s.engine, err = engine.New(spec)
	if err != nil {
		return nil, scenario.wrapWithLocation(err)
	}
	s.space = search.NewSpace(s.engine)
	s.generators = sync.OnceValue(func() *rapidgen.Generators { return rapidgen.New(s.space.Profile()) })
	s.attributor = attribution.New(s.space, s.newVariantSpace)
	return s, nil
}

// Scenario returns the scenario, with its guarantees expanded.
func (s *Simulator) Scenario() Scenario { return s.scenario }

// Budget returns the name of the fault profile that the search draws from.
func (s *Simulator) Budget() string { return s.engine.Config.Faults.Name }

// Schedule returns the independent random schedule at a zero-based index, on the scenario's own workload.
// Explore uses these only for a Driver that is not deterministic: otherwise its schedules depend on earlier runs.
func (s *Simulator) Schedule(seed uint64, index int) Schedule { return s.space.ScheduleAt(seed, index) }

// Run executes one schedule. It returns an error only if a fault is invalid for this scenario.
func (s *Simulator) Run(schedule Schedule) (*Result, error) { return s.runSchedule(schedule, false) }

// Trace is Run, with the trace in the result.
func (s *Simulator) Trace(schedule Schedule) (*Result, error) { return s.runSchedule(schedule, true) }

func (s *Simulator) runSchedule(schedule Schedule, isTraced bool) (*Result, error) {
	if failure := s.engine.StartupFailure(); failure != nil {
		return failure, nil // the topology that validation needs is unknown
	}
	if err := search.ValidateSchedule(s.engine, schedule); err != nil {
		return nil, err
	}
	return s.engine.Run(schedule, isTraced), nil
}
