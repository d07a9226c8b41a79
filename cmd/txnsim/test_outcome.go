package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim/internal/childprocess"
	"github.com/txnsim/txnsim/internal/printable"
	"github.com/txnsim/txnsim/internal/reporttext"
)

// printTestOutcome is printReport with the speed, the program's output and the replay command of txnsim test.
func printTestOutcome(cmd *cobra.Command, outcome *childprocess.Outcome, outputDirectory string, asJSON bool) error {
	report, w := outcome.Report, cmd.OutOrStdout()
	logPath, err := saveTestCounterexample(outcome, outputDirectory)
	if err != nil {
		defer cmd.PrintErrln("txnsim: the counterexample was not saved:", err)
	}
	if asJSON {
		document, err := buildTestDocument(outcome)
		if err != nil {
			return err
		}
		if err := printJSON(w, document); err != nil {
			return err
		}
		return convertVerdictToExitStatus(report.Verdict)
	}
	var text strings.Builder
	text.WriteString(report.String())
	reporttext.WriteField(&text, "client", cmp.Or(printable.EscapeLine(outcome.ClientSoftware), "no software name in ApiVersions"))
	reporttext.WriteField(&text, "speed", describeSpeed(outcome.Speed))
	if logPath != "" {
		fmt.Fprintln(&text, "See it in a browser:", shellescape.Quote(report.Counterexample.Page))
		fmt.Fprintln(&text, "The program's output:", shellescape.Quote(logPath))
		fmt.Fprintln(&text, "Replay it by adding: --replay", shellescape.Quote(report.Counterexample.File))
	}
	fmt.Fprint(w, text.String())
	return convertVerdictToExitStatus(report.Verdict)
}

// saveTestCounterexample returns the path of the program's output, or "" if there is no counterexample.
func saveTestCounterexample(outcome *childprocess.Outcome, outputDirectory string) (logPath string, err error) {
	c := outcome.Report.Counterexample
	if c == nil {
		return "", nil
	}
	if err := c.Save(outputDirectory); err != nil {
		return "", err
	}
	logPath = strings.TrimSuffix(c.File, ".yaml") + ".log"
	if err := os.WriteFile(logPath, []byte(outcome.Logs), 0o600); err != nil {
		return "", err
	}
	return logPath, nil
}

// buildTestDocument returns the JSON fields of the report, "client_software" and "speed".
func buildTestDocument(outcome *childprocess.Outcome) (document map[string]json.RawMessage, err error) {
	reportJSON, err := json.Marshal(outcome.Report)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(reportJSON, &document); err != nil {
		return nil, err
	}
	document["client_software"], _ = json.Marshal(outcome.ClientSoftware) // a string always marshals
	document["speed"], err = json.Marshal(outcome.Speed)
	return document, err
}

func describeSpeed(speed childprocess.Speed) string {
	description := "real time"
	if speed.Clock > 1 {
		description = fmt.Sprintf("clocks at %gx under libfaketime, and %.1fx measured with start-up and lag", speed.Clock, speed.Measured)
	}
	if speed.Reason != "" {
		description += ", because " + speed.Reason
	}
	return description
}
