package scenariofile

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/config"
)

// format1Params are the parameters of the built-in protocols whose values format 1 implied.
var format1Params = config.Settings{"app.producer": "careful", "app.first.write": "wait", "app.reader": "none"}

// MigrateFormat adds to a format 1 file the settings that the format implied. Explicit settings take precedence.
func (f *File) MigrateFormat() {
	if f.format != 1 {
		return
	}
	implied := listFormat1Settings(f)
	f.Settings = implied.With(f.Settings)
	maps.DeleteFunc(implied, func(key, value string) bool {
		return !strings.HasPrefix(key, "app.") || f.Settings[key] != value
	})
	f.ImpliedParams = implied
}

// listFormat1Settings returns the settings that were implicit in format 1. A saved schedule
// reproduces only with those settings, so MigrateFormat makes them explicit.
func listFormat1Settings(s *File) config.Settings {
	implied := config.Settings{}
	for key, value := range format1Params {
		if slices.ContainsFunc(s.Protocol.Params, func(p app.Param) bool { return p.Key == key }) {
			implied[key] = value
		}
	}
	if strings.EqualFold(s.Settings["consumer.isolation.level"], "read_committed") {
		delete(implied, "app.reader") // with read_committed, the default also starts no reader
	}
	version := config.NewestRelease()
	if text, isSet := s.Settings["kafka.version"]; isSet {
		var err error
		version, err = config.ParseVersion(text)
		if err != nil {
			return implied // txnsim.New reports it, with its line
		}
	}
	for feature, wasEnabled := range listFormat1Switches(version) {
		if feature.IsInRelease(version) != wasEnabled {
			implied[feature.Key()] = strconv.FormatBool(wasEnabled)
		}
	}
	return implied
}

// listFormat1Switches returns the switches that format 1 did not tie to the release's patch level.
func listFormat1Switches(version config.Version) map[config.Feature]bool {
	switches := map[config.Feature]bool{
		config.SkipLeaderlessMarkers:        version.IsAtLeast(config.Version{Major: 4, Minor: 3}),
		config.RevokeInPoll:                 version.IsAtLeast(config.Version{Major: 4, Minor: 2}),
		config.CapMinISRAtReplicaCount:      true,
		config.FenceCommitAfterTimeoutAbort: false,
		config.CommitEmptyTransaction:       false,
	}
	if version.IsAtLeast(config.Version{Major: 4}) {
		switches[config.NotCoordinatorFromStaleCache] = true
	}
	if config.GroupCoordinatorRuntime.IsInRelease(version) {
		switches[config.IgnoreStaleHighWatermark] = true
	}
	return switches
}
