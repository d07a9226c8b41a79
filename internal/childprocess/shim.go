package childprocess

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed shim/deadlines.c
var shimSource string

// shimCache holds shim/deadlines.c compiled for one clock rate.
type shimCache struct {
	directory string
	clockRate float64
	path      string // empty if the compilation failed
}

// getOrBuildShim returns the path of the library for clockRate, or "" if there is none. The JVM needs none.
func (c *shimCache) getOrBuildShim(ctx context.Context, clockRate float64, log func(string)) string {
	if clockRate == 1 {
		return ""
	}
	if clockRate != c.clockRate {
		c.removeFiles()
		*c = shimCache{clockRate: clockRate}
		if err := c.buildShim(ctx); err != nil {
			log("some timed waits cannot be accelerated, because cc failed: " + err.Error())
		}
	}
	return c.path
}

func (c *shimCache) buildShim(ctx context.Context) (err error) {
	c.directory, err = os.MkdirTemp("", "txnsim-shim-")
	if err != nil {
		return err
	}
	path := filepath.Join(c.directory, "deadlines.so")
	cmd := exec.CommandContext(ctx, "cc", "-shared", "-fPIC", fmt.Sprintf("-DSPEED=%f", c.clockRate), "-o", path, "-x", "c", "-", "-ldl")
	cmd.Stdin = strings.NewReader(shimSource)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w %.200s", err, output)
	}
	c.path = path
	return nil
}

func (c *shimCache) removeFiles() {
	_ = os.RemoveAll(c.directory) // a leftover temporary file affects no result
}
