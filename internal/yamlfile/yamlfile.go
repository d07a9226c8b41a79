// Package yamlfile reads user-written YAML. Keys are case-insensitive,
// values are taken literally (3.10 is not 3.1), and every error has its
// file and line.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 4 << 20

// Node is a value in a file.
type Node struct {
	file string
	node *yaml.Node
}

// Error is an error with its file and line.
type Error struct {
	Location string // "file:line"
	Err      error
}

func (e *Error) Error() string { return e.Location + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Read parses a file that holds one document.
func Read(path string) (Node, error) {
	f, err := os.Open(path)
	if err != nil {
		return Node{}, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return Node{}, err
	}
	return Parse(path, text)
}

var errorRewriter = strings.NewReplacer("yaml: ", "",
	"found character that cannot start any token", "YAML is indented with spaces and not tabs, and a value that begins with @, ` or % needs quotes")

// Parse parses text, which must contain exactly one non-empty document. name is the file name in errors.
func Parse(name string, text []byte) (Node, error) {
	root := Node{file: name}
	if len(text) > MaxSize {
		return root, fmt.Errorf("%s: the file size exceeds the limit of %d MiB", name, MaxSize>>20)
	}
	// Text that is pasted from a web page may be indented with non-breaking spaces.
	text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return root, fmt.Errorf("%s: %s", name, errorRewriter.Replace(err.Error()))
		}
		content := root.resolveChild(doc.Content[0])
		if content.isNull() {
			continue
		}
		if root.node != nil {
			return root, content.Errorf("a second document begins here: expected one YAML document per file")
		}
		root.node = doc.Content[0]
	}
	if root.node == nil {
		return root, fmt.Errorf("%s: the file is empty", name)
	}
	return root, nil
}

// resolveChild wraps node. It resolves an alias only to a scalar, which prevents exponential alias expansion.
func (n Node) resolveChild(node *yaml.Node) Node {
	if node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode {
		node = node.Alias
	}
	return Node{n.file, node}
}

// describeKind returns the YAML node kind for error messages.
func (n Node) describeKind() string {
	switch n.node.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	case yaml.AliasNode:
		return "an alias"
	default:
		return "a scalar"
	}
}

func (n Node) isNull() bool { return n.node.Tag == "!!null" }

// Location returns "file:line".
func (n Node) Location() string { return fmt.Sprintf("%s:%d", n.file, n.node.Line) }

// Errorf returns an error at the node's line.
func (n Node) Errorf(format string, args ...any) error {
	return n.wrapWithLocation(fmt.Errorf(format, args...))
}

// wrapWithLocation adds the node's file and line to err, unless err is nil or already has a location.
func (n Node) wrapWithLocation(err error) error {
	_, hasLocation := errors.AsType[*Error](err)
	if err == nil || hasLocation {
		return err
	}
	return &Error{n.Location(), err}
}

// Text returns a scalar literally, or the items of a list joined with commas.
func (n Node) Text() string {
	if n.node.Kind == yaml.ScalarNode {
		return strings.TrimSpace(n.node.Value)
	}
	items := make([]string, len(n.node.Content))
	for i, item := range n.node.Content {
		items[i] = n.resolveChild(item).Text()
	}
	return strings.Join(items, ",")
}

// SplitWords splits Text at commas and spaces.
func (n Node) SplitWords() []string { return strings.Fields(strings.ReplaceAll(n.Text(), ",", " ")) }

// ReadItems calls read for each item of a list. It rejects a list of more than limit items.
func (n Node) ReadItems(limit int, read func(Node) error) error {
	switch {
	case n.node.Kind != yaml.SequenceNode && !n.isNull():
		return n.Errorf("expected a list with a - before each item, got %s", n.describeKind())
	case len(n.node.Content) > limit:
		return n.Errorf("the list has %d items, more than the limit of %d", len(n.node.Content), limit)
	}
	for _, item := range n.node.Content {
		child := n.resolveChild(item)
		if err := read(child); err != nil {
			return child.wrapWithLocation(err)
		}
	}
	return nil
}
