package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// childRunner runs commands, and adds up their CPU time.
type childRunner struct{ cpuTime time.Duration }

func (c *childRunner) getCPUTime() time.Duration { return c.cpuTime }

// runCommand runs args with input on standard input, and returns the standard output.
func (c *childRunner) runCommand(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdin = bytes.NewReader(input)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("running %q: %w", args, err)
	}
	c.cpuTime += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return output, nil
}

// buildRunLoops compiles ./runloop against the checkout and against commit, and returns the two executables.
func (c *childRunner) buildRunLoops(ctx context.Context, directory, commit string) (current, baseline string, err error) {
	current = filepath.Join(directory, "current")
	baseline = filepath.Join(directory, "baseline")
	archive := filepath.Join(directory, "source.tar")
	if err := os.CopyFS(filepath.Join(directory, "runloop"), os.DirFS("runloop")); err != nil {
		return "", "", err
	}
	for _, args := range [][]string{
		{"git", "-C", "../..", "archive", "--output", archive, "--end-of-options", commit},
		{"tar", "-xf", archive, "-C", directory},
		{"go", "build", "-C", directory, "-o", baseline, "./runloop"},
		{"go", "build", "-o", current, "./runloop"},
	} {
		if _, err := c.runCommand(ctx, nil, args...); err != nil {
			return "", "", err
		}
	}
	return current, baseline, nil
}

// measureBaseline compares the checkout with b.baselineCommit, on the same schedules under faults and in an idle cluster.
func (b benchmark) measureBaseline(ctx context.Context) ([]row, error) {
	directory, err := os.MkdirTemp("", "txnsim-baseline")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(directory)
	var runner childRunner
	current, baseline, err := runner.buildRunLoops(ctx, directory, b.baselineCommit)
	if err != nil {
		return nil, err
	}
	schedules, err := runner.runCommand(ctx, nil, baseline, "draw", strconv.FormatUint(b.seed, 10))
	if err != nil {
		return nil, err
	}
	rows := []row{{
		name: "runs under faults", description: "200 records, 3 or more faults fired and 60 or more simulated seconds", unit: "runs per CPU-second",
		notes: "Both builds run the same schedules, which the earlier one drew.",
	}, {
		name: "idle hour", description: "32 records in about a day", unit: "simulated hours per CPU-second",
		notes: "The time includes the start of each run, its records and its check.",
	}}
	for i, command := range []string{"faults", "idle"} {
		newStep := func(executable string) stepFunc {
			return func(ctx context.Context) (int, error) {
				output, err := runner.runCommand(ctx, schedules, executable, command, b.roundDuration.String())
				if err != nil {
					return 0, err
				}
				return strconv.Atoi(string(bytes.TrimSpace(output)))
			}
		}
		rates, err := b.measureRates(ctx, runner.getCPUTime, newStep(current), newStep(baseline))
		if err != nil {
			return nil, err
		}
		rows[i].txnsim = rates[0]
		rows[i].peerName = "commit " + b.baselineCommit
		rows[i].peer = rates[1]
	}
	return rows, nil
}
