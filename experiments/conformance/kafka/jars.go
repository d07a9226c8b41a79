package kafka

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed pom.xml
var pom []byte

// ResolveClasspath returns the Java class path of a Kafka release. The first call downloads the jars with
// Maven into the user's cache directory.
func ResolveClasspath(ctx context.Context, release string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "txnsim", "kafka", release)
	if _, err := os.Stat(dir); err != nil {
		if err := downloadJars(ctx, release, dir); err != nil {
			return "", fmt.Errorf("resolving Kafka %s with Maven: %w", release, err)
		}
	}
	return filepath.Join(dir, "*"), nil
}

// downloadJars fills dir by a rename, so an interrupted download leaves no partial cache.
func downloadJars(ctx context.Context, release, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	tempDir, err := os.MkdirTemp(filepath.Dir(dir), "resolving-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDir)
	if err := os.WriteFile(filepath.Join(tempDir, "pom.xml"), pom, 0o644); err != nil {
		return err
	}
	jars := filepath.Join(tempDir, "jars")
	mvn := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies",
		"-Dkafka.version="+release, "-DoutputDirectory="+jars, "-DexcludeArtifactIds=slf4j-reload4j")
	mvn.Dir = tempDir
	if out, err := mvn.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return os.Rename(jars, dir)
}
