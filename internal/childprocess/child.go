package childprocess

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/realclient"
	"github.com/txnsim/txnsim/model/wire/server"
)

// shutdownTimeout is the real time between SIGTERM and SIGKILL.
const shutdownTimeout = 30 * time.Second

// A child is one start of the program. It implements realclient.Incarnation, and only the world's goroutine uses it.
type child struct {
	nodeName string
	group    *processGroup
	log      *outputLog
	endpoint *server.Endpoint
	lag      lagDetector

	isPaused, isKilled bool
	isSpeedVerified    bool
	startTime          time.Time
	stopTime           time.Time     // zero unless SIGTERM has been sent
	idleStartDuration  time.Duration // real time without lag before its first connection
}

// inertIncarnation is the no-op realclient.Incarnation of a program that has not been started.
type inertIncarnation struct{}

func (inertIncarnation) SetPaused(bool) {}
func (inertIncarnation) Stop()          {}
func (inertIncarnation) Kill()          {}

// launchChild is the realclient.Launcher of the run.
func (r *run) launchChild(p *apphost.Process, onExit func(err error, isFatal bool)) realclient.Incarnation {
	if r.isDryRun {
		return inertIncarnation{}
	}
	c, err := r.startChild(p)
	if err != nil {
		r.abortRun(fmt.Errorf("starting %s: %w", p.Node().Name, err))
		return inertIncarnation{}
	}
	r.children = append(r.children, c)
	r.goroutines.Go(func() {
		<-c.group.done
		exitErr := c.group.exitErr
		if exitErr == nil {
			exitErr = errors.New("exit status 0")
		}
		r.session.Server.Do(func() { r.handleExit(c, exitErr) })
		onExit(exitErr, false)
	})
	return c
}

func (r *run) startChild(p *apphost.Process) (*child, error) {
	c := &child{nodeName: p.Node().Name, log: &outputLog{}, startTime: time.Now()}
	stateDirectory := filepath.Join(r.directory, c.nodeName)
	if err := os.MkdirAll(stateDirectory, 0o700); err != nil {
		return nil, err
	}
	var err error
	c.endpoint, err = r.session.Server.OpenEndpoint(p.Node())
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(r.options.Command[0], r.options.Command[1:]...)
	cmd.Stdout = c.log
	cmd.Stderr = c.log
	cmd.Env = append(os.Environ(),
		"KAFKA_BOOTSTRAP_SERVERS="+strings.Join(c.endpoint.Bootstrap(), ","),
		"TXNSIM_INSTANCE="+p.Name,
		"TXNSIM_STATE_DIR="+stateDirectory,
		"TXNSIM_RUN_DIR="+r.directory,
	)
	if r.clockRate > 1 {
		cmd.Env = append(cmd.Env, buildFaketimeEnvironment(r.shimPath+" "+r.faketimePath, r.clockRate, time.Since(r.startTime))...)
	}
	c.group, err = startProcessGroup(cmd)
	if err != nil {
		c.endpoint.Close()
		return nil, err
	}
	c.lag.groupID = c.group.id
	return c, nil
}

// handleExit aborts a run without faults if the program exits before it connects, or exits maxExitCount times.
func (r *run) handleExit(c *child, exitErr error) {
	const maxExitCount = 3
	if c.isKilled || r.hasFaults {
		return
	}
	r.exitCount++
	switch {
	case !c.endpoint.HasAccepted():
		r.abortRun(fmt.Errorf("%s exited before it connected to KAFKA_BOOTSTRAP_SERVERS (%w). %s", c.nodeName, exitErr, c.log.formatTail()))
	case r.exitCount >= maxExitCount:
		r.abortRun(starvationError{fmt.Errorf("the program exited %d times in a run without faults, last as %s (%w). %s", r.exitCount, c.nodeName, exitErr, c.log.formatTail())})
	}
}

// SetPaused implements realclient.Incarnation.
func (c *child) SetPaused(isPaused bool) {
	c.isPaused = isPaused
	if isPaused {
		c.group.suspendGroup()
	} else {
		c.group.resumeGroup()
	}
}

// Stop implements realclient.Incarnation.
func (c *child) Stop() {
	c.stopTime = time.Now()
	c.group.terminateGroup()
}

// Kill implements realclient.Incarnation. It waits for the exit, so that its file locks are released before a restart.
func (c *child) Kill() {
	c.isKilled = true
	c.group.killGroup()
	c.endpoint.Close()
	<-c.group.done
}
