package server

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

const partitionCount = 3

// fastFailoverSettings configures three replicas and a 300 ms broker session timeout.
var fastFailoverSettings = config.Settings{
	"broker.default.replication.factor":       "3",
	"broker.min.insync.replicas":              "2",
	"broker.broker.session.timeout.ms":        "300",
	"broker.broker.heartbeat.interval.ms":     "50",
	"broker.replica.fetch.backoff.ms":         "50",
	"broker.group.initial.rebalance.delay.ms": "0",
	"broker.group.min.session.timeout.ms":     "1000",
}

// newCluster starts a cluster with the topics in and out.
func newCluster(t testing.TB, settings config.Settings) *cluster.Cluster {
	t.Helper()
	cfg, err := config.Parse(fastFailoverSettings.With(settings))
	requireNoError(t, err)
	c := cluster.New(sim.New(1), cfg)
	requireNoError(t, c.CreateTopic("in", partitionCount))
	requireNoError(t, c.CreateTopic("out", partitionCount))
	c.Start()
	return c
}

type fixture struct {
	*Server
	log strings.Builder
}

// startServer runs a server until the test ends. With no listeners it uses loopback.
func startServer(t testing.TB, listeners []net.Listener, settings config.Settings, faults ...sim.Fault) *fixture {
	t.Helper()
	c, f := newCluster(t, settings), &fixture{}
	var err error
	if listeners == nil {
		listeners, err = Listen(":0", len(c.Brokers))
		requireNoError(t, err)
	}
	f.Server, err = New(c, Options{Listeners: listeners, Faults: faults, Log: func(e sim.Entry) {
		f.log.WriteString(sim.FormatDuration(e.At) + " " + e.Node + " " + e.Text + "\n")
	}})
	requireNoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- f.Run(ctx) }()
	t.Cleanup(func() {
		f.Do(func() {
			for i, firing := range f.world.Firings() {
				if !firing.Fired {
					t.Errorf("fault %d did not fire: %+v", i+1, firing)
				}
			}
		})
		stop()
		if err := <-done; err != nil || t.Failed() {
			t.Errorf("Server.Run error = %v; server log:\n%s", err, &f.log)
		}
	})
	return f
}

func (f *fixture) readLog() (text string) {
	f.Do(func() { text = f.log.String() })
	return text
}

func (f *fixture) newKgoClient(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(f.Bootstrap()...))...)
	requireNoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
