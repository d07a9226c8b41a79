// Package scenariofile reads, migrates and writes the YAML format of scenarios and counterexamples.
package scenariofile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/faultfile"
	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/internal/yamlfile"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/protocols"
	"github.com/txnsim/txnsim/sim"
)

// fileFormat is the version of scenario files and counterexamples. docs/scenarios.md defines it.
const fileFormat = 2

// File is the content of a scenario file. txnsim.Scenario documents the fields that it shares.
type File struct {
	Name, About, Source string
	Protocol            app.Protocol
	Settings, Fix       config.Settings
	Expect              []checker.Guarantee
	Accept              []string
	Reach               []sim.Case
	Runs                int
	// Schedule is nil unless the file has a seed or a schedule.
	Schedule *engine.Schedule
	// NotModelled lists the real Kafka settings that are omitted from Settings.
	NotModelled []string
	// LossySettings are those of NotModelled under which Kafka can discard data.
	LossySettings config.Settings
	// KeyLocations, FixLocations and FaultLocations hold the "file:line" of each entry of Settings, Fix and Schedule.Faults.
	KeyLocations, FixLocations map[string]string
	FaultLocations             []string
	// ImpliedParams are the protocol's parameters that MigrateFormat has set.
	ImpliedParams config.Settings

	format int
}

// Decode reads doc. name is the default of File.Name. The protocol is one of customProtocols or a built-in.
func Decode(name string, doc yamlfile.Node, customProtocols []app.Protocol) (*File, error) {
	f := &File{format: 1, Name: name, Settings: config.Settings{}, KeyLocations: map[string]string{}, FixLocations: map[string]string{}}
	getOrAddSchedule := func() *engine.Schedule {
		if f.Schedule == nil {
			f.Schedule = &engine.Schedule{}
		}
		return f.Schedule
	}
	err := doc.ReadFields(yamlfile.Fields{
		{Key: "format", Read: func(n yamlfile.Node) error {
			if err := yamlfile.NewVersionReader(fileFormat)(n); err != nil {
				return err
			}
			return yamlfile.NewIntReader(&f.format)(n)
		}},
		{Key: "name", Read: yamlfile.NewStringReader(&f.Name)},
		{Key: "about", Read: yamlfile.NewStringReader(&f.About)},
		{Key: "source", Read: yamlfile.NewStringReader(&f.Source)},
		{Key: "protocol", Required: true, Read: func(n yamlfile.Node) (err error) {
			f.Protocol, err = findProtocol(n.Text(), slices.Concat(customProtocols, protocols.All()))
			return err
		}},
		{Key: "settings", Read: f.readSettings},
		{Key: "fix", Read: f.readFix},
		{Key: "expect", Read: func(n yamlfile.Node) (err error) {
			f.Expect, err = ParseGuarantees(n.Text())
			return err
		}},
		{Key: "accept", Read: func(n yamlfile.Node) (err error) {
			f.Accept, err = ParseDefects(n.SplitWords()...)
			return err
		}},
		{Key: "reach", Read: func(n yamlfile.Node) error {
			for _, word := range n.SplitWords() {
				f.Reach = append(f.Reach, sim.Case(strings.ToLower(word)))
			}
			return nil
		}},
		{Key: "runs", Read: func(n yamlfile.Node) error {
			err := yamlfile.NewIntReader(&f.Runs)(n)
			if err == nil && f.Runs < 1 {
				err = fmt.Errorf("runs: expected a positive integer, got %d", f.Runs)
			}
			return err
		}},
		{Key: "seed", Read: func(n yamlfile.Node) (err error) {
			getOrAddSchedule().Seed, err = strconv.ParseUint(n.Text(), 10, 64)
			if err != nil {
				err = fmt.Errorf("seed: expected a non-negative integer, got %q", n.Text())
			}
			return err
		}},
		{Key: "fast-forward", Read: func(n yamlfile.Node) error { return yamlfile.NewBoolReader(&getOrAddSchedule().FastForward)(n) }},
		{Key: "schedule", Read: func(n yamlfile.Node) error {
			getOrAddSchedule()
			return n.ReadItems(faultfile.MaxFaults, func(item yamlfile.Node) error {
				fault, err := faultfile.Read(item)
				f.Schedule.Faults = append(f.Schedule.Faults, fault)
				f.FaultLocations = append(f.FaultLocations, item.Location())
				return err
			})
		}},
	})
	if err != nil {
		return nil, err
	}
	isCustomProtocol := slices.ContainsFunc(customProtocols, func(p app.Protocol) bool { return p.Name == f.Protocol.Name })
	// The events of an unregistered extension are unknown. config.Parse reports it, unless the caller overrides the setting.
	if isCustomProtocol || f.hasUnregisteredExtension() {
		return f, nil
	}
	for i, location := range f.FaultLocations {
		if err := faultfile.ResolveEvents(f.Schedule.Faults[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", location, err)
		}
	}
	return f, nil
}

func (f *File) hasUnregisteredExtension() bool {
	_, err := extension.Find(cmp.Or(f.Settings[config.ExtensionKey], extension.None))
	return err != nil
}

// findProtocol returns the first of known with the given name, ignoring case.
func findProtocol(name string, known []app.Protocol) (app.Protocol, error) {
	names := make([]string, len(known))
	for i, p := range known {
		names[i] = p.Name
		if strings.EqualFold(p.Name, name) {
			return p, nil
		}
	}
	return app.Protocol{}, fmt.Errorf("unknown protocol %q: %s. A protocol that is defined in a Go test can be replayed only by that test", name, suggest.FormatChoices(name, names))
}

// readSettings fills Settings. A real Kafka setting that is not modelled is appended to NotModelled.
func (f *File) readSettings(n yamlfile.Node) error {
	return n.ReadFlattened(func(key string, value yamlfile.Node) error {
		_, name, _ := strings.Cut(key, ".")
		entry, _ := catalog.FindKey(name, false)
		isKafkaKey := entry.Java&catalog.RoleOf(key) != 0
		if isKafkaKey && !catalog.IsModelled(key) {
			if _, isLossy := catalog.FindLossCause(key, value.Text()); isLossy {
				f.LossySettings = f.LossySettings.With(config.Settings{key: value.Text()})
			}
			f.NotModelled = append(f.NotModelled, key)
			return nil
		}
		f.Settings[key] = value.Text()
		f.KeyLocations[key] = value.Location()
		return nil
	})
}

// readFix fills Fix and FixLocations.
func (f *File) readFix(n yamlfile.Node) error {
	f.Fix = config.Settings{}
	return n.ReadFlattened(func(key string, value yamlfile.Node) error {
		f.Fix[key] = value.Text()
		f.FixLocations[key] = value.Location()
		return nil
	})
}

// Encode returns the YAML of the fields that a replay needs.
func (f *File) Encode() string {
	file := struct {
		Format      int                 `yaml:"format"`
		Name        string              `yaml:"name"`
		Protocol    string              `yaml:"protocol"`
		Settings    config.Settings     `yaml:"settings,omitempty"`
		Expect      []checker.Guarantee `yaml:"expect,flow"`
		Accept      []string            `yaml:"accept,flow,omitempty"`
		Reach       []sim.Case          `yaml:"reach,flow,omitempty"`
		Fix         config.Settings     `yaml:"fix,omitempty"`
		Seed        *uint64             `yaml:"seed,omitempty"`
		FastForward bool                `yaml:"fast-forward,omitempty"`
		Schedule    *[]sim.Fault        `yaml:"schedule,omitempty"`
	}{Format: fileFormat, Name: f.Name, Protocol: f.Protocol.Name, Settings: f.Settings.With(), Expect: f.Expect, Accept: f.Accept, Reach: f.Reach, Fix: f.Fix}
	if f.Schedule != nil {
		file.Seed = &f.Schedule.Seed
		file.FastForward = f.Schedule.FastForward
		file.Schedule = &f.Schedule.Faults
	}
	var b strings.Builder
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	_ = encoder.Encode(file) // neither these types nor a strings.Builder can fail
	return b.String()
}
