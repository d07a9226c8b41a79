package historyfile

import (
	"strconv"
	"strings"
)

// iterateItems yields the direct children of v.
func (v value) iterateItems(yield func(value) bool) {
	for rest := v[min(1, len(v)):]; len(rest) > 0 && yield(rest[:rest[0].size]); {
		rest = rest[rest[0].size:]
	}
}

// iteratePairs yields the keys and values of a map.
func (v value) iteratePairs(yield func(key, val value) bool) {
	for rest := v[1:]; len(rest) > 0; {
		key := rest[:rest[0].size]
		val := rest[len(key):][:rest[len(key)].size]
		if !yield(key, val) {
			return
		}
		rest = rest[len(key)+len(val):]
	}
}

// getItemAt returns the child at index, which must be below v[0].childCount.
func (v value) getItemAt(index int) value {
	rest := v[1:]
	for range index {
		rest = rest[rest[0].size:]
	}
	return rest[:rest[0].size]
}

func (v value) hasKind(kind formKind) bool { return len(v) > 0 && v[0].kind == kind }

// isNil reports whether v is nil or absent.
func (v value) isNil() bool { return v.getText() == "nil" }

func (v value) getText() string {
	if len(v) == 0 {
		return "nil"
	}
	return v[0].text
}

func (v value) parseInt() (int64, bool) {
	text := v.getText()
	c := text[0]
	mayBeNumber := c == '-' || c == '+' || '0' <= c && c <= '9'
	if !mayBeNumber {
		return 0, false // avoids the allocation of a strconv error
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(text, "N"), 10, 64)
	return n, err == nil
}

// String formats v for an error message: shortened, and quoted if it has unprintable bytes.
func (v value) String() string {
	const maxLength = 60
	text := v.getText()
	if len(text) > maxLength {
		text = text[:maxLength] + "..."
	}
	quoted := strconv.Quote(text)
	if strings.Contains(quoted, `\x`) || strings.ContainsAny(text, "\r\n") {
		return quoted
	}
	return text
}
