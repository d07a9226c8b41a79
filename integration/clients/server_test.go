package clients

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/wire/server"
	"github.com/txnsim/txnsim/sim"
)

const partitionCount = 3

// shortTimeouts configures a replicated cluster that detects a crash in under a second.
var shortTimeouts = config.Settings{
	"broker.default.replication.factor":            "3",
	"broker.min.insync.replicas":                   "2",
	"broker.broker.session.timeout.ms":             "300",
	"broker.broker.heartbeat.interval.ms":          "50",
	"broker.replica.fetch.backoff.ms":              "50",
	"broker.group.initial.rebalance.delay.ms":      "0",
	"broker.group.min.session.timeout.ms":          "1000",
	"broker.group.consumer.heartbeat.interval.ms":  "100",
	"broker.group.consumer.session.timeout.ms":     "3000",
	"broker.group.consumer.assignment.interval.ms": "0",
}

// startServer serves a cluster with the topics "in" and "out" on loopback until the
// test ends. The returned world may be accessed only inside Server.Do.
func startServer(t *testing.T, kafkaVersion string, faults ...sim.Fault) (*server.Server, *sim.World) {
	t.Helper()
	cfg, err := config.Parse(shortTimeouts.With(config.Settings{"kafka.version": kafkaVersion}))
	requireNoError(t, err)
	c := cluster.New(sim.New(1), cfg)
	requireNoError(t, c.CreateTopic("in", partitionCount))
	requireNoError(t, c.CreateTopic("out", partitionCount))
	c.Start()

	listeners, err := server.Listen("127.0.0.1:0", len(c.Brokers))
	requireNoError(t, err)
	var log strings.Builder
	s, err := server.New(c, server.Options{Listeners: listeners, Faults: faults, Log: func(e sim.Entry) {
		fmt.Fprintln(&log, e.At, e.Node, e.Text)
	}})
	requireNoError(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	t.Cleanup(func() {
		cancel()
		err := <-done
		if err != nil || t.Failed() {
			t.Errorf("Server.Run returned %v; server log:\n%s", err, &log)
		}
	})
	return s, c.World
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
