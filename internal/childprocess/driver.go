package childprocess

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/internal/reporttext"
	"github.com/txnsim/txnsim/model/cluster"
)

// driver implements engine.RealTimeDriver with child processes.
type driver struct {
	options      Options
	source       source
	expect       []checker.Guarantee
	faketimePath string
	shims        shimCache
	speed        Speed
	// clientSoftware is that of the first child to identify itself.
	clientSoftware clientSoftware
	// detectsLibrary is set while the scenario has no kafka.client.
	detectsLibrary bool

	// ctx ends the current run and all later ones. A run without a verdict calls cancel with its error.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// onFirstViolation is called before shrinking and attribution begin.
	onFirstViolation func()

	current           *run // nil outside SuperviseRun
	runCount          int
	hasViolation      bool
	simulatedDuration time.Duration
	logs              map[*engine.Result]string // the children's output in each violated run
}

// IsDeterministic implements engine.Driver.
func (*driver) IsDeterministic() bool { return false }

// ListTriggerRequests implements engine.RealTimeDriver. They are the requests that write or commit.
func (*driver) ListTriggerRequests() []string {
	return []string{"Produce", "EndTxn", "OffsetCommit", "TxnOffsetCommit"}
}

// Drive implements engine.Driver.
func (d *driver) Drive(c *cluster.Cluster, recorder *history.Recorder, execute func(engine.Session)) {
	r := d.current
	if r == nil {
		r = &run{driver: d, isDryRun: true}
	}
	r.cluster = c
	r.recorder = recorder
	if err := r.openSession(); err != nil {
		r.err = err
		return
	}
	defer r.closeSession()
	execute(r)
}

// SuperviseRun implements engine.RealTimeDriver. It repeats a run with slower clocks if they are the likely cause of its failure.
func (d *driver) SuperviseRun(schedule engine.Schedule, execute func() *engine.Result) (*engine.Result, error) {
	const slowdownFactor = 4
	defer func() { d.current = nil }()
	for d.ctx.Err() == nil {
		r := &run{driver: d, clockRate: d.speed.Clock, hasFaults: len(schedule.Faults) > 0}
		r.shimPath = d.shims.getOrBuildShim(d.ctx, r.clockRate, d.options.Log)
		d.current = r
		result := execute()
		unaccelerated, isUnaccelerated := errors.AsType[unacceleratedError](r.err)
		_, mayBeStarved := errors.AsType[starvationError](r.err)
		isInconclusive := r.err == nil && r.wasStarved() && hasOnlyAbsences(result)
		switch {
		case isUnaccelerated:
			d.reduceSpeed(1, string(unaccelerated))
		case r.clockRate > 1 && (isInconclusive || mayBeStarved && r.hasLagged):
			d.reduceSpeed(max(1, r.clockRate/slowdownFactor), fmt.Sprintf("the program was CPU-bound at %gx", r.clockRate))
		case r.err != nil:
			d.cancel(r.err)
		default:
			if isInconclusive {
				d.options.Log("the program was CPU-bound in real time, so this run is undecided: " + result.Anomalies[0].Text)
				result.Anomalies = nil
				result.Undecided = d.expect
			}
			d.recordRun(r, result)
			return result, nil
		}
	}
	return nil, context.Cause(d.ctx)
}

func (d *driver) reduceSpeed(clockRate float64, reason string) {
	d.speed.Clock = clockRate
	d.speed.Reason = reason
	d.options.Log(fmt.Sprintf("repeating the run at %gx: %s", clockRate, reason))
}

func (d *driver) recordRun(r *run, result *engine.Result) {
	d.runCount++
	d.simulatedDuration += result.Stats.Simulated()
	label := fmt.Sprint("run ", d.runCount)
	if d.hasViolation {
		label += " (shrinking or attribution)"
	}
	d.options.Log(fmt.Sprintf("%s: %s, %d of %s fired, %v simulated in %v", label, result.Verdict(),
		result.Stats.FaultsFired, reporttext.FormatCount(len(result.Schedule.Faults), "fault"),
		result.Stats.Simulated().Round(time.Second), time.Since(r.startTime).Round(100*time.Millisecond)))
	if result.Verdict() != engine.Violated {
		return
	}
	d.logs[result] = r.formatLogs()
	if !d.hasViolation {
		d.hasViolation = true
		d.onFirstViolation()
	}
}

// absenceKinds are the anomalies that report a missing event, which CPU starvation can also cause.
var absenceKinds = []checker.Kind{checker.Stalled, checker.Unprocessed, checker.Unseen, checker.StuckPartition, engine.BrokenInvariant}

// isDefinitive reports whether anomaly is independent of how long the run waits.
func isDefinitive(anomaly checker.Anomaly) bool { return !slices.Contains(absenceKinds, anomaly.Kind) }

func hasOnlyAbsences(result *engine.Result) bool {
	return len(result.Anomalies) > 0 && !slices.ContainsFunc(result.Anomalies, isDefinitive)
}
