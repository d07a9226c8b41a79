package syntax

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on the size of a file after alias expansion.
const (
	maxNodes = 1_000_000
	maxDepth = 64
)

// parseYAML returns the scalar values of each document in text, with aliases and merge keys expanded.
func parseYAML(text string) (documents []Document, err error) {
	f := flattener{}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var root yaml.Node
		err := decoder.Decode(&root)
		switch {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil && strings.Contains(err.Error(), "unknown anchor"): // which the parser would quote
			return nil, redactError(err, 1, "a value begins with * and names no anchor: put it in quotes")
		case err != nil && strings.Contains(err.Error(), "cannot start any token"):
			return nil, redactError(err, 1, "YAML is indented with spaces and not tabs, and what begins with @, ` or % needs quotes")
		case err != nil:
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		}
		f.pairs = nil
		if err := f.flattenNode(root.Content[0], nil, root.Line, 0); err != nil {
			return nil, err
		}
		documents = append(documents, f.pairs)
	}
}

// flattener converts a YAML tree to pairs. nodeCount counts the nodes of all documents against maxNodes.
type flattener struct {
	pairs     Document
	nodeCount int
}

// resolveNode counts n against the limits, and returns its target if it is an alias.
func (f *flattener) resolveNode(n *yaml.Node, depth int) (*yaml.Node, error) {
	f.nodeCount++
	if f.nodeCount > maxNodes || depth > maxDepth {
		return nil, fmt.Errorf("line %d: the file exceeds the limit of %d values or %d levels", n.Line, maxNodes, maxDepth)
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias, nil
	}
	return n, nil
}

// flattenNode appends a pair for each scalar in n, whose key is at path and line.
func (f *flattener) flattenNode(n *yaml.Node, path []string, line, depth int) error {
	n, err := f.resolveNode(n, depth)
	switch {
	case err != nil:
		return err
	case n.Kind == yaml.MappingNode:
		return f.flattenMapping(n, path, map[string]bool{}, depth)
	case n.Kind == yaml.SequenceNode:
		for i := 0; err == nil && i < len(n.Content); i++ {
			err = f.flattenNode(n.Content[i], append(path, strconv.Itoa(i)), n.Content[i].Line, depth+1)
		}
	case len(path) > 0 && n.Tag == "!!null":
		f.pairs = append(f.pairs, Pair{Path: slices.Clone(path), Line: line, IsNull: true})
	case len(path) > 0:
		f.pairs = append(f.pairs, Pair{Path: slices.Clone(path), Value: n.Value, Line: line, IsBlockScalar: n.Style&yaml.LiteralStyle != 0})
	}
	return err
}

// flattenMapping flattens the keys of n that are not in seenKeys, and then the mappings that << merges into n.
func (f *flattener) flattenMapping(n *yaml.Node, path []string, seenKeys map[string]bool, depth int) error {
	var merged []*yaml.Node
	ownKeys := map[string]bool{}
	for entry := range slices.Chunk(n.Content, 2) {
		key, value := entry[0], entry[1]
		f.nodeCount++
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case ownKeys[key.Value] && key.Kind == yaml.ScalarNode:
			return fmt.Errorf("line %d: this key is given twice in one mapping", key.Line)
		case !seenKeys[key.Value]:
			ownKeys[key.Value], seenKeys[key.Value] = true, true
			if err := f.flattenNode(value, append(path, key.Value), key.Line, depth+1); err != nil {
				return err
			}
		}
	}
	for _, other := range merged {
		other, err := f.resolveNode(other, depth)
		if err == nil && other.Kind == yaml.MappingNode {
			err = f.flattenMapping(other, path, seenKeys, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
