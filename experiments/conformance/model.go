package conformance

import (
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/wire"
	"github.com/txnsim/txnsim/sim"
)

// A Model is the simulated cluster as a [Cluster], on a virtual clock. It starts no goroutines, so
// it has no Close method.
type Model struct {
	*cluster.Cluster
	adapter *wire.Adapter
	client  *sim.Node
	idle    [Brokers + 1][]*modelConn
}

type modelConn struct {
	*wire.Conn
	closed bool
}

var modelStartTime = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// BuildConfig returns the model's counterpart of the target's release and settings.
func (t Target) BuildConfig() (*config.Config, error) {
	settings := config.Settings{"kafka.version": t.Release, "cluster.brokers": strconv.Itoa(Brokers)}
	for key, value := range t.BuildSettings() {
		settings["broker."+key] = value
	}
	// The model has one min.insync.replicas, the effective one. A cluster formatted with eligible
	// leader replicas takes it from the controller (ActivationRecordsGenerator.recordsForEmptyLog).
	cfg, err := config.Parse(settings)
	if err != nil || !cfg.Features.Has(config.EligibleLeaderReplicas) {
		return cfg, err
	}
	delete(settings, "broker."+minISRKey)
	if value, isSet := t.BuildControllerSettings()[minISRKey]; isSet {
		settings["broker."+minISRKey] = value
	}
	return config.Parse(settings)
}

// NewModel starts a cluster and creates its internal topics, as for real Kafka. seed determines
// latencies, timer phases and replica placement.
func NewModel(cfg *config.Config, seed uint64) *Model {
	m := &Model{Cluster: cluster.New(sim.New(seed), cfg)}
	m.adapter = wire.NewAdapter(m.Cluster, make([]wire.Address, Brokers), modelStartTime)
	m.Cluster.Start()
	m.client = wire.AddClient(m.World, "runner", nil)
	for _, kind := range []int8{groupKey, transactionKey} {
		m.Send(1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: kind})
	}
	m.Sleep(propagationDelay)
	return m
}

// Send implements [Cluster]. The request and the response are both encoded and decoded.
func (m *Model) Send(broker int32, req kmsg.Request) Reply {
	var resp kmsg.Response
	conn, received := m.connectToBroker(broker), kmsg.RequestForKey(req.Key())
	received.SetVersion(req.GetVersion())
	err := received.ReadFrom(req.AppendTo(nil))
	if err == nil {
		err = conn.Send(received, func(sent kmsg.Response) {
			resp = req.ResponseKind()
			err = resp.ReadFrom(sent.AppendTo(nil))
			m.idle[broker] = append(m.idle[broker], conn)
		})
	}
	return func(timeout time.Duration) (kmsg.Response, error) {
		switch {
		case !m.runUntil(timeout, func() bool { return resp != nil || err != nil || conn.closed }):
			return nil, ErrPending
		case resp == nil && err == nil:
			return nil, wire.ErrClosed
		default:
			return resp, err
		}
	}
}

func (m *Model) connectToBroker(broker int32) *modelConn {
	if n := len(m.idle[broker]); n > 0 {
		conn := m.idle[broker][n-1]
		m.idle[broker] = m.idle[broker][:n-1]
		return conn
	}
	conn := &modelConn{}
	conn.Conn = m.adapter.Dial(m.client, kafka.BrokerID(broker), func() { conn.closed = true })
	conn.ClientID = "conformance"
	return conn
}

func (m *Model) runUntil(timeout time.Duration, done func() bool) bool {
	for deadline := m.World.Deadline(timeout); !done(); m.World.RunUntil(min(m.World.NextEventTime(), deadline)) {
		if m.World.Now() >= deadline || m.World.Failure() != nil {
			return false
		}
	}
	return true
}

// Now implements [Cluster].
func (m *Model) Now() time.Time { return modelStartTime.Add(m.World.Now()) }

// Sleep implements [Cluster].
func (m *Model) Sleep(d time.Duration) { m.World.RunUntil(m.World.Deadline(d)) }

// Stop implements [Cluster].
func (m *Model) Stop(broker int32) error {
	node := m.Brokers[broker-1]
	node.Shutdown(func() {})
	if !m.runUntil(waitTimeout, func() bool { return !node.Up() }) {
		return fmt.Errorf("broker %d did not shut down within %v", broker, waitTimeout)
	}
	m.idle[broker] = nil
	return nil
}

// Kill implements [Cluster].
func (m *Model) Kill(broker int32) error {
	m.Brokers[broker-1].Exit()
	m.idle[broker] = nil
	return nil
}

// Start implements [Cluster].
func (m *Model) Start(broker int32) error {
	m.Brokers[broker-1].Start()
	return nil
}
