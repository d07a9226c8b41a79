package main

import (
	"context"
	"strconv"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

// The workload sizes, shared by txnsim and its peers.
const (
	brokerCount           = 3
	partitionCount        = 3
	keyCount              = 12
	clientCount           = 2 // transactional producers, or members of the group
	recordsPerTransaction = 4
)

// A workload has two equivalent implementations: one for txnsim and one for kgo.
type workload struct {
	name        string // also the name of the corresponding built-in scenario
	description string
	records     int
	topics      []string // each contains every record after a run
	deploy      func(*app.Deployment)
	kgo         func(context.Context, kgoRun) (transactions int, err error)
}

var (
	transactions = workload{
		name: "transactions", description: "2 producers, 3 partitions, 200 transactions of 4 records",
		records: 800, topics: []string{"output"}, deploy: deployTransactions, kgo: runKgoTransactions,
	}
	transform = workload{
		name: "consume-transform-produce", description: "2 members, 400 records, 4 to a transaction",
		records: 400, topics: []string{"input", "output"}, deploy: deployTransform, kgo: runKgoTransform,
	}
)

// newBuiltinScenario returns the built-in scenario at the workload's size.
func (w workload) newBuiltinScenario() txnsim.Scenario {
	return txnsim.Builtin(w.name).With(txnsim.Settings{
		"faults": "none", "cluster.brokers": strconv.Itoa(brokerCount), "workload.partitions": strconv.Itoa(partitionCount),
		"workload.records": strconv.Itoa(w.records), "workload.records.per.transaction": strconv.Itoa(recordsPerTransaction),
		"workload.keys": strconv.Itoa(keyCount), "workload.producers": strconv.Itoa(clientCount), "workload.consumers": strconv.Itoa(clientCount),
	})
}

// newMinimalScenario keeps the built-in scenario's cluster and guarantees, and deploys only the work that the
// peer does.
func (w workload) newMinimalScenario() txnsim.Scenario {
	s := w.newBuiltinScenario().With(txnsim.Settings{"workload.interval.ms": "0", "consumer.max.poll.records": strconv.Itoa(recordsPerTransaction)})
	s.Protocol = app.Protocol{Name: w.name, Params: s.Protocol.Params, Deploy: func(d *app.Deployment) {
		d.Topics(w.topics...)
		w.deploy(d)
	}}
	return s
}
