package main

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
)

// printReport saves a new counterexample in outputDirectory, prints report and returns its exit status.
// It prints the counterexample even if saving fails.
func printReport(cmd *cobra.Command, report *txnsim.Report, outputDirectory string, asJSON bool) error {
	c := report.Counterexample
	w := cmd.OutOrStdout()
	if c != nil && c.File == "" {
		if err := c.Save(outputDirectory); err != nil {
			defer cmd.PrintErrln("txnsim: the counterexample was not saved:", err)
		}
	}
	if asJSON {
		if err := printJSON(w, report); err != nil {
			return err
		}
		return convertVerdictToExitStatus(report.Verdict)
	}
	fmt.Fprint(w, report)
	if c != nil && c.Page != "" {
		fmt.Fprintln(w, "See it in a browser:", shellescape.Quote(c.Page))
	}
	if c != nil && c.File != "" && report.Replayed == nil {
		fmt.Fprintln(w, "Replay it with: txnsim replay", shellescape.Quote(c.File))
	}
	return convertVerdictToExitStatus(report.Verdict)
}
