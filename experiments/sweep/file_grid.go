package sweep

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/faultfile"
	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/internal/yamlfile"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/plots"
	"github.com/txnsim/txnsim/sim"
)

// fileReader reads the parts of a sweep file.
type fileReader struct {
	dir             string // the base directory of relative scenario paths
	customProtocols []app.Protocol
}

// listGridFields returns the YAML fields of a grid. Each overrides the value in g, except settings, which are
// merged.
func (r fileReader) listGridFields(g *Grid) yamlfile.Fields {
	return append(r.listSetupFields(&g.Setup), yamlfile.Fields{
		{Key: "about", Read: yamlfile.NewStringReader(&g.About)},
		{Key: "runs", Read: func(n yamlfile.Node) error {
			if err := yamlfile.NewIntReader(&g.Runs)(n); err != nil {
				return err
			}
			if g.Runs < 1 || g.Runs > MaxRuns {
				return newRunsRangeError(g.Runs)
			}
			return nil
		}},
		{Key: "x", Read: r.newAxisReader(&g.X, true)},
		{Key: "series", Read: r.newAxisReader(&g.Series, false)},
		{Key: "measure", Read: func(n yamlfile.Node) error {
			g.Measures = nil
			for _, name := range n.SplitWords() {
				m, err := ParseMeasure(name)
				if err != nil {
					return err
				}
				g.Measures = append(g.Measures, m)
			}
			return nil
		}},
		{Key: "y", Read: func(n yamlfile.Node) error { return readYAxis(n, g) }},
	}...)
}

// readYAxis reads the scale and the title of the y axis into g.
func readYAxis(n yamlfile.Node, g *Grid) error {
	return n.ReadFields(yamlfile.Fields{
		{Key: "scale", Read: func(n yamlfile.Node) error {
			var scale plots.Scale
			err := yamlfile.NewChoiceReader(&scale, []plots.Scale{plots.Linear, plots.Log})(n)
			g.LogY = scale == plots.Log
			return err
		}},
		{Key: "title", Read: func(n yamlfile.Node) error {
			if len(g.Measures) != 1 {
				return fmt.Errorf("y.title requires a grid with exactly 1 measure, got %d", len(g.Measures))
			}
			g.Measures = slices.Clone(g.Measures)
			return yamlfile.NewStringReader(&g.Measures[0].Title)(n)
		}},
	})
}

// listSetupFields returns the YAML fields that a grid and an axis case have in common.
func (r fileReader) listSetupFields(s *Setup) yamlfile.Fields {
	return yamlfile.Fields{
		{Key: "scenario", Read: r.newScenarioReader(s)},
		{Key: "fixed", Read: yamlfile.NewBoolReader(&s.Fixed)},
		{Key: "settings", Read: func(n yamlfile.Node) error {
			// Both maps are copied, because other grids may share them.
			s.Settings = s.Settings.With()
			s.keyLocations = maps.Clone(s.keyLocations)
			return n.ReadFlattened(s.readSetting)
		}},
		{Key: "schedule", Read: func(n yamlfile.Node) error {
			s.Schedule = []sim.Fault{}
			return n.ReadItems(faultfile.MaxFaults, func(item yamlfile.Node) error {
				fault, err := faultfile.Read(item)
				s.Schedule = append(s.Schedule, fault)
				return err
			})
		}},
		{Key: "for", Read: yamlfile.NewDurationReader(&s.For)},
		{Key: "jitter", Read: yamlfile.NewDurationReader(&s.Jitter)},
	}
}

// readSetting stores one setting, and its location for error messages.
func (s *Setup) readSetting(key string, value yamlfile.Node) error {
	if s.keyLocations == nil {
		s.Settings = txnsim.Settings{}
		s.keyLocations = map[string]string{}
	}
	s.Settings[key] = value.Text()
	s.keyLocations[key] = value.Location()
	return nil
}

// newScenarioReader loads a built-in scenario, or a file relative to r.dir, into s.Scenario.
func (r fileReader) newScenarioReader(s *Setup) func(yamlfile.Node) error {
	return func(n yamlfile.Node) error {
		var name string
		err := yamlfile.NewStringReader(&name)(n)
		if err != nil || name == "" {
			return fmt.Errorf("scenario: expected the name of a built-in scenario or a file path, got %q", n.Text())
		}
		builtin := strings.ToLower(name)
		if slices.Contains(txnsim.Builtins(), builtin) {
			name = builtin
		} else if !filepath.IsAbs(name) {
			name = filepath.Join(r.dir, name)
			if _, err := os.Stat(name); err != nil {
				return fmt.Errorf("%q is neither a file relative to the sweep file nor a built-in scenario; the nearest is %s", n.Text(), suggest.FindNearest(builtin, txnsim.Builtins()))
			}
		}
		file, err := txnsim.Load(name, r.customProtocols...)
		if err != nil {
			return err
		}
		s.Scenario = &file.Scenario
		if file.Schedule != nil {
			return fmt.Errorf("scenario %q has a seed or a schedule: move them to the sweep file", n.Text())
		}
		return nil
	}
}

// newAxisReader reads either a key with its values, or a list of cases. hasScale allows the scale key.
func (r fileReader) newAxisReader(a *Axis, hasScale bool) func(yamlfile.Node) error {
	return func(n yamlfile.Node) error {
		var key string
		*a = Axis{}
		fields := yamlfile.Fields{
			{Key: "key", Read: func(n yamlfile.Node) error {
				err := yamlfile.NewStringReader(&key)(n)
				key = config.NormalizeKey(key)
				a.Label = key
				return err
			}},
			{Key: "label", Read: yamlfile.NewStringReader(&a.Label)},
			{Key: "values", Read: func(n yamlfile.Node) error {
				if key == "" {
					return errors.New("values requires key, which is a setting name, \"scenario\" or \"for\"")
				}
				return n.ReadItems(MaxValues, func(item yamlfile.Node) error {
					values, err := r.readAxisValues(key, item)
					a.Values = append(a.Values, values...)
					return err
				})
			}},
			{Key: "cases", Read: func(n yamlfile.Node) error {
				if key != "" {
					return fmt.Errorf("key and cases are mutually exclusive in an axis, got cases with key=%q", key)
				}
				return n.ReadItems(MaxValues, func(item yamlfile.Node) error {
					v := Value{Setup: Setup{location: item.Location()}}
					err := item.ReadFields(append(r.listSetupFields(&v.Setup), yamlfile.Field{Key: "label", Required: true, Read: yamlfile.NewStringReader(&v.Label)}))
					a.Values = append(a.Values, v)
					return err
				})
			}},
		}
		if hasScale {
			scales := []plots.Scale{plots.Categories, plots.Ranked, plots.Ordinal, plots.Linear, plots.Log}
			fields = append(fields, yamlfile.Field{Key: "scale", Read: yamlfile.NewChoiceReader(&a.Scale, scales)})
		}
		if err := n.ReadFields(fields); err != nil {
			return err
		}
		if len(a.Values) == 0 {
			return errors.New("an axis requires either key and values, or cases")
		}
		return nil
	}
}

// readAxisValues returns the value of n for key. A glob over built-in scenarios expands to one value per
// match.
func (r fileReader) readAxisValues(key string, n yamlfile.Node) (values []Value, err error) {
	v := Value{n.Text(), Setup{location: n.Location()}}
	switch key {
	case "scenario":
		for _, name := range txnsim.Builtins() {
			matches, _ := path.Match(v.Label, name)
			if matches && name != v.Label {
				scenario := txnsim.Builtin(name)
				values = append(values, Value{path.Base(name), Setup{Scenario: &scenario, location: v.location}})
			}
		}
		if len(values) > 0 {
			return values, nil
		}
		err = r.newScenarioReader(&v.Setup)(n)
	case "for":
		err = yamlfile.NewDurationReader(&v.For)(n)
	default:
		err = v.readSetting(key, n)
	}
	return []Value{v}, err
}
