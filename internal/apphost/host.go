// Package apphost runs the simulated application processes of a cluster: it starts and restarts
// them, injects the faults that add or remove instances, and reports when they are idle.
//
// Package app is the public API over this state. app.Deployment and app.Process
// are defined as this package's types, so a pointer converts in both directions.
package apphost

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/database"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// Host holds the application-side state of one run.
type Host struct {
	World     *sim.World
	Cluster   *cluster.Cluster
	Recorder  *history.Recorder
	Databases []*database.Server
	// RecordCreationTimes has the creation time of workload record n at index n-1.
	RecordCreationTimes []time.Duration
	// Measurements are in order of time.
	Measurements []Measurement
	// ClientSettings are those of every client created so far, in no particular order.
	ClientSettings []ClientSetting
	// Timeouts are the distinct timeouts of the cluster and of the clients created so far.
	Timeouts []time.Duration
	// ClaimCount is the number of calls of ClaimRecords.
	ClaimCount int
	// WorkloadEndTime is when workload.records first affected a process, or sim.Never.
	WorkloadEndTime time.Duration

	deployment Deployment
	// recordLimit is workload.records. The run so far would be the same with any value from requiredRecordCount to it.
	recordLimit, requiredRecordCount int

	instances       []*instance
	invariants      []invariant
	deployError     error
	maxTimeout      time.Duration
	maxIdleInterval time.Duration
}

// Deployment is the state of an app.Deployment.
type Deployment struct {
	// Workload holds the workload.* settings.
	Workload config.Workload
	// Consumer holds the scenario's consumer.* settings.
	Consumer config.Consumer

	host *Host
}

// Host returns the host that the deployment configures.
func (d *Deployment) Host() *Host { return d.host }

// Measurement is a value that a process or a database recorded during a run.
type Measurement struct {
	Name  string // ends in its unit, as in "blocked.seconds", unless it is a count
	Node  string
	At    time.Duration
	Value float64
}

type invariant struct {
	name  string
	check func() error
}

// LaunchDeployment calls deploy, and then starts the cluster, the databases and the processes.
func LaunchDeployment(c *cluster.Cluster, j *history.Recorder, protocolName string, deploy func(*Deployment)) (*Host, error) {
	h := &Host{World: c.World, Cluster: c, Recorder: j, WorkloadEndTime: sim.Never, recordLimit: c.Config.Workload.Records}
	h.World.DefineEffect(sim.Twin, h.injectTwin)
	h.World.DefineEffect(sim.Join, h.injectJoin)
	h.World.DefineEffect(sim.Leave, h.injectLeave)
	h.RegisterTimeouts(c.Config.Broker.SessionTimeout, c.Config.Broker.ReplicaLagTimeMax, c.Config.Broker.RequestTimeout)
	h.deployment = Deployment{Workload: c.Config.Workload, Consumer: c.Config.Consumer, host: h}
	deploy(&h.deployment)
	if len(h.instances) == 0 {
		h.RecordDeployError(fmt.Errorf("protocol %q starts no process", protocolName))
	}
	if h.deployError != nil {
		return nil, h.deployError
	}
	c.Start()
	for _, db := range h.Databases {
		db.Node.Start()
	}
	for _, in := range h.instances {
		in.node.Start()
	}
	return h, nil
}

// RecordDeployError makes LaunchDeployment fail with err, unless an earlier error is recorded.
func (h *Host) RecordDeployError(err error) {
	if h.deployError == nil {
		h.deployError = err
	}
}

// RecordMeasurement appends a measurement with the current virtual time.
func (h *Host) RecordMeasurement(node, name string, value float64) {
	h.Measurements = append(h.Measurements, Measurement{Name: name, Node: node, At: h.World.Now(), Value: value})
}

// AddInvariant registers check for CheckInvariants.
func (h *Host) AddInvariant(name string, check func() error) {
	h.invariants = append(h.invariants, invariant{name, check})
}

// CheckInvariants returns the error of the first invariant that does not hold.
func (h *Host) CheckInvariants() error {
	for _, inv := range h.invariants {
		if err := inv.check(); err != nil {
			return fmt.Errorf("%q does not hold: %w", inv.name, err)
		}
	}
	return nil
}

// FindDatabase returns the database with the given name, or nil.
func (h *Host) FindDatabase(name string) *database.Server {
	for _, db := range h.Databases {
		if db.Node.Name == name {
			return db
		}
	}
	return nil
}

// AssertionError is the failure of a world in which a process's assertion does not hold.
type AssertionError struct {
	Node    string
	Message string
	// Mentions are the subjects of the message's arguments.
	Mentions []subject.Subject
}

func (e *AssertionError) Error() string {
	return fmt.Sprintf("an assertion of %s failed: %s", e.Node, e.Message)
}

// Subjects implements subject.Source.
func (e *AssertionError) Subjects() []subject.Subject {
	return append([]subject.Subject{subject.Node(e.Node)}, e.Mentions...)
}
