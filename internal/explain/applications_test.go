package explain_test

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

// The applications in this file each have one bug, and share no code with the built-in protocols.

// newScenario returns a scenario with safe Kafka settings, overridden by settings.
func newScenario(settings app.Settings, deploy func(*app.Deployment)) txnsim.Scenario {
	scenario := txnsim.Builtin("consume")
	scenario.Expect = []txnsim.Guarantee{txnsim.NoLoss, txnsim.NoDuplicates, txnsim.Atomic, txnsim.Live}
	scenario.Protocol = app.Protocol{Name: "custom", Deploy: deploy}
	return scenario.With(app.Settings{"workload.records": "20"}).With(settings)
}

// produceWorkload returns a process that sends the workload to topic.
func produceWorkload(topic string) func(*app.Process) error {
	return func(p *app.Process) error {
		producer := p.CarefulProducer(nil)
		defer producer.Close()
		for batch := range p.Batches(topic) {
			for record := range batch {
				if _, err := producer.Send(record); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// consumeTopic calls handle for each polled record of topic, and commits after each poll.
func consumeTopic(p *app.Process, topic string, handle func(app.Record) error) error {
	consumer := p.Consumer(app.Settings{"group.id": topic + "-readers"})
	defer consumer.Close()
	if err := consumer.Subscribe(topic); err != nil {
		return err
	}
	for p.Running() {
		records, err := consumer.Poll(time.Second)
		if err != nil {
			return err
		}
		for _, record := range records {
			if err := handle(record); err != nil {
				return err
			}
		}
		if len(records) == 0 {
			continue
		}
		if err := consumer.CommitSync(); err != nil {
			return err
		}
	}
	return nil
}

// newEarlyDedupeScenario commits the deduplication key before the effect, in a separate transaction.
func newEarlyDedupeScenario() txnsim.Scenario {
	return newScenario(nil, func(d *app.Deployment) {
		d.Topics("signups")
		d.Database("crm")
		d.Start("web", 1, produceWorkload("signups"))
		d.Start("mailer", 1, func(p *app.Process) error {
			db := p.Database("crm")
			return consumeTopic(p, "signups", func(signup app.Record) error {
				isNew := false
				err := db.Transact(func(tx *app.Tx) { isNew = tx.Create("seen/"+signup.Value, "yes") })
				if err == nil && isNew {
					p.Process(signup)
				}
				return err
			})
		})
	})
}

// newUnflushedForwardScenario commits input offsets without waiting for the outputs.
func newUnflushedForwardScenario() txnsim.Scenario {
	scenario := newScenario(nil, func(d *app.Deployment) {
		d.Topics("clicks", "enriched")
		d.Start("web", 1, produceWorkload("clicks"))
		d.Start("enricher", 1, func(p *app.Process) error {
			producer := p.CarefulProducer(app.Settings{"linger.ms": "200"})
			defer producer.Close()
			return consumeTopic(p, "clicks", func(click app.Record) error {
				_, err := producer.Send(click.To("enriched"))
				return err
			})
		})
	})
	scenario.Expect = []txnsim.Guarantee{txnsim.NoLoss}
	return scenario
}

// newNonIdempotentRetryScenario repeats a database transaction whose outcome is unknown.
func newNonIdempotentRetryScenario() txnsim.Scenario {
	return newScenario(app.Settings{"faults": "hold"}, func(d *app.Deployment) {
		d.Database("bank", "ledger")
		d.StartStateful("teller", 1, func(p *app.Process) error {
			db := p.Database("bank")
			for payments := range p.Requests() {
				for db.Transact(func(tx *app.Tx) { tx.Insert("ledger", payments...) }) != nil {
					p.Sleep(time.Second)
				}
			}
			return nil
		})
	})
}

// newLostUpdateScenario reads and writes a counter in separate transactions.
func newLostUpdateScenario() txnsim.Scenario {
	return newScenario(app.Settings{"faults": "pause"}, func(d *app.Deployment) {
		d.Database("stats")
		var incrementCount, storedCount int
		d.StartStateful("counter", 2, func(p *app.Process) error {
			db := p.Database("stats")
			for range 4 {
				p.Sleep(time.Second + time.Duration(p.Index)*100*time.Millisecond)
				count := 0
				if db.Transact(func(tx *app.Tx) { count, _ = strconv.Atoi(tx.Get("visits")) }) != nil {
					continue
				}
				if db.Transact(func(tx *app.Tx) { tx.Put("visits", strconv.Itoa(count+1)) }) == nil {
					incrementCount++
					storedCount = count + 1
				}
			}
			return nil
		})
		d.Invariant("every increment counts", func() error {
			if storedCount >= incrementCount {
				return nil
			}
			return app.WithRows(fmt.Errorf("visits=%d, expected %d", storedCount, incrementCount), "visits")
		})
	})
}

// newIgnoredErrorScenario ignores a failed insert, and commits the input's offset.
func newIgnoredErrorScenario() txnsim.Scenario {
	scenario := newScenario(app.Settings{"faults": "partition"}, func(d *app.Deployment) {
		d.Topics("readings")
		d.Database("warehouse", "samples")
		d.Start("sensor", 1, produceWorkload("readings"))
		d.Start("loader", 1, func(p *app.Process) error {
			db := p.Database("warehouse")
			return consumeTopic(p, "readings", func(reading app.Record) error {
				_ = db.Transact(func(tx *app.Tx) { tx.Insert("samples", reading) })
				return nil
			})
		})
	})
	scenario.Expect = []txnsim.Guarantee{txnsim.NoLoss}
	return scenario
}

// notification is the request that a dispatcher sends to a gateway.
type notification struct{ record app.Record }

func (*notification) Name() string { return "Notify" }

// newRetriedCallScenario repeats a request to another process that is not idempotent.
func newRetriedCallScenario() txnsim.Scenario {
	return newScenario(app.Settings{"faults": "reset"}, func(d *app.Deployment) {
		d.StartStateful("gateway", 1, func(p *app.Process) error {
			for p.Running() {
				message, respond := p.Receive(time.Second)
				if message != nil {
					p.Process(message.(*notification).record)
					respond()
				}
			}
			return nil
		})
		d.Topics("alerts")
		d.Start("monitor", 1, produceWorkload("alerts"))
		d.Start("dispatcher", 1, func(p *app.Process) error {
			return consumeTopic(p, "alerts", func(alert app.Record) error {
				for p.Ask("gateway-1", &notification{alert}) != nil {
					p.Sleep(time.Second)
				}
				return nil
			})
		})
	})
}

// newTailerScenario reads a table from the highest id seen, although a lower id can still commit.
func newTailerScenario() txnsim.Scenario {
	return newScenario(app.Settings{"faults": "pause"}, func(d *app.Deployment) {
		d.Database("hr", "changes")
		d.MustProcess("tailer", "changes")
		d.StartStateful("clerk", 2, func(p *app.Process) error {
			db := p.Database("hr")
			for changes := range p.Requests() {
				if err := db.Transact(func(tx *app.Tx) { tx.Insert("changes", changes...) }); err != nil {
					return err
				}
			}
			return nil
		})
		d.StartStateful("tailer", 1, func(p *app.Process) error {
			db := p.Database("hr")
			var lastID int64
			for p.Running() {
				changes, _ := db.After("changes", lastID)
				for _, change := range changes {
					p.Process(change)
					lastID = change.Offset
				}
				p.Idle(200 * time.Millisecond)
			}
			return nil
		})
	})
}

// newPresumedAbortScenario logs each commit decision, and ignores that log in recovery.
func newPresumedAbortScenario() txnsim.Scenario {
	return newScenario(app.Settings{"faults": "crash"}, func(d *app.Deployment) {
		d.Database("airline", "seats")
		d.Database("hotel", "rooms")
		d.Database("agency")
		d.AllOrNothing("seats", "rooms")
		d.StartStateful("agent", 1, func(p *app.Process) error {
			airline, hotel, agency := p.Database("airline"), p.Database("hotel"), p.Database("agency")
			if err := errors.Join(rollBackPrepared(airline), rollBackPrepared(hotel)); err != nil {
				return err
			}
			for trips := range p.Requests() {
				name := "trip-" + trips[0].Value
				seats, rooms := airline.Begin(), hotel.Begin()
				seats.Insert("seats", trips...)
				rooms.Insert("rooms", trips...)
				if err := errors.Join(seats.Prepare(name), rooms.Prepare(name)); err != nil {
					return err
				}
				if err := agency.Transact(func(tx *app.Tx) { tx.Put("verdict/"+name, "go") }); err != nil {
					return err
				}
				if err := errors.Join(airline.CommitPrepared(name), hotel.CommitPrepared(name)); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func rollBackPrepared(db *app.DB) error {
	names, err := db.Prepared()
	for _, name := range names {
		err = errors.Join(err, db.RollbackPrepared(name))
	}
	return err
}

// newLeaderAckScenario produces with acks=1.
func newLeaderAckScenario() txnsim.Scenario {
	scenario := newScenario(app.Settings{"producer.acks": "1", "producer.enable.idempotence": "false", "faults": "crash"}, func(d *app.Deployment) {
		d.Topics("metrics")
		d.Start("agent", 1, produceWorkload("metrics"))
	})
	scenario.Expect = []txnsim.Guarantee{txnsim.NoLoss}
	return scenario
}

// newCommitRetryScenario retries a failed offset commit after later ones have succeeded.
func newCommitRetryScenario() txnsim.Scenario {
	return newScenario(app.Settings{"faults": "partition"}, func(d *app.Deployment) {
		d.Topics("jobs")
		var lastCommitted, maxCommitted int64
		d.StartStateful("worker", 1, func(p *app.Process) error {
			partition := app.TopicPartition{Topic: "jobs"}
			consumer := p.Consumer(app.Settings{"group.id": "workers", "default.api.timeout.ms": "2000"})
			if err := consumer.Assign(partition); err != nil {
				return err
			}
			var failedOffsets []int64
			commitOffset := func(offset int64) {
				if consumer.CommitSync(app.Offset{TopicPartition: partition, Offset: offset}) != nil {
					failedOffsets = append(failedOffsets, offset)
					return
				}
				lastCommitted = offset
				maxCommitted = max(maxCommitted, offset)
			}
			for offset := range int64(5) {
				if _, err := consumer.Poll(time.Second); err != nil {
					return err
				}
				p.Sleep(time.Second)
				commitOffset(offset + 1)
			}
			for _, offset := range failedOffsets {
				commitOffset(offset)
			}
			return nil
		})
		d.Invariant("offsets only advance", func() error {
			if lastCommitted == maxCommitted {
				return nil
			}
			return fmt.Errorf("committed offset=%d, expected %d", lastCommitted, maxCommitted)
		})
	})
}

// newZombieWriterScenario writes a row without a fencing token. Its invariant names the rows with rowKeys.
func newZombieWriterScenario(rowKeys ...string) txnsim.Scenario {
	return newScenario(app.Settings{"faults": "twin"}, func(d *app.Deployment) {
		d.Database("store")
		var startCount, lastWriter, maxWriter int
		d.StartStateful("job", 1, func(p *app.Process) error {
			startCount++
			token := startCount
			db := p.Database("store")
			p.Sleep(time.Second)
			err := db.Transact(func(tx *app.Tx) { tx.Put("owner", strconv.Itoa(token)) })
			if err == nil {
				lastWriter = token
				maxWriter = max(maxWriter, token)
			}
			return err
		})
		d.Invariant("the newest instance owns the row", func() error {
			if lastWriter == maxWriter {
				return nil
			}
			return app.WithRows(fmt.Errorf("owner=%d, expected %d", lastWriter, maxWriter), rowKeys...)
		})
	})
}

// newSharedIDScenario runs two overlapping jobs with one transactional.id.
func newSharedIDScenario() txnsim.Scenario {
	const jobCount = 2
	return newScenario(app.Settings{"faults": "none"}, func(d *app.Deployment) {
		d.Topics("reports")
		commitCount := 0
		d.StartStateful("job", jobCount, func(p *app.Process) error {
			p.Sleep(time.Duration(p.Index) * 3 * time.Second)
			producer := p.Producer(app.Settings{"transactional.id": "shared"})
			err := errors.Join(producer.InitTransactions(), producer.BeginTransaction())
			_, sendErr := producer.Send(app.Record{Topic: "reports", Value: p.Name})
			p.Sleep(6 * time.Second)
			if errors.Join(err, sendErr, producer.CommitTransaction()) == nil {
				commitCount++
			}
			return nil
		})
		d.Invariant("every job publishes", func() error {
			if commitCount == jobCount {
				return nil
			}
			return fmt.Errorf("%d transactions committed, expected %d", commitCount, jobCount)
		})
	})
}

// newLoggingScenario logs each polled record with format, and never processes it.
func newLoggingScenario(format string) txnsim.Scenario {
	return newScenario(app.Settings{"faults": "none"}, func(d *app.Deployment) {
		d.Topics("orders")
		d.Start("shop", 1, produceWorkload("orders"))
		d.Start("billing", 1, func(p *app.Process) error {
			return consumeTopic(p, "orders", func(order app.Record) error {
				p.Logf(format, order)
				return nil
			})
		})
	})
}
