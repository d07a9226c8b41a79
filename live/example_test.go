package live_test

import (
	"errors"
	"iter"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/live"
)

// client holds the in-memory state of one incarnation of a process.
type client struct {
	producer        *app.Producer
	consumer        *app.Consumer
	isInTransaction bool
}

// command is a client call. An error restarts the process.
type command func(*client) error

func (c *client) beginTransaction() error {
	if c.isInTransaction {
		return nil
	}
	c.isInTransaction = true
	return c.producer.BeginTransaction()
}

func (c *client) sendRecord(key string) error {
	if err := c.beginTransaction(); err != nil {
		return err
	}
	_, err := c.producer.Send(app.Record{Topic: "events", Key: key})
	return err
}

func (c *client) commitTransaction() error { return c.endTransaction(c.producer.CommitTransaction) }

func (c *client) abortTransaction() error { return c.endTransaction(c.producer.AbortTransaction) }

func (c *client) endTransaction(end func() error) error {
	if !c.isInTransaction {
		return nil
	}
	c.isInTransaction = false
	return end()
}

func (c *client) pollRecords() error {
	_, err := c.consumer.Poll(100 * time.Millisecond)
	return err
}

func (c *client) commitOffsets() error { return c.consumer.CommitSync() }

func runClient(p *app.Process, commands iter.Seq[command]) error {
	c := &client{
		producer: p.Producer(app.Settings{"transactional.id": p.Name}),
		consumer: p.Consumer(app.Settings{"group.id": p.Name, "enable.auto.commit": "false"}),
	}
	if err := errors.Join(c.producer.InitTransactions(), c.consumer.AssignTopics("events")); err != nil {
		return err
	}
	for execute := range commands {
		if err := execute(c); err != nil {
			return err
		}
	}
	return c.commitTransaction()
}

func newScenario() txnsim.Scenario {
	scenario := txnsim.Builtin("transactions") // for its safe settings
	scenario.Protocol = app.Protocol{Name: "state-machine", Deploy: func(d *app.Deployment) { d.Topics("events") }}
	scenario.Expect = []txnsim.Guarantee{txnsim.Atomic, txnsim.NoLoss, txnsim.NoDuplicates}
	return scenario
}

func runStateMachine(t *rapid.T, scenario txnsim.Scenario) *txnsim.Result {
	return live.Run(t, scenario, func(s *live.Simulation) {
		process := live.Start(s, "client", runClient)
		t.Repeat(map[string]func(*rapid.T){
			"begin": func(*rapid.T) { process.Send((*client).beginTransaction) },
			"send": func(t *rapid.T) {
				key := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")
				process.Send(func(c *client) error { return c.sendRecord(key) })
			},
			"commit":         func(*rapid.T) { process.Send((*client).commitTransaction) },
			"abort":          func(*rapid.T) { process.Send((*client).abortTransaction) },
			"poll":           func(*rapid.T) { process.Send((*client).pollRecords) },
			"commit offsets": func(*rapid.T) { process.Send((*client).commitOffsets) },
			"inject":         func(t *rapid.T) { s.Inject(s.Faults().Draw(t, "fault")) },
			"heal":           func(*rapid.T) { s.Heal() },
			"advance":        func(t *rapid.T) { s.Advance(s.Durations().Draw(t, "duration")) },
		})
	})
}

func TestTransactionsAsStateMachine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { runStateMachine(t, newScenario()) })
}
