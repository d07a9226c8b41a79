package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
)

func init() { commandConstructors = append(commandConstructors, newMergeCommand) }

// newMergeCommand defines txnsim merge, which combines the reports of shards.
func newMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge FILE-OR-DIRECTORY...",
		Short: "Merge the results of a campaign's shards",
		Long: `Merge the results of txnsim run --shard: the shard-*.json files that it writes, the
directories that contain them, or its --json output. A shard that is missing,
unfinished, repeated, or from another scenario or version is reported, with exit status 2.`,
		Example: `  parallel txnsim run --runs 100000 --workers 1 --shard {}/4 --out shards ::: 1 2 3 4
  txnsim merge shards`,
		Args: cobra.MinimumNArgs(1),
	}
	outputDirectory := addOutFlag(cmd)
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := txnsim.Merge(listShardFiles(args))
		if err != nil {
			return err
		}
		return printReport(cmd, report, *outputDirectory, *asJSON)
	}
	return cmd
}

// listShardFiles replaces each directory in args with the shard-*.json files that it contains.
func listShardFiles(args []string) []string {
	var paths []string
	for _, arg := range args {
		entries, err := os.ReadDir(arg)
		if err != nil {
			paths = append(paths, arg) // a file, or a path whose error txnsim.Merge reports
		}
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), "shard-") && filepath.Ext(entry.Name()) == ".json" {
				paths = append(paths, filepath.Join(arg, entry.Name()))
			}
		}
	}
	return paths
}
