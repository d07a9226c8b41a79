//go:build unix

package main

import (
	"fmt"
	"slices"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/model/config"
)

// row is one bug for the search to find: a built-in scenario with only the bug's cause set.
type row struct {
	name    string
	builtin string
	// protocol, if set, replaces that of the built-in scenario.
	protocol app.Protocol
	settings txnsim.Settings
	expect   []txnsim.Guarantee
	// defect names the Kafka defect that is the cause. It is empty for a bug in the application.
	defect string
	// fix removes a bug in the application.
	fix txnsim.Settings
	// isHeldOut marks a row that was not used while the search was developed.
	isHeldOut bool
}

func newDefectRow(defect, builtin string, settings txnsim.Settings, expect ...txnsim.Guarantee) row {
	return row{name: defect, builtin: builtin, settings: settings, expect: expect, defect: defect}
}

func (r row) withName(name string) row {
	r.name = name
	return r
}

const transform = "consume-transform-produce"

var rows = []row{
	newDefectRow("hw-truncation", "produce", txnsim.Settings{"kafka.fix.truncate-by-leader-epoch": "false"}, txnsim.NoLoss),
	newDefectRow("early-isr-join", "produce", txnsim.Settings{"kafka.fix.epoch-start-before-isr-join": "false"}, txnsim.NoLoss),
	newDefectRow("stale-isr-expansion", "produce", txnsim.Settings{"kafka.fix.broker-epoch-in-alter-partition": "false"}, txnsim.NoLoss),
	newDefectRow("last-replica-standing", "produce", txnsim.Settings{"kafka.version": "3.6"}, txnsim.NoLoss),
	newDefectRow("zombie-follower", "produce", txnsim.Settings{"producer.acks": "1", "kafka.fix.leader-epoch-in-fetch": "false"}, txnsim.Live),
	newDefectRow("late-end-txn", "transactions", txnsim.Settings{"kafka.version": "3.9"}, txnsim.Atomic),
	newDefectRow("late-marker", "transactions", txnsim.Settings{"kafka.version": "4.1"}, txnsim.Atomic),
	newDefectRow("hanging-transaction", "transactions", txnsim.Settings{"kafka.version": "3.5"}, txnsim.Live),
	newDefectRow("zombie-offset-commit", transform, txnsim.Settings{"kafka.fix.member-in-txn-offset-commit": "false"}, txnsim.NoDuplicates),
	newDefectRow("unstable-offset-fetch", transform, txnsim.Settings{"kafka.fix.stable-offset-fetch": "false"}, txnsim.NoDuplicates),
	newDefectRow("rejoin-revives-zombie", transform,
		txnsim.Settings{"consumer.group.protocol": "consumer", "app.group.metadata": "at-commit"}, txnsim.NoDuplicates),
	newDefectRow("stale-coordinator-rewind", transform, txnsim.Settings{"app.rewind": "committed"}, txnsim.NoDuplicates),
	newDefectRow("static-cooperative-orphan", "consume",
		txnsim.Settings{"consumer.partition.assignment.strategy": "cooperative-sticky", "consumer.group.instance.id": "instance"},
		txnsim.NoLoss, txnsim.Live),
	newDefectRow("late-heartbeat-orphan", "consume", txnsim.Settings{"consumer.group.protocol": "consumer"}, txnsim.NoLoss, txnsim.Live),

	{
		name: "outbox-cursor", builtin: "outbox", expect: []txnsim.Guarantee{txnsim.NoLoss},
		settings: txnsim.Settings{"app.relay": "cursor"}, fix: txnsim.Settings{"app.relay": "flag"},
	},
	{
		name: "sink-aborts-survivors", builtin: "checkpoint-sink", expect: []txnsim.Guarantee{txnsim.Live},
		settings: txnsim.Settings{"app.abort": "surviving"}, fix: txnsim.Settings{"app.abort": "all"},
	},
	{
		name: "xa-recovery-aborts", builtin: "two-phase-commit", expect: []txnsim.Guarantee{txnsim.Atomic},
		settings: txnsim.Settings{"app.recovery": "abort"}, fix: txnsim.Settings{"app.recovery": "log"},
	},
	{
		name: "kafka-2pc-unfenced", builtin: "kafka-2pc", expect: []txnsim.Guarantee{txnsim.Atomic},
		settings: txnsim.Settings{"app.fence": "false"}, fix: txnsim.Settings{"app.fence": "true"},
	},
	newDefectRow("first-batch-overtaken", "idempotent-consumer", nil, txnsim.Ordered).withName("dedupe-first-batch"),
	newDefectRow("lost-offset-commit", "idempotent-consumer", txnsim.Settings{"kafka.version": "4.2.1"}, txnsim.Linearizable).withName("dedupe-lost-commit"),
	{
		name: "dedupe-ttl", builtin: "consume", protocol: newExpiringDedupeProtocol(), expect: []txnsim.Guarantee{txnsim.NoDuplicates},
		fix: txnsim.Settings{"app.dedupe.ttl.ms": "0"},
	},
}

// buildScenario accepts every defect but the row's own, so that no other can end the search.
func (r row) buildScenario() txnsim.Scenario {
	scenario := txnsim.Builtin(r.builtin).With(r.settings)
	if r.protocol.Deploy != nil {
		scenario.Protocol = r.protocol
	}
	scenario.Expect = r.expect
	scenario.Fix = r.fix
	scenario.Accept = nil
	for _, defect := range config.Defects() {
		if defect.Name == r.defect {
			scenario.Fix = defect.FixSettings()
		} else {
			scenario.Accept = append(scenario.Accept, defect.Name)
		}
	}
	return scenario
}

// isCauseOf reports whether the schedule of a violated run passes once the row's bug is fixed.
func (r row) isCauseOf(failing *txnsim.Result) (bool, error) {
	simulator, err := txnsim.New(r.buildScenario().Fixed())
	if err != nil {
		return false, err
	}
	result, err := simulator.Run(failing.Schedule)
	if err != nil {
		return false, err
	}
	return result.Verdict() != txnsim.Violated, nil
}

// selectRows returns the named rows, or all rows if names is empty.
func selectRows(names []string) ([]row, error) {
	if len(names) == 0 {
		return rows, nil
	}
	var selected []row
	for _, name := range names {
		index := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
		if index < 0 {
			return nil, fmt.Errorf("unknown row %q: -list prints the names", name)
		}
		selected = append(selected, rows[index])
	}
	return selected, nil
}
