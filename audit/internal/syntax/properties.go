package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/magiconair/properties"
)

// parseProperties returns a Document for each part of text between Spring Boot's #--- separators.
func parseProperties(text string) (documents []Document, err error) {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	line := 1
	for _, part := range documentSeparator.Split(text, -1) {
		var document Document
		// Each section is loaded separately, since two may have the same key.
		headers := sectionHeader.FindAllStringSubmatch(part, -1)
		for index, body := range sectionHeader.Split(part, -1) {
			p, err := loader.LoadBytes([]byte(body + "\n"))
			if err != nil {
				return nil, redactError(err, line, `expected key=value, with four hex digits after any \u`)
			}
			for _, pair := range assignLineNumbers(p.Map(), body, line) {
				if index > 0 {
					pair.Section = headers[index-1][1]
				}
				document = append(document, pair)
			}
			line += strings.Count(body, "\n")
		}
		documents = append(documents, document)
	}
	return documents, nil
}

// parseEnv leaves variables unexpanded, since only the modelled settings are expanded.
func parseEnv(text string) ([]Document, error) {
	escaped := strings.ReplaceAll(text, "$", "$$") + "\n"
	values, err := dotenv.UnmarshalWithLookup(escaped, nil)
	if err != nil {
		// For an unterminated quote the parser reports the last line, so search for the opening one.
		_, unterminated, isUnterminated := strings.Cut(err.Error(), "unterminated quoted value ")
		if isUnterminated {
			before := escaped[:max(strings.LastIndex(escaped, unterminated), 0)]
			return nil, fmt.Errorf("line %d: unterminated quoted value", 1+strings.Count(before, "\n"))
		}
		return nil, redactError(err, 1, "expected NAME=value")
	}
	return []Document{assignLineNumbers(values, text, 1)}, nil
}

// assignLineNumbers returns values as pairs, each with the last line of text that starts
// with its key. Neither the properties parser nor the dotenv parser returns line numbers.
func assignLineNumbers(values map[string]string, text string, line int) (d Document) {
	lines := map[string]int{}
	for s := range strings.Lines(text) {
		if m := leadingKey.FindStringSubmatch(s); m != nil {
			lines[strings.ReplaceAll(m[1], `\`, "")] = line
		}
		line++
	}
	for key, value := range values {
		d = append(d, Pair{Path: []string{key}, Value: value, Line: max(lines[key], 1)})
	}
	slices.SortFunc(d, func(a, b Pair) int {
		if a.Line != b.Line {
			return a.Line - b.Line
		}
		return strings.Compare(a.Path[0], b.Path[0])
	})
	return d
}
