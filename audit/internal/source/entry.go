package source

import (
	"cmp"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
)

// entry is a key and its value, in any format.
type entry struct {
	key, value string
	Location
	format    syntax.Format
	separator string
	owner     string

	section       string // the words of its INI section, each followed by a dot
	isNull        bool
	isBlockScalar bool

	// quote surrounds the key and the value, as in SQL.
	quote string
	// embeddedFile is syntax.File.EmbeddedName.
	embeddedFile string
	// rank is the precedence of its profile or its environment, from 0 to rankVariable.
	rank int
	// profileLength is the length of a prefix of key such as "%prod.".
	profileLength int
}

// listEntries converts the pairs of d, a document of f, to entries.
func listEntries(f *syntax.File, d syntax.Document) []entry {
	separator := "="
	if f.Format == syntax.YAML {
		separator = ": "
	}
	list := make([]entry, 0, len(d))
	for _, p := range d {
		e := entry{key: p.Key(), value: p.Value, Location: Location{f.Name, p.Line}, format: f.Format, separator: separator, owner: cmp.Or(f.EmbeddedName, f.Name)}
		e.embeddedFile = f.EmbeddedName
		e.isNull, e.isBlockScalar = p.IsNull, p.IsBlockScalar
		for _, word := range splitWords(p.Section) {
			if word != "default" && word != "client" {
				e.section += word + "."
			}
		}
		// Join the items of a list into one comma-separated value.
		if last := len(p.Path) - 1; last > 0 && strings.Trim(p.Path[last], "0123456789") == "" {
			e.key = strings.Join(p.Path[:last], ".")
			if n := len(list) - 1; n >= 0 && list[n].key == e.key && len(list[n].value) <= maxValueBytes {
				list[n].value += "," + e.value
				continue
			}
		}
		list = append(list, e)
	}
	return list
}

func (e entry) toSetting(key string) Setting {
	return Setting{Key: key, Location: e.Location, rawValue: e.value, assignmentPrefix: e.quote + e.key + e.quote + e.separator, formatValue: e.quoteValue, owner: e.owner}
}

func (e entry) quoteValue(value string) string {
	return e.quote + value + e.quote
}
