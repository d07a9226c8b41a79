package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeGoRoot(t *testing.T, runtimeSource string) (root, sourcePath string) {
	t.Helper()
	root = t.TempDir()
	sourcePath = filepath.Join(root, "src", "runtime", "runtime2.go")
	if err := os.MkdirAll(filepath.Dir(sourcePath), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(sourcePath, []byte(runtimeSource), 0o666); err != nil {
		t.Fatal(err)
	}
	return root, sourcePath
}

func TestOverlayAddsMutexWaitReasons(t *testing.T) {
	root, sourcePath := writeGoRoot(t, idleTableHeader+"}\n")
	path, err := toolchain{GOVERSION: "go1.26.1 X:jsonv2", GOROOT: root}.writeOverlay(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var overlay struct{ Replace map[string]string }
	if err := json.Unmarshal(content, &overlay); err != nil {
		t.Fatal(err)
	}
	patched, err := os.ReadFile(overlay.Replace[sourcePath])
	if expected := idleTableHeader + mutexEntries + "}\n"; err != nil || string(patched) != expected {
		t.Errorf("got the replacement %q and error %v, expected %q", patched, err, expected)
	}
}

func TestUnsupportedToolchainsAreRejected(t *testing.T) {
	root, _ := writeGoRoot(t, "package runtime\n")
	for expected, candidate := range map[string]toolchain{
		"not go1.99.0":                      {GOVERSION: "go1.99.0", GOROOT: root},
		"is in the module cache":            {GOVERSION: "go1.26.0", GOROOT: root, GOMODCACHE: filepath.Dir(root)},
		"does not declare isIdleInSynctest": {GOVERSION: "go1.26.0", GOROOT: root},
	} {
		_, err := candidate.writeOverlay(t.TempDir())
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got the error %v, expected one with %q", err, expected)
		}
	}
}
