package extension_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

var (
	commitAborted    = extension.NewEvent("test.commit-aborted")
	transactionBegun = extension.NewEvent("test.transaction-begun")
)

// abortingExtension is defective: it acknowledges the commits of epoch 0, and aborts them.
var abortingExtension = extension.Extension{
	ChooseNextState: func(txn *extension.Transaction, _ extension.Request, next extension.TxnRecord) extension.TxnRecord {
		if next.State == kafka.PrepareCommit && txn.Producer.Epoch == 0 {
			commitAborted.Emit(txn, "aborts the commit of %v", txn.ID)
			next.State = kafka.PrepareAbort
		}
		return next
	},
}

func TestCounterexampleCarriesTheExtensionAndItsEvent(t *testing.T) {
	scenario := newScenario("transactions", abortingExtension, txnsim.Settings{"app.abort.one.in": "0"})
	name := scenario.Settings["kafka.extension"]
	report := replaySchedule(t, scenario, sim.Fault{Kind: sim.Pause, Target: sim.Sender, On: &sim.Trigger{Event: "test.commit-aborted"}, For: time.Second})
	if report.Counterexample == nil || report.Counterexample.Defect != nil {
		t.Fatalf("expected a violation with no defect of Kafka, got:\n%v", report)
	}
	if err := report.Counterexample.Save(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	file, err := txnsim.Load(report.Counterexample.File)
	if err != nil {
		t.Fatal(err)
	}
	replayed, err := file.Replay(file.Scenario)
	if err != nil {
		t.Fatal(err)
	}
	expectText(t, replayed, "VIOLATED", "aborts the commit of producer-1", " ! broker-", "no such anomaly without the extension "+name, "modified by the extension "+name)
	encoded, err := json.Marshal(replayed)
	if err != nil {
		t.Fatal(err)
	}
	expectText(t, string(encoded), `"kafka_extension":"`+name, `"requires_extension":true`, `"test.commit-aborted":1`)
}

func TestSearchCountsEachEventFormatAsAClass(t *testing.T) {
	countClasses := func(e extension.Extension) int {
		simulator, err := txnsim.New(newScenario("transactions", e, txnsim.Settings{"faults": "hold"}))
		if err != nil {
			t.Fatal(err)
		}
		return simulator.Explore(t.Context(), txnsim.Options{Seed: 1, Runs: 4}).Coverage().EventClasses
	}
	const formatCount = 200
	expected := countClasses(extension.Extension{}) + formatCount/2 // the two searches also differ in their faults
	actual := countClasses(extension.Extension{BeginTransaction: func(p *extension.Producer) {
		for i := range formatCount {
			transactionBegun.Emit(p, strings.Repeat("x", i)+"%d", i)
		}
	}})
	if actual < expected {
		t.Errorf("event classes = %d, expected at least %d", actual, expected)
	}
}

func TestAttributionDistinguishesKafkaFromTheExtension(t *testing.T) {
	lateEndTxn := sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "EndTxn", Nth: 2}, For: 31600 * time.Millisecond}
	settings := txnsim.Settings{"workload.records": "40", "workload.interval.ms": "0", "app.processing.ms": "250"}
	report := replaySchedule(t, newScenario("failures/late-end-txn", extension.Extension{}, settings), lateEndTxn)
	expectText(t, report, "This is Kafka's defect late-end-txn (KAFKA-17754), which the extension test-")

	// The extension turns a late marker into an abort. The switch for late-marker removes that violation,
	// but unmodified Kafka has none under this schedule.
	scenario := newScenario("transactions", extension.Extension{
		ValidateMarker: func(p *extension.Partition, m *kafka.TxnMarker, err kafka.Error) kafka.Error {
			isDuringNextTxn := p.LastBatch != nil && p.LastBatch.Origin.Ordinal > m.Ordinal
			if isDuringNextTxn && err == kafka.None {
				m.Result = kafka.Abort
			}
			return err
		},
	}, protocolV1, lateMarkerSettings)
	c := replaySchedule(t, scenario, lateMarker).Counterexample
	if c == nil || c.Defect != nil || !c.RequiresExtension {
		t.Errorf("expected a violation that requires the extension, got:\n%v", c)
	}
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFileWithUnregisteredExtensionIsRejected(t *testing.T) {
	const schedule = "schedule: [{kind: hold, on: {event: missing.event}, for: 1s}]\n"
	file, err := txnsim.Load(writeFile(t, "format: 2\nprotocol: transactions\nsettings:\n  kafka.extension: missing\n"+schedule))
	if err != nil {
		t.Fatal(err)
	}
	_, err = file.Replay(file.Scenario)
	expectText(t, err, `file.yaml:4: kafka.extension: bad value "missing": the extension is not registered`, "extension.Register")
}

func TestRegisterRejectsInvalidExtensions(t *testing.T) {
	handler := newBeginTxnExtension().Requests["BeginTxn"]
	for expected, e := range map[string]extension.Extension{
		`Name "Upper Case" must match`:  {Name: "Upper Case"},
		`Name "none" is already in use`: {Name: "none"},
		"is already in use":             {Name: registerExtension(extension.Extension{})},
		`Requests["EndTxn"]`:            {Name: "shadow", Requests: map[string]extension.RequestHandler{"EndTxn": handler}},
		`Requests["Nil"]`:               {Name: "nil", Requests: map[string]extension.RequestHandler{"Nil": nil}},
	} {
		t.Run(expected, func(t *testing.T) {
			defer func() { expectText(t, recover(), expected) }()
			extension.Register(e)
		})
	}
}
