package historyfile

import (
	"strconv"
	"strings"
)

// ednParser splits EDN into forms, one at the top level at a time, without
// allocating. The Go library for EDN, olympos.io/encoding/edn, takes several
// times as long, and rejects the ratios that Clojure prints.
type ednParser struct {
	text  string
	pos   int
	line  int
	forms []form // the current top-level form and its descendants, in preorder
}

type formKind uint8

const (
	atom     formKind = iota // a number, symbol, keyword, character or string
	sequence                 // a vector, list or set
	mapping
)

// form is one EDN value. Tags are dropped.
type form struct {
	kind       formKind
	text       string
	size       int // number of elements of ednParser.forms for the form and its descendants
	childCount int // number of direct children
}

// value is a form followed by its descendants, in preorder.
type value []form

const maxDepth = 1000

// Classes of bytes. Any other is part of an atom.
const (
	whitespace = 1 << iota
	delimiter
)

var byteClasses = [256]uint8{
	' ': whitespace, ',': whitespace, '\t': whitespace, '\r': whitespace, '\n': whitespace, '\f': whitespace,
	'(': delimiter, ')': delimiter, '[': delimiter, ']': delimiter, '{': delimiter, '}': delimiter, '"': delimiter, ';': delimiter,
}

// skipToNextForm skips whitespace and comments, and reports whether any input remains.
func (p *ednParser) skipToNextForm() bool {
	for ; p.pos < len(p.text); p.pos++ {
		c := p.text[p.pos]
		switch {
		case c == '\n' || c == '\r' && !strings.HasPrefix(p.text[p.pos:], "\r\n"):
			p.line++
		case c == ';':
			for p.pos+1 < len(p.text) && p.text[p.pos+1] != '\n' && p.text[p.pos+1] != '\r' {
				p.pos++
			}
		case byteClasses[c] != whitespace:
			return true
		}
	}
	return false
}

// parseTopLevelForm parses a top-level form, which is valid until the next call, or empty if it was discarded.
func (p *ednParser) parseTopLevelForm() (value, error) {
	p.forms = p.forms[:0]
	first := p.line
	errorMessage := p.parseForm(0)
	if errorMessage != "" {
		if p.pos < len(p.text) && p.line != first {
			errorMessage += " on line " + strconv.Itoa(p.line)
		}
		return nil, newLineError(first, "%s", errorMessage)
	}
	return p.forms, nil
}

const unexpectedEOFMessage = "the file ends before this line is complete: it is truncated, or a bracket or quote is missing"

// parseForm appends one form, or none for #_. It returns a syntax error message, or "".
func (p *ednParser) parseForm(depth int) (errorMessage string) {
	if !p.skipToNextForm() {
		return unexpectedEOFMessage
	}
	if depth > maxDepth {
		return "nested values exceed the maximum depth of " + strconv.Itoa(maxDepth)
	}
	start := p.pos
	switch c := p.text[start]; c {
	case '[':
		return p.parseCollection(sequence, ']', depth)
	case '(':
		return p.parseCollection(sequence, ')', depth)
	case '{':
		return p.parseCollection(mapping, '}', depth)
	case ']', ')', '}':
		return "unexpected " + string(c)
	case '#':
		return p.parseDispatch(depth)
	case '"':
		for p.pos++; p.pos < len(p.text) && p.text[p.pos] != '"'; p.pos++ {
			if p.text[p.pos] == '\\' {
				p.pos++
			}
		}
		if p.pos >= len(p.text) {
			return unexpectedEOFMessage
		}
		p.pos++
		p.line += strings.Count(p.text[start:p.pos], "\n")
	case '\\': // a character, which may be a delimiter
		p.pos = min(p.pos+2, len(p.text))
		p.skipAtom()
	default:
		p.skipAtom()
	}
	p.forms = append(p.forms, form{kind: atom, text: p.text[start:p.pos], size: 1})
	return ""
}

func (p *ednParser) skipAtom() {
	i := p.pos
	for i < len(p.text) && byteClasses[p.text[i]] == 0 {
		i++
	}
	p.pos = i
}

// parseDispatch parses what starts with #: a set, a discarded form, ##Inf, or a tag and its value.
func (p *ednParser) parseDispatch(depth int) (errorMessage string) {
	start := p.pos
	formCount := len(p.forms)
	rest := p.text[p.pos:]
	switch {
	case strings.HasPrefix(rest, "#{"):
		p.pos++
		return p.parseCollection(sequence, '}', depth)
	case strings.HasPrefix(rest, "##") || strings.HasPrefix(rest, "#'"):
		p.skipAtom()
		p.forms = append(p.forms, form{kind: atom, text: p.text[start:p.pos], size: 1})
		return ""
	}
	discard := strings.HasPrefix(p.text[p.pos:], "#_")
	if discard {
		p.pos += 2
	} else {
		p.skipAtom()
	}
	for errorMessage == "" && len(p.forms) == formCount {
		errorMessage = p.parseForm(depth + 1)
	}
	if discard {
		p.forms = p.forms[:formCount]
	}
	return errorMessage
}

// parseCollection appends the collection that starts at p.pos and ends with closingDelimiter, and its
// descendants.
func (p *ednParser) parseCollection(kind formKind, closingDelimiter byte, depth int) (errorMessage string) {
	index := len(p.forms)
	start := p.pos
	childCount := 0
	p.forms = append(p.forms, form{})
	for p.pos++; !p.skipToNextForm() || p.text[p.pos] != closingDelimiter; {
		before := len(p.forms)
		errorMessage = p.parseForm(depth + 1)
		if errorMessage != "" {
			return errorMessage
		}
		if len(p.forms) > before {
			childCount++
		}
	}
	if kind == mapping && childCount%2 != 0 {
		return "a map has a key without a value"
	}
	p.pos++
	p.forms[index] = form{kind, p.text[start:p.pos], len(p.forms) - index, childCount}
	return ""
}
