package yamlfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/txnsim/txnsim/internal/suggest"
)

// mappingEntry is one pair of a mapping. key is the lower-cased text of name.
type mappingEntry struct {
	key         string
	name, value Node
}

// listEntries returns the pairs of a mapping in file order. A null node has none.
func (n Node) listEntries() ([]mappingEntry, error) {
	if n.node.Kind != yaml.MappingNode && !n.isNull() {
		return nil, n.Errorf("expected a mapping of key: value pairs, got %s", n.describeKind())
	}
	var entries []mappingEntry
	for pair := range slices.Chunk(n.node.Content, 2) {
		name, value := n.resolveChild(pair[0]), n.resolveChild(pair[1])
		if value.node.Kind == yaml.AliasNode {
			return nil, value.Errorf("key %q: an alias may refer only to a scalar", name.Text())
		}
		entries = append(entries, mappingEntry{strings.ToLower(name.Text()), name, value})
	}
	return entries, nil
}

// Field specifies how to read one key of a mapping.
type Field struct {
	Key      string
	Required bool
	Read     func(Node) error
}

// Fields are read in slice order, regardless of their order in the file.
type Fields []Field

// ReadFields reads a mapping. It rejects a key that is unknown or repeated, and a missing required key.
func (n Node) ReadFields(fields Fields) error {
	entries, err := n.listEntries()
	if err != nil {
		return err
	}
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.Key
		hasKey := func(e mappingEntry) bool { return e.key == f.Key }
		index := slices.IndexFunc(entries, hasKey)
		if index < 0 {
			continue
		}
		laterEntries := entries[index+1:]
		if repeatIndex := slices.IndexFunc(laterEntries, hasKey); repeatIndex >= 0 {
			return laterEntries[repeatIndex].name.Errorf("duplicate key %q", f.Key)
		}
		value := entries[index].value
		if err := f.Read(value); err != nil {
			return value.wrapWithLocation(err)
		}
	}
	for _, e := range entries {
		if !slices.Contains(keys, e.key) {
			return e.name.Errorf("unknown key %q: %s", e.key, suggest.FormatChoices(e.key, keys))
		}
	}
	for _, f := range fields {
		if f.Required && !slices.ContainsFunc(entries, func(e mappingEntry) bool { return e.key == f.Key }) {
			return n.Errorf("required key %q is missing", f.Key)
		}
	}
	return nil
}

// ReadFlattened calls read for each leaf of a nested mapping, with the keys on its path joined with dots.
func (n Node) ReadFlattened(read func(key string, value Node) error) error {
	return n.readFlattened("", map[string]bool{}, read)
}

// readFlattened recurses into nested mappings. seen has the dotted keys read so far, to detect duplicates.
func (n Node) readFlattened(prefix string, seen map[string]bool, read func(string, Node) error) error {
	entries, err := n.listEntries()
	if err != nil {
		return err
	}
	for _, e := range entries {
		key := prefix + e.key
		if e.value.node.Kind == yaml.MappingNode {
			if err := e.value.readFlattened(key+".", seen, read); err != nil {
				return err
			}
			continue
		}
		if seen[key] {
			return e.name.Errorf("duplicate key %q", key)
		}
		seen[key] = true
		if err := read(key, e.value); err != nil {
			return e.value.wrapWithLocation(err)
		}
	}
	return nil
}
