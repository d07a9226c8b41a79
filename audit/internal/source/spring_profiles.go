package source

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
)

// layer is a document of a Spring Boot file.
type layer struct {
	entries     []entry
	fileProfile string
	condition   string
	rank        int
}

// getValue returns the value of the last entry whose normalized key is one of keys, or "".
func (l layer) getValue(keys ...string) string {
	for _, e := range slices.Backward(l.entries) {
		if slices.Contains(keys, catalog.NormalizeName(e.key)) {
			return e.value
		}
	}
	return ""
}

func (l layer) appliesTo(active []string) bool {
	return (l.fileProfile == "" || slices.Contains(active, l.fileProfile)) && (l.condition == "" || evaluateProfileExpression(l.condition, active))
}

// readSpringFiles reads the documents of the active profiles, in Spring Boot's order of precedence.
func (r *reader) readSpringFiles() error {
	var layers []layer
	for i, f := range r.springFiles {
		isSecondApplication := func(other *syntax.File) bool {
			return other.EmbeddedName != "" && filepath.Base(other.EmbeddedName) == filepath.Base(f.EmbeddedName)
		}
		if slices.ContainsFunc(r.springFiles[:i], isSecondApplication) {
			return fmt.Errorf("%s: two ConfigMaps have a Spring Boot file called %.60q: audit each application separately", f.Name, filepath.Base(f.EmbeddedName))
		}
		for _, d := range f.Documents {
			l := layer{entries: listEntries(f, d)}
			l.condition = l.getValue("springconfigactivateonprofile", "springprofiles")
			if len(l.condition) > maxValueBytes {
				return fmt.Errorf("%s: a profile expression exceeds the limit of %d bytes", f.Name, maxValueBytes)
			}
			l.fileProfile = getFileProfile(cmp.Or(f.EmbeddedName, f.Name))
			if f.Format == syntax.Properties {
				l.rank = 1
			}
			layers = append(layers, l)
		}
		r.exemptFiles[f.Name] = true
	}
	active := r.resolveActiveProfiles(layers, r.requestedProfiles)
	for _, name := range splitProfiles(strings.Join(r.requestedProfiles, ",")) {
		r.mentionedProfiles[name] = slices.ContainsFunc(layers, func(l layer) bool { return l.mentionsProfile(name) })
	}
	for i, l := range layers {
		if l.fileProfile != "" && len(r.Profiles) > 0 {
			layers[i].rank += 2 + 2*min(slices.Index(active, l.fileProfile), 400)
		} else if l.fileProfile != "" {
			layers[i].rank += 2 // the order is unknown, so conflicting values are rejected
		}
	}
	slices.SortStableFunc(layers, func(a, b layer) int { return a.rank - b.rank })
	environment := maps.Clone(r.variables)
	var applicationEntries, applied []entry
	for _, l := range layers {
		if !l.appliesTo(active) {
			entryIndex := slices.IndexFunc(l.entries, func(e entry) bool { return strings.HasPrefix(catalog.NormalizeName(e.key), "springkafka") })
			if entryIndex >= 0 {
				r.addNote(l.entries[entryIndex].Location, "the settings for profile %.60q are ignored, as it is not active. --profile chooses.", strings.TrimSpace(l.fileProfile+" "+l.condition))
			}
			continue
		}
		if err := r.checkLayer(l); err != nil {
			return err
		}
		r.variables.defineVariables(l.entries)
		for _, e := range l.entries {
			e.rank = l.rank
			applied = append(applied, e)
			if words := splitSpringKey(e.key); len(words) > 0 && words[0] == "spring" {
				r.readSpringProperty(e, words, l.rank, false)
			} else {
				applicationEntries = append(applicationEntries, e)
			}
		}
	}
	maps.Copy(r.variables, environment)
	r.addUnreadCheck(applied, catalog.Any)
	hasSettings := r.addFrameworkSource("Spring Boot", applied, false) || r.readApplicationProperties(applicationEntries)
	if !hasSettings {
		for _, f := range r.springFiles {
			delete(r.exemptFiles, f.Name)
		}
	}
	r.Profiles = nil
	if len(layers) > 0 && !slices.Equal(active, []string{"default"}) {
		r.Profiles = active
	}
	return nil
}

// checkLayer rejects an active document whose Kafka settings depend on a cloud platform or an unread import.
func (r *reader) checkLayer(l layer) error {
	hasKafkaKey := slices.ContainsFunc(l.entries, func(e entry) bool { return kafkaMention.MatchString(e.key) })
	for _, e := range l.entries {
		// A properties file indexes a list, as in spring.config.import[0].
		switch strings.TrimRight(catalog.NormalizeName(e.key), "0123456789") {
		case "springconfigactivateoncloudplatform":
			if hasKafkaKey {
				return fmt.Errorf("%v: the audit does not evaluate spring.config.activate.on-cloud-platform: give a copy with only the documents that apply", e.Location)
			}
		case "springconfigimport":
			if err := r.checkImports(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkImports rejects an imported file that mentions Kafka and is not given. An import that is not a local file becomes an assumption.
func (r *reader) checkImports(e entry) error {
	for location := range strings.SplitSeq(e.value, ",") {
		path := strings.TrimSpace(location[strings.LastIndex(location, ":")+1:])
		path, _, _ = strings.Cut(path, "[") // an extension hint, as in .env[.properties]
		if r.hasInputFile(path) {
			continue
		}
		text, err := syntax.ReadText(filepath.Join(filepath.Dir(e.File), path))
		if err != nil {
			r.addAssumption(e.Location, "spring.config.import is not followed: assumed that it imports no Kafka settings.")
		} else if kafkaMention.MatchString(text) {
			return fmt.Errorf("%v: spring.config.import names a file that mentions Kafka and is not given: add it to the files to audit", e.Location)
		}
	}
	return nil
}

func (l layer) mentionsProfile(profile string) bool {
	return l.fileProfile == profile || slices.Contains(profileToken.FindAllString(strings.ToLower(l.condition), -1), profile) ||
		l.getValue("springprofilesgroup"+catalog.NormalizeName(profile)) != ""
}

// resolveActiveProfiles returns the active profiles, and sets r.Profiles if they are named explicitly.
// If none of the given profile files is active, their profiles are: application-prod.yml activates prod.
func (r *reader) resolveActiveProfiles(layers []layer, requestedProfiles []string) []string {
	var base layer
	var fileProfiles []string
	for _, l := range layers {
		if l.fileProfile != "" {
			fileProfiles = append(fileProfiles, l.fileProfile)
		} else if l.condition == "" {
			base.entries = append(base.entries, l.entries...)
		}
	}
	parseList := func(raw string) []string {
		value, _ := r.variables.expandSpring(raw)
		return splitProfiles(value)
	}
	named := parseList(strings.Join(requestedProfiles, ","))
	if len(named) == 0 {
		named = parseList("${SPRING_PROFILES_ACTIVE:}")
	}
	if len(named) == 0 {
		named = parseList(base.getValue("springprofilesactive"))
	}
	if len(named) == 0 {
		named = parseList(base.getValue("springprofilesdefault"))
	}
	expandGroups := func(names []string) (active []string) {
		for _, name := range slices.Concat(parseList(base.getValue("springprofilesinclude")), names) {
			active = append(active, name)
			active = append(active, parseList(base.getValue("springprofilesgroup"+catalog.NormalizeName(name)))...)
		}
		return active
	}
	active := expandGroups(named)
	hasActiveFile := slices.ContainsFunc(fileProfiles, func(p string) bool { return slices.Contains(active, p) })
	if len(requestedProfiles) == 0 && len(fileProfiles) > 0 && !hasActiveFile {
		return expandGroups(slices.Compact(fileProfiles))
	}
	r.Profiles = active
	if len(active) == 0 {
		return []string{"default"}
	}
	return active
}

var profileToken = regexp.MustCompile(`[()!&|,]|[^\s()!&|,]+`)

// evaluateProfileExpression evaluates an expression such as "prod & !(eu | us)". Spring does not
// let & and | mix without parentheses, so there is no precedence.
func evaluateProfileExpression(expression string, active []string) bool {
	tokens := profileToken.FindAllString(strings.ToLower(expression), -1)
	readToken := func() (token string) {
		if len(tokens) > 0 {
			token, tokens = tokens[0], tokens[1:]
		}
		return token
	}
	var evaluateOperand, evaluateChain func() bool
	evaluateOperand = func() bool {
		token := readToken()
		switch token {
		case "!":
			return !evaluateOperand()
		case "(":
			return evaluateChain()
		default:
			return slices.Contains(active, token)
		}
	}
	evaluateChain = func() bool {
		value := evaluateOperand()
		for {
			switch readToken() {
			case "&":
				value = evaluateOperand() && value
			case "|", ",":
				value = evaluateOperand() || value
			default:
				return value
			}
		}
	}
	return evaluateChain()
}
