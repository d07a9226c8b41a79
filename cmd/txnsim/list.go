package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
)

func init() { commandConstructors = append(commandConstructors, newListCommand) }

// listEntry is one scenario in the output of txnsim list --json.
type listEntry struct {
	Name        string             `json:"name"`
	Description string             `json:"about"`
	Protocol    string             `json:"protocol"`
	Expect      []txnsim.Guarantee `json:"expect"`
	Settings    txnsim.Settings    `json:"settings"`
	Accept      []string           `json:"accept,omitempty"`
	Fix         txnsim.Settings    `json:"fix,omitempty"`
	Source      string             `json:"source,omitempty"`
}

// newListCommand defines txnsim list, which prints the built-in scenarios.
func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the built-in scenarios",
		Example: "  txnsim list\n  txnsim list --json    # with their settings, guarantees and fixes",
		Args:    cobra.NoArgs,
	}
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var entries []listEntry
		for _, name := range txnsim.Builtins() {
			s := txnsim.Builtin(name)
			entries = append(entries, listEntry{
				Name: name, Description: s.About, Protocol: s.Protocol.Name, Expect: s.Expect,
				Settings: s.Settings, Accept: s.Accept, Fix: s.Fix, Source: s.Source,
			})
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), entries)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, s := range entries {
			fmt.Fprintf(table, "%s\t%s\n", s.Name, s.Description)
		}
		return table.Flush()
	}
	return cmd
}
