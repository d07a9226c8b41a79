// Package site builds the playground's static site from a checkout of the repository.
package site

import (
	"bytes"
	"compress/gzip"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/txnsim/txnsim/internal/explain/timeline"
)

//go:embed assets
var assets embed.FS

// Build writes the site into outputDirectory. It runs the go command in repositoryDirectory.
func Build(ctx context.Context, repositoryDirectory, outputDirectory string) error {
	files, err := collectPageFiles(repositoryDirectory)
	if err != nil {
		return err
	}
	// The module is stored compressed, so that its download size does not depend on the host.
	// With the extension .gz, some hosts would add a Content-Encoding header.
	files["simulator.wasm.gzip"], err = compileSimulator(ctx, repositoryDirectory)
	if err != nil {
		return err
	}
	goRoot, err := runGo(ctx, repositoryDirectory, "env", "GOROOT")
	if err != nil {
		return err
	}
	files["wasm_exec.js"], err = os.ReadFile(filepath.Join(goRoot, "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(outputDirectory, 0o777); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(outputDirectory, name), content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// collectPageFiles returns the assets, the shared views and the catalog, by file name.
func collectPageFiles(repositoryDirectory string) (map[string][]byte, error) {
	files := map[string][]byte{"views.js": []byte(timeline.ViewScript()), "views.css": []byte(timeline.ViewStyle())}
	entries, err := assets.ReadDir("assets")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		files[entry.Name()], err = assets.ReadFile("assets/" + entry.Name())
		if err != nil {
			return nil, err
		}
	}
	catalog, err := buildCatalog(os.DirFS(filepath.Join(repositoryDirectory, "docs", "lessons")))
	if err != nil {
		return nil, err
	}
	files["catalog.json"], err = json.Marshal(catalog)
	return files, err
}

// compileSimulator returns the gzip of the WebAssembly module.
func compileSimulator(ctx context.Context, repositoryDirectory string) ([]byte, error) {
	buildDirectory, err := os.MkdirTemp("", "txnsim-playground")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(buildDirectory)
	path := filepath.Join(buildDirectory, "simulator.wasm")
	if _, err := runGo(ctx, repositoryDirectory, "build", "-trimpath", "-ldflags=-s -w", "-o", path, "./cmd/playground/wasm"); err != nil {
		return nil, err
	}
	module, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(module) // writes to a bytes.Buffer cannot fail
	_ = writer.Close()
	return compressed.Bytes(), nil
}

// runGo runs the go command for js/wasm, and returns its standard output.
func runGo(ctx context.Context, directory string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = directory
	cmd.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w", cmd, err)
	}
	return strings.TrimSpace(string(output)), nil
}
