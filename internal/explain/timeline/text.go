package timeline

import (
	"strings"
	"unicode/utf8"
)

// widths has the advance of each printable ASCII character in Helvetica and
// Arial, in hundredths of the font's size. SVG cannot wrap text by itself.
var widths = [...]uint8{
	28, 28, 36, 56, 56, 89, 67, 19, 33, 33, 39, 58, 28, 33, 28, 28, 56, 56, 56, 56, 56, 56, 56, 56, 56, 56, 28, 28, 58, 58, 58, 56,
	102, 67, 67, 72, 72, 67, 61, 78, 72, 28, 50, 67, 56, 83, 72, 78, 67, 78, 72, 67, 61, 72, 67, 94, 67, 67, 61, 28, 28, 28, 47, 56,
	33, 56, 56, 50, 56, 56, 28, 56, 56, 22, 22, 50, 22, 83, 56, 56, 56, 56, 33, 50, 28, 56, 50, 72, 50, 50, 50, 33, 26, 33, 58,
}

func measureGlyph(r rune) int {
	if r >= ' ' && r <= '~' {
		return int(widths[r-' '])
	}
	return 100
}

// hasKnownWidth reports whether measureText is exact for text, as opposed to an upper bound.
func hasKnownWidth(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' && r != '…' })
}

// measureText returns the width of text at a size, in pixels.
func measureText(text string, size int) int {
	total := 0
	for _, r := range text {
		total += measureGlyph(r)
	}
	return (total*size + 99) / 100
}

// countFittingBytes returns the length of the longest prefix of text that fits in availableWidth, and
// at least one character.
func countFittingBytes(text string, size, availableWidth int) int {
	total := 0
	for i, r := range text {
		total += measureGlyph(r)
		if total*size > availableWidth*100 && i > 0 {
			return i
		}
	}
	return len(text)
}

func truncateTextToWidth(text string, size, availableWidth int) string {
	if countFittingBytes(text, size, availableWidth) == len(text) {
		return text
	}
	return text[:countFittingBytes(text, size, availableWidth-size)] + "…"
}

// wrapText breaks text into lines that fit in availableWidth, and returns the width of the longest.
func wrapText(text string, size, availableWidth int) (lines []string, width int) {
	for text = strings.Join(strings.Fields(text), " "); text != ""; {
		n := countFittingBytes(text, size, availableWidth)
		if n < len(text) {
			n = findLineBreak(text, n)
		}
		lines, width = append(lines, text[:n]), max(width, measureText(text[:n], size))
		text = strings.TrimPrefix(text[n:], " ")
	}
	return lines, width
}

// findLineBreak returns the index of the last space up to n that does not separate a number from its
// noun, or else n.
func findLineBreak(text string, n int) int {
	for i := min(n, len(text)-2); i > 0; i-- {
		if next := text[i+1]; text[i] == ' ' && (next < '0' || next > '9' || text[i-1] == ',') {
			return i
		}
	}
	return n
}

// truncateUserText limits the length of text, which can come from user code.
func truncateUserText(text string) string {
	n := 600
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n] + "…"
}
