package history_test

import (
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// runTransaction sends r to topic t, waits for delay, and then commits or aborts.
func runTransaction(p *app.Process, r app.Record, delay time.Duration, commit bool) {
	producer := p.Producer(app.Settings{"transactional.id": "id", "transaction.timeout.ms": "5000"})
	defer producer.Close()
	_ = producer.InitTransactions()
	_ = producer.BeginTransaction()
	_, _ = producer.Send(r.To("t"))
	p.Sleep(delay)
	if !commit || producer.CommitTransaction() != nil {
		_ = producer.AbortTransaction()
	}
}

func TestCountUnfinishedRecords(t *testing.T) {
	const pastTimeout = 30 * time.Second
	retry := func(p *app.Process, r app.Record) {
		runTransaction(p, r, pastTimeout, true)
		runTransaction(p, r, 0, true)
	}
	for name, c := range map[string]struct {
		write                func(*app.Process, app.Record)
		isRequest            bool
		unfinished, rejected int
	}{
		"committed":           {write: func(p *app.Process, r app.Record) { runTransaction(p, r, 0, true) }},
		"aborted voluntarily": {write: func(p *app.Process, r app.Record) { runTransaction(p, r, 0, false) }},
		"timed out twice": {unfinished: 1, write: func(p *app.Process, r app.Record) {
			runTransaction(p, r, pastTimeout, true)
			runTransaction(p, r, pastTimeout, true)
		}},
		"timed out and resent":        {write: retry},
		"timed out and rebuilt":       {write: retry, isRequest: true},
		"rolled back in the database": {write: func(p *app.Process, r app.Record) { insertRow(p, r).Rollback() }},
		"left open in the database":   {write: func(p *app.Process, r app.Record) { insertRow(p, r) }, unfinished: 1},
		"larger than max.request.size": {rejected: 1, write: func(p *app.Process, r app.Record) {
			r.Value = strings.Repeat("x", 2<<20)
			_, _ = p.Producer(nil).Send(r)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			recorder := runProcess(t, func(p *app.Process) error {
				if c.isRequest {
					for requests := range p.Requests() {
						c.write(p, requests[0])
					}
				}
				for batch := range p.Batches("t") {
					for r := range batch {
						c.write(p, r)
					}
				}
				return nil
			})
			if got := recorder.CountUnfinishedRecords(); got != c.unfinished || recorder.RejectedSendCount != c.rejected || len(recorder.Ops)+recorder.RejectedSendCount == 0 {
				t.Errorf("%d unfinished and %d rejected in %d ops, expected %d and %d", got, recorder.RejectedSendCount, len(recorder.Ops), c.unfinished, c.rejected)
			}
		})
	}
}

func insertRow(p *app.Process, r app.Record) *app.Tx {
	tx := p.Database("db").Begin()
	tx.Insert("rows", r)
	return tx
}

// runProcess runs main for two minutes, with a workload of one record.
func runProcess(t *testing.T, main func(*app.Process) error) *history.Recorder {
	cfg, err := config.Parse(config.Settings{"workload.records": "1"})
	if err != nil {
		t.Fatal(err)
	}
	world, recorder := sim.New(1), &history.Recorder{}
	defer world.Close()
	recorder.Reset(world)
	deploy := func(d *app.Deployment) {
		d.Topics("t")
		d.Database("db", "rows")
		d.Start("writer", 1, main)
	}
	if _, err := apphost.LaunchDeployment(cluster.New(world, cfg), recorder, "test", func(d *apphost.Deployment) { deploy((*app.Deployment)(d)) }); err != nil {
		t.Fatal(err)
	}
	world.RunUntil(2 * time.Minute)
	if err := world.Failure(); err != nil {
		t.Fatal(err)
	}
	return recorder
}
