package childprocess

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/internal/realclient"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/wire/server"
)

// A run implements engine.Session with child processes. Only the world's goroutine uses it until it is closed.
type run struct {
	*driver
	clockRate float64
	shimPath  string // empty if it could not be compiled
	hasFaults bool
	// isDryRun is set while the engine validates the deployment, which needs no child.
	isDryRun bool

	cluster    *cluster.Cluster
	recorder   *history.Recorder
	session    *realclient.Session
	pace       *variablePace
	directory  string
	startTime  time.Time
	goroutines sync.WaitGroup
	children   []*child // including those that have been killed

	monitorState
	exitCount int
	hasSource bool // some output has contained an input number
	// err is the reason why the run has no verdict.
	err error
}

func (r *run) buildSpec() realclient.Spec {
	o := r.options
	spec := realclient.Spec{
		Services: []realclient.Service{{
			Name: realclient.DefaultServiceName, Inputs: o.Inputs, Outputs: o.Outputs, Aggregates: len(o.Outputs) == 0 || r.source.kind == noSource,
		}},
		Source: r.findInputNumber,
	}
	spec.Record = func(n int) realclient.Record {
		input := r.source.buildInput(n, o.ValueTemplate)
		if keyCount := r.cluster.Config.Workload.Keys; keyCount > 0 {
			input.Key = fmt.Append(nil, n%keyCount)
		}
		return input
	}
	return spec
}

// findInputNumber aborts the run if its first output has no input number, which means that --source is wrong.
func (r *run) findInputNumber(output realclient.Record) int {
	n := r.source.findInputNumber(output)
	if n == 0 && !r.hasSource && !r.hasFaults {
		r.abortRun(fmt.Errorf("the output %.80q to %s has no input number where --source %s expects it", output.Value, output.Topic, r.options.Source))
	}
	r.hasSource = r.hasSource || n != 0
	return n
}

func (r *run) openSession() (err error) {
	r.directory, err = os.MkdirTemp("", "txnsim-test-")
	if err != nil {
		return err
	}
	r.startTime = time.Now()
	r.pace = &variablePace{world: r.cluster.World, lastRead: r.startTime}
	// Each child has its own ports, so these listeners are unused.
	options := server.Options{Listeners: server.NewPipes(len(r.cluster.Brokers)).Listeners(), Pace: r.pace}
	r.session, err = realclient.NewSession(r.buildSpec(), r.cluster, r.recorder, options, r.launchChild)
	if err != nil {
		_ = os.Remove(r.directory) // err is the more useful error
		return err
	}
	r.goroutines.Go(r.monitorChildren)
	return nil
}

func (r *run) closeSession() {
	r.session.Close()
	r.goroutines.Wait()
	if err := os.RemoveAll(r.directory); err != nil {
		r.options.Log(err.Error())
	}
}

// abortRun ends the run without a verdict.
func (r *run) abortRun(err error) {
	if r.err == nil {
		r.err = err
		r.cluster.World.Fail(err)
	}
}

// Deploy implements engine.Session.
func (r *run) Deploy(d *app.Deployment) {
	r.session.Deploy(d)
	// The run continues for a second of real time after the last activity, so that a resumed zombie can send requests.
	(*apphost.Deployment)(d).Host().RegisterIdleInterval(time.Duration(r.clockRate * float64(time.Second) / 2))
	if r.options.CheckCommand != "" {
		d.Invariant("--check", r.checkFinalState)
	}
}

// AdvanceTo implements engine.Session.
func (r *run) AdvanceTo(deadline time.Duration) {
	if r.isDryRun {
		r.cluster.World.RunUntil(deadline)
		return
	}
	if !r.hasSuspendedFeeder {
		r.suspendFeeder()
	}
	r.session.AdvanceTo(deadline)
}

// formatLogs returns the output of every child.
func (r *run) formatLogs() string {
	var b strings.Builder
	for _, c := range r.children {
		fmt.Fprintf(&b, "== %s, started after %v of real time\n%s\n", c.nodeName, c.startTime.Sub(r.startTime).Round(time.Millisecond), c.log)
	}
	return b.String()
}
