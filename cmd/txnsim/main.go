// Command txnsim searches fault schedules on a simulated Kafka, and prints a
// minimal counterexample if a guarantee is violated.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/printable"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	exitOK        = 0
	exitViolated  = 1
	exitBadInput  = 2
	exitUndecided = 3
)

// exitStatus is the error of a command that has printed its result.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // restores the default handler, so that a second Ctrl-C terminates the process
	os.Exit(executeCommandLine(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// commandConstructors is filled by the init function in each command's file.
var commandConstructors []func() *cobra.Command

// executeCommandLine runs the command in args and returns its exit status.
func executeCommandLine(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "txnsim",
		Short: "Check a Kafka configuration for lost, duplicated or reordered records and partial commits",
		Long: `txnsim runs a replicated Kafka and its applications on a virtual clock, tries
thousands of fault schedules, and prints a minimal counterexample if a guarantee is violated.

Exit status: 0 nothing found, 1 a guarantee violated, 2 bad input, 3 undecided.`,
		Example: `  txnsim run produce --set producer.acks=1
  txnsim list`,
		Version:       txnsim.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, newCommand := range commandConstructors {
		root.AddCommand(newCommand())
	}
	root.SetArgs(args)
	output := &checkedWriter{Writer: stdout}
	root.SetOut(output)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if output.err != nil {
		err = fmt.Errorf("writing the result to standard output: %w", output.err)
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(stderr, "txnsim:", printable.EscapeText(err.Error()))
		return exitBadInput
	}
	return exitOK
}
