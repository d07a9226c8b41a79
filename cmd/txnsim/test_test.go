//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestTestRejectsBadInput(t *testing.T) {
	for arguments, expectedError := range map[string]string{
		"--input a --output b":                               "expected the program's command",
		"--output b -- true":                                 "--input is required",
		"--input a -- true":                                  "--check is required",
		"--input a --output a -- true":                       "both an input and an output",
		"--input a --output b --speed 0 -- true":             "--speed must be",
		"--input a --output b --instances 0 -- true":         "--instances must be",
		"--input a --output b --source json -- true":         "--source must be",
		"--input a --output b --replay produce -- true":      "no schedule",
		"--input a --output b -- no-such-program":            "not found",
		"--input a --output b --speed 1 --json -- true -- x": "exited before it connected",
	} {
		status, stdout, stderr := runCommandLine(t.Context(), "test "+arguments)
		if status != exitBadInput || stdout != "" || !strings.Contains(stderr, expectedError) {
			t.Errorf("%s: expected status %d and %q, got %d, %q and %q", arguments, exitBadInput, expectedError, status, stdout, stderr)
		}
	}
}
