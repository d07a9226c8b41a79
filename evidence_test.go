package txnsim_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

func TestSendOutsideATransactionIsUndecidedForJava(t *testing.T) {
	sendBeforeBegin := func(p *app.Process) error {
		producer := p.Producer(app.Settings{"transactional.id": p.Name})
		defer producer.Close()
		if err := producer.InitTransactions(); err != nil {
			return err
		}
		record := app.Record{Topic: "events", Value: "a"}
		if _, err := producer.Send(record); err == nil {
			return errors.New("a send outside a transaction succeeded")
		}
		if err := producer.BeginTransaction(); err != nil {
			return err
		}
		if _, err := producer.Send(record); err != nil {
			return err
		}
		return producer.CommitTransaction()
	}
	for client, expected := range map[string]txnsim.Verdict{"java": txnsim.Unknown, "librdkafka": txnsim.OK} {
		scenario := loadBuiltin("transactions", "faults=none kafka.client="+client)
		scenario.Protocol = app.Protocol{Name: "send-before-begin", Deploy: func(d *app.Deployment) {
			d.Topics("events")
			d.Start("producer", 1, sendBeforeBegin)
		}}
		report := newSimulator(t, scenario).Explore(t.Context(), txnsim.Options{Runs: 1})
		hasCause := strings.Contains(report.String(), "Send outside a transaction")
		if report.Verdict != expected || hasCause != (expected == txnsim.Unknown) {
			t.Errorf("kafka.client=%s: expected the verdict %s, got %v", client, expected, report)
		}
	}
}
