package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
)

// scope is the keys under one prefix of a framework.
type scope struct {
	// prefix is empty or ends in a dot. A * in it is the name of a client, unless selector is set.
	prefix string
	// root distinguishes the alternative ways to write the same scopes, so that a fix keeps that of its file.
	root string
	// roles are those of the clients that the scope applies to.
	roles catalog.Roles
	// keyRoles are the roles whose Kafka keys can follow the prefix.
	keyRoles catalog.Roles
	// fields are the framework's own names for settings.
	fields []field
	// options are the framework's other keys that a condition refers to. optionPrefix precedes their names in a condition.
	options      []string
	optionPrefix string
	// ignoredKeys are Kafka's keys that the framework does not pass on from this scope.
	ignoredKeys []string
	// selector, if not empty, is the option by which a client selects one of the names that * matches.
	selector string
	when     condition
	// isClosed is set if every key under the prefix is the framework's, so that one that is not read has no effect on the client.
	isClosed bool
	// isInherited is set if the keys also configure clients outside the framework, and so do not imply one inside it.
	isInherited bool
	// isBaseOnly is set if the keys have no effect in a source that framework.overlaySignature matches.
	isBaseOnly bool
	// isFixTarget is set if a fix adds a key here, unless the client already uses a scope that can have the key.
	isFixTarget bool
}

// field is a framework's own name for a setting.
type field struct {
	name string
	// key is the simulator's key, such as producer.acks.
	key     string
	convert func(string) (string, error)
}

// rankPerScope exceeds the rank of any entry, so that the scope decides precedence first.
const rankPerScope = 1000

// scopeMatch is an entry under the prefix of a scope.
type scopeMatch struct {
	entry
	scope *scope
	// prefix is as written, name is the part of it that * matches, and rest is the remainder of the key.
	prefix, name, rest string
	// keys are the simulator's keys that the entry sets. An option has none.
	keys    []string
	convert func(string) (string, error)
}

// getClientName returns the normalized name of the client that m is for, or "" if it is for all.
func (m scopeMatch) getClientName() string {
	if m.scope == nil || m.scope.selector != "" {
		return ""
	}
	return catalog.NormalizeName(m.name)
}

// getEvidentRole returns the role of a client whose existence m implies, or 0.
func (m scopeMatch) getEvidentRole() catalog.Roles {
	if m.scope.roles.IsSingle() {
		return m.scope.roles
	}
	if len(m.keys) == 1 {
		return catalog.RoleOf(m.keys[0]) & catalog.Clients
	}
	return 0
}

// isSelected reports whether a client with values selects m. One that omits the selector selects the only name among all.
func (m scopeMatch) isSelected(values map[string]string, all []scopeMatch) bool {
	if m.scope.selector == "" {
		return true
	}
	selected := cmp.Or(values[m.scope.selector], values["default"+m.scope.selector])
	if selected == "" {
		return !slices.ContainsFunc(all, func(other scopeMatch) bool { return other.scope.selector != "" && other.name != m.name })
	}
	return catalog.NormalizeName(selected) == catalog.NormalizeName(m.name)
}

// isVariable reports whether e is an environment variable, in whose name an underscore replaces any punctuation.
func (e entry) isVariable() bool { return e.format == syntax.Env && !strings.Contains(e.key, ".") }

// isOverlay reports whether e is in a source that overrides the framework's own files.
func (e entry) isOverlay() bool { return e.rank == rankVariable }

// formatKey returns the start of an assignment to prefix+name, in the syntax of e.
func (e entry) formatKey(prefix, name string) string {
	key := prefix + name
	if e.isVariable() {
		key = strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(key))
	}
	return e.quote + key + e.quote + e.separator
}

var (
	keySegment      = regexp.MustCompile(`"[^"]*"|[^.\[\]"]+`)
	variableSegment = regexp.MustCompile(`[^_]+`)
)

// matchScopes returns the entries that each scope of f reads, in rising order of precedence, and marks them as handled.
func (r *reader) matchScopes(f *framework, entries []entry) (matches []scopeMatch) {
	for _, e := range entries {
		if e.isNull {
			continue
		}
		pattern := keySegment
		if e.isVariable() {
			pattern = variableSegment
		}
		segments := pattern.FindAllStringIndex(e.key[e.profileLength:], maxKeySegments)
		for _, bounds := range segments {
			bounds[0] += e.profileLength
			bounds[1] += e.profileLength
		}
		first := len(matches)
		var closed *scopeMatch
		for i := range f.scopes {
			m, isUnderPrefix, isRead := f.scopes[i].matchEntry(e, segments)
			m.rank = rankPerScope*(i+1) + e.rank
			if isRead {
				matches = append(matches, m)
			} else if isUnderPrefix && m.scope.isClosed {
				closed = &m
			}
		}
		if len(matches) == first && closed != nil {
			r.reportIgnoredKey(f, *closed)
			closed.rest = ""
			matches = append(matches, *closed) // an ignored key still implies that the client exists
		}
		if len(matches) > first {
			r.handledEntries[e.getID()] = true
		}
	}
	slices.SortStableFunc(matches, func(a, b scopeMatch) int { return a.rank - b.rank })
	return matches
}

// maxKeySegments is the maximum number of segments that matchScopes reads from one key.
const maxKeySegments = 64

// reportIgnoredKey adds a note if m, which its scope does not read, resembles a key of Kafka's.
func (r *reader) reportIgnoredKey(f *framework, m scopeMatch) {
	suffix := findSuffix(splitWords(m.rest))
	if len(suffix.keys) > 0 && (len(suffix.prefix) == 0 || !suffix.isGeneric) {
		r.addNote(m.Location, "%s does not pass this key to the client as %s, so it has no effect.", f.name, suffix.name)
	} else if m.scope.keyRoles != 0 && strings.Contains(m.rest, ".") && suffix.name == "" {
		r.reportMisspelling(m.entry, m.rest)
	}
}

// matchEntry matches the key of e, which has the given segment bounds, against s.
func (s *scope) matchEntry(e entry, segments [][]int) (m scopeMatch, isUnderPrefix, isRead bool) {
	m = scopeMatch{entry: e, scope: s}
	before, after, hasName := strings.Cut(s.prefix, "*")
	segments, ok := cutPrefix(e.key, segments, before)
	if !ok || s.isBaseOnly && e.isOverlay() {
		return m, false, false
	}
	// Only the rest of a variable's name shows where the name of its client ends.
	for nameLength := 1; nameLength <= len(segments); nameLength++ {
		rest := segments
		if hasName {
			m.name = e.key[segments[0][0]:segments[nameLength-1][1]]
			rest, ok = cutPrefix(e.key, segments[nameLength:], after)
		}
		isUnderPrefix = ok && len(rest) > 0
		if isUnderPrefix {
			m.prefix = e.key[:rest[0][0]]
			if strings.HasSuffix(m.prefix, "[") {
				m.prefix = strings.TrimRight(m.prefix, ".[") + "."
			}
			m.rest = strings.NewReplacer(`"`, "", "]", "", "[", ".").Replace(e.key[rest[0][0]:])
			if s.resolveRest(&m) {
				return m, true, true
			}
		}
		if !hasName || !e.isVariable() {
			return m, isUnderPrefix, false
		}
	}
	return m, false, false
}

// cutPrefix removes the leading segments of key that equal prefix, ignoring case and punctuation.
func cutPrefix(key string, segments [][]int, prefix string) (rest [][]int, ok bool) {
	remaining := catalog.NormalizeName(prefix)
	for remaining != "" && len(segments) > 0 {
		remaining, ok = strings.CutPrefix(remaining, catalog.NormalizeName(key[segments[0][0]:segments[0][1]]))
		if !ok {
			return nil, false
		}
		segments = segments[1:]
	}
	return segments, remaining == ""
}

// resolveRest reports whether m.rest is a field, an option or a Kafka key of s, and sets m.keys.
func (s *scope) resolveRest(m *scopeMatch) bool {
	isRest := func(name string) bool { return catalog.NormalizeName(name) == catalog.NormalizeName(m.rest) }
	if slices.ContainsFunc(s.ignoredKeys, isRest) {
		return false
	}
	for _, f := range s.fields {
		if isRest(f.name) {
			m.keys = append(m.keys, f.key)
			m.convert = f.convert
		}
	}
	if len(m.keys) > 0 || slices.ContainsFunc(s.options, isRest) {
		return true
	}
	k, _ := catalog.FindKey(m.rest, m.isVariable())
	for _, role := range (k.Java & s.keyRoles).Names() {
		m.keys = append(m.keys, role+"."+k.Name)
	}
	return len(m.keys) > 0
}

// convertMatch returns the settings that m gives a client with roles.
func (r *reader) convertMatch(m scopeMatch, roles catalog.Roles) (settings []Setting) {
	for _, key := range m.keys {
		isOtherClient := catalog.RoleOf(key)&catalog.Clients&^roles != 0 && !m.scope.roles.IsSingle()
		if !isOtherClient {
			s := m.toSetting(key)
			s.rank = m.rank
			s.resolve = chainConverters(r.getExpander(m.entry), m.convert)
			settings = append(settings, s)
		}
	}
	return settings
}

// getExpander returns the function that expands the placeholders of e. In a variable ${ACKS:-1} defaults to 1, and elsewhere to -1.
func (r *reader) getExpander(e entry) func(string) (string, error) {
	if e.format == syntax.Env {
		return r.variables.expandShell
	}
	return r.variables.expandSpring
}

// chainConverters returns a function that applies expand and then, if it is not nil, convert to a value that is not empty.
func chainConverters(expand, convert func(string) (string, error)) func(string) (string, error) {
	return func(raw string) (string, error) {
		value, err := expand(raw)
		if err != nil || convert == nil || value == "" {
			return value, err
		}
		return convert(value)
	}
}

// setRoot sets the root of each of scopes, and returns them.
func setRoot(root string, scopes []scope) []scope {
	for i := range scopes {
		scopes[i].root = root
	}
	return scopes
}
