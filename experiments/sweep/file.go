package sweep

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/internal/yamlfile"
)

// fileFormat is the version of sweep files. docs/experiments.md defines it.
const fileFormat = 1

//go:embed builtin
var builtins embed.FS

// Builtins returns the names of the built-in experiments.
func Builtins() (names []string) {
	entries, _ := fs.ReadDir(builtins, "builtin")
	for _, e := range entries {
		names = append(names, strings.TrimSuffix(e.Name(), ".yaml"))
	}
	return names
}

// Load reads a built-in experiment by name, or otherwise the file at nameOrPath, whose base name becomes the
// sweep's name. Its scenarios may use customProtocols.
func Load(nameOrPath string, customProtocols ...app.Protocol) (*Sweep, error) {
	s := &Sweep{Name: strings.TrimSuffix(filepath.Base(nameOrPath), filepath.Ext(nameOrPath)), Seed: 1}
	doc, err := readDocument(nameOrPath)
	if err != nil {
		return nil, err
	}
	r := fileReader{dir: filepath.Dir(nameOrPath), customProtocols: customProtocols}
	var common Grid
	err = doc.ReadFields(slices.Concat(
		yamlfile.Fields{
			{Key: "format", Read: yamlfile.NewVersionReader(fileFormat)},
			{Key: "title", Read: yamlfile.NewStringReader(&s.Title)},
			{Key: "seed", Read: func(n yamlfile.Node) (err error) {
				s.Seed, err = strconv.ParseUint(n.Text(), 10, 64)
				if err != nil {
					err = fmt.Errorf("seed: expected a non-negative integer, got %q", n.Text())
				}
				return err
			}},
		},
		r.listGridFields(&common),
		yamlfile.Fields{{Key: "grids", Read: func(n yamlfile.Node) error {
			return n.ReadItems(MaxPanels, func(item yamlfile.Node) error {
				g := common
				g.location = item.Location()
				err := item.ReadFields(r.listGridFields(&g))
				s.Grids = append(s.Grids, g)
				return err
			})
		}}},
	))
	if err != nil {
		return nil, err
	}
	common.location = doc.Location()
	if len(s.Grids) == 0 {
		s.Grids = []Grid{common}
	}
	if err := s.validateDefinition(); err != nil {
		return nil, err
	}
	return s, nil
}

// readDocument parses the built-in experiment nameOrPath if there is one, and otherwise the file.
func readDocument(nameOrPath string) (yamlfile.Node, error) {
	text, err := builtins.ReadFile("builtin/" + nameOrPath + ".yaml")
	if err == nil {
		return yamlfile.Parse(nameOrPath, text)
	}
	doc, err := yamlfile.Read(nameOrPath)
	if errors.Is(err, os.ErrNotExist) && filepath.Ext(nameOrPath) == "" {
		err = fmt.Errorf("%q is neither a file nor a built-in experiment: %s", nameOrPath, suggest.FormatChoices(nameOrPath, Builtins()))
	}
	return doc, err
}
