// Package txnsim checks whether a Kafka configuration can lose, duplicate or reorder records, or
// partially commit a transaction, under faults.
//
// It runs a replicated Kafka and its applications in one thread on a virtual
// clock, executes thousands of fault schedules, checks the clients' history, and
// reports a minimal failing schedule with an explanation. In a test, call Check. In a program, call New.
package txnsim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/scenariofile"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

type (
	// Settings maps keys, such as "producer.acks", to values.
	Settings = config.Settings
	// Guarantee is a property that a run satisfies or violates.
	Guarantee = checker.Guarantee
	// Schedule determines a run: the Seed of all its timing, its Faults, and its Environment,
	// which has values for workload.* settings that the scenario leaves unset.
	Schedule = engine.Schedule
	// Case names a coverage point, such as "commit-outcome-unknown".
	Case = sim.Case
)

// The guarantees. docs/checker.md defines them.
const (
	NoLoss       = checker.NoLoss
	NoDuplicates = checker.NoDuplicates
	Ordered      = checker.Ordered
	Atomic       = checker.Atomic
	Linearizable = checker.Linearizable
	Live         = checker.Live
	// ExactlyOnce expands to NoLoss, NoDuplicates and Atomic.
	ExactlyOnce = scenariofile.ExactlyOnce
)

// Scenario is a protocol, its settings, and what it is expected to guarantee.
type Scenario struct {
	Name  string
	About string
	// Source cites the public bug report of a known failure.
	Source   string
	Protocol app.Protocol
	// Omitted settings take Kafka's defaults, which are not safe.
	Settings Settings
	// Expect lists the guarantees that determine the verdict. An empty list selects all.
	Expect []Guarantee
	// Accept names defects of Kafka that are simulated as fixed. Every report lists them.
	Accept []string
	// Fix is the settings that remove the scenario's failure, if it has one.
	Fix Settings
	// Reach lists coverage points that some run must reach, or the search is undecided.
	Reach []Case
	// Runs is the run count of a search whose Options set no limit. Zero means DefaultRuns.
	Runs int
	// Driver, if set, runs real programs instead of Protocol.Deploy. Package kgotest sets it.
	Driver engine.Driver

	// lossySettings are a file's settings that are not modelled, and under which Kafka can discard data.
	lossySettings Settings

	keyLocations, fixLocations map[string]string // the "file:line" of each key of Settings and Fix
	loaded                     struct{ name, about, source, protocol string }
}

// resolveName clears the Name, About and Source loaded from a file if Protocol was replaced,
// as when a test reuses a built-in scenario's settings. Name defaults to Protocol.Name.
func (s Scenario) resolveName() Scenario {
	hasFileName := s.Name != "" && s.Name == s.loaded.name
	isProtocolReplaced := s.Protocol.Name != "" && s.Protocol.Name != s.loaded.protocol
	if hasFileName && isProtocolReplaced {
		s.Name = ""
		if s.About == s.loaded.about {
			s.About = ""
		}
		if s.Source == s.loaded.source {
			s.Source = ""
		}
	}
	s.Name = cmp.Or(s.Name, s.Protocol.Name)
	return s
}

// With returns a copy of s in which settings override s.Settings.
func (s Scenario) With(settings Settings) Scenario {
	s.Settings, s.keyLocations = s.Settings.With(settings), maps.Clone(s.keyLocations)
	for key := range settings {
		delete(s.keyLocations, config.NormalizeKey(key))
	}
	return s
}

// Fixed returns the scenario with its fix applied.
func (s Scenario) Fixed() Scenario {
	fixed := s.With(s.Fix)
	for key := range s.Fix {
		if location, ok := s.fixLocations[key]; ok {
			fixed.keyLocations[key] = location
		}
	}
	fixed.Fix = nil
	return fixed
}

// ParseGuarantees parses names, each of which may be a comma-separated list, and expands ExactlyOnce.
func ParseGuarantees[S ~string](names ...S) ([]Guarantee, error) {
	return scenariofile.ParseGuarantees(names...)
}

// wrapWithLocation prefixes a configuration error with the "file:line" of its key, if a file set it.
func (s Scenario) wrapWithLocation(err error) error {
	configError, ok := errors.AsType[*config.Error](err)
	if !ok || s.keyLocations[configError.Key] == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.keyLocations[configError.Key], configError)
}
