package kafka

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/txnsim/txnsim/experiments/conformance"
)

// clientCasesTimeout terminates a hung client. The cases take about four minutes.
const clientCasesTimeout = 10 * time.Minute

//go:embed Driver.java
var driverSource []byte

// newDriverCommand prepares a run of Driver.java, which it writes into dir.
func newDriverCommand(ctx context.Context, dir, classpath string, args ...string) (*exec.Cmd, error) {
	source := filepath.Join(dir, "Driver.java")
	return newJavaCommand(ctx, classpath, "off", append([]string{source}, args...)...), os.WriteFile(source, driverSource, 0o644)
}

// Verify runs the Java client of release against the loopback cluster at bootstrap. The client
// produces records, copies them transactionally in a consumer group, and checks the output.
func Verify(ctx context.Context, release, bootstrap string, records int) error {
	classpath, err := ResolveClasspath(ctx, release)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "txnsim-driver-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd, err := newDriverCommand(ctx, dir, classpath, "verify", bootstrap, strconv.Itoa(records))
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("the Java driver failed: %w\n%s", err, out)
	}
	return nil
}

// RunClientCases runs the release's Java client through the cases in Driver.java, and returns the
// result of each call. It leaves broker 1 down.
func (c *Cluster) RunClientCases() ([]conformance.Transcript, error) {
	ctx, cancel := context.WithTimeout(c.ctx, clientCasesTimeout)
	defer cancel()
	cmd, err := newDriverCommand(ctx, c.dir, c.classpath, "cases", c.Bootstrap())
	if err != nil {
		return nil, err
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, sink := io.Pipe()
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = sink, &stderr
	p, err := spawnProcess(cmd)
	if err != nil {
		return nil, err
	}
	go func() {
		<-p.exited
		sink.Close()
	}()

	var transcripts []conformance.Transcript
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if name, ok := strings.CutPrefix(lines.Text(), "== "); ok || len(transcripts) == 0 {
			transcripts = append(transcripts, conformance.Transcript{Script: conformance.Script{Name: name}})
			continue
		}
		step, response, _ := strings.Cut(lines.Text(), " => ")
		t := &transcripts[len(transcripts)-1]
		t.Steps, t.Responses = append(t.Steps, step), append(t.Responses, response)
		switch step { // after these steps the driver blocks on stdin
		case "kill 1":
			err = errors.Join(err, c.Kill(1))
		case "freeze while a successor copies":
			err = errors.Join(err, cmd.Process.Signal(syscall.SIGSTOP), c.runSuccessor(ctx, t.Name), cmd.Process.Signal(syscall.SIGCONT))
		default:
			continue
		}
		fmt.Fprintln(stdin)
	}
	<-p.exited
	if p.err != nil {
		return nil, fmt.Errorf("the Java driver failed: %w\n%s", p.err, &stderr)
	}
	return transcripts, err
}

func (c *Cluster) runSuccessor(ctx context.Context, name string) error {
	cmd, err := newDriverCommand(ctx, c.dir, c.classpath, "successor", c.Bootstrap(), name)
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("the Java successor process for case %s failed: %w\n%s", name, err, out)
	}
	return nil
}
