package main

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/childprocess"
	"github.com/txnsim/txnsim/internal/printable"
)

const (
	// defaultTestRuns limits a search that has neither --runs nor --for.
	defaultTestRuns = 20
	// defaultReplayAttempts is the number of times that --replay executes a passing schedule, unless --runs is set.
	defaultReplayAttempts = 3
)

func init() { commandConstructors = append(commandConstructors, newTestCommand) }

// newTestCommand defines txnsim test, which searches fault schedules with a real program as the application.
func newTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test --input TOPIC --output TOPIC [flags] -- COMMAND [ARG...]",
		Short: "Test a program in any language under faults",
		Long: `Start instances of COMMAND as child processes, produce to their input topic, kill, suspend and
duplicate them, inject faults into the cluster, and check what they read, write and commit.

Each instance gets KAFKA_BOOTSTRAP_SERVERS, TXNSIM_INSTANCE (its name, stable across restarts),
TXNSIM_STATE_DIR (its own directory) and TXNSIM_RUN_DIR (shared, and empty in each run).
By default the nth input's value is n in decimal, and an output with that value derives from it.`,
		Example: `  txnsim test --input orders --output invoices -- python3 processor.py
  txnsim test --input orders --output invoices --source json:order.id --for 5m -- java -jar app.jar`,
	}
	options := childprocess.Options{Log: func(message string) { cmd.PrintErrln("txnsim:", printable.EscapeText(message)) }}
	var limits txnsim.Options
	overrides := &scenarioFlags{settings: addSettingsFlag(cmd), accept: addAcceptFlag(cmd)}
	asJSON := addJSONFlag(cmd)
	outputDirectory := addOutFlag(cmd)
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringArrayVar(&overrides.expect, "expect", nil, "the `guarantees` that decide the verdict (default exactly-once,live)")
	flags.StringSliceVar(&options.Inputs, "input", nil, "a `topic` that txnsim produces to (repeatable)")
	flags.StringSliceVar(&options.Outputs, "output", nil, "a `topic` that the program writes (repeatable)")
	flags.StringVar(&options.Source, "source", "value", "the `location` of the input's number in an output: value, json:FIELD, header:NAME or none")
	flags.StringVar(&options.ValueTemplate, "value", "", "the `template` of an input's value, in which {n} is its number")
	flags.StringVar(&options.CheckCommand, "check", "", "a shell `command` that reads the final records as JSON, and exits with status 1 if they are wrong")
	flags.Float64Var(&options.Speed, "speed", 20, "how many times faster than real time the clocks run, where libfaketime works")
	flags.DurationVar(&options.StartTimeout, "start-timeout", 20*time.Second, "how long a new instance may be idle before it connects")
	flags.IntVar(&limits.Runs, "runs", 0, fmt.Sprintf("stop after this many runs (default %d without --for)", defaultTestRuns))
	flags.DurationVar(&limits.For, "for", 0, "start no further run after this duration, such as 5m")
	flags.DurationVar(&options.ShrinkTimeout, "shrink-for", time.Minute, "the time limit for shrinking a violation; attribution to a defect ends after twice as long")
	flags.Uint64Var(&limits.Seed, "seed", 1, "the seed of the whole search")
	instanceCount := flags.Int("instances", 2, "the number of instances")
	replayPath := flags.String("replay", "", "execute the schedule of this `file` instead of searching")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := validateSearchOptions(cmd, limits); err != nil {
			return err
		}
		if *instanceCount < 1 {
			return fmt.Errorf("--instances must be above 0, got %d", *instanceCount)
		}
		scenario, schedule, err := loadTestScenario(*replayPath)
		if err != nil {
			return err
		}
		if flags.Changed("instances") {
			scenario = scenario.With(txnsim.Settings{"workload.consumers": strconv.Itoa(*instanceCount)})
		}
		scenario, err = overrides.applyOverrides(scenario)
		if err != nil {
			return err
		}
		options.Command = args
		var outcome *childprocess.Outcome
		if schedule == nil {
			outcome, err = childprocess.SearchSchedules(cmd.Context(), options, scenario, limits)
		} else {
			outcome, err = childprocess.ReplaySchedule(cmd.Context(), options, scenario, *schedule, cmp.Or(limits.Runs, defaultReplayAttempts))
		}
		if err != nil {
			return err
		}
		return printTestOutcome(cmd, outcome, *outputDirectory, *asJSON)
	}
	return cmd
}

// loadTestScenario returns the default scenario, with the settings and the schedule of replayPath if that is set.
func loadTestScenario(replayPath string) (txnsim.Scenario, *txnsim.Schedule, error) {
	scenario := childprocess.NewScenario()
	if replayPath == "" {
		scenario.Runs = defaultTestRuns
		return scenario, nil, nil
	}
	file, err := txnsim.Load(replayPath, scenario.Protocol)
	if err != nil {
		return scenario, nil, err
	}
	if file.Schedule == nil {
		return scenario, nil, fmt.Errorf("--replay %s has no schedule", replayPath)
	}
	scenario = scenario.With(file.Scenario.Settings)
	if len(file.Scenario.Expect) > 0 {
		scenario.Expect = file.Scenario.Expect
	}
	isCounterexample := len(file.Scenario.Reach) > 0 // which lists all of its accepted defects, even if there is none
	if isCounterexample || len(file.Scenario.Accept) > 0 {
		scenario.Accept = file.Scenario.Accept
	}
	return scenario, file.Schedule, nil
}
