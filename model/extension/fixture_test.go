package extension_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/sim"
)

var (
	protocolV1 = txnsim.Settings{"kafka.fix.transaction-v2": "false"}
	protocolV2 = txnsim.Settings{}

	registeredCount atomic.Int32
)

// registerExtension registers e under a new name, and returns that name.
func registerExtension(e extension.Extension) string {
	e.Name = fmt.Sprint("test-", registeredCount.Add(1))
	extension.Register(e)
	return e.Name
}

// newScenario returns a built-in scenario with a small workload, e and settings.
func newScenario(name string, e extension.Extension, settings ...txnsim.Settings) txnsim.Scenario {
	base := txnsim.Settings{"kafka.extension": registerExtension(e), "workload.records": "24", "workload.producers": "1", "workload.consumers": "1"}
	return txnsim.Builtin(name).With(base.With(settings...))
}

func replaySchedule(t *testing.T, scenario txnsim.Scenario, faults ...sim.Fault) *txnsim.Report {
	t.Helper()
	simulator, err := txnsim.New(scenario)
	if err != nil {
		t.Fatal(err)
	}
	report, err := simulator.Replay(txnsim.Schedule{Seed: 1, Faults: faults})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// requirePass replays faults, all of which must fire without a violation.
func requirePass(t *testing.T, scenario txnsim.Scenario, faults ...sim.Fault) *txnsim.Result {
	t.Helper()
	report := replaySchedule(t, scenario, faults...)
	if report.Verdict != txnsim.OK {
		t.Fatalf("expected a pass, got:\n%v", report)
	}
	return report.Replayed
}

// findEntry returns the first trace entry that contains text.
func findEntry(t *testing.T, result *txnsim.Result, text string) sim.Entry {
	t.Helper()
	index := slices.IndexFunc(result.Trace.Entries, func(e sim.Entry) bool { return strings.Contains(e.Text, text) })
	if index < 0 {
		t.Fatalf("expected a trace entry with %q", text)
	}
	return result.Trace.Entries[index]
}

// recordCase counts a coverage point in Result.Reached, since hooks may not share variables.
func recordCase(host extension.Host, parts ...any) {
	host.Node.World().Reach(sim.Case(fmt.Sprint(parts...)))
}

func expectText(t *testing.T, actual any, expectedParts ...string) {
	t.Helper()
	for _, expected := range expectedParts {
		if !strings.Contains(fmt.Sprint(actual), expected) {
			t.Errorf("expected %q in:\n%v", expected, actual)
		}
	}
}
