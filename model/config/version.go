package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Version is a release of Apache Kafka, such as 3.9.1.
type Version struct{ Major, Minor, Patch int }

func (v Version) String() string { return fmt.Sprintf("%s.%d", v.ReleaseLine(), v.Patch) }

// ReleaseLine returns the release line, such as "3.9".
func (v Version) ReleaseLine() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Compare orders versions by number, which may differ from the order of their release dates.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor), cmp.Compare(v.Patch, other.Patch))
}

// IsAtLeast reports whether v is other or later.
func (v Version) IsAtLeast(other Version) bool { return v.Compare(other) >= 0 }

func (v Version) hasSameLine(other Version) bool {
	return v.Major == other.Major && v.Minor == other.Minor
}

// SourceDate is the date of the Kafka source from which the releases, fixes and defects were read.
const SourceDate = "2027-01-02"

// latestPatches holds the last release of each modelled line as of SourceDate.
var latestPatches = []Version{
	{3, 0, 2}, {3, 1, 2}, {3, 2, 3}, {3, 3, 2}, {3, 4, 1}, {3, 5, 2}, {3, 6, 2}, {3, 7, 2}, {3, 8, 1}, {3, 9, 2},
	{4, 0, 2}, {4, 1, 2}, {4, 2, 2}, {4, 3, 2}, {4, 4, 0},
}

// trunk is the release that Kafka's trunk will become. It is not modelled.
var trunk = Version{4, 5, 0}

// Releases returns every modelled release, in order.
func Releases() []Version {
	var releases []Version
	for _, latest := range latestPatches {
		for patch := range latest.Patch + 1 {
			releases = append(releases, Version{latest.Major, latest.Minor, patch})
		}
	}
	return releases
}

// NewestRelease returns the highest modelled release, which is the default.
func NewestRelease() Version { return latestPatches[len(latestPatches)-1] }

// IsReleased reports whether v had been released by SourceDate. A later patch
// level is simulated as the head of its line's branch on that date.
func (v Version) IsReleased() bool {
	index := slices.IndexFunc(latestPatches, v.hasSameLine)
	if index < 0 {
		return !v.IsAtLeast(latestPatches[0])
	}
	return v.Patch <= latestPatches[index].Patch
}

// ParseVersion parses a modelled release. A release line, such as "3.9", resolves to its latest patch.
func ParseVersion(text string) (Version, error) {
	invalid := fmt.Errorf("expected a release from %s to %s, such as 3.9 or 3.9.1", latestPatches[0].ReleaseLine(), NewestRelease().ReleaseLine())
	var numbers []int
	for part := range strings.SplitSeq(text, ".") {
		number, err := strconv.ParseUint(part, 10, 16)
		if err != nil {
			return Version{}, invalid
		}
		numbers = append(numbers, int(number))
	}
	if len(numbers) != 2 && len(numbers) != 3 {
		return Version{}, invalid
	}
	index := slices.IndexFunc(latestPatches, Version{Major: numbers[0], Minor: numbers[1]}.hasSameLine)
	if index < 0 {
		return Version{}, invalid
	}
	version := latestPatches[index]
	if len(numbers) == 3 {
		version.Patch = numbers[2]
	}
	return version, nil
}

// metadataVersionLevels has the highest level of the feature metadata.version that each release line supports (MetadataVersion).
var metadataVersionLevels = map[string]int16{
	"3.3": 7, "3.4": 8, "3.5": 11, "3.6": 14, "3.7": 19, "3.8": 20, "3.9": 21, "4.0": 25, "4.1": 27, "4.2": 29, "4.3": 30, "4.4": 33,
}

// MetadataVersionLevel returns the highest level of metadata.version that v supports, or 0 before 3.3.
func (v Version) MetadataVersionLevel() int16 { return metadataVersionLevels[v.ReleaseLine()] }

// FirstReleases lists, in order, the first release of each line that includes a given
// change. The last entry also covers every later line. It is empty for a change
// that Kafka does not have.
type FirstReleases []Version

// Includes reports whether v has the change.
func (f FirstReleases) Includes(v Version) bool {
	for i, first := range f {
		isLast := i == len(f)-1
		if v.IsAtLeast(first) && (isLast || v.hasSameLine(first)) {
			return true
		}
	}
	return false
}
