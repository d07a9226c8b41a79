package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/model/config"
)

// KafkaReleases are the releases that a sweep simulated with one set of accepted defects.
type KafkaReleases struct {
	Versions        []string
	AcceptedDefects []string
}

// String returns the versions and the accepted defects on one line.
func (k KafkaReleases) String() string {
	accepted := "none"
	if len(k.AcceptedDefects) > 0 {
		accepted = strings.Join(k.AcceptedDefects, ", ") + " (simulated as fixed)"
	}
	return fmt.Sprintf("Kafka %s; accepted defects: %s", strings.Join(k.Versions, ", "), accepted)
}

// groupReleases returns the distinct Kafka versions of points for each set of accepted defects, in order of first use.
func groupReleases(points []*point) []KafkaReleases {
	var groups []KafkaReleases
	for _, p := range points {
		accepted := p.simulator.Scenario().Accept
		index := slices.IndexFunc(groups, func(k KafkaReleases) bool { return slices.Equal(k.AcceptedDefects, accepted) })
		if index < 0 {
			index = len(groups)
			groups = append(groups, KafkaReleases{AcceptedDefects: accepted})
		}
		version := p.formatKafkaVersion()
		if !slices.Contains(groups[index].Versions, version) {
			groups[index].Versions = append(groups[index].Versions, version)
		}
	}
	return groups
}

// formatKafkaVersion returns the point's kafka.version with its patch level.
func (p *point) formatKafkaVersion() string {
	version := config.NewestRelease()
	text, isSet := p.simulator.Scenario().Settings.With()["kafka.version"]
	if isSet {
		version, _ = config.ParseVersion(text) // txnsim.New has validated it
	}
	if !version.IsReleased() {
		return version.String() + " (not released)"
	}
	return version.String()
}
