package live

import (
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/sim"
)

// placeholderName names a process that exits immediately. A deployment requires a
// process, and the script starts its own only after the deployment.
const placeholderName = "live-script"

// driver is an engine.Driver that runs a script before the engine first waits for quiescence.
type driver struct {
	deploy func(*app.Deployment)
	script func(*apphost.Host)
	trace  *sim.Trace // of the last run
}

// IsDeterministic returns false, because the script's draws are not in the schedule. The engine
// therefore stays on the caller's goroutine, where rapid recovers the panic of t.Fatal.
func (*driver) IsDeterministic() bool { return false }

// Drive implements engine.Driver.
func (d *driver) Drive(c *cluster.Cluster, _ *history.Recorder, execute func(engine.Session)) {
	// A script cannot be repeated, so every run is traced. Deliveries are omitted for speed.
	d.trace = c.World.StartTrace()
	d.trace.MinLevel = sim.Step
	execute(&session{deploy: d.deploy, pendingScript: d.script})
}

type session struct {
	deploy        func(*app.Deployment)
	pendingScript func(*apphost.Host)
	host          *apphost.Host
}

func (s *session) Deploy(d *app.Deployment) {
	s.host = (*apphost.Deployment)(d).Host()
	s.deploy(d)
	d.StartStateful(placeholderName, 1, func(*app.Process) error { return nil })
}

func (s *session) AdvanceTo(deadline time.Duration) {
	if s.pendingScript == nil {
		s.host.World.RunUntil(deadline)
		return
	}
	s.pendingScript(s.host)
	s.pendingScript = nil
	// Reset LastProgress, so that idle time in the script is not reported as a stall.
	s.host.Recorder.LastProgress = s.host.World.Now()
}
