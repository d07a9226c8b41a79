package txnsim

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/scenariofile"
	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/internal/yamlfile"
	"github.com/txnsim/txnsim/model/config"
)

//go:embed scenarios
var builtins embed.FS

// Builtins returns the names of the built-in scenarios.
func Builtins() (names []string) {
	for _, pattern := range []string{"scenarios/*.yaml", "scenarios/*/*.yaml"} {
		paths, _ := fs.Glob(builtins, pattern)
		for _, path := range paths {
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(path, "scenarios/"), ".yaml"))
		}
	}
	return names
}

// File is a parsed scenario file. Schedule is non-nil for a saved counterexample.
type File struct {
	Scenario Scenario
	Schedule *Schedule
	// NotModelled lists the real Kafka settings in the file that are omitted from Scenario.
	NotModelled []string

	faultLocations []string
	// impliedParams are the protocol's parameters that the migration from format 1 has set.
	impliedParams Settings
}

// Load reads the built-in scenario or the file that nameOrPath names. The protocol is
// looked up in customProtocols, and then among the built-in protocols.
func Load(nameOrPath string, customProtocols ...app.Protocol) (*File, error) {
	name, doc, err := readDocument(nameOrPath)
	if err != nil {
		return nil, err
	}
	return decodeFile(name, doc, customProtocols)
}

// Parse is Load for the text of a file. path is used in errors, and for the default of Scenario.Name.
func Parse(path string, text []byte, customProtocols ...app.Protocol) (*File, error) {
	doc, err := yamlfile.Parse(path, text)
	if err != nil {
		return nil, err
	}
	return decodeFile(getFileStem(path), doc, customProtocols)
}

func decodeFile(name string, doc yamlfile.Node, customProtocols []app.Protocol) (*File, error) {
	decoded, err := scenariofile.Decode(name, doc, customProtocols)
	if err != nil {
		return nil, err
	}
	if decoded.Schedule != nil {
		decoded.MigrateFormat()
	}
	return newFile(decoded), nil
}

func newFile(f *scenariofile.File) *File {
	s := Scenario{
		Name: f.Name, About: f.About, Source: f.Source, Protocol: f.Protocol,
		Settings: f.Settings, Expect: f.Expect, Accept: f.Accept, Fix: f.Fix, Reach: f.Reach, Runs: f.Runs,
		keyLocations: f.KeyLocations, fixLocations: f.FixLocations, lossySettings: f.LossySettings,
	}
	s.loaded.name, s.loaded.about, s.loaded.source, s.loaded.protocol = s.Name, s.About, s.Source, s.Protocol.Name
	return &File{Scenario: s, Schedule: f.Schedule, NotModelled: f.NotModelled, faultLocations: f.FaultLocations, impliedParams: f.ImpliedParams}
}

// Encode returns the YAML of the fields of f that a replay needs.
func (f *File) Encode() string { return encodeScenario(f.Scenario, f.Schedule) }

// encodeScenario returns s as a scenario file. schedule may be nil.
func encodeScenario(s Scenario, schedule *Schedule) string {
	f := scenariofile.File{
		Name: s.Name, Protocol: s.Protocol, Settings: s.Settings,
		Expect: s.Expect, Accept: s.Accept, Fix: s.Fix, Reach: s.Reach, Schedule: schedule,
	}
	if schedule != nil {
		f.Settings = schedule.Environment.With(s.Settings)
	}
	f.Settings = f.Settings.With(s.lossySettings) // so that a merged report is undecided too
	return f.Encode()
}

// Builtin returns a built-in scenario, and panics if there is none of that name.
func Builtin(name string) Scenario {
	f, err := Load(name)
	if err != nil {
		panic(err)
	}
	return f.Scenario
}

func readDocument(nameOrPath string) (name string, doc yamlfile.Node, err error) {
	if text, err := builtins.ReadFile("scenarios/" + nameOrPath + ".yaml"); err == nil {
		doc, err = yamlfile.Parse(nameOrPath, text)
		return nameOrPath, doc, err
	}
	doc, err = yamlfile.Read(nameOrPath)
	if errors.Is(err, os.ErrNotExist) && filepath.Ext(nameOrPath) == "" {
		err = fmt.Errorf("%q is neither a file nor a built-in scenario; the nearest is %s", nameOrPath, suggest.FindNearest(nameOrPath, Builtins()))
	}
	return getFileStem(nameOrPath), doc, err
}

func getFileStem(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// Replay runs f.Schedule against s, which is usually f.Scenario, optionally with overridden settings.
func (f *File) Replay(s Scenario) (*Report, error) {
	if f.Schedule == nil {
		return nil, fmt.Errorf("scenario %s has no schedule to replay (the keys seed and schedule are unset): use txnsim run or Simulator.Explore", f.Scenario.Name)
	}
	if s.Protocol.Name == f.Scenario.Protocol.Name {
		s.Settings = f.impliedParams.With(s.Settings)
	}
	// The schedule depends on the file's workload.* settings, which the search may have generated.
	environment := f.Scenario.Settings.With()
	maps.DeleteFunc(environment, func(key, _ string) bool { return !config.IsEnvironmentKey(key) })
	s.Settings = environment.With(s.Settings)
	simulator, err := New(s)
	if err != nil {
		return nil, err
	}
	for i, location := range f.faultLocations {
		if err := simulator.space.ValidateFault(f.Schedule.Faults[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", location, err)
		}
	}
	return simulator.Replay(*f.Schedule)
}
