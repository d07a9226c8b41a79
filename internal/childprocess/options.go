// Package childprocess tests a program in any language: it runs the program's instances as child
// processes that connect to the simulated cluster on loopback, and injects faults with signals.
package childprocess

import (
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/realclient"
)

// ProtocolName is the protocol of the counterexamples of a child process.
const ProtocolName = "process"

// MaxSpeed is the upper bound of Options.Speed.
const MaxSpeed = 100

// Options describes the program under test.
type Options struct {
	// Command is the program and its arguments.
	Command []string
	// Inputs are the topics that are fed, and Outputs those that the program writes.
	Inputs, Outputs []string
	// Source is "value", "json:FIELD", "header:NAME" or "none": the location of the input number in an output.
	Source string
	// ValueTemplate, if set, is the value of each input, with {n} replaced by its number.
	ValueTemplate string
	// CheckCommand, if set, is a shell command that reads the final state and must exit with status 0.
	CheckCommand string
	// Speed is the ratio of virtual time to real time, where libfaketime works.
	Speed float64
	// StartTimeout is the real time for which a new instance may be idle before it connects.
	StartTimeout time.Duration
	// ShrinkTimeout is the real time after a violation in which shrinking may start runs. Attribution ends after twice as long.
	ShrinkTimeout time.Duration
	// Log receives progress messages.
	Log func(message string)
}

func (o Options) validateFields() error {
	isSpeedInRange := o.Speed >= 1 && o.Speed <= MaxSpeed
	switch {
	case errUnsupported != nil:
		return errUnsupported
	case len(o.Command) == 0:
		return errors.New("expected the program's command after --")
	case len(o.Inputs) == 0:
		return errors.New("--input is required")
	case o.CheckCommand == "" && (len(o.Outputs) == 0 || o.Source == noSource):
		return fmt.Errorf("--check is required with --output %q and --source %s, because no output can be matched to an input", o.Outputs, o.Source)
	case !isSpeedInRange:
		return fmt.Errorf("--speed must be from 1 to %d, got %v", MaxSpeed, o.Speed)
	case o.StartTimeout <= 0:
		return fmt.Errorf("--start-timeout must be above 0, got %v", o.StartTimeout)
	case o.ShrinkTimeout < 0:
		return fmt.Errorf("--shrink-for must be at least 0, got %v", o.ShrinkTimeout)
	}
	_, err := exec.LookPath(o.Command[0])
	return err
}

// NewScenario returns the default scenario of a program, without a Driver.
func NewScenario() txnsim.Scenario {
	spec := realclient.Spec{Services: []realclient.Service{{Name: realclient.DefaultServiceName}}}
	return spec.NewScenario(ProtocolName, nil, nil)
}
