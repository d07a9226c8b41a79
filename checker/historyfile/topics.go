package historyfile

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// topicNames detects topic names that differ only in case, Unicode form or
// padding. Kafka and the checker would treat them as
// two topics, and the checker would report lost records.
type topicNames struct {
	exact        map[string]bool
	byNormalized map[string]string
}

// addName records name, and returns any earlier name that has the same normalized form.
func (t topicNames) addName(name string) (other string) {
	if t.exact[name] {
		return ""
	}
	normalized := strings.Trim(strings.ToLower(norm.NFKC.String(name)), " \t.")
	other = t.byNormalized[normalized]
	t.exact[name] = true
	t.byNormalized[normalized] = name
	return other
}
