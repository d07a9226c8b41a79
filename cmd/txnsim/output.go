package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/txnsim/txnsim"
)

func addJSONFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// printResult writes result as JSON or as text.
func printResult(w io.Writer, result fmt.Stringer, asJSON bool) error {
	if asJSON {
		return printJSON(w, result)
	}
	_, err := fmt.Fprint(w, result)
	return err
}

// checkedWriter records the first write error, so that a failed write of the result gives a non-zero exit status.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if w.err == nil {
		w.err = err
	}
	return n, err
}

// convertVerdictToExitStatus returns the exitStatus of v, or nil if v is OK.
func convertVerdictToExitStatus(v txnsim.Verdict) error {
	switch v {
	case txnsim.Violated:
		return exitStatus(exitViolated)
	case txnsim.Unknown:
		return exitStatus(exitUndecided)
	default:
		return nil
	}
}

// newProgressBar returns a bar that is visible only on a terminal. A negative total shows a spinner.
func newProgressBar(cmd *cobra.Command, total int, unit string) *progressbar.ProgressBar {
	file, isFile := cmd.ErrOrStderr().(*os.File)
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(cmd.ErrOrStderr()),
		progressbar.OptionSetVisibility(isFile && term.IsTerminal(int(file.Fd()))),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionShowCount(),
		progressbar.OptionShowIts(),
		progressbar.OptionSetItsString(unit),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish(),
	)
}
