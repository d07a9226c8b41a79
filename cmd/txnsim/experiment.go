package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim/experiments/sweep"
	"github.com/txnsim/txnsim/internal/printable"
)

func init() { commandConstructors = append(commandConstructors, newExperimentCommand) }

// newExperimentCommand defines txnsim experiment, which runs sweeps.
func newExperimentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "experiment [NAME|FILE]",
		Short: "Measure scenarios while their settings vary, and plot the results",
		Long: `Measure scenarios while their settings vary, and write the results as CSV, SVG and PNG.
The argument is a sweep's YAML file or a built-in experiment. The default is all of these:

  ` + strings.Join(sweep.Builtins(), "\n  ") + `

The same seed gives the same CSV. An experiment that is interrupted or killed resumes
from its checkpoint when the same command is run again.`,
		Example: `  txnsim experiment acks
  txnsim experiment my-sweep.yaml --out results`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return sweep.Builtins(), cobra.ShellCompDirectiveDefault
		},
	}
	flags := cmd.Flags()
	outputDirectory := addOutFlag(cmd)
	seed := flags.Uint64("seed", 0, "override the sweep's seed")
	workers := flags.Int("workers", 0, workersUsage)

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if err := validateWorkers(cmd, *workers); err != nil {
			return err
		}
		if len(names) == 0 {
			names = sweep.Builtins()
		}
		var checkpoints []string
		for _, name := range names {
			s, err := sweep.Load(name)
			if err != nil {
				return err
			}
			if flags.Changed("seed") {
				s.Seed = *seed
			}
			checkpoint := filepath.Join(*outputDirectory, s.Name+".unfinished")
			if err := runExperiment(cmd, s, sweep.Options{Workers: *workers, Checkpoint: checkpoint}, *outputDirectory); err != nil {
				return err
			}
			checkpoints = append(checkpoints, checkpoint)
		}
		// Checkpoints are removed last, so that a killed command does not repeat completed experiments.
		for _, checkpoint := range checkpoints {
			if err := os.Remove(checkpoint); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

// runExperiment runs one sweep, saves its results in outputDirectory and prints their paths.
func runExperiment(cmd *cobra.Command, s *sweep.Sweep, options sweep.Options, outputDirectory string) error {
	if _, err := os.Stat(options.Checkpoint); err == nil {
		cmd.PrintErrln("txnsim: resuming from", options.Checkpoint)
	}
	bar := newProgressBar(cmd, s.Size(), "runs")
	bar.Describe(s.Name)
	options.Progress = func(runs int) { _ = bar.Set(runs) }
	results, err := s.Run(cmd.Context(), options)
	_ = bar.Finish()
	if errors.Is(err, context.Canceled) {
		cmd.PrintErrln("txnsim: interrupted; run the same command to resume from", options.Checkpoint)
		return exitStatus(exitUndecided)
	}
	if err != nil {
		return err
	}
	// Standard output has only the paths, so that a script can read them.
	for _, releases := range results.Kafka {
		cmd.PrintErrf("%s: %v\n", printable.EscapeText(s.Name), releases)
	}
	paths, err := results.Save(outputDirectory)
	for _, path := range paths {
		fmt.Fprintln(cmd.OutOrStdout(), path)
	}
	return err
}
