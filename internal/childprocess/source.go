package childprocess

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/internal/realclient"
)

// The kinds of Options.Source.
const (
	valueSource  = "value"
	jsonSource   = "json"
	headerSource = "header"
	noSource     = "none"
)

// numberPlaceholder is the placeholder for the input's number in Options.ValueTemplate.
const numberPlaceholder = "{n}"

// A source is the location of an input's number in that input and in its outputs.
type source struct {
	kind string
	name string // of the header, or the dot-separated path of the JSON field
}

func parseSource(text string) (source, error) {
	kind, name, hasName := strings.Cut(text, ":")
	isValid := (kind == valueSource || kind == noSource) && !hasName || (kind == jsonSource || kind == headerSource) && name != ""
	if !isValid {
		return source{}, fmt.Errorf("--source must be value, json:FIELD, header:NAME or none, got %q", text)
	}
	return source{kind: kind, name: name}, nil
}

// buildInput returns input n. Its value follows valueTemplate, or contains n at the location s.
func (s source) buildInput(n int, valueTemplate string) realclient.Record {
	number := strconv.Itoa(n)
	defaultValue := number
	if s.kind == jsonSource {
		for _, name := range slices.Backward(strings.Split(s.name, ".")) {
			field, _ := json.Marshal(name) // a string always marshals
			defaultValue = fmt.Sprintf("{%s:%s}", field, defaultValue)
		}
	}
	input := realclient.Record{Value: []byte(cmp.Or(strings.ReplaceAll(valueTemplate, numberPlaceholder, number), defaultValue))}
	if s.kind == headerSource {
		input.Headers = []realclient.Header{{Key: s.name, Value: []byte(number)}}
	}
	return input
}

// findInputNumber returns the input number in output, or 0 if it has none.
func (s source) findInputNumber(output realclient.Record) int {
	var text string
	switch s.kind {
	case valueSource:
		text = string(output.Value)
	case jsonSource:
		text = findJSONField(output.Value, s.name)
	case headerSource:
		for _, header := range output.Headers {
			if header.Key == s.name {
				text = string(header.Value)
			}
		}
	}
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return 0
	}
	return n
}

// findJSONField returns the number or string at path in document, or the empty string.
func findJSONField(document json.RawMessage, path string) string {
	for field := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		if json.Unmarshal(document, &object) != nil {
			return ""
		}
		document = object[field]
	}
	return strings.Trim(string(document), `"`)
}
