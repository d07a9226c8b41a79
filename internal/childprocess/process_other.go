//go:build !unix

package childprocess

import (
	"errors"
	"os/exec"
)

var errUnsupported = errors.New("txnsim test requires Linux or macOS, because it suspends and kills processes with signals. On Windows, run it in WSL")

// processGroup is never created on this platform.
type processGroup struct {
	id      int
	done    chan struct{}
	exitErr error
}

func startProcessGroup(*exec.Cmd) (*processGroup, error) { return nil, errUnsupported }

func (*processGroup) killGroup()      {}
func (*processGroup) terminateGroup() {}
func (*processGroup) suspendGroup()   {}
func (*processGroup) resumeGroup()    {}
