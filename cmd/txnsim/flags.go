package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/config"
)

// defaultScenario is used when a command has no SCENARIO argument.
const defaultScenario = "consume-transform-produce"

// maxWorkers is the upper bound of --workers.
const maxWorkers = 4096

const workersUsage = "the number of concurrent runs (default: one for each core)"

// settingsFlag implements pflag.Value for the repeatable --set KEY=VALUE.
type settingsFlag txnsim.Settings

// addSettingsFlag registers --set with its completions, and returns the map that flag parsing fills.
func addSettingsFlag(cmd *cobra.Command) txnsim.Settings {
	settings := txnsim.Settings{}
	cmd.Flags().Var(settingsFlag(settings), "set", "change a setting, such as producer.acks=1 (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("set", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		var keys []string
		for _, key := range config.Keys() {
			keys = append(keys, key.Name+"=")
		}
		return keys, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
	})
	return settings
}

func (f settingsFlag) Set(s string) error {
	key, value, ok := strings.Cut(s, "=")
	if !ok {
		return fmt.Errorf("expected KEY=VALUE, got %q", s)
	}
	f[config.NormalizeKey(key)] = value
	return nil
}

func (settingsFlag) String() string { return "" }

func (settingsFlag) Type() string { return "KEY=VALUE" }

// scenarioFlags holds the flags that override a scenario.
type scenarioFlags struct {
	settings   txnsim.Settings
	expect     []string
	accept     *[]string
	appliesFix bool
}

// addScenarioFlags registers --set, --accept, --expect and --fixed.
func addScenarioFlags(cmd *cobra.Command) *scenarioFlags {
	f := &scenarioFlags{settings: addSettingsFlag(cmd), accept: addAcceptFlag(cmd)}
	cmd.Flags().StringArrayVar(&f.expect, "expect", nil, "the `guarantees` that decide the verdict, overriding the scenario's")
	cmd.Flags().BoolVar(&f.appliesFix, "fixed", false, "apply the scenario's fix")
	return f
}

// applyOverrides returns s with the overrides. --fixed is applied first, so that --set can override the fix.
func (f *scenarioFlags) applyOverrides(s txnsim.Scenario) (_ txnsim.Scenario, err error) {
	if f.appliesFix {
		if len(s.Fix) == 0 {
			return s, fmt.Errorf("--fixed is set, but scenario %s has no fix key", s.Name)
		}
		s = s.Fixed()
	}
	s.Accept, err = mergeAccepted(s.Accept, *f.accept)
	if err != nil {
		return s, err
	}
	if f.expect != nil {
		s.Expect, err = txnsim.ParseGuarantees(f.expect...)
	}
	return s.With(f.settings), err
}

// addAcceptFlag registers --accept, with the defect names as completions.
func addAcceptFlag(cmd *cobra.Command) *[]string {
	names := cmd.Flags().StringSlice("accept", nil, "`defects` of Kafka to simulate as fixed, in addition to the scenario's; none clears the list")
	choices := []string{"none"}
	for _, defect := range config.Defects() {
		choices = append(choices, defect.Name)
	}
	_ = cmd.RegisterFlagCompletionFunc("accept", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return names
}

// mergeAccepted adds the values of --accept to a scenario's accepted defects. The value "none" clears the preceding entries.
func mergeAccepted(accepted, flagValues []string) ([]string, error) {
	accepted = slices.Clone(accepted)
	for _, name := range flagValues {
		if strings.EqualFold(strings.TrimSpace(name), "none") {
			accepted = nil
		} else {
			accepted = append(accepted, name)
		}
	}
	return txnsim.ParseDefects(accepted...)
}

// loadScenario loads args[0], or defaultScenario if args is empty. It warns about settings that are not
// modelled.
func loadScenario(cmd *cobra.Command, args []string) (*txnsim.File, error) {
	if len(args) == 0 {
		return txnsim.Load(defaultScenario)
	}
	file, err := txnsim.Load(args[0])
	if err == nil && len(file.NotModelled) > 0 {
		cmd.PrintErrln("txnsim: ignoring settings that are not modelled:", strings.Join(file.NotModelled, ", "))
	}
	return file, err
}

func completeScenarios(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return txnsim.Builtins(), cobra.ShellCompDirectiveDefault
}

// validateWorkers rejects an explicit --workers outside [1, maxWorkers].
func validateWorkers(cmd *cobra.Command, workers int) error {
	isInRange := workers >= 1 && workers <= maxWorkers
	if cmd.Flags().Changed("workers") && !isInRange {
		return fmt.Errorf("--workers must be from 1 to %d, got %d", maxWorkers, workers)
	}
	return nil
}

func addOutFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("out", "txnsim-out", "the `directory` for counterexamples and results")
}
