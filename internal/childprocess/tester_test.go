//go:build unix

package childprocess

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/realclient"
	"github.com/txnsim/txnsim/sim"
)

func newOptions(t *testing.T, command ...string) Options {
	return Options{
		Command: command, Inputs: []string{"in"}, Outputs: []string{"out"}, Source: valueSource,
		Speed: 1, StartTimeout: time.Minute, ShrinkTimeout: 5 * time.Minute, Log: func(message string) { t.Log(message) },
	}
}

// newTestScenario returns a scenario whose runs take a few seconds of real time.
func newTestScenario() txnsim.Scenario {
	return NewScenario().With(txnsim.Settings{
		"workload.records": "12", "workload.interval.ms": "100", "workload.consumers": "1",
		"broker.group.initial.rebalance.delay.ms": "0", "broker.group.min.session.timeout.ms": "1000",
	})
}

var crashAfterProduce = sim.Fault{Kind: sim.Crash, Target: sim.Receiver, On: &sim.Trigger{Event: "Produce", Reply: true}, For: time.Second}

func TestTransactionalProgramSurvivesCrashAndZombie(t *testing.T) {
	t.Parallel()
	startsPath := filepath.Join(t.TempDir(), "starts")
	options := newOptions(t, "sh", "-c", `echo "$TXNSIM_INSTANCE" >>"$1"; exec "$0" `+transactionalProgram, os.Args[0], startsPath)
	options.Source = "json:order.id"
	options.Speed = 10
	statePath := filepath.Join(t.TempDir(), "state.json")
	options.CheckCommand = "cat > " + statePath
	twin := sim.Fault{Kind: sim.Twin, Target: sim.Sender, On: &sim.Trigger{Event: "TxnOffsetCommit"}, For: 3 * time.Second}
	outcome, err := ReplaySchedule(t.Context(), options, newTestScenario(), txnsim.Schedule{Faults: []sim.Fault{crashAfterProduce, twin}}, 1)
	if err != nil {
		t.Fatal(err)
	}
	if outcome.Report.Verdict != txnsim.OK || outcome.Report.Stats.FaultsFired != 2 {
		t.Errorf("expected a pass with 2 fired faults, got %v", outcome.Report)
	}
	starts, _ := os.ReadFile(startsPath)
	if count := strings.Count(string(starts), "service-1\n"); count < 2 {
		t.Errorf("expected at least 2 starts with TXNSIM_INSTANCE=service-1, got %q", starts)
	}
	if outcome.Speed.Clock != 1 || outcome.Speed.Reason == "" {
		t.Errorf("expected a Go program to run in real time with a reason, got %+v", outcome.Speed)
	}
	state, _ := os.ReadFile(statePath)
	if count := strings.Count(string(state), `{\"order\":{\"id\":12}}`); count != 2 {
		t.Errorf("expected input 12 and its output in the final state, got %s", state)
	}
}

func TestSearchFindsDuplicate(t *testing.T) {
	t.Parallel()
	options := newOptions(t, os.Args[0], atLeastOnceProgram)
	options.Source = "header:id"
	// Run 2 crashes the instance between a write and its offset commit.
	outcome, err := SearchSchedules(t.Context(), options, newTestScenario(), txnsim.Options{Runs: 20})
	if err != nil {
		t.Fatal(err)
	}
	c := outcome.Report.Counterexample
	if c == nil || c.Anomaly.Kind != checker.DuplicateEffect || len(c.Story) == 0 || !c.IsShrunk || c.Defect != nil {
		t.Fatalf("expected a shrunk duplicate with a story and no defect, got %v", outcome.Report)
	}
	if !strings.Contains(outcome.Logs, "starting service-1\n") {
		t.Errorf("expected the program's output in Logs, got %q", outcome.Logs)
	}
	if outcome.Report.Setup.Client != "franz-go" || c.Library().Name != "franz-go" || !strings.HasPrefix(outcome.ClientSoftware, "kgo ") {
		t.Errorf("expected the client franz-go, got Setup.Client=%q, Library=%q and ClientSoftware=%q", outcome.Report.Setup.Client, c.Library().Name, outcome.ClientSoftware)
	}
}

func TestSearchWithoutFiredFaultIsUndecided(t *testing.T) {
	t.Parallel()
	outcome, err := SearchSchedules(t.Context(), newOptions(t, os.Args[0], atLeastOnceProgram), newTestScenario(), txnsim.Options{Runs: 1})
	if err != nil {
		t.Fatal(err)
	}
	if outcome.Report.Verdict != txnsim.Unknown || !strings.Contains(outcome.Report.String(), "no fault fired") {
		t.Errorf("expected an undecided search because no fault fired, got %v", outcome.Report)
	}
}

func TestFindLibrary(t *testing.T) {
	for software, expected := range map[clientSoftware]string{
		{"apache-kafka-java", "4.4.0"}:                      "java",
		{"librdkafka", "2.0.2"}:                             "librdkafka",
		{"confluent-kafka-python", "2.17.0-rdkafka-2.17.0"}: "librdkafka",
		{"aiokafka", "0.12.0"}:                              "",
		{}:                                                  "",
	} {
		if library := software.findLibrary(); library != expected {
			t.Errorf("%q: expected the library %q, got %q", software, expected, library)
		}
	}
}

func TestUntestableProgramIsAnError(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, script, expectedError string
		configure                   func(*Options)
	}{
		{"nonzero exit status", "echo no license; exit 7", "(exit status 7). Its output ends with:\n    no license", func(*Options) {}},
		{"zero exit status", "true", "exited before it connected", func(*Options) {}},
		{"no connection", "echo waiting; sleep 600", "did not connect", func(o *Options) { o.StartTimeout = time.Second }},
		{"wrong source", `exec "$0" ` + atLeastOnceProgram, "has no input number", func(o *Options) { o.ValueTemplate = "order {n}" }},
		{"failing check", `exec "$0" ` + atLeastOnceProgram, "exit status 5", func(o *Options) { o.CheckCommand = "exit 5" }},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			options := newOptions(t, "sh", "-c", test.script, os.Args[0])
			test.configure(&options)
			_, err := SearchSchedules(t.Context(), options, newTestScenario(), txnsim.Options{Runs: 1})
			if err == nil || !strings.Contains(err.Error(), test.expectedError) {
				t.Errorf("expected an error with %q, got %v", test.expectedError, err)
			}
		})
	}
}

// The descendants hold a FIFO open, so its end of file shows that all of them have exited.
func TestCancellationKillsDescendants(t *testing.T) {
	t.Parallel()
	fifoPath := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifoPath, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	readErr := make(chan error, 1)
	go func() {
		fifo, err := os.Open(fifoPath)
		if err != nil {
			readErr <- err
			return
		}
		defer fifo.Close()
		_, _ = bufio.NewReader(fifo).ReadString('\n') // an early end of file is reported below
		cancel()
		_, err = io.ReadAll(fifo)
		readErr <- err
	}()
	options := newOptions(t, "sh", "-c", `exec 3>"$0"; trap '' TERM INT; sleep 600 & echo started >&3; wait`, fifoPath)
	outcome, err := SearchSchedules(ctx, options, newTestScenario(), txnsim.Options{})
	if err != nil || outcome.Report.Verdict != txnsim.Unknown || !outcome.Report.Interrupted {
		t.Fatalf("expected an interrupted and undecided search, got %v and the error %v", outcome, err)
	}
	select {
	case err := <-readErr:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(time.Minute):
		t.Error("a descendant is still running")
	}
}

func TestReaperKillsGroupAtEndOfInput(t *testing.T) {
	t.Parallel()
	group, err := startProcessGroup(exec.Command("sleep", "600"))
	if err != nil {
		t.Fatal(err)
	}
	defer group.killGroup()
	group.suspendGroup()
	reaper := exec.Command("/bin/sh", "-c", reaperScript)
	reaper.Stdin = strings.NewReader(strconv.Itoa(group.id) + "\n")
	if err := reaper.Run(); err != nil {
		t.Fatal(err)
	}
	select {
	case <-group.done:
	case <-time.After(time.Minute):
		t.Error("the suspended process is still running")
	}
}

func TestLagDetectorFindsBusyProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	t.Parallel()
	for script, expected := range map[string]bool{"while :; do :; done": true, "exec sleep 600": false} {
		group, err := startProcessGroup(exec.Command("sh", "-c", script))
		if err != nil {
			t.Fatal(err)
		}
		detector := lagDetector{groupID: group.id}
		matchCount := 0
		for deadline := time.Now().Add(time.Minute); matchCount < 3 && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			matchCount++
			if detector.detectLag() != expected {
				matchCount = 0
			}
		}
		group.killGroup()
		<-group.done
		if matchCount < 3 {
			t.Errorf("%q: expected detectLag to return %t", script, expected)
		}
	}
}

func TestFindInputNumber(t *testing.T) {
	for _, test := range []struct {
		source, value string
		expected      int
	}{
		{"value", "17\n", 17},
		{"value", "order 17", 0},
		{"json:id", `{"id": "17"}`, 17},
		{"json:a.b", `{"a": {"b": 17}}`, 17},
		{"json:a.b", `{"a": 17}`, 0},
		{"header:id", "", 4},
		{"header:other", "17", 0},
	} {
		parsed, err := parseSource(test.source)
		output := realclient.Record{Value: []byte(test.value), Headers: []realclient.Header{{Key: "id", Value: []byte("4")}}}
		if n := parsed.findInputNumber(output); err != nil || n != test.expected {
			t.Errorf("%s of %q: expected %d, got %d and the error %v", test.source, test.value, test.expected, n, err)
		}
	}
}
