// Package syntax reads properties, YAML, JSON and .env files as flat lists of
// values with their lines. Any value may be a secret, so no error quotes a file.
package syntax

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 4 << 20

// Format is the syntax of a file.
type Format uint8

// The values of Format. JSON is read as YAML.
const (
	Properties Format = iota
	YAML
	Env
)

// Pair is a value and its key path. The key of a list item is its index.
type Pair struct {
	Path  []string
	Value string
	Line  int
	// Section is the name in the last [header] before a line of an INI or TOML file.
	Section string
	// IsNull is set for YAML's null, whose Value is empty.
	IsNull bool
	// IsBlockScalar is set if the lines of Value are those of the file, from the one after Line.
	IsBlockScalar bool
}

// Key joins the path with dots.
func (p Pair) Key() string { return strings.Join(p.Path, ".") }

// Document is one of the documents of a file, in the order of its lines.
type Document []Pair

// SelectSubtree returns the pairs whose path starts with path, with that prefix removed.
func (d Document) SelectSubtree(path ...string) (subtree Document) {
	for _, p := range d {
		if len(p.Path) >= len(path) && slices.EqualFunc(p.Path[:len(path)], path, strings.EqualFold) {
			p.Path = p.Path[len(path):]
			subtree = append(subtree, p)
		}
	}
	return subtree
}

// Get returns the last pair at path, ignoring case. Its Line is 0 if there is none.
func (d Document) Get(path ...string) (found Pair) {
	for _, p := range d {
		if slices.EqualFunc(p.Path, path, strings.EqualFold) {
			found = p
		}
	}
	return found
}

// SplitChildren yields the key and the subtree of each item of a list or a mapping, in order.
func (d Document) SplitChildren() iter.Seq2[string, Document] {
	return func(yield func(string, Document) bool) {
		rest := slices.DeleteFunc(slices.Clone(d), func(p Pair) bool { return len(p.Path) == 0 })
		for len(rest) > 0 {
			key := rest[0].Path[0]
			end := slices.IndexFunc(rest, func(p Pair) bool { return p.Path[0] != key })
			if end < 0 {
				end = len(rest)
			}
			if !yield(key, rest[:end].SelectSubtree(key)) {
				return
			}
			rest = rest[end:]
		}
	}
}

// File is a parsed file.
type File struct {
	Name      string
	Format    Format
	Documents []Document
	// EmbeddedName is the name of a file that is a value in the file Name, whose lines its pairs have.
	EmbeddedName string
}

var (
	yamlName = regexp.MustCompile(`(?i)\.ya?ml(\.|$)`)
	// .NET allows comments in JSON settings. The pattern also matches strings, so that a // inside one is kept.
	jsonComment = regexp.MustCompile(`("(?:[^"\\\n]|\\.)*")|//.*`)
	// JSON escapes a character above U+FFFF as two surrogates, which YAML rejects. No modelled setting has one.
	jsonSurrogate = regexp.MustCompile(`(?i)\\ud[89a-f][0-9a-f]{2}`)
	envName       = regexp.MustCompile(`(?i)(^|\.)env(\.|$)`)
	// A pipe's name has no extension, and YAML parsed as properties would lose its nesting.
	yamlNesting = regexp.MustCompile(`(?m)^[\w.-]+:[ \t]*\n([ \t]*(#.*)?\n)*[ \t]+[\w."-]+:`)
)

// Parse parses text in the format that name, or else the text itself, indicates.
func Parse(name, text string) (*File, error) {
	base := filepath.Base(name)
	switch {
	case strings.EqualFold(filepath.Ext(base), ".properties"):
		return parseFormat(name, Properties, text)
	case strings.EqualFold(filepath.Ext(base), ".json") || strings.HasPrefix(strings.TrimSpace(text), "{"):
		text = jsonSurrogate.ReplaceAllString(text, `\ufffd`)
		return parseFormat(name, YAML, jsonComment.ReplaceAllString(text, "$1"))
	case yamlName.MatchString(base) || yamlNesting.MatchString(text):
		return parseFormat(name, YAML, text)
	case envName.MatchString(base):
		return parseFormat(name, Env, text)
	}
	return parseFormat(name, Properties, text)
}

// ParseEmbedded parses the value of p, a pair of the file called outerName, as a file called name.
func ParseEmbedded(outerName, name string, p Pair) (*File, error) {
	f, err := Parse(name, NormalizeText(p.Value))
	if err != nil {
		return nil, fmt.Errorf("%s:%d: in this value, %s", outerName, p.Line, strings.TrimPrefix(err.Error(), filepath.Dir(name)+"/"))
	}
	f.Name, f.EmbeddedName = outerName, name
	for _, d := range f.Documents {
		for i := range d {
			if p.IsBlockScalar {
				d[i].Line += p.Line
			} else {
				d[i].Line = p.Line
			}
		}
	}
	return f, nil
}

// ReadFormat parses a file as format, regardless of its name.
func ReadFormat(name string, format Format) (*File, error) {
	text, err := ReadText(name)
	if err != nil {
		return nil, err
	}
	return parseFormat(name, format, text)
}

// ReadText returns the content of a file as UTF-8, with LF line endings.
func ReadText(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := ReadHead(NewDecoder(f))
	if err == nil {
		err = CheckText(name, text)
	}
	return NormalizeText(text), err
}

// NewDecoder returns a reader that converts UTF-8, or UTF-16 with a byte order mark, to UTF-8 without one.
func NewDecoder(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// ReadHead reads at most MaxSize+1 bytes from r.
func ReadHead(r io.Reader) (string, error) {
	head, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	return string(head), err
}

// CheckText returns an error unless head, from ReadHead, is the whole of the file called name and is text.
func CheckText(name, head string) error {
	if len(head) > MaxSize {
		return fmt.Errorf("%s: the file is larger than the limit of %d MiB", name, MaxSize>>20)
	}
	if strings.ContainsRune(head, 0) {
		return fmt.Errorf("%s: this is not text in UTF-8, or in UTF-16 with a byte order mark", name)
	}
	return nil
}

// NormalizeText converts line endings to LF, and removes invisible characters.
func NormalizeText(text string) string {
	// Text that is pasted from a web page can contain no-break spaces, and a DOS file can end in ^Z.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\ufeff", "", "\u200b", "", "\x1a", "").Replace(text)
}

// parseFormat parses text as format, and adds name and the line to any error.
func parseFormat(name string, format Format, text string) (*File, error) {
	var documents []Document
	var err error
	switch format {
	case Properties:
		documents, err = parseProperties(text)
	case YAML:
		documents, err = parseYAML(text)
	case Env:
		documents, err = parseEnv(text)
	}
	if err != nil {
		if m := lineInError.FindStringSubmatch(err.Error()); m != nil {
			return nil, fmt.Errorf("%s:%s: %s", name, m[1], m[2])
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &File{Name: name, Format: format, Documents: documents}, nil
}

var (
	lineInError       = regexp.MustCompile(`(?i)line (\d+): (.*)`)
	documentSeparator = regexp.MustCompile(`(?m)^[#!]---[ \t]*$`) // Spring Boot's, between documents
	sectionHeader     = regexp.MustCompile(`(?m)^[ \t]*\[+([^\[\]=\n]+)\]+[ \t]*([#;].*)?$`)
	leadingKey        = regexp.MustCompile(`^\s*(?:export\s+)?([^\s=:]+)`)
)

// redactError returns message with only the line number of err, whose text may quote a secret.
func redactError(err error, firstLine int, message string) error {
	var line int
	if m := lineInError.FindStringSubmatch(err.Error()); m != nil {
		_, _ = fmt.Sscan(m[1], &line)
		return fmt.Errorf("line %d: %s", firstLine-1+line, message)
	}
	return errors.New(message)
}
