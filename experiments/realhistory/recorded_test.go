package main

import (
	"compress/gzip"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/checker/checkertest"
	"github.com/txnsim/txnsim/checker/historyfile"
)

func loadHistory(t *testing.T, e experiment) *checker.History {
	file, err := os.Open(e.buildHistoryPath("recorded"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	f, err := historyfile.Read(text)
	if err != nil {
		t.Fatal(err)
	}
	return f.History
}

func TestRecordedVerdicts(t *testing.T) {
	for _, e := range experiments {
		h := loadHistory(t, e)
		if err := e.checkHistory(h); err != nil {
			t.Error(err)
		}
		if !slices.ContainsFunc(h.Ops, func(op checker.Op) bool { return op.Kind == checker.Send && op.End-op.Start > 5*time.Second }) {
			t.Errorf("%s: no send waited for a failover", e.name)
		}
		t.Logf("%s: %d calls, %d transactions, %d acknowledged records missing", e.name, len(h.Ops), len(h.Txns), countMissingRecords(h))
	}
}

// countMissingRecords counts the acknowledged or committed records that the final reader did not read.
func countMissingRecords(h *checker.History) int {
	unread := map[checker.Record]bool{}
	for _, op := range h.Ops {
		switch {
		case op.Kind == checker.Send && op.Outcome == checker.OK && (op.Txn == 0 || h.Txns[op.Txn-1].Outcome == checker.OK):
			unread[op.Record] = true
		case op.Kind == checker.Read && h.Clients[op.Client].Final:
			delete(unread, op.Record)
		}
	}
	return len(unread)
}

func TestEveryMissingRecordIsReported(t *testing.T) {
	for _, e := range experiments {
		h := loadHistory(t, e)
		result := checker.Check(h, checker.NoLoss)
		if got, expected := len(result.Anomalies)+result.Omitted[checker.LostWrite], countMissingRecords(h); got != expected {
			t.Errorf("%s: %d lost writes, expected %d", e.name, got, expected)
		}
	}
}

// The safe history must contain enough operations for an injected anomaly to be detected.
func TestCorruptedSafeHistoryIsViolated(t *testing.T) {
	safe := experiments[0]
	for _, kind := range []checker.Kind{checker.LostWrite, checker.Duplicate, checker.AbortedRead, checker.TornTransaction, checker.NonmonotonicSend} {
		if h := checkertest.Corrupt(loadHistory(t, safe), kind, 1); h == nil || safe.checkHistory(h) == nil {
			t.Errorf("anomaly %s could not be injected, or was not detected", kind)
		}
	}
}
