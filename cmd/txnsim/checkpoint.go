package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
)

// saveInterval bounds the work that is lost if the process is killed. A shorter search leaves no file.
const saveInterval = 3 * time.Second

// checkpointedSearch is a search with a progress bar and a checkpoint file. The file holds the partial report
// and, for a shard, the final one.
type checkpointedSearch struct {
	cmd       *cobra.Command
	simulator *txnsim.Simulator
	options   txnsim.Options
	path      string
}

// newCheckpointedSearch names the checkpoint file after a hash of the scenario and options, so that only the
// same command resumes from it.
func newCheckpointedSearch(cmd *cobra.Command, simulator *txnsim.Simulator, options txnsim.Options, outputDirectory string) *checkpointedSearch {
	scenario := simulator.Scenario()
	hash := fnv.New32a()
	fmt.Fprint(hash, scenario.Name, scenario.Protocol.Name, scenario.Settings, scenario.Expect, scenario.Accept, options.Seed, options.Runs, options.For)
	name := fmt.Sprintf("search-%08x.unfinished", hash.Sum32())
	if options.Shard.Count > 0 {
		name = fmt.Sprintf("shard-%s-%08x.json", strings.Replace(options.Shard.String(), "/", "-of-", 1), hash.Sum32())
	}
	return &checkpointedSearch{cmd: cmd, simulator: simulator, options: options, path: filepath.Join(outputDirectory, name)}
}

// runSearch resumes from the checkpoint file if it is usable, and otherwise starts a new search. It saves the
// partial report every saveInterval.
func (c *checkpointedSearch) runSearch() *txnsim.Report {
	options := c.options
	totalRuns := -1 // unknown when only --for bounds the search
	switch {
	case options.Runs > 0:
		totalRuns = options.Shard.Runs(options.Runs)
	case options.For == 0:
		totalRuns = options.Shard.Runs(cmp.Or(c.simulator.Scenario().Runs, txnsim.DefaultRuns))
	}
	bar := newProgressBar(c.cmd, totalRuns, "runs")
	defer func() { _ = bar.Finish() }()
	lastSaveTime := time.Now()
	hasWarned := false
	options.Progress = func(report *txnsim.Report) {
		_ = bar.Set(report.Runs)
		if time.Since(lastSaveTime) < saveInterval {
			return
		}
		lastSaveTime = time.Now()
		err := c.saveCheckpoint(report)
		if err != nil && !hasWarned {
			hasWarned = true
			c.cmd.PrintErrln("txnsim: cannot save the checkpoint, so this search cannot be resumed:", err)
		}
	}
	if _, err := os.Stat(c.path); err == nil {
		c.cmd.PrintErrln("txnsim: resuming from", c.path)
		report, err := c.simulator.Resume(c.cmd.Context(), options, c.path)
		if err == nil {
			return report
		}
		c.cmd.PrintErrln("txnsim: cannot resume from the checkpoint, restarting the search:", err)
	}
	return c.simulator.Explore(c.cmd.Context(), options)
}

// finalizeCheckpoint saves the report of a shard, or of an interrupted search that has a checkpoint. Otherwise
// it removes the checkpoint.
func (c *checkpointedSearch) finalizeCheckpoint(report *txnsim.Report) error {
	_, err := os.Stat(c.path)
	hasCheckpoint := err == nil
	isShard := c.options.Shard.Count > 0
	isResumable := report.Interrupted && hasCheckpoint
	if isShard || isResumable {
		if err := c.saveCheckpoint(report); err != nil {
			return err
		}
		c.cmd.PrintErrln("txnsim: wrote", c.path)
		return nil
	}
	if !hasCheckpoint {
		return nil
	}
	err = os.Remove(c.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// saveCheckpoint replaces the file atomically, so that a killed process leaves no partial JSON.
func (c *checkpointedSearch) saveCheckpoint(report *txnsim.Report) error {
	var text bytes.Buffer
	if err := printJSON(&text, report); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o777); err != nil {
		return err
	}
	return maybe.WriteFile(c.path, text.Bytes(), 0o666)
}
