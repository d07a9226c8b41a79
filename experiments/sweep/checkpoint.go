package sweep

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"

	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/txnsim/txnsim"
)

const (
	checkpointFormat = 2
	// saveInterval bounds the work that is lost if the process is killed.
	saveInterval = 3 * time.Second
)

// checkpoint is the saved state of a sweep.
type checkpoint struct {
	Format  int
	Version string // the same seed generates different runs in different txnsim versions
	Keys    [][sha256.Size]byte
	Samples []*pointSamples

	path         string
	lastSaveTime time.Time
}

// openCheckpoint loads the samples of the points whose keys are unchanged. An
// unusable file is ignored, because its runs can be repeated.
func openCheckpoint(path string, points []*point) *checkpoint {
	c := &checkpoint{Format: checkpointFormat, Version: txnsim.Version(), path: path, lastSaveTime: time.Now()}
	savedSamples := readSavedSamples(path)
	for _, p := range points {
		key := p.computeCheckpointKey()
		samples := savedSamples[key]
		delete(savedSamples, key)
		if samples == nil {
			samples = newPointSamples(p)
		}
		c.Keys = append(c.Keys, key)
		c.Samples = append(c.Samples, samples)
	}
	return c
}

// readSavedSamples returns the samples at path by checkpoint key, or nil if the file is missing or incompatible.
func readSavedSamples(path string) map[[sha256.Size]byte]*pointSamples {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	var saved checkpoint
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(&saved); err != nil {
		return nil
	}
	isCompatible := saved.Format == checkpointFormat && saved.Version == txnsim.Version()
	if !isCompatible || len(saved.Keys) != len(saved.Samples) {
		return nil
	}
	samplesByKey := map[[sha256.Size]byte]*pointSamples{}
	for i, key := range saved.Keys {
		samplesByKey[key] = saved.Samples[i]
	}
	return samplesByKey
}

// saveCheckpointIfDue saves the checkpoint at most once per saveInterval.
func (c *checkpoint) saveCheckpointIfDue() error {
	if time.Since(c.lastSaveTime) < saveInterval {
		return nil
	}
	return c.saveCheckpoint()
}

// saveCheckpoint writes the checkpoint, unless Options.Checkpoint is empty.
func (c *checkpoint) saveCheckpoint() error {
	if c.path == "" {
		return nil
	}
	c.lastSaveTime = time.Now()
	return writeFile(c.path, func(w io.Writer) error { return gob.NewEncoder(w).Encode(c) })
}

// writeFile replaces path atomically.
func writeFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return maybe.WriteFile(path, content.Bytes(), 0o666)
}
