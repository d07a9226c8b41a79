package servicetest

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/internal/realclient"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/wire/server"
)

// shutdownTimeout is the virtual time within which the goroutines of killed instances must exit.
const shutdownTimeout = 10 * time.Minute

// synctestDriver runs the goroutines of a System in a testing/synctest bubble.
type synctestDriver struct {
	t      *testing.T
	system System
	// abort cancels the search when a run cannot be completed.
	abort func()
}

// exclusiveRun is held by a run that uses state outside its bubble.
var exclusiveRun sync.Mutex

// IsDeterministic implements engine.Driver. The Go scheduler decides the order of goroutines.
func (synctestDriver) IsDeterministic() bool { return false }

// Drive implements engine.Driver.
func (d synctestDriver) Drive(c *cluster.Cluster, j *history.Recorder, execute func(engine.Session)) {
	usesSharedState := d.system.SetUp != nil || d.system.Database != nil || d.system.Client != FranzGo
	if usesSharedState {
		exclusiveRun.Lock()
		defer exclusiveRun.Unlock()
	}
	if d.system.Client == Sarama {
		// sarama keeps channels in a sync.Pool, and using a channel of another bubble is fatal.
		// Two garbage collections clear every pool.
		runtime.GC()
		runtime.GC()
	}
	err := runInBubble(d.t, d.system.Client, func(reportProgress func()) error { return d.system.runSession(c, j, reportProgress, execute) })
	if err != nil {
		d.abort()
		d.t.Fatal("servicetest:", err)
	}
}

// session implements engine.Session for one run.
type session struct {
	*realclient.Session
	system         System
	database       realclient.Attachment // or nil
	reportProgress func()
}

// runSession executes one run inside a bubble, and terminates all of its own goroutines.
func (s System) runSession(c *cluster.Cluster, j *history.Recorder, reportProgress func(), execute func(engine.Session)) (err error) {
	h := &session{system: s, reportProgress: reportProgress}
	options := server.Options{Listeners: server.NewPipes(len(c.Brokers)).Listeners(), WaitForClients: synctest.Wait}
	h.Session, err = realclient.NewSession(s.buildSpec(), c, j, options, h.launchInstance)
	if err != nil {
		return err
	}
	defer func() {
		h.Close()
		if h.database != nil {
			err = cmp.Or(err, h.database.Detach())
		}
		time.Sleep(shutdownTimeout) // then the clock stops, and synctest reports any remaining goroutines
	}()
	if s.Database != nil {
		h.database, err = s.Database.Attach(h.Session)
		if err != nil {
			return err
		}
	}
	if s.SetUp != nil {
		err = s.SetUp()
		if err != nil {
			return fmt.Errorf("SetUp failed: %w", err)
		}
	}
	execute(h)
	return nil
}

// Deploy implements engine.Session.
func (h *session) Deploy(d *app.Deployment) {
	h.Session.Deploy(d)
	if h.system.Invariant != nil {
		d.Invariant("the test's Invariant", func() error { return h.system.Invariant(State{h.Session}) })
	}
}

// AdvanceTo implements engine.Session.
func (h *session) AdvanceTo(until time.Duration) {
	h.Session.AdvanceTo(until)
	h.reportProgress()
}

// launchInstance implements realclient.Launcher.
func (h *session) launchInstance(p *apphost.Process, onExit func(err error, isFatal bool)) realclient.Incarnation {
	index := slices.IndexFunc(h.system.Services, func(service Service) bool { return service.getName() == p.ApplicationName() })
	service, l := h.system.Services[index], newIncarnation(h, p)
	instance := Instance{Name: p.Name, Brokers: h.Server.Bootstrap(), Lifetime: l.aliveCtx, incarnation: l, servesRequests: service.ServesRequests}
	if h.database != nil {
		instance.DatabaseURL = h.database.GetURL()
	}
	go l.runService(service, instance, onExit)
	return l
}
