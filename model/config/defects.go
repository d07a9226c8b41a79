package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/internal/suggest"
)

// Defect is a bug in Kafka or a client library that violates a guarantee under
// settings that should provide it.
type Defect struct {
	// Name is also the name of its scenario under failures/.
	Name string
	// Ticket is the Kafka Jira issue key, or empty if there is none.
	Ticket  string
	Summary string

	// workaround avoids the defect on an affected release. It is empty if none is known.
	workaround string
	// fixFeatures are the feature flags that fix the defect: its own flag first, then that flag's prerequisites.
	fixFeatures []Feature
	// requires reports whether the release and the client library have the defective code. Nil means always.
	requires func(*Config) bool
	// requiresApp reports whether the protocol with these app.* parameters has the defective code. Nil means always.
	requiresApp func(params Settings) bool
}

// Defects returns the table of defects.
func Defects() []Defect { return slices.Clone(defectTable) }

// FindDefect returns the defect with that name, ignoring case.
func FindDefect(name string) (Defect, error) {
	var names []string
	for _, d := range defectTable {
		if strings.EqualFold(d.Name, name) {
			return d, nil
		}
		names = append(names, d.Name)
	}
	return Defect{}, fmt.Errorf("unknown defect %q; the nearest is %s", name, suggest.FindNearest(name, names))
}

// Title returns the name, with the ticket if there is one.
func (d Defect) Title() string {
	if d.Ticket == "" {
		return d.Name
	}
	return fmt.Sprintf("%s (%s)", d.Name, d.Ticket)
}

// DescribeFixedIn formats the result of ListFixedReleases.
func (d Defect) DescribeFixedIn(library Library) string {
	var released, unreleased []string
	for _, release := range d.ListFixedReleases(library) {
		if release.IsReleased() {
			released = append(released, release.String())
		} else {
			unreleased = append(unreleased, release.String())
		}
	}
	text := strings.Join(released, ", ")
	switch {
	case text == "" && len(d.ListFixedReleases(libraries[0])) > len(unreleased):
		text = "no release, with the " + library.Name + " client"
	case text == "":
		text = "no release"
	}
	if len(unreleased) > 0 {
		text += "; merged for " + strings.Join(unreleased, ", ")
	}
	return text
}

// PrimaryFixSetting returns the kafka.fix.* setting that removes the defect, and its value.
func (d Defect) PrimaryFixSetting() (key, value string) {
	return d.fixFeatures[0].Key(), strconv.FormatBool(!isRegression(d.fixFeatures[0]))
}

// FixSettings returns the settings that simulate the defect as fixed.
func (d Defect) FixSettings() Settings {
	settings := Settings{}
	for _, f := range d.fixFeatures {
		settings[f.Key()] = strconv.FormatBool(!isRegression(f))
	}
	return settings
}

// AppliesTo reports whether the release, client library, feature flags and protocol of c have
// the defect. It does not check whether the other settings can trigger it.
func (d Defect) AppliesTo(c *Config) bool {
	return d.appliesToKafka(c) && (d.requiresApp == nil || d.requiresApp(c.App))
}

// appliesToKafka is like AppliesTo, but ignores the protocol.
func (d Defect) appliesToKafka(c *Config) bool {
	feature := d.fixFeatures[0]
	isFixed := c.Features.Has(feature) != isRegression(feature)
	return !isFixed && (d.requires == nil || d.requires(c))
}

// AffectsRelease reports whether a release has the defect when library is the client, at Kafka's default settings.
func (d Defect) AffectsRelease(release Version, library Library) bool {
	c := &Config{Library: library}
	c.applyVersion(release)
	c.resolveClientFeatures()
	return d.appliesToKafka(c)
}

// ListFixedReleases returns the first release of each minor version that no longer has the defect
// when library is the client. Some may be unreleased. It is empty if no release fixes it.
func (d Defect) ListFixedReleases(library Library) FirstReleases {
	var fixed FirstReleases
	previousLineIsAffected := true // whether the previous minor version's x.y.0 has the defect
	for _, latest := range append(slices.Clone(latestPatches), trunk) {
		first := Version{latest.Major, latest.Minor, 0}
		lineIsAffected := d.AffectsRelease(first, library)
		if previousLineIsAffected && !lineIsAffected && first != Releases()[0] {
			fixed = append(fixed, first)
		}
		for patch := 1; lineIsAffected && patch <= latest.Patch+1; patch++ {
			release := Version{latest.Major, latest.Minor, patch}
			if !d.AffectsRelease(release, library) {
				fixed = append(fixed, release)
				break
			}
		}
		previousLineIsAffected = lineIsAffected
	}
	if len(fixed) == 0 && !d.AffectsRelease(trunk, library) {
		return featureTable[d.fixFeatures[0]].Since // before the first modelled release
	}
	return fixed
}

func isRegression(f Feature) bool { return regressionEnds[f] != nil }
