package source

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/txnsim/txnsim/internal/catalog"
)

// Limits on a value whose placeholders refer to one another.
const (
	maxValueBytes   = 4096
	maxPlaceholders = 100
)

// variables maps normalized names to the values for placeholders. It excludes the
// process environment, so that an audit has the same result on every machine.
type variables map[string]string

func (v variables) defineVariables(list []entry) {
	for _, e := range list {
		v[catalog.NormalizeName(e.key)] = e.value
	}
}

var (
	// The innermost ${NAME:default} of Spring's, and ${NAME:-default} or $NAME of a shell's.
	springPlaceholder = regexp.MustCompile(`\$\{([\w.-]+)(?:(:)([^{}]*))?\}`)
	shellPlaceholder  = regexp.MustCompile(`\$\{([\w.]+)(?:(:?[-?]|:)([^{}]*))?\}|\$([A-Za-z_]\w*)`)
	trailingComment   = regexp.MustCompile(`\s+(#|//|;).*$`)
)

func (v variables) expandSpring(raw string) (string, error) {
	return v.expandPlaceholders(raw, springPlaceholder)
}

func (v variables) expandShell(raw string) (string, error) {
	return v.expandPlaceholders(raw, shellPlaceholder)
}

// unsetMarker delimits the name of a variable with no value. That is an error only if the
// marker remains after expansion, since it may be in a default that is not used.
const unsetMarker = "\x00"

// expandPlaceholders replaces each match of placeholder in s, innermost first, with its variable or its default.
func (v variables) expandPlaceholders(s string, placeholder *regexp.Regexp) (string, error) {
	s = trimValue(s)
	for range maxPlaceholders {
		m := placeholder.FindStringSubmatch(s)
		if len(s) > maxValueBytes {
			break
		}
		if m == nil {
			if parts := strings.Split(s, unsetMarker); len(parts) > 1 {
				return "", fmt.Errorf("${%s} has no value here and no default: add the .env file that sets it, or use --set", parts[1])
			}
			return trimValue(s), nil
		}
		name, operator := cmp.Or(m[1], m[len(m)-1]), m[2]
		value := v[catalog.NormalizeName(name)]
		// A self-reference, as in NAME: ${NAME:-default}, reads the process environment, which is excluded.
		if value == "" || strings.Contains(value, m[0]) {
			value = m[3]
			if operator == "" || strings.HasSuffix(operator, "?") {
				value = unsetMarker + name + unsetMarker
			}
		}
		s = strings.Replace(s, m[0], value, 1)
	}
	return "", fmt.Errorf("the value exceeds %d bytes or %d placeholders, or has a cyclic placeholder reference", maxValueBytes, maxPlaceholders)
}

// trimValue removes the surrounding quotes and any trailing comment from value.
func trimValue(value string) string {
	return strings.Trim(trailingComment.ReplaceAllString(value, ""), " \t\n\"'")
}
