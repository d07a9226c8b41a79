// Command overlay writes the build overlay that sarama, kafka-go and database/sql need under
// servicetest, and prints its path:
//
//	go test -overlay "$(go run github.com/txnsim/txnsim/servicetest/overlay)" ./...
//
// These libraries hold a sync.Mutex across network I/O, and testing/synctest does not advance its
// clock while a goroutine waits for a mutex. The overlay makes the runtime count that wait as
// idle. It affects only the build that names it, and the Go installation is not modified.
package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// supportedVersions are the Go releases whose runtime the overlay has been tested with.
var supportedVersions = []string{"go1.26"}

const (
	idleTableHeader = "var isIdleInSynctest = [len(waitReasonStrings)]bool{\n"
	mutexEntries    = "\twaitReasonSyncMutexLock: true,\n\twaitReasonSyncRWMutexRLock: true,\n\twaitReasonSyncRWMutexLock: true,\n"
)

// toolchain holds the variables of go env that locate the runtime.
type toolchain struct{ GOVERSION, GOROOT, GOMODCACHE string }

func main() {
	path, err := writeOverlayToCache()
	if err != nil {
		fmt.Fprintln(os.Stderr, "overlay:", err)
		os.Exit(1)
	}
	fmt.Println(path)
}

func writeOverlayToCache() (path string, err error) {
	output, err := exec.Command("go", "env", "-json", "GOVERSION", "GOROOT", "GOMODCACHE").Output()
	if err != nil {
		return "", fmt.Errorf("go env: %w", err)
	}
	var t toolchain
	if err := json.Unmarshal(output, &t); err != nil {
		return "", fmt.Errorf("go env: %w", err)
	}
	cacheDirectory, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return t.writeOverlay(filepath.Join(cacheDirectory, "txnsim"))
}

// writeOverlay writes the patched source and the overlay under parentDirectory, and returns the overlay's path.
func (t toolchain) writeOverlay(parentDirectory string) (path string, err error) {
	release, _, _ := strings.Cut(t.GOVERSION, " ") // experiments follow a space
	if !slices.Contains(supportedVersions, version.Lang(release)) {
		return "", fmt.Errorf("the overlay supports %s, not %s: upgrade txnsim, or run the test with a supported Go", strings.Join(supportedVersions, " and "), t.GOVERSION)
	}
	if t.GOMODCACHE != "" && strings.HasPrefix(t.GOROOT, t.GOMODCACHE+string(filepath.Separator)) {
		return "", fmt.Errorf("GOROOT %s is in the module cache, whose files an overlay cannot replace: install %s and put it on the PATH", t.GOROOT, release)
	}
	originalPath := filepath.Join(t.GOROOT, "src", "runtime", "runtime2.go")
	original, err := os.ReadFile(originalPath)
	if err != nil {
		return "", err
	}
	if strings.Count(string(original), idleTableHeader) != 1 {
		return "", fmt.Errorf("%s does not declare isIdleInSynctest as the overlay expects", originalPath)
	}
	patched := strings.Replace(string(original), idleTableHeader, idleTableHeader+mutexEntries, 1)

	digest := sha256.Sum256([]byte(originalPath + patched))
	directory := filepath.Join(parentDirectory, fmt.Sprintf("overlay-%x", digest[:8]))
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return "", err
	}
	patchedPath := filepath.Join(directory, "runtime2.go")
	if err := maybe.WriteFile(patchedPath, []byte(patched), 0o666); err != nil {
		return "", err
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {originalPath: patchedPath}})
	if err != nil {
		return "", err
	}
	path = filepath.Join(directory, "overlay.json")
	return path, maybe.WriteFile(path, overlay, 0o666)
}
