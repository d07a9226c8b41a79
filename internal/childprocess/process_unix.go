//go:build unix

package childprocess

import (
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

var errUnsupported error

// A processGroup is a child process and its descendants.
type processGroup struct {
	id int
	// done is closed when the child has exited and the rest of its group has been killed.
	done    chan struct{}
	exitErr error // valid once done is closed

	mutex     sync.Mutex
	hasExited bool // after which id may belong to another process
}

// reaperScript kills the process group whose id is its first input line, once its input ends.
// The input closes on any exit of this process, including SIGKILL.
const reaperScript = `read -r group && { read -r _; kill -s KILL -- "-$group"; }`

// startProcessGroup starts cmd as the leader of a new process group.
func startProcessGroup(cmd *exec.Cmd) (*processGroup, error) {
	reaper := exec.Command("/bin/sh", "-c", reaperScript)
	reaper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that Ctrl-C does not reach it
	reaperInput, err := reaper.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := reaper.Start(); err != nil {
		return nil, err
	}
	stopReaper := func() {
		_ = reaper.Process.Kill()
		_ = reaper.Wait() // reports the kill
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second // a descendant may keep the output pipe open
	if err := cmd.Start(); err != nil {
		stopReaper()
		return nil, err
	}
	g := &processGroup{id: cmd.Process.Pid, done: make(chan struct{})}
	_, reaperErr := io.WriteString(reaperInput, strconv.Itoa(g.id)+"\n")
	go func() {
		defer close(g.done)
		_ = cmd.Wait() // ProcessState has the result
		if !cmd.ProcessState.Success() {
			g.exitErr = &exec.ExitError{ProcessState: cmd.ProcessState}
		}
		g.killGroup()
		g.mutex.Lock()
		g.hasExited = true
		g.mutex.Unlock()
		stopReaper()
		removeFaketimeFiles(g.id)
	}()
	if reaperErr != nil {
		g.killGroup()
		<-g.done
		return nil, fmt.Errorf("starting the process reaper: %w", reaperErr)
	}
	return g, nil
}

func (g *processGroup) sendSignal(signal syscall.Signal) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.hasExited {
		_ = syscall.Kill(-g.id, signal) // fails only if the group is empty
	}
}

func (g *processGroup) killGroup()      { g.sendSignal(syscall.SIGKILL) }
func (g *processGroup) terminateGroup() { g.sendSignal(syscall.SIGTERM) }
func (g *processGroup) suspendGroup()   { g.sendSignal(syscall.SIGSTOP) }
func (g *processGroup) resumeGroup()    { g.sendSignal(syscall.SIGCONT) }
