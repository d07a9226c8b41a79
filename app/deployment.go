package app

import (
	"fmt"
	"strconv"
	"time"

	"github.com/txnsim/txnsim/internal/apphost"
)

// Deployment is one run's topics and processes. It has two fields:
//
//	Workload config.Workload // the workload.* settings
//	Consumer config.Consumer // the scenario's consumer.* settings
type Deployment apphost.Deployment

func (d *Deployment) host() *apphost.Host { return (*apphost.Deployment)(d).Host() }

// Param returns the value of one of the protocol's parameters, such as "app.commit".
func (d *Deployment) Param(key string) string {
	value, declared := d.host().Cluster.Config.App[key]
	if !declared {
		d.host().RecordDeployError(fmt.Errorf("Deployment.Param: key %q is not declared in Protocol.Params", key))
	}
	return value
}

// Number is Param for a parameter that is an integer.
func (d *Deployment) Number(key string) int {
	n, _ := strconv.Atoi(d.Param(key))
	return n
}

// Millis returns a numeric parameter as a duration. Its key ends in .ms, as Kafka's keys do.
func (d *Deployment) Millis(key string) time.Duration {
	return time.Duration(d.Number(key)) * time.Millisecond
}

// Topics creates topics with workload.partitions partitions and the topic.* settings.
func (d *Deployment) Topics(names ...string) {
	for _, name := range names {
		d.CreateTopic(name, d.Workload.Partitions, nil)
	}
}

// Start runs the given number of instances of main, named name-1, name-2 and so on. An
// instance that crashes, or returns an error, is restarted. One that returns nil is not.
func (d *Deployment) Start(name string, instances int, main func(*Process) error) {
	d.host().AddApplication(name, instances, false, wrapMainFunc(main))
}

// StartStateful is Start for instances with stable identities, as in a StatefulSet. The crash and twin
// faults apply to them, but join and leave do not.
func (d *Deployment) StartStateful(name string, instances int, main func(*Process) error) {
	d.host().AddApplication(name, instances, true, wrapMainFunc(main))
}

// Invariant registers an application-defined check, which is called when the run is
// quiescent. An error from it fails the run, whichever guarantees are expected.
// Wrap the error with WithRecords or WithRows to select the counterexample's events.
func (d *Deployment) Invariant(name string, check func() error) {
	d.host().AddInvariant(name, check)
}

func wrapMainFunc(main func(*Process) error) func(*apphost.Process) error {
	return func(p *apphost.Process) error { return main((*Process)(p)) }
}
