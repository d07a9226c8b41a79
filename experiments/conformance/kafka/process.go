package kafka

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
)

// newJavaCommand prepares a JVM that starts quickly and uses little memory and CPU.
func newJavaCommand(ctx context.Context, classpath, logLevel string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "nice", append([]string{
		"-n", "3", "java", "-Xmx640m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"-Djava.net.preferIPv4Stack=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=" + logLevel,
		"-cp", classpath,
	}, args...)...)
}

// A process is a child process that is killed when this process exits.
type process struct {
	*os.Process
	exited chan struct{}
	err    error // set before exited is closed
}

// spawnProcess starts cmd and a watchdog: a shell that reads a pipe from this program and kills
// cmd if the pipe closes, which it does even on SIGKILL.
func spawnProcess(cmd *exec.Cmd) (*process, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watchdog := exec.Command("sh", "-c", `trap '' INT HUP TERM; read _; kill -9 "$0"`, strconv.Itoa(cmd.Process.Pid))
	_, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	p := &process{Process: cmd.Process, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
		close(p.exited)
	}()
	return p, nil
}

func (p *process) isRunning() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// sendSignalAndWait sends a signal and waits for the process to exit.
func (p *process) sendSignalAndWait(signal os.Signal) error {
	if err := p.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-p.exited
	return nil
}
