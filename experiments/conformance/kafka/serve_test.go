//go:build kafka

package kafka

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim/experiments/conformance"
)

// A leader crashes with a write in flight, and a coordinator with an EndTxn.
const crashScenario = `format: 1
protocol: produce
settings: {broker.default.replication.factor: 3, broker.min.insync.replicas: 2}
schedule:
  - {kind: crash, target: receiver, on: {event: Produce, nth: 2}, for: 5s}
  - {kind: crash, target: receiver, on: {event: EndTxn, nth: 2}, for: 5s}
`

func TestOtherClientsRecoverFromCrashes(t *testing.T) {
	dir := t.TempDir()
	binary, scenario := filepath.Join(dir, "txnsim"), filepath.Join(dir, "crashes.yaml")
	if out, err := exec.Command("go", "build", "-o", binary, "github.com/txnsim/txnsim/cmd/txnsim").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := os.WriteFile(scenario, []byte(crashScenario), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, target := range conformance.ListTargets()[:2] {
		command := []string{binary, "serve", scenario, "--listen", ":0", "--topic", "t:3", "--set", "kafka.version=" + target.Release}
		t.Run("Java/"+target.Release, func(t *testing.T) {
			t.Parallel()
			if err := Verify(t.Context(), target.Release, startServer(t, command), 300); err != nil {
				t.Error(err)
			}
		})
		t.Run("kcat/"+target.Release, func(t *testing.T) {
			if _, err := exec.LookPath("kcat"); err != nil {
				t.Skip(err)
			}
			t.Parallel()
			verifyWithKcat(t, startServer(t, command))
		})
	}
}

// startServer runs a server until the test ends, when every fault must have fired.
func startServer(t *testing.T, command []string) (bootstrap string) {
	var log strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	stdout, sink, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	cmd.Stdout, cmd.Stderr = sink, &log
	p, err := spawnProcess(cmd)
	sink.Close()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.sendSignalAndWait(os.Interrupt); err != nil || p.err != nil || t.Failed() || strings.Count(log.String(), " crashes\n") != 2 {
			t.Errorf("txnsim serve exit error = %v, expected nil and 2 crashes; log:\n%s", p.err, &log)
		}
	})
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	return strings.TrimPrefix(strings.TrimSpace(line), "bootstrap.servers=")
}

// verifyWithKcat writes idempotently and in three transactions, of which the second is
// left open for the third to abort. A group must then read all but that one.
func verifyWithKcat(t *testing.T, bootstrap string) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	kcat := func(args string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "kcat", append([]string{"-b", bootstrap, "-m", "60"}, strings.Fields(args)...)...)
		cmd.Stderr = t.Output()
		return cmd
	}
	lines := func(prefix string) (text string) {
		for i := range 300 {
			text += fmt.Sprintf("%d:%s-%d\n", i, prefix, i)
		}
		return text
	}
	const produce, transact = "-P -t t -K: -X batch.num.messages=20 ", "-X transactional.id=x "
	for _, step := range []struct{ prefix, args string }{
		{"plain", "-X enable.idempotence=true -z zstd"}, {"first", transact + "-z gzip"}, {"aborted", transact}, {"last", transact + "-z snappy"},
	} {
		cmd := kcat(produce + step.args)
		if step.prefix == "aborted" {
			killProducerMidTransaction(t, cmd, lines(step.prefix), kcat("-C -t t -p 0 -o beginning -u -X isolation.level=read_uncommitted"))
			continue
		}
		cmd.Stdin = strings.NewReader(lines(step.prefix))
		if err := cmd.Run(); err != nil {
			t.Fatalf("kcat failed to write the %s records: %v", step.prefix, err)
		}
	}
	expected := strings.Fields(lines("plain") + lines("first") + lines("last"))
	read := "-G readers -X auto.offset.reset=earliest -K: -e "
	out, err := kcat(read + fmt.Sprintf("-c %d t", len(expected))).Output()
	if actual := strings.Fields(string(out)); err != nil || !slices.Equal(slices.Sorted(slices.Values(actual)), slices.Sorted(slices.Values(expected))) {
		t.Errorf("record count = %d, expected %d; error = %v, records = %v", len(actual), len(expected), err, actual)
	}
	if out, err := kcat(read + "t").Output(); err != nil || len(out) > 0 {
		t.Errorf("records after the committed offsets = %q, error = %v; expected none", out, err)
	}
}

// killProducerMidTransaction kills producer once watcher has consumed one of its uncommitted
// records.
func killProducerMidTransaction(t *testing.T, producer *exec.Cmd, input string, watcher *exec.Cmd) {
	stdin, _ := producer.StdinPipe()
	stdout, _ := watcher.StdoutPipe()
	for _, cmd := range []*exec.Cmd{producer, watcher} {
		p, err := spawnProcess(cmd)
		if err != nil {
			t.Fatal(err)
		}
		defer p.sendSignalAndWait(os.Kill) //nolint:errcheck // an error means that the process has already exited
	}
	fmt.Fprint(stdin, input)
	for scanner := bufio.NewScanner(stdout); scanner.Scan(); {
		if strings.HasPrefix(scanner.Text(), "aborted") {
			return
		}
	}
	t.Fatal(`the read_uncommitted consumer exited without a record with the prefix "aborted"`)
}
