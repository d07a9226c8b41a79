package main

import (
	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker/historyfile"
)

func init() { commandConstructors = append(commandConstructors, newCheckCommand) }

// newCheckCommand defines txnsim check, which runs the checker on a history file.
func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check HISTORY",
		Short: "Check a recorded history, from a real cluster or a simulated one",
		Long: `Check a recorded history against every guarantee, and print each anomaly with the
lines that prove it. HISTORY is in txnsim's JSON Lines format (docs/history-format.md),
or is the history.edn of Jepsen's or Maelstrom's Kafka workload. "-" reads standard input.`,
		Example: `  txnsim check store/latest/history.edn
  zcat history.jsonl.gz | txnsim check - --json`,
		Args: cobra.ExactArgs(1),
	}
	asJSON := addJSONFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := loadHistory(cmd, args[0])
		if err != nil {
			return err
		}
		report := file.Check()
		if err := printResult(cmd.OutOrStdout(), report, *asJSON); err != nil {
			return err
		}
		return convertVerdictToExitStatus(txnsim.Verdict(report.Verdict))
	}
	return cmd
}

// loadHistory reads the history at path, or from standard input if path is "-".
func loadHistory(cmd *cobra.Command, path string) (*historyfile.File, error) {
	if path == "-" {
		return historyfile.Read(cmd.InOrStdin())
	}
	return historyfile.ReadFile(path)
}
