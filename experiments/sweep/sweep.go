// Package sweep measures a scenario while its settings vary, and writes the
// results as CSV and as a figure. A sweep is a Go value or a YAML file, and the
// same seed always gives the same results. docs/experiments.md is the manual.
package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/yamlfile"
	"github.com/txnsim/txnsim/plots"
	"github.com/txnsim/txnsim/sim"
)

// The limits of a sweep.
const (
	DefaultRuns = 100
	MaxRuns     = 1_000_000 // for one point
	MaxValues   = 100       // of X
	MaxPanels   = 12
)

// Sweep is one experiment, and one figure.
type Sweep struct {
	Name  string // the base name of the output files
	Title string
	Seed  uint64
	Grids []Grid
}

// Grid runs a point for each pair of a value of X and a value of Series. It
// adds one panel per measure to the figure.
type Grid struct {
	Setup
	About string // a description, shown under the panels' titles
	// Runs is the number of runs per point, or DefaultRuns if it is 0. All points
	// use the same seeds.
	Runs      int
	X, Series Axis // Series may be empty
	Measures  []Measure
	LogY      bool
}

// Setup specifies what a point runs. A series value's Setup overrides the grid's, and an x value's overrides
// both.
type Setup struct {
	Scenario *txnsim.Scenario
	Fixed    bool // apply the scenario's fix
	Settings txnsim.Settings
	// Schedule is the faults of every run. If it is nil, the schedules are
	// generated as in a search with the sweep's seed.
	Schedule []sim.Fault
	// For is the duration of the faults in Schedule whose own For is 0.
	For time.Duration
	// Jitter delays Schedule by a random duration up to this, drawn for each run. A
	// fault at a set time would always coincide with a periodic timer in the same phase.
	Jitter time.Duration

	location     string            // the file:line of the definition, or "" for a Setup built in Go
	keyLocations map[string]string // the file:line of each entry of Settings
}

// Axis is one dimension of a grid.
type Axis struct {
	Label  string
	Scale  plots.Scale // only for X; a numeric scale requires labels that are numbers or durations
	Values []Value
}

// Value is one value of an axis.
type Value struct {
	Label string
	Setup
}

// Vary returns an axis along which one setting takes the given values.
func Vary(key string, values ...string) Axis {
	a := Axis{Label: key}
	for _, v := range values {
		a.Values = append(a.Values, Value{v, Setup{Settings: txnsim.Settings{key: v}}})
	}
	return a
}

// Size returns the maximum number of runs of the sweep.
func (s *Sweep) Size() (runs int) {
	for _, g := range s.Grids {
		runs += len(g.X.Values) * len(g.listSeries()) * g.resolveRunCount()
	}
	return runs
}

func (g *Grid) resolveRunCount() int { return cmp.Or(g.Runs, DefaultRuns) }

// listSeries returns the series values, or one empty value if the grid has no series axis.
func (g *Grid) listSeries() []Value {
	if len(g.Series.Values) == 0 {
		return []Value{{}}
	}
	return g.Series.Values
}

// validateDefinition checks the name, each grid and the number of panels.
func (s *Sweep) validateDefinition() error {
	if s.Name == "" || s.Name[0] == '.' || strings.ContainsAny(s.Name, `/\`) {
		return fmt.Errorf("invalid sweep name %q: expected a non-empty file name with no slash or leading dot", s.Name)
	}
	panelCount := 0
	for _, g := range s.Grids {
		if err := g.validateGrid(); err != nil {
			return addLocation(g.location, err)
		}
		panelCount += len(g.Measures)
	}
	if panelCount == 0 || panelCount > MaxPanels {
		return fmt.Errorf("%s has %d panels, one for each measure of each grid: expected 1 to %d", s.Name, panelCount, MaxPanels)
	}
	return nil
}

// validateGrid checks the grid's limits, and that the labels of each axis are unique and valid for its scale.
func (g *Grid) validateGrid() error {
	switch {
	case g.Runs < 0 || g.Runs > MaxRuns:
		return newRunsRangeError(g.Runs)
	case len(g.X.Values) == 0 || len(g.X.Values) > MaxValues:
		return fmt.Errorf("x requires 1 to %d values, got %d", MaxValues, len(g.X.Values))
	case len(g.Series.Values) > plots.MaxSeries:
		return fmt.Errorf("a panel can have at most %d series, got %d", plots.MaxSeries, len(g.Series.Values))
	case len(g.Measures) == 0 || slices.ContainsFunc(g.Measures, func(m Measure) bool { return m.Of == nil }):
		return fmt.Errorf("measure: expected at least 1 measure, each with a non-nil Of, got %d measures", len(g.Measures))
	}
	for _, values := range [][]Value{g.X.Values, g.Series.Values} {
		for i, v := range values {
			if slices.ContainsFunc(values[:i], func(earlier Value) bool { return earlier.Label == v.Label }) {
				return addLocation(v.location, fmt.Errorf("duplicate axis label %q", v.Label))
			}
		}
	}
	_, err := g.X.buildTicks()
	return err
}

func newRunsRangeError(runs int) error {
	return fmt.Errorf("runs must be from 1 to %d, got %d", MaxRuns, runs)
}

// buildTicks returns one tick per value. On a numeric scale it parses each label as a number or a duration in
// seconds.
func (a Axis) buildTicks() ([]plots.Tick, error) {
	ticks := make([]plots.Tick, len(a.Values))
	for i, v := range a.Values {
		ticks[i].Label = v.Label
		if !a.Scale.IsNumeric() {
			continue
		}
		value, err := parseTickLabel(v.Label)
		isBounded := math.Abs(value) < 1e18 // false for NaN
		switch {
		case err != nil || !isBounded:
			return nil, addLocation(v.location, fmt.Errorf("a %s scale requires numbers or durations, got %q", a.Scale, v.Label))
		case a.Scale == plots.Log && value < 1e-18:
			return nil, addLocation(v.location, fmt.Errorf("a log scale requires values above 0, got %q", v.Label))
		}
		ticks[i].Value = value
	}
	return ticks, nil
}

// parseTickLabel parses label as a number, or otherwise as a duration, which it converts to seconds.
func parseTickLabel(label string) (float64, error) {
	number, err := strconv.ParseFloat(label, 64)
	if err == nil {
		return number, nil
	}
	duration, err := time.ParseDuration(label)
	return duration.Seconds(), err
}

// addLocation adds the file:line location to err, unless it has one.
func addLocation(location string, err error) error {
	_, hasLocation := errors.AsType[*yamlfile.Error](err)
	if hasLocation || location == "" {
		return err
	}
	return &yamlfile.Error{Location: location, Err: err}
}
