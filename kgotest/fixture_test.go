package kgotest

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim"
)

// copier is a transactional service that copies its input. Its zero value is correct, and its fields inject
// bugs.
type copier struct {
	options []kgo.Opt
	outputs func(in *kgo.Record) []*kgo.Record // one copy by default
}

func copyRecord(in *kgo.Record) []*kgo.Record {
	return []*kgo.Record{{Topic: "out", Key: in.Key, Value: in.Value, Headers: in.Headers}}
}

func parseRecordNumber(r *kgo.Record) int {
	n, _ := strconv.Atoi(string(r.Value))
	return n
}

func (c copier) newService() Service {
	return Service{Run: c.runInstance, Input: "in", Outputs: []string{"out"}, Source: parseRecordNumber, Settings: txnsim.Settings{"workload.records": "40"}}
}

// runInstance consumes, transforms and produces in transactions until an error occurs.
func (c copier) runInstance(ctx context.Context, in Instance) error {
	options := []kgo.Opt{kgo.TransactionalID(in.Name), kgo.ConsumerGroup("copiers"), kgo.ConsumeTopics("in"),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ConsumeResetOffset(kgo.NoResetOffset().AtStart())}
	session, err := kgo.NewGroupTransactSession(slices.Concat(in.Options, options, c.options)...)
	if err != nil {
		return err
	}
	defer session.Close()
	if c.outputs == nil {
		c.outputs = copyRecord
	}
	for err == nil {
		var outputs []*kgo.Record
		fetches := session.PollFetches(ctx)
		fetches.EachRecord(func(r *kgo.Record) { outputs = append(outputs, c.outputs(r)...) })
		err = cmp.Or(fetches.Err(), session.Begin())
		if err == nil {
			_, err = session.End(ctx, session.ProduceSync(ctx, outputs...).FirstErr() == nil)
		}
	}
	return err
}

// requireFailureInDirectory reruns the calling test in a child process in dir, where it calls body. The child
// must fail, and its output must contain each of expected.
func requireFailureInDirectory(t *testing.T, dir string, body func(), expected ...string) {
	t.Helper()
	const marker = "KGOTEST_CHILD"
	if os.Getenv(marker) != "" {
		body()
		t.SkipNow()
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), self, "-test.run", "^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$", "-rapid.seed", "1")
	child.Dir = dir
	child.Env = append(os.Environ(), marker+"=1")
	output, err := child.CombinedOutput()
	for _, text := range append(expected, "--- FAIL") {
		if err == nil || !strings.Contains(string(output), text) {
			t.Fatalf("expected a failure with %q in its output, got %v:\n%s", text, err, output)
		}
	}
	t.Logf("%s", output)
}

func requireFailure(t *testing.T, body func(), expected ...string) {
	t.Helper()
	requireFailureInDirectory(t, t.TempDir(), body, expected...)
}
