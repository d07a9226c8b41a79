package txnsim

import (
	"maps"
	"strings"

	"github.com/txnsim/txnsim/internal/scenariofile"
	"github.com/txnsim/txnsim/internal/search"
	"github.com/txnsim/txnsim/model/config"
)

// Defect is a known bug in Kafka that violates a guarantee. docs/defects.md lists them.
type Defect = config.Defect

// ParseDefects parses names of defects, each of which may be a comma-separated list,
// and returns them without duplicates, in the order of docs/defects.md.
func ParseDefects(lists ...string) ([]string, error) { return scenariofile.ParseDefects(lists...) }

// resolveAcceptedDefects returns the scenario's accepted defects, and its settings with
// their switches. A defect whose switch s.Settings overrides is not accepted.
func resolveAcceptedDefects(s Scenario) (accepted []string, settings Settings, err error) {
	names, err := ParseDefects(s.Accept...)
	if err != nil {
		return nil, nil, err
	}
	given, switches := s.Settings.With(), Settings{}
	for _, name := range names {
		defect, _ := config.FindDefect(name) // ParseDefects validated name
		key, fixedValue := defect.PrimaryFixSetting()
		if value, isGiven := given[key]; !isGiven || strings.EqualFold(value, fixedValue) {
			accepted = append(accepted, name)
			maps.Copy(switches, defect.FixSettings())
		}
	}
	return accepted, switches.With(given), nil
}

// Defects returns the defects that the simulated release and client have, and that the scenario does not accept.
func (s *Simulator) Defects() []Defect {
	return s.attributor.ListDefects()
}

// FindDefect returns the defect of Kafka that causes the first anomaly of a violated run,
// or nil if the settings or the application cause it. The anomaly must disappear
// when that one defect is fixed, under several seeds.
func (s *Simulator) FindDefect(failing *Result) *Defect { return s.attributor.FindDefect(failing) }

// newVariantSpace returns the search space of the same scenario with switches applied.
func (s *Simulator) newVariantSpace(switches Settings) (*search.Space, error) {
	variant, err := New(s.scenario.With(switches))
	if err != nil {
		return nil, err
	}
	return variant.space, nil
}
