package source

import (
	"slices"
	"strings"

	"github.com/txnsim/txnsim/internal/catalog"
)

// fixTarget determines where a fix adds a key for one client of a framework.
type fixTarget struct {
	framework *framework
	roles     catalog.Roles
	// anchor has the name of the client, if it has one.
	anchor  scopeMatch
	matches []scopeMatch
	values  map[string]string
}

// findPrefix returns the prefix of a scope that satisfies accepts, and an entry of the file in which to use it. That is the
// most specific such scope that the client uses, or else the last that is a fix target and has the root of one that it uses.
func (t fixTarget) findPrefix(accepts func(*scope) bool) (sibling entry, prefix string, ok bool) {
	for _, m := range slices.Backward(t.matches) {
		if accepts(m.scope) && !m.scope.isInherited {
			return m.entry, m.prefix, true
		}
	}
	for _, s := range slices.Backward(t.framework.scopes) {
		hasName := t.anchor.name != "" || !strings.Contains(s.prefix, "*")
		if !s.isFixTarget || !accepts(&s) || s.roles&t.roles == 0 || !s.when.isSatisfiedBy(t.values) || !hasName {
			continue
		}
		for _, m := range slices.Backward(t.matches) {
			isIgnoredThere := s.isBaseOnly && m.isOverlay()
			if m.scope.root == s.root && !isIgnoredThere {
				return m.entry, strings.Replace(s.prefix, "*", t.anchor.name, 1), true
			}
		}
	}
	return t.anchor.entry, "", false
}

// newAnchorSetting returns a setting with no name, which shows that the client has role and formats a new key of it.
func (t fixTarget) newAnchorSetting(role catalog.Roles) Setting {
	sibling, prefix, ok := t.findPrefix(func(s *scope) bool { return s.keyRoles&role != 0 })
	setting := Setting{Key: role.Names()[0] + ".", Location: sibling.Location, formatValue: sibling.quoteValue, rank: rankPerScope * (len(t.framework.scopes) + 1)}
	if ok {
		setting.formatSiblingPrefix = func(name string) string { return sibling.formatKey(prefix, name) }
	}
	return setting
}

// listParameters returns Application.Parameters.
func (t fixTarget) listParameters() map[string]Setting {
	parameters := map[string]Setting{}
	for _, key := range []string{ProcessingGuaranteeKey, ExactlyOnceSourceKey} {
		hasField := func(s *scope) bool { return slices.ContainsFunc(s.fields, func(f field) bool { return f.key == key }) }
		if sibling, prefix, ok := t.findPrefix(hasField); ok {
			parameters[key] = Setting{Key: key, Location: sibling.Location, assignmentPrefix: sibling.formatKey(prefix, strings.TrimPrefix(key, "app."))}
		}
	}
	return parameters
}
