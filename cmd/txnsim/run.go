package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
)

func init() { commandConstructors = append(commandConstructors, newRunCommand) }

// newRunCommand defines txnsim run, which searches one scenario.
func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [SCENARIO]",
		Short: "Search fault schedules for a violation",
		Long: `Search fault schedules for a violation. SCENARIO is a YAML file or a built-in name
(see txnsim list), and is ` + defaultScenario + ` by default.

The search ends at the first violation, after --runs or after --for. With neither
it executes 1,000 runs. Ctrl-C prints the partial report. A long search that is interrupted
or killed resumes from its checkpoint when the same command is run again.`,
		Example: `  txnsim run produce --set producer.acks=1
  txnsim run transactions --set kafka.version=3.9 --for 1m
  txnsim run failures/late-end-txn --fixed --runs 10000`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeScenarios,
	}
	var options txnsim.Options
	overrides := addScenarioFlags(cmd)
	asJSON := addJSONFlag(cmd)
	flags := cmd.Flags()
	flags.IntVar(&options.Runs, "runs", 0, "stop after this many runs")
	flags.DurationVar(&options.For, "for", 0, "stop after this duration, such as 10s")
	flags.Uint64Var(&options.Seed, "seed", 1, "the seed of the whole search")
	flags.IntVar(&options.Workers, "workers", 0, workersUsage)
	flags.Func("shard", "execute only shard `I/N` of the runs, for txnsim merge", func(s string) (err error) {
		options.Shard, err = txnsim.ParseShard(s)
		return err
	})
	outputDirectory := addOutFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := validateSearchOptions(cmd, options); err != nil {
			return err
		}
		file, err := loadScenario(cmd, args)
		if err != nil {
			return err
		}
		scenario, err := overrides.applyOverrides(file.Scenario)
		if err != nil {
			return err
		}
		simulator, err := txnsim.New(scenario)
		if err != nil {
			return err
		}
		search := newCheckpointedSearch(cmd, simulator, options, *outputDirectory)
		report := search.runSearch()
		status := printReport(cmd, report, *outputDirectory, *asJSON)
		if err := search.finalizeCheckpoint(report); err != nil {
			return err
		}
		return status
	}
	return cmd
}

// validateSearchOptions rejects explicit values of --runs, --for and --workers that are out of range.
func validateSearchOptions(cmd *cobra.Command, options txnsim.Options) error {
	if cmd.Flags().Changed("runs") && options.Runs < 1 {
		return fmt.Errorf("--runs must be greater than 0, got %d", options.Runs)
	}
	if cmd.Flags().Changed("for") && options.For <= 0 {
		return fmt.Errorf("--for must be greater than 0, got %v", options.For)
	}
	if options.Runs > txnsim.MaxRuns {
		return fmt.Errorf("--runs must be at most %d for one seed, got %d", txnsim.MaxRuns, options.Runs)
	}
	return validateWorkers(cmd, options.Workers)
}
