package engine

import (
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/sim"
)

// Driver runs the applications under test: simulated processes, goroutines under
// testing/synctest, or child processes. The engine runs the cluster, the faults and the checker.
// A Driver must support concurrent runs, unless it is a RealTimeDriver.
type Driver interface {
	// IsDeterministic reports whether a schedule determines every event of a run. If not, the
	// engine traces every run, and leaves the detection of hangs to the Driver.
	IsDeterministic() bool
	// Drive prepares one run, calls execute once, and releases the run's resources. It may call
	// execute on another goroutine, as synctest requires: nothing that execute starts outlives it.
	// The cluster has not been started, and recorder holds the history that the checker reads.
	Drive(c *cluster.Cluster, recorder *history.Recorder, execute func(Session))
}

// Session is the per-run state of a Driver.
type Session interface {
	// Deploy creates the topics and the processes. An external program is represented
	// by a simulated process, which is the target of its faults.
	Deploy(*app.Deployment)
	// AdvanceTo runs the world, and the applications with it, until the virtual
	// time is deadline or the world has failed.
	AdvanceTo(deadline time.Duration)
}

// SimulatedDriver is the Driver of a protocol whose processes are all simulated.
type SimulatedDriver struct{ Deploy func(*app.Deployment) }

// IsDeterministic implements Driver.
func (SimulatedDriver) IsDeterministic() bool { return true }

// Drive implements Driver.
func (d SimulatedDriver) Drive(c *cluster.Cluster, _ *history.Recorder, execute func(Session)) {
	execute(simulatedSession{deploy: d.Deploy, world: c.World})
}

type simulatedSession struct {
	deploy func(*app.Deployment)
	world  *sim.World
}

func (s simulatedSession) Deploy(d *app.Deployment) { s.deploy(d) }

func (s simulatedSession) AdvanceTo(deadline time.Duration) { s.world.RunUntil(deadline) }
