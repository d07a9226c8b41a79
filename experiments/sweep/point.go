package sweep

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/faultfile"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/protocols"
	"github.com/txnsim/txnsim/sim"
)

// point is one combination of an x value and a series value, with the simulator that runs it.
type point struct {
	grid      *Grid
	series, x Value
	seed      uint64
	simulator *txnsim.Simulator
	schedule  []sim.Fault
	jitter    time.Duration
}

// buildPoints validates s and returns the points of every grid, ordered by series and then by x.
func (s *Sweep) buildPoints() (points []*point, err error) {
	if err := s.validateDefinition(); err != nil {
		return nil, err
	}
	for i := range s.Grids {
		g := &s.Grids[i]
		for _, series := range g.listSeries() {
			for _, x := range g.X.Values {
				p := &point{grid: g, series: series, x: x, seed: s.Seed}
				if err := p.buildSimulator(); err != nil {
					return nil, p.wrapWithLocation(err)
				}
				points = append(points, p)
			}
		}
	}
	return points, nil
}

// mergeSetups returns the grid's Setup, overridden by that of the series value and then by that of the x value.
func (p *point) mergeSetups() Setup {
	var merged Setup
	for _, layer := range []Setup{p.grid.Setup, p.series.Setup, p.x.Setup} {
		merged.Scenario = cmp.Or(layer.Scenario, merged.Scenario)
		merged.For = cmp.Or(layer.For, merged.For)
		merged.Jitter = cmp.Or(layer.Jitter, merged.Jitter)
		merged.Settings = merged.Settings.With(layer.Settings)
		merged.Fixed = merged.Fixed || layer.Fixed
		if layer.Schedule != nil {
			merged.Schedule = slices.Clone(layer.Schedule)
		}
	}
	return merged
}

// buildSimulator validates the point's merged Setup, and sets its schedule, jitter and simulator.
func (p *point) buildSimulator() error {
	merged := p.mergeSetups()
	p.schedule = merged.Schedule
	p.jitter = merged.Jitter
	if merged.Scenario == nil {
		return errors.New("scenario is missing: set it in the grid, the series value or the x value")
	}
	scenario := *merged.Scenario
	if merged.Fixed {
		if len(scenario.Fix) == 0 {
			return fmt.Errorf("fixed=true, but scenario %s has no fix key", scenario.Name)
		}
		scenario = scenario.Fixed()
	}
	scenario = scenario.With(merged.Settings)

	if p.jitter < 0 || p.jitter > sim.MaxFaultTime {
		return fmt.Errorf("jitter=%v must be in [0s, %v]", p.jitter, sim.MaxFaultTime)
	}
	if p.jitter > 0 && p.schedule == nil {
		return fmt.Errorf("jitter=%v requires a schedule", p.jitter)
	}
	needsDuration := func(f sim.Fault) bool { return f.For == 0 && f.Kind.HasDuration() }
	if merged.For != 0 && !slices.ContainsFunc(p.schedule, needsDuration) {
		return fmt.Errorf("for=%v requires a schedule with a fault whose duration is unset", merged.For)
	}
	for i, f := range p.schedule {
		if needsDuration(f) {
			p.schedule[i].For = merged.For
		}
	}

	var err error
	scenario.Expect, err = listRequiredGuarantees(scenario.Expect, p.grid.Measures)
	if err != nil {
		return err
	}
	p.simulator, err = txnsim.New(scenario)
	if err != nil {
		return err
	}

	// Only the events of a built-in protocol are known before a run.
	isBuiltin := slices.ContainsFunc(protocols.All(), func(builtin app.Protocol) bool { return builtin.Name == scenario.Protocol.Name })
	if isBuiltin && p.grid.location != "" {
		for _, fault := range p.schedule {
			if err := faultfile.ResolveEvents(fault); err != nil {
				return err
			}
		}
	}
	return nil
}

// wrapWithLocation prefixes err with the point's labels and the file:line of the setting or grid.
func (p *point) wrapWithLocation(err error) error {
	location := p.grid.location
	if configError, ok := errors.AsType[*config.Error](err); ok {
		location = cmp.Or(p.x.keyLocations[configError.Key], p.series.keyLocations[configError.Key], p.grid.keyLocations[configError.Key], location)
	}
	name := p.x.Label
	if p.series.Label != "" {
		name += ", " + p.series.Label
	}
	return addLocation(location, fmt.Errorf("at %q: %w", name, err))
}

// computeCheckpointKey hashes the inputs that determine the point's runs and measures. It cannot detect a change to
// the code of a protocol or a measure.
func (p *point) computeCheckpointKey() [sha256.Size]byte {
	s := p.simulator.Scenario()
	faults, _ := json.Marshal(p.schedule) // unlike %v, JSON dereferences the trigger pointers
	key := fmt.Appendf(nil, "%q %q %q %v %s %d %d %d", s.Protocol.Name, s.Settings, s.Accept, s.Expect, faults, p.jitter, p.seed, p.grid.resolveRunCount())
	for _, m := range p.grid.Measures {
		key = fmt.Appendf(key, " %q %d", m.Name, m.Estimator)
	}
	return sha256.Sum256(key)
}

// observation holds the measured values of one run.
type observation struct {
	values    []float64 // by measure
	undecided []bool
	firings   []sim.Firing
}

// buildSchedule returns the schedule of run index: a generated one, or the fixed schedule with jitter.
func (p *point) buildSchedule(index int) txnsim.Schedule {
	if p.schedule == nil {
		return p.simulator.Schedule(p.seed, index)
	}
	s := txnsim.Schedule{Seed: sim.HashCombine(p.seed, uint64(index)), Faults: slices.Clone(p.schedule)}
	rand := sim.NewRand(s.Seed, "jitter")
	delay := rand.Between(0, p.jitter)
	for i, f := range s.Faults {
		if f.Target != "" { // a fault with no target delays the message that triggers it, so it takes no jitter
			s.Faults[i].At += delay
		}
	}
	return s
}

// measureRun executes run index and evaluates the grid's measures. An application panic or busy loop is an
// error.
func (p *point) measureRun(index int) (observation, error) {
	schedule := p.buildSchedule(index)
	r, err := p.simulator.Run(schedule)
	if err != nil {
		return observation{}, err
	}
	for _, a := range r.Anomalies {
		if a.Kind == txnsim.Panicked || a.Kind == txnsim.Spinning {
			return observation{}, fmt.Errorf("run %d, with seed %d, cannot be measured: %s", index+1, schedule.Seed, a.Text)
		}
	}
	o := observation{firings: r.Firings}
	for _, m := range p.grid.Measures {
		o.values = append(o.values, m.Of(r))
		o.undecided = append(o.undecided, m.isUndecided(r))
	}
	return o, nil
}
