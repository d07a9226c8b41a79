package txnsim_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/txnsim/txnsim"

// importGraph maps the directory of each package to the directories of the packages that it imports.
type importGraph map[string][]string

// layer is a row of the layout table: package directories, each optionally followed by "/...".
type layer []string

// readImportGraph parses the non-test files of every module in the repository, whatever their build tags.
func readImportGraph(t *testing.T) importGraph {
	graph := importGraph{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isIgnored := entry.Name() == "testdata" || path != "." && strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && isIgnored {
			return filepath.SkipDir
		}
		if filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		directory := filepath.ToSlash(filepath.Dir(path))
		imports := graph[directory]
		for _, spec := range file.Imports {
			suffix, isLocal := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), modulePath)
			imported := filepath.ToSlash(filepath.Clean("." + suffix))
			if isLocal && !slices.Contains(imports, imported) {
				imports = append(imports, imported)
			}
		}
		graph[directory] = imports
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

// readLayers returns the code spans in the first column of the table under "## Layout".
func readLayers(t *testing.T) (layers []layer) {
	text, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(text), "## Layout")
	section, _, _ = strings.Cut(section, "\n## ")
	codeSpan := regexp.MustCompile("`([^`]+)`")
	for line := range strings.Lines(section) {
		if !strings.HasPrefix(line, "| `") {
			continue
		}
		var patterns layer
		for _, match := range codeSpan.FindAllStringSubmatch(strings.Split(line, "|")[1], -1) {
			patterns = append(patterns, match[1])
		}
		layers = append(layers, patterns)
	}
	return layers
}

func matchesPattern(directory, pattern string) bool {
	root, isRecursive := strings.CutSuffix(pattern, "/...")
	return directory == root || isRecursive && strings.HasPrefix(directory, root+"/")
}

// findLayer returns the index of the first layer that matches directory, or -1.
func findLayer(layers []layer, directory string) int {
	return slices.IndexFunc(layers, func(patterns layer) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return matchesPattern(directory, pattern) })
	})
}

func findLayoutViolations(layers []layer, graph importGraph) (violations []string) {
	directories := slices.Sorted(maps.Keys(graph))
	for _, directory := range directories {
		index := findLayer(layers, directory)
		if index < 0 {
			violations = append(violations, fmt.Sprintf("package %s is not in the table", directory))
		}
		for _, imported := range graph[directory] {
			importedIndex := findLayer(layers, imported)
			if importedIndex >= 0 && importedIndex < index {
				violations = append(violations, fmt.Sprintf("package %s imports %s, which is in a higher row", directory, imported))
			}
		}
	}
	for _, pattern := range slices.Concat(layers...) {
		if !slices.ContainsFunc(directories, func(directory string) bool { return matchesPattern(directory, pattern) }) {
			violations = append(violations, fmt.Sprintf("pattern %s matches no package", pattern))
		}
	}
	return violations
}

func TestImportsFollowTheLayoutTable(t *testing.T) {
	layers := readLayers(t)
	for _, violation := range findLayoutViolations(layers, readImportGraph(t)) {
		t.Error("docs/architecture.md: ", violation)
	}
	// An edit of the table must not permit these imports.
	for _, rule := range []struct{ importer, forbidden string }{
		{"model/broker", "internal/explain"},
		{"sim", "model/kafka"},
		{"checker", "model/kafka"},
	} {
		forbiddenIndex := findLayer(layers, rule.forbidden)
		if forbiddenIndex < 0 || findLayer(layers, rule.importer) <= forbiddenIndex {
			t.Errorf("docs/architecture.md: expected %s in a lower row than %s", rule.importer, rule.forbidden)
		}
	}
}

func TestLayoutViolationsAreDetected(t *testing.T) {
	layers := []layer{{"top"}, {"bottom/...", "removed"}}
	graph := importGraph{"top": {"bottom"}, "bottom": {"bottom/inner"}, "bottom/inner": {"top"}, "top/new": nil}
	expected := []string{
		"package bottom/inner imports top, which is in a higher row",
		"package top/new is not in the table",
		"pattern removed matches no package",
	}
	actual := findLayoutViolations(layers, graph)
	if !slices.Equal(actual, expected) {
		t.Errorf("violations %q, expected %q", actual, expected)
	}
}
