package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/printable"
)

func init() { commandConstructors = append(commandConstructors, newReplayCommand) }

// newReplayCommand defines txnsim replay, which runs the schedule of a file once.
func newReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Replay a saved counterexample",
		Long: `Replay a saved counterexample, or any scenario file that has a schedule. With
--set or --fixed it checks the changed scenario under the same schedule, and
--html and --svg then render the original run and the changed run side by side.`,
		Example: `  txnsim replay txnsim-out/produce-1a2b3c4d.yaml
  txnsim replay txnsim-out/produce-1a2b3c4d.yaml --set producer.acks=all --html both.html`,
		Args: cobra.ExactArgs(1),
	}
	overrides := addScenarioFlags(cmd)
	asJSON := addJSONFlag(cmd)
	trace := cmd.Flags().Bool("trace", false, "print every event of the run first")
	timelineFlags := []timelineFlag{
		{cmd.Flags().String("html", "", "write the interactive timeline to this `file`"), (*txnsim.Timeline).WriteHTML},
		{cmd.Flags().String("svg", "", "write the timeline's diagram to this `file`"), (*txnsim.Timeline).WriteSVG},
	}
	cmd.MarkFlagsMutuallyExclusive("trace", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := loadScenario(cmd, args)
		if err != nil {
			return err
		}
		scenario, err := overrides.applyOverrides(file.Scenario)
		if err != nil {
			return err
		}
		report, err := file.Replay(scenario)
		if err != nil {
			return err
		}
		if report.Counterexample != nil {
			report.Counterexample.File = args[0]
		}
		for _, f := range timelineFlags {
			if err := f.saveTimeline(args[0], file, report); err != nil {
				return err
			}
		}
		if *trace {
			for _, e := range report.Replayed.Trace.Entries {
				fmt.Fprintln(cmd.OutOrStdout(), printable.EscapeText(txnsim.StoryLine{Entry: e}.String()))
			}
			if count := report.Replayed.Trace.OmittedDeliveryCount; count > 0 {
				fmt.Fprintf(cmd.OutOrStdout(), "%d messages are omitted, from long periods with few other events.\n", count)
			}
			fmt.Fprintln(cmd.OutOrStdout())
		}
		return printReport(cmd, report, "", *asJSON)
	}
	return cmd
}

// timelineFlag is --html or --svg: an output path, and the function that renders that format.
type timelineFlag struct {
	path  *string
	write func(*txnsim.Timeline, io.Writer) error
}

// saveTimeline writes the timeline of report if the flag is set. It never overwrites sourcePath.
func (f timelineFlag) saveTimeline(sourcePath string, file *txnsim.File, report *txnsim.Report) error {
	if *f.path == "" {
		return nil
	}
	sourceInfo, _ := os.Stat(sourcePath) // nil for a built-in scenario, which os.SameFile accepts
	outputInfo, err := os.Stat(*f.path)
	if err == nil && os.SameFile(sourceInfo, outputInfo) {
		return fmt.Errorf("the --html or --svg path %s is the input file: use a different path", *f.path)
	}
	t, err := buildTimeline(file, report)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if err := f.write(t, &content); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(*f.path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(*f.path, content.Bytes(), 0o666)
}

// buildTimeline returns the timeline of report. If flags changed the scenario, it includes the original run for comparison.
func buildTimeline(file *txnsim.File, report *txnsim.Report) (*txnsim.Timeline, error) {
	changedTimeline, err := report.Timeline()
	if err != nil {
		return nil, err
	}
	original := file.Scenario
	isUnchanged := maps.Equal(original.Settings, report.Scenario.Settings) && slices.Equal(original.Accept, report.Scenario.Accept)
	if isUnchanged {
		return changedTimeline, nil
	}
	original.Expect = report.Scenario.Expect
	report, err = file.Replay(original)
	if err != nil {
		return nil, err
	}
	t, err := report.Timeline()
	if err != nil {
		return nil, err
	}
	return t.Beside(changedTimeline), nil
}
