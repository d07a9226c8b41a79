package source

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// framework describes how a framework derives the settings of its Kafka clients from its own configuration.
type framework struct {
	name string
	// signatures has the alternative ways to identify the framework.
	signatures []keySignature
	// overlaySignature, if not nil, matches a key of a source that adds to another source, as a connector does to its worker.
	overlaySignature *regexp.Regexp
	// readsVariables is set if environment variables override the framework's files.
	readsVariables bool
	// defaultProfile is active if no other is. Only a framework that has one reads keys such as %prod.kafka.acks.
	defaultProfile string

	// client is the default of Application.Client, which is otherwise java.
	client string
	// role is that of a named client whose keys show none. If isSingleClient is set, it is that of every client.
	role           catalog.Roles
	isSingleClient bool
	// hasImplicitClients is set if a client needs no keys of its own, so that unnamed clients can exist beside named ones.
	hasImplicitClients bool
	// roleByName gives the role of a named client whose name matches, and overrides that of its keys.
	roleByName map[catalog.Roles]*regexp.Regexp

	// scopes are in rising order of precedence.
	scopes []scope
	rules  []rule
}

// keySignature identifies a framework by the keys of a source, in the form of formatSignatureText: one
// matches key, one matches requirement, and none matches exclusion. The last two may be nil.
type keySignature struct{ key, requirement, exclusion *regexp.Regexp }

// newKeySignature compiles each of the patterns that is not empty.
func newKeySignature(key, requirement, exclusion string) keySignature {
	compilePattern := func(pattern string) *regexp.Regexp {
		if pattern == "" {
			return nil
		}
		return regexp.MustCompile(pattern)
	}
	return keySignature{compilePattern(key), compilePattern(requirement), compilePattern(exclusion)}
}

// rule is an effect on each client that has one of roles and satisfies when. A later rule overrides an earlier one.
type rule struct {
	// roles is 0 for every client.
	roles catalog.Roles
	// unless, if not nil, is a condition under which the rule does not apply.
	when, unless condition

	// defaults apply unless the configuration has the key. forced apply even then, and an empty value only removes the key.
	defaults, forced config.Settings
	// dependentDefaults are as in Application.
	dependentDefaults map[string]config.Settings
	pattern           string
	assumption        string
	limit             clients.Limit
	// rejection is the reason why the client cannot be audited.
	rejection string
	// isSkipped is set for a client that does not use Kafka, or is disabled.
	isSkipped bool
}

// condition maps the names of Kafka's keys or of a framework's options to regular expressions. It is satisfied
// if each matches the whole value, ignoring case. The value of a key that is not set is empty.
type condition map[string]string

func (c condition) isSatisfiedBy(values map[string]string) bool {
	for name, pattern := range c {
		if !compileConditionPattern(pattern).MatchString(values[catalog.NormalizeName(name)]) {
			return false
		}
	}
	return true
}

// conditionPatterns caches compileConditionPattern, since a log can have thousands of blocks.
var conditionPatterns sync.Map

func compileConditionPattern(pattern string) *regexp.Regexp {
	compiled, isCached := conditionPatterns.Load(pattern)
	if !isCached {
		compiled, _ = conditionPatterns.LoadOrStore(pattern, regexp.MustCompile(`(?is)^(`+pattern+`)$`))
	}
	return compiled.(*regexp.Regexp)
}

// applyRules applies to a each of rules that values, by normalized name, satisfy. It reports whether a is to be audited.
func (r *reader) applyRules(a *Application, rules []rule, values map[string]string) (isAudited bool, err error) {
	rules = slices.DeleteFunc(slices.Clone(rules), func(x rule) bool {
		return cmp.Or(x.roles, a.roles)&a.roles == 0 || !x.when.isSatisfiedBy(values) || x.unless != nil && x.unless.isSatisfiedBy(values)
	})
	if slices.ContainsFunc(rules, func(x rule) bool { return x.isSkipped }) {
		return false, nil
	}
	for _, x := range rules {
		if x.rejection != "" {
			return false, fmt.Errorf("%v: %s, %s: %s", a.Location, a.Framework, a.Names[0], x.rejection)
		}
		a.Defaults = a.Defaults.With(x.defaults, x.forced)
		a.Settings = slices.DeleteFunc(a.Settings, func(s Setting) bool {
			forced, isForced := x.forced[s.Key]
			if !isForced {
				return false
			}
			value, _ := s.ResolveValue() // the value is overridden, so its error is irrelevant
			if !s.IsEffective && !strings.EqualFold(value, forced) {
				r.addNote(s.Location, "%s overrides %s, so this line has no effect.", a.Framework, s.Name())
			}
			return forced == "" || !strings.EqualFold(value, forced)
		})
		if x.dependentDefaults != nil {
			a.DependentDefaults = x.dependentDefaults
		}
		a.Pattern = cmp.Or(x.pattern, a.Pattern)
		if x.assumption != "" {
			a.Assumptions = append(a.Assumptions, x.assumption)
		}
		if x.limit.Reason != "" {
			a.Limits = append(a.Limits, x.limit)
		}
	}
	maps.DeleteFunc(a.Defaults, func(_, value string) bool { return value == "" })
	return true, nil
}

// clientID identifies a client of a framework. name is normalized, and is empty for the client that has only the common keys.
type clientID struct {
	name string
	role catalog.Roles
}

// maxFrameworkKeys bounds the time to read a framework, which is the product of its keys and its clients.
const maxFrameworkKeys = 5000

// readFramework adds an application for each client that entries configure in f.
func (r *reader) readFramework(f *framework, entries []entry, hasOtherFramework bool) error {
	matches := r.matchScopes(f, entries)
	if len(matches) > maxFrameworkKeys {
		return fmt.Errorf("%s: %s has %d keys, above the limit of %d", matches[0].File, f.name, len(matches), maxFrameworkKeys)
	}
	ids := f.listClients(matches)
	if len(matches) == 0 {
		return nil
	}
	if len(ids) == 0 && (!hasOtherFramework || f.isSingleClient) {
		ids = f.splitRoles("", both)
		if !f.isSingleClient {
			r.addAssumption(Location{File: matches[0].File}, "no key is specific to a producer or a consumer: assumed that there are both.")
		}
	}
	var set applicationSet
	for _, id := range ids {
		if err := r.addFrameworkClient(&set, f, id, matches, ""); err != nil {
			return err
		}
	}
	if len(set.list) > 0 {
		for _, e := range entries {
			r.usedFiles[e.File] = true
		}
	}
	r.Applications = append(r.Applications, set.pairClients()...)
	return nil
}

// addFrameworkClient adds the client id of f to set, unless a rule skips it. nameSuffix is appended to its name.
func (r *reader) addFrameworkClient(set *applicationSet, f *framework, id clientID, matches []scopeMatch, nameSuffix string) error {
	a, values := r.buildApplication(f, id, matches)
	a.Names[0] += nameSuffix
	isAudited, err := r.applyRules(a, f.rules, values)
	if !isAudited {
		return err
	}
	return set.addApplication(a)
}

// listClients returns the named clients of matches, and an unnamed one for each role that only the common keys configure.
func (f *framework) listClients(matches []scopeMatch) (ids []clientID) {
	var names []string
	roles := map[string]catalog.Roles{}
	for _, m := range matches {
		name := m.getClientName()
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
		if !m.scope.isInherited {
			roles[name] |= m.getEvidentRole()
		}
	}
	var namedRoles catalog.Roles
	for _, name := range names {
		written := matches[slices.IndexFunc(matches, func(m scopeMatch) bool { return m.getClientName() == name })].name
		for _, role := range clientRoles {
			if f.roleByName[role] != nil && f.roleByName[role].MatchString(written) {
				roles[name] = role
			}
		}
		namedRoles |= cmp.Or(roles[name], f.role)
		ids = append(ids, f.splitRoles(name, cmp.Or(roles[name], f.role))...)
	}
	if f.hasImplicitClients {
		namedRoles = roles["default"]
	}
	return append(ids, f.splitRoles("", roles[""]&^namedRoles)...)
}

var clientRoles = []catalog.Roles{catalog.Producer, catalog.Consumer}

// splitRoles returns a client called name for each of roles, or only one if f.isSingleClient is set.
func (f *framework) splitRoles(name string, roles catalog.Roles) (ids []clientID) {
	if f.isSingleClient && roles != 0 {
		return []clientID{{name, f.role}}
	}
	for _, role := range clientRoles {
		if roles&role != 0 {
			ids = append(ids, clientID{name, role})
		}
	}
	return ids
}

// buildApplication returns the client id with the matches that apply to it, and the values that conditions refer to.
func (r *reader) buildApplication(f *framework, id clientID, matches []scopeMatch) (*Application, map[string]string) {
	fallback := matches[0].entry
	matches = slices.DeleteFunc(slices.Clone(matches), func(m scopeMatch) bool {
		return m.scope.roles&id.role == 0 || m.getClientName() != "" && m.getClientName() != id.name
	})
	// The options that select a scope are themselves in unconditional scopes.
	values := r.collectValues(slices.DeleteFunc(slices.Clone(matches), func(m scopeMatch) bool { return m.scope.selector != "" }))
	selectable := slices.Clone(matches)
	matches = slices.DeleteFunc(matches, func(m scopeMatch) bool { return !m.isSelected(values, selectable) })
	values = r.collectValues(matches)
	matches = slices.DeleteFunc(matches, func(m scopeMatch) bool { return !m.scope.when.isSatisfiedBy(values) })

	a := &Application{Framework: f.name, Client: cmp.Or(f.client, clients.Java.Name), roles: id.role}
	a.Names = []string{"application"}
	if id.role.IsSingle() {
		a.Names = id.role.Names()
	}
	anchor := scopeMatch{entry: fallback}
	for _, m := range matches {
		isFirstNamed := m.getClientName() != "" && anchor.getClientName() == ""
		if isFirstNamed || anchor.scope == nil && !m.scope.isInherited {
			anchor = m
		}
	}
	if anchor.getClientName() != "" {
		a.Names[0] += " " + anchor.name
	}
	a.Location = anchor.Location
	for _, m := range matches {
		a.Settings = append(a.Settings, r.convertMatch(m, id.role)...)
	}
	a.Settings = dropOverridden(a.Settings)
	values = r.collectValues(matches)
	target := fixTarget{f, id.role, anchor, matches, values}
	for _, role := range []catalog.Roles{catalog.Producer, catalog.Consumer, catalog.Topic} {
		hasRole := id.role&role != 0 || slices.ContainsFunc(a.Settings, func(s Setting) bool { return catalog.RoleOf(s.Key) == role })
		if hasRole {
			a.Settings = append(a.Settings, target.newAnchorSetting(role))
		}
	}
	a.Parameters = target.listParameters()
	return a, values
}

// collectValues returns the value with the highest precedence for each key and option of matches, by normalized name.
func (r *reader) collectValues(matches []scopeMatch) map[string]string {
	values := map[string]string{}
	for _, m := range matches {
		value, err := r.getExpander(m.entry)(m.value)
		if err != nil {
			value = m.value
		}
		values[catalog.NormalizeName(m.scope.optionPrefix+m.rest)] = value
	}
	return values
}

// dropOverridden removes each of settings, which are in rising order of precedence, that a later one overrides.
func dropOverridden(settings []Setting) []Setting {
	var kept []Setting
	indexesByKey := map[string][]int{}
	for _, s := range slices.Backward(settings) {
		isOverridden := slices.ContainsFunc(indexesByKey[s.Key], func(i int) bool { return kept[i].Overrides(s) })
		if !isOverridden {
			indexesByKey[s.Key] = append(indexesByKey[s.Key], len(kept))
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	return kept
}
