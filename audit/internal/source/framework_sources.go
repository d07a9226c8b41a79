package source

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/internal/catalog"
)

// frameworkSource is the entries of a file, a document or a service, and the frameworks that they identify.
type frameworkSource struct {
	entries    []entry
	frameworks []*framework
	// id is equal for the files that one process merges, such as application.yml and application-prod.yml in one directory.
	id            string
	isEnvironment bool
}

// formatSignatureText returns the words of key joined with dots, "=" and value, all in lower case.
func formatSignatureText(words []string, value string) string {
	value = strings.ToLower(trimValue(value[:min(len(value), maxValueBytes)]))
	if strings.ContainsAny(value, "=\n") { // the keys inside it are matched separately
		value = ""
	}
	return strings.Join(words, ".") + "=" + value
}

// listSignatureTexts returns formatSignatureText for each of entries, and "%" for each key with a profile.
func listSignatureTexts(entries []entry) (texts []string) {
	for _, e := range entries {
		profile := profilePrefix.FindString(e.key)
		if profile != "" {
			texts = append(texts, "%")
		}
		if !e.isNull {
			texts = append(texts, formatSignatureText(splitWords(e.key[len(profile):]), e.value))
		}
	}
	return texts
}

// detectFrameworks returns the frameworks that entries configure.
func detectFrameworks(entries []entry) []*framework {
	texts := listSignatureTexts(entries)
	isMatched := func(s keySignature) bool {
		return slices.ContainsFunc(texts, s.key.MatchString) &&
			(s.requirement == nil || slices.ContainsFunc(texts, s.requirement.MatchString)) &&
			(s.exclusion == nil || !slices.ContainsFunc(texts, s.exclusion.MatchString))
	}
	return slices.DeleteFunc(slices.Clone(frameworks), func(f *framework) bool { return !slices.ContainsFunc(f.signatures, isMatched) })
}

var applicationFile = regexp.MustCompile(`(?i)^(application|bootstrap|microprofile-config)(-(.+))?\.\w+$`)

// getFileProfile returns the profile in a name such as application-prod.yml, or "".
func getFileProfile(name string) string {
	m := applicationFile.FindStringSubmatch(strings.ToLower(filepath.Base(name)))
	if m == nil {
		return ""
	}
	return m[3]
}

// isFrameworkProfile reports whether the file called name is merged with an earlier one that identifies a framework.
func (r *reader) isFrameworkProfile(name string) bool {
	isMerged := func(source *frameworkSource) bool {
		return source.id == filepath.Dir(name)+"/" && len(source.frameworks) > 0
	}
	return applicationFile.MatchString(filepath.Base(name)) && slices.ContainsFunc(r.frameworkSources, isMerged)
}

// addFrameworkSource records entries, from the file or service id, for readFrameworks. It reports whether they identify a framework.
func (r *reader) addFrameworkSource(id string, entries []entry, isEnvironment bool) bool {
	source := &frameworkSource{entries: slices.Clone(entries), frameworks: detectFrameworks(entries), id: id, isEnvironment: isEnvironment}
	if applicationFile.MatchString(filepath.Base(id)) {
		source.id = filepath.Dir(id) + "/"
	}
	r.frameworkSources = append(r.frameworkSources, source)
	return len(source.frameworks) > 0
}

// readFrameworks adds the applications of every framework that a source identifies.
func (r *reader) readFrameworks() error {
	for _, f := range frameworks {
		bases, overlays := r.groupSources(f)
		if len(bases) > 1 && len(overlays) > 0 {
			return fmt.Errorf("%v: this overrides the configuration of %s, of which the files have %d: audit each separately", overlays[0].entries[0].Location, f.name, len(bases))
		}
		groups := slices.Concat(bases, overlays)
		if len(bases) > 0 && len(overlays) > 0 {
			groups = overlays
			for _, overlay := range overlays {
				overlay.entries = slices.Concat(bases[0].entries, overlay.entries)
				overlay.frameworks = slices.Concat(bases[0].frameworks, overlay.frameworks)
			}
		}
		for _, group := range groups {
			entries := r.selectActiveProfiles(f, group.entries)
			r.defineMissingVariables(entries)
			hasOtherFramework := slices.ContainsFunc(group.frameworks, func(other *framework) bool { return other != f })
			if err := r.readFramework(f, entries, hasOtherFramework); err != nil {
				return err
			}
		}
	}
	return nil
}

// groupSources returns the configurations of f, and the sources that override one: a service's variables, or a connector.
func (r *reader) groupSources(f *framework) (bases, overlays []*frameworkSource) {
	var groups []*frameworkSource
	for _, source := range r.frameworkSources {
		index := slices.IndexFunc(groups, func(group *frameworkSource) bool { return group.id == source.id })
		if index < 0 {
			index = len(groups)
			groups = append(groups, &frameworkSource{id: source.id, isEnvironment: source.isEnvironment})
		}
		groups[index].entries = append(groups[index].entries, source.entries...)
		groups[index].frameworks = append(groups[index].frameworks, source.frameworks...)
	}
	var environments []*frameworkSource
	for _, group := range groups {
		isDetected := slices.Contains(group.frameworks, f)
		isOverriding := group.isEnvironment && f.readsVariables ||
			f.overlaySignature != nil && isDetected && slices.ContainsFunc(listSignatureTexts(group.entries), f.overlaySignature.MatchString)
		if isOverriding {
			for i := range group.entries {
				group.entries[i].rank = rankVariable
			}
		}
		switch {
		case isDetected && isOverriding:
			overlays = append(overlays, group)
		case isDetected:
			bases = append(bases, group)
		case isOverriding && len(group.frameworks) == 0:
			environments = append(environments, group)
		}
	}
	for _, environment := range environments {
		setsModelledKey := func(m scopeMatch) bool {
			return m.scope.prefix != "" && slices.ContainsFunc(m.keys, catalog.IsModelled)
		}
		if len(bases) > 0 && slices.ContainsFunc(r.matchScopes(f, environment.entries), setsModelledKey) {
			overlays = append(overlays, environment)
		}
	}
	return bases, overlays
}

var profilePrefix = regexp.MustCompile(`^%([\w,-]+)\.`)

// The increments of entry.rank for a key with a profile prefix, and for a profile's file.
const (
	rankProfileKey  = 1
	rankProfileFile = 2
)

// selectActiveProfiles returns the entries that apply under the active profiles, with their ranks and profileLength set.
// A file such as application-dev.yml activates its profile, unless Read was given profiles or another such file is active.
func (r *reader) selectActiveProfiles(f *framework, entries []entry) (selected []entry) {
	if f.defaultProfile == "" {
		return entries
	}
	active := splitProfiles(strings.Join(r.requestedProfiles, ","))
	if len(active) == 0 {
		active = findActiveProfiles(f, entries)
	}
	isActive := func(profile string) bool { return slices.Contains(active, profile) }
	for _, e := range entries {
		applies := true
		if profile := getFileProfile(cmp.Or(e.embeddedFile, e.File)); profile != "" {
			r.mentionedProfiles[profile] = true
			applies = isActive(profile)
			e.rank = min(e.rank+rankProfileFile, rankVariable)
		}
		if m := profilePrefix.FindStringSubmatch(e.key); m != nil {
			for _, profile := range splitProfiles(m[1]) {
				r.mentionedProfiles[profile] = true
			}
			applies = applies && slices.ContainsFunc(splitProfiles(m[1]), isActive)
			e.rank = min(e.rank+rankProfileKey, rankVariable)
			e.profileLength = len(m[0])
		}
		if applies {
			selected = append(selected, e)
		} else {
			r.handledEntries[e.getID()] = true
		}
	}
	r.mentionedProfiles[f.defaultProfile] = true
	if len(selected) < len(entries) {
		r.addAssumption(Location{}, fmt.Sprintf("The active profiles of %s are %.100q (--profile chooses).", f.name, strings.Join(active, ",")))
	}
	return selected
}

// findActiveProfiles returns the profiles that entries activate, or else f.defaultProfile.
func findActiveProfiles(f *framework, entries []entry) []string {
	active := []string{f.defaultProfile}
	var fileProfiles []string
	for _, e := range entries {
		isActivation := slices.Contains([]string{"quarkusprofile", "mpconfigprofile", "micronautenvironments"}, catalog.NormalizeName(e.key))
		if isActivation && !strings.Contains(e.value, "$") {
			active = splitProfiles(e.value)
		}
		if profile := getFileProfile(cmp.Or(e.embeddedFile, e.File)); profile != "" && !slices.Contains(fileProfiles, profile) {
			fileProfiles = append(fileProfiles, profile)
		}
	}
	hasActiveFile := slices.ContainsFunc(fileProfiles, func(profile string) bool { return slices.Contains(active, profile) })
	if len(fileProfiles) > 0 && !hasActiveFile {
		return fileProfiles
	}
	return active
}

func splitProfiles(list string) []string {
	return strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))
}

// defineMissingVariables makes entries available to placeholders. A variable that the environment defines takes precedence.
func (r *reader) defineMissingVariables(entries []entry) {
	byRank := slices.SortedStableFunc(slices.Values(entries), func(a, b entry) int { return a.rank - b.rank })
	for _, e := range slices.Backward(byRank) {
		name := catalog.NormalizeName(e.key[e.profileLength:])
		if r.variables[name] == "" {
			r.variables[name] = e.value
		}
	}
}
