package sweep

import (
	"strings"
	"testing"

	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
)

func init() {
	for _, name := range []string{"test-first", "test-second"} {
		extension.Register(extension.Extension{
			Name:             name,
			BeginTransaction: func(p *extension.Producer) { p.SendRequest("BeginTxn") },
			Requests: map[string]extension.RequestHandler{
				"BeginTxn": func(txn *extension.Transaction, _ *extension.CustomRequest) (*extension.TxnRecord, kafka.Error) {
					return &txn.TxnRecord, kafka.None
				},
			},
		})
	}
}

func TestSweepWithUnregisteredExtensionIsRejected(t *testing.T) {
	s, err := Load(writeTestFile(t, t.TempDir(), "file.yaml", `scenario: transactions
measure: violated
x: {key: kafka.extension, values: [missing]}
schedule: [{kind: hold, on: {event: missing.event}, for: 1s}]
`))
	if err == nil {
		_, err = s.Run(t.Context(), Options{})
	}
	for _, expected := range []string{"file.yaml:3", "the extension is not registered"} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error = %v, expected one with %q", err, expected)
		}
	}
}

func TestSweepVariesTheExtension(t *testing.T) {
	s := loadSweep(t, writeTestFile(t, t.TempDir(), "file.yaml", `
scenario: transactions
settings: {workload.records: 24, workload.producers: 1, workload.interval.ms: 0}
schedule: [{kind: hold, on: {event: BeginTxn}, for: 1ms}]
runs: 2
measure: ack-latency
x: {key: kafka.extension, values: [test-first, test-second]}`))
	rows := runSweep(t, s, Options{}).Rows
	if len(rows) != 2 || rows[0].X != "test-first" || rows[0].Value <= 0 {
		t.Errorf("expected two rows with a latency, the first for test-first, got %+v", rows)
	}
}
