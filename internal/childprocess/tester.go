package childprocess

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/engine"
)

// Outcome is the result of a search or a replay.
type Outcome struct {
	Report *txnsim.Report
	Speed  Speed
	// ClientSoftware is the name and version that the program's client sent in ApiVersions, or "".
	ClientSoftware string
	// Logs is the children's output in the run of Report.Counterexample.
	Logs string
}

// Speed relates virtual time to wall time.
type Speed struct {
	// Clock is the rate of the children's clocks in the last run.
	Clock float64 `json:"clock"`
	// Measured is the cluster's virtual time in the completed runs, divided by the wall time of the whole search or replay.
	Measured float64 `json:"measured"`
	// Reason explains a Clock below Options.Speed.
	Reason string `json:"reason,omitempty"`
}

// SearchSchedules is Simulator.Explore for a program. scenario must derive from NewScenario.
// It returns an error if the program cannot be tested.
func SearchSchedules(ctx context.Context, options Options, scenario txnsim.Scenario, limits txnsim.Options) (*Outcome, error) {
	return testProgram(ctx, options, scenario, func(ctx context.Context, simulator *txnsim.Simulator) (*txnsim.Report, error) {
		return simulator.Explore(ctx, limits), nil
	})
}

// ReplaySchedule calls Simulator.Replay up to attemptCount times, until schedule violates a guarantee.
func ReplaySchedule(ctx context.Context, options Options, scenario txnsim.Scenario, schedule txnsim.Schedule, attemptCount int) (*Outcome, error) {
	return testProgram(ctx, options, scenario, func(ctx context.Context, simulator *txnsim.Simulator) (*txnsim.Report, error) {
		for attempt := 1; ; attempt++ {
			report, err := simulator.Replay(schedule)
			if err != nil || report.Counterexample != nil {
				return report, err
			}
			if ctx.Err() != nil {
				return nil, fmt.Errorf("attempt %d of the replay was interrupted", attempt)
			}
			if attempt >= attemptCount {
				return report, nil
			}
		}
	})
}

// An operation executes the runs of a search or a replay.
type operation func(context.Context, *txnsim.Simulator) (*txnsim.Report, error)

// testProgram executes operate, and restarts it if the first run shows that kafka.client must change.
func testProgram(ctx context.Context, options Options, scenario txnsim.Scenario, operate operation) (*Outcome, error) {
	startTime := time.Now()
	d, err := newDriver(options)
	if err != nil {
		return nil, err
	}
	defer d.shims.removeFiles()
	scenario.Driver = d
	d.detectsLibrary = scenario.Settings[libraryKey] == ""
	report, err := d.executeOperation(ctx, scenario, operate)
	if library, isMismatch := errors.AsType[libraryMismatchError](err); isMismatch {
		report, err = d.executeOperation(ctx, scenario.With(txnsim.Settings{libraryKey: string(library)}), operate)
	}
	if err != nil {
		return nil, err
	}
	d.clientSoftware.applyToSetup(&report.Setup)
	d.speed.Measured = d.simulatedDuration.Seconds() / time.Since(startTime).Seconds()
	outcome := &Outcome{Report: report, Speed: d.speed, ClientSoftware: d.clientSoftware.String()}
	if report.Counterexample != nil {
		outcome.Logs = d.logs[report.Counterexample.Result]
	}
	return outcome, nil
}

func newDriver(options Options) (*driver, error) {
	if err := options.validateFields(); err != nil {
		return nil, err
	}
	source, err := parseSource(options.Source)
	if err != nil {
		return nil, err
	}
	d := &driver{options: options, source: source, speed: Speed{Clock: options.Speed}, logs: map[*engine.Result]string{}}
	if options.Speed > 1 {
		d.faketimePath, d.speed.Reason = findFaketime()
	}
	if d.faketimePath == "" {
		d.speed.Clock = 1
	}
	return d, (&run{driver: d}).buildSpec().Validate()
}

// executeOperation calls operate with a Simulator of scenario. After the first violation, it ends
// shrinking at Options.ShrinkTimeout, and attribution at twice that.
func (d *driver) executeOperation(ctx context.Context, scenario txnsim.Scenario, operate operation) (*txnsim.Report, error) {
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	defer d.cancel(nil)
	simulator, err := txnsim.New(scenario)
	if err != nil {
		return nil, err
	}
	d.expect = simulator.Scenario().Expect
	operationCtx, stopShrinking := context.WithCancel(d.ctx)
	defer stopShrinking()
	d.onFirstViolation = func() {
		timeout, cancel := d.options.ShrinkTimeout, d.cancel
		time.AfterFunc(timeout, stopShrinking)
		time.AfterFunc(2*timeout, func() { cancel(fmt.Errorf("twice --shrink-for %v has elapsed", timeout)) })
	}
	report, err := operate(operationCtx, simulator)
	runErr := context.Cause(d.ctx)
	if runErr == nil || ctx.Err() != nil {
		return report, err
	}
	if !d.hasViolation {
		return nil, runErr
	}
	d.options.Log("shrinking or attribution is incomplete: " + runErr.Error())
	return report, err
}
