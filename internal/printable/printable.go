// Package printable escapes control characters in user-supplied text before it is written to a terminal.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// EscapeLine replaces every control character of text with its Go escape sequence.
func EscapeLine(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// EscapeText is EscapeLine, but keeps line feeds and tabs.
func EscapeText(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = EscapeLine(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}
