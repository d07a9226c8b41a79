package main

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

// This file implements the workloads for txnsim. franz.go implements them with kgo.

// deployTransactions starts the transactional producers of the transactions workload.
func deployTransactions(d *app.Deployment) {
	d.Start("producer", clientCount, func(p *app.Process) error {
		producer := p.Producer(app.Settings{"transactional.id": p.Name})
		defer producer.Close()
		err := producer.InitTransactions()
		for batch := range p.Batches("output") {
			if err == nil {
				err = runTransaction(producer, batch, func() error { return nil })
			}
		}
		return err
	})
}

// deployTransform starts one producer, and the group members that copy its records in transactions.
func deployTransform(d *app.Deployment) {
	d.Start("producer", 1, func(p *app.Process) error {
		producer := p.Producer(nil)
		defer producer.Close()
		for batch := range p.Batches("input") {
			if err := sendRecords(producer, batch); err != nil {
				return err
			}
		}
		return nil
	})
	d.Start("member", clientCount, func(p *app.Process) error {
		producer := p.Producer(app.Settings{"transactional.id": p.Name})
		consumer := p.Consumer(app.Settings{"group.id": "members"})
		defer producer.Close()
		defer consumer.Close()
		err := producer.InitTransactions()
		if err == nil {
			err = consumer.Subscribe("input")
		}
		for err == nil && p.Running() {
			var records []app.Record
			records, err = consumer.Poll(time.Second)
			if len(records) == 0 {
				continue
			}
			offsets := app.OffsetsAfter(records...)
			for i := range records {
				records[i] = records[i].To("output")
			}
			err = runTransaction(producer, slices.Values(records), func() error { return producer.SendOffsetsToTransaction(offsets, consumer.GroupMetadata()) })
		}
		return err
	})
}

func sendRecords(producer *app.Producer, records iter.Seq[app.Record]) error {
	for record := range records {
		if _, err := producer.Send(record); err != nil {
			return err
		}
	}
	return nil
}

// runTransaction sends records in one transaction, and calls beforeCommit inside it.
func runTransaction(producer *app.Producer, records iter.Seq[app.Record], beforeCommit func() error) error {
	if err := producer.BeginTransaction(); err != nil {
		return err
	}
	if err := sendRecords(producer, records); err != nil {
		return err
	}
	if err := beforeCommit(); err != nil {
		return err
	}
	return producer.CommitTransaction()
}

// A campaign resumes at its next run index, so that no run is timed twice.
type campaign struct {
	*txnsim.Simulator
	seed  uint64
	runs  int
	total txnsim.Stats
}

func (b benchmark) newCampaign(scenario txnsim.Scenario) (*campaign, error) {
	s, err := txnsim.New(scenario)
	return &campaign{Simulator: s, seed: b.seed}, err
}

// runSearch executes the campaign's next runs, and returns an error unless all of them pass.
func (c *campaign) runSearch(ctx context.Context, runs, workers int) (txnsim.Stats, error) {
	report := c.Explore(ctx, txnsim.Options{Seed: c.seed, First: c.runs, Runs: c.runs + runs, Workers: workers})
	if report.Verdict != txnsim.OK || report.Runs != runs {
		return txnsim.Stats{}, fmt.Errorf("expected %d passing runs, got:\n%v", runs, report)
	}
	c.addStats(runs, report.Stats)
	return report.Stats, nil
}

func (c *campaign) addStats(runs int, s txnsim.Stats) {
	c.runs += runs
	c.total.Add(s)
}

// runsPerBatch is large enough to amortise the start-up cost of a search.
const runsPerBatch = 200

// runBatch is a stepFunc that executes runsPerBatch runs and counts their committed transactions.
func (c *campaign) runBatch(ctx context.Context) (int, error) {
	stats, err := c.runSearch(ctx, runsPerBatch, 1)
	return int(stats.CommittedTransactions), err
}

// computeMeanPerRun divides total by the number of completed runs.
func (c *campaign) computeMeanPerRun(total int64) float64 { return float64(total) / float64(c.runs) }
