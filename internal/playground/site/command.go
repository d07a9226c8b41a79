package site

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/playground"
	"github.com/txnsim/txnsim/model/config"
)

// command is a lesson's command line as a request: txnsim run
// sets Link and Search, and txnsim replay sets Edit, which applies to the displayed run.
type command struct {
	Text   string                    `json:"text"`
	Link   string                    `json:"link,omitempty"`
	Search *playground.SearchOptions `json:"search,omitempty"`
	Edit   *playground.Edit          `json:"edit,omitempty"`
}

// parseCommand returns nil for a command that the playground cannot execute.
func parseCommand(line string) (*command, error) {
	words := strings.Fields(strings.ReplaceAll(line, "\\\n", " "))
	c := &command{Text: strings.Join(words, " ")}
	var search playground.SearchOptions
	flags := pflag.NewFlagSet(c.Text, pflag.ContinueOnError)
	flags.Uint64Var(&search.Seed, "seed", 1, "")
	flags.IntVar(&search.RunLimit, "runs", 0, "")
	assignments := flags.StringArray("set", nil, "")
	guaranteeNames := flags.StringArray("expect", nil, "")
	accepted := flags.StringSlice("accept", nil, "")
	appliesFix := flags.Bool("fixed", false, "")
	flags.String("out", "", "")
	isSupported := flags.Parse(words) == nil && flags.NArg() == 3 && flags.Arg(0) == "txnsim" && !slices.Contains(*accepted, "none")
	if !isSupported {
		return nil, nil
	}

	edit := playground.Edit{Settings: txnsim.Settings{}}
	for _, assignment := range *assignments {
		key, value, _ := strings.Cut(assignment, "=")
		edit.Settings[key] = value
	}
	var err error
	edit.Expect, err = txnsim.ParseGuarantees(*guaranteeNames...)
	if err != nil && len(*guaranteeNames) > 0 {
		return nil, fmt.Errorf("%s: %w", c.Text, err)
	}
	switch {
	case edit.Settings[config.ExtensionKey] != "":
		return nil, nil
	case flags.Arg(1) == "replay" && len(edit.Settings) > 0 && !*appliesFix && len(*accepted) == 0:
		c.Edit = &edit
		return c, nil
	case flags.Arg(1) != "run" || !slices.Contains(txnsim.Builtins(), flags.Arg(2)):
		return nil, nil
	}

	scenario := txnsim.Builtin(flags.Arg(2))
	if *appliesFix {
		scenario = scenario.Fixed()
	}
	if len(*guaranteeNames) > 0 {
		scenario.Expect = edit.Expect
	}
	scenario.Accept = append(scenario.Accept, *accepted...)
	c.Link = playground.NewRun(scenario.With(edit.Settings)).EncodeLink()
	c.Search = &search
	return c, nil
}
