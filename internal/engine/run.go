package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// run is the state of one run, from its start to its verdict.
type run struct {
	engine   *Engine
	world    *sim.World
	cluster  *cluster.Cluster
	recorder *history.Recorder
	session  Session
	host     *apphost.Host // nil until launchApplications succeeds
	stepLog  *StepLog      // nil unless the steps are logged
	result   Result
	// checkedOpCount is the length of the history at its last early check.
	checkedOpCount int
}

func (e *Engine) newRun(w *sim.World, schedule Schedule, j *history.Recorder) *run {
	w.FastForward = schedule.FastForward
	j.Reset(w)
	cfg, err := e.Config.WithEnvironment(schedule.Environment)
	if err != nil {
		w.Fail(err)
		cfg = e.Config
	}
	return &run{engine: e, world: w, cluster: cluster.New(w, cfg), recorder: j, result: Result{Schedule: schedule}}
}

// runInSession calls body within a session of the Driver, and then closes the world.
func (r *run) runInSession(body func()) {
	r.engine.Driver.Drive(r.cluster, r.recorder, func(session Session) {
		defer r.world.Close()
		r.session = session
		body()
	})
}

func (r *run) launchApplications() (err error) {
	deploy := func(d *apphost.Deployment) { r.session.Deploy((*app.Deployment)(d)) }
	r.host, err = apphost.LaunchDeployment(r.cluster, r.recorder, r.engine.ProtocolName, deploy)
	r.world.Inject(r.result.Schedule.Faults...)
	return err
}

func listUserTopics(c *cluster.Cluster) []string {
	var names []string
	for _, topic := range c.Image().Topics {
		if !topic.IsInternal() && !topic.IsDeleted() {
			names = append(names, topic.Name)
		}
	}
	return names
}

// executeSchedule injects the faults, waits for quiescence and checks the history. If the verdict
// depends on a missing event, it waits for every timeout to expire and checks again.
func (r *run) executeSchedule() {
	defer r.collectStats()
	r.recorder.ReserveCapacity(r.cluster.Config.Workload.Records)
	if err := r.launchApplications(); err != nil {
		r.world.Fail(err)
	}
	if r.stepLog != nil {
		r.stepLog.startLogging(r)
	}
	waitForTimeouts := false
	for {
		if r.world.Failure() == nil {
			r.runUntilQuiescent(waitForTimeouts)
		}
		if r.stepLog != nil { // later steps depend on Spec.Expect
			r.stepLog.stopLogging()
			r.stepLog = nil
		}
		if r.recorder.Truncation != nil {
			return
		}
		lastActivity := r.recorder.LastActivity
		r.checkHistory()
		if r.world.Failure() != nil || len(r.recorder.Stalls) > 0 {
			return
		}
		// Client activity during the final read invalidates that read.
		if r.recorder.LastActivity == lastActivity {
			if waitForTimeouts || !r.isVerdictProvisional() {
				return
			}
			waitForTimeouts = true
		}
		r.recorder.DiscardFinalRead()
	}
}

// pollInterval is the virtual time between two checks for quiescence.
const pollInterval = time.Second

// runUntilQuiescent runs until no fault is active and no work is pending, records a stall, or stops a livelock.
func (r *run) runUntilQuiescent(waitForTimeouts bool) {
	w, j := r.world, r.recorder
	workload := &r.cluster.Config.Workload
	// An application that exceeds maxOps is in a livelock.
	maxOps := 200_000 + 1000*min(workload.Records, 100_000)
	start := w.Now()
	var skipUntil time.Duration // before this time, only an event can change the result of a check
	for w.Failure() == nil {
		r.advanceToNextCheck(skipUntil)
		areFaultsInactive, inactiveSince := w.FaultsInactive()
		if !areFaultsInactive {
			skipUntil = sim.Never
			continue
		}
		if r.stopAtCertainDuplicate() {
			return
		}
		now, stallTimeout := w.Now(), r.host.StallTimeout()
		isStalled := now-max(inactiveSince, j.LastProgress, start) > 2*stallTimeout || len(j.Ops) > maxOps
		if workload.StallTimeout > 0 {
			isStalled = isStalled || now-max(inactiveSince, j.LastProgress) > stallTimeout
		}
		idleThreshold := r.host.IdleThreshold()
		if waitForTimeouts {
			idleThreshold = stallTimeout
		}
		hasRecentActivity := now-max(inactiveSince, j.LastActivity) < idleThreshold
		skipUntil = max(inactiveSince, j.LastProgress) + stallTimeout
		if hasRecentActivity {
			skipUntil = min(skipUntil, max(inactiveSince, j.LastActivity)+idleThreshold)
		}
		if !isStalled && (hasRecentActivity || !r.host.IsQuiescent()) {
			continue
		}
		// An idle task may be in the middle of a poll, which is not a stall.
		for isStalled && !r.host.IsQuiescent() && w.Now() < now+pollInterval && w.Failure() == nil {
			r.session.AdvanceTo(w.Now() + pollInterval/100)
		}
		busyNode, pendingWork, pendingSubject := r.cluster.FindPendingWork()
		if busyNode != "" && !isStalled {
			continue
		}
		j.Stalls = r.host.ListStalls()
		if busyNode != "" {
			j.Stalls = append(j.Stalls, checker.Stall{Who: busyNode, What: pendingWork, Subject: pendingSubject})
		}
		w.DisarmTriggers()
		return
	}
}

// advanceToNextCheck runs for pollInterval, or for as many intervals as end before both skipUntil and the next event.
func (r *run) advanceToNextCheck(skipUntil time.Duration) {
	now, step := r.world.Now(), pollInterval
	if r.engine.Driver.IsDeterministic() {
		step = max(step, (min(skipUntil, r.world.NextEventTime()) - now).Truncate(pollInterval))
	}
	r.session.AdvanceTo(now + step)
}

func (r *run) checkHistory() {
	var engineAnomalies []checker.Anomaly
	addAnomaly := func(kind checker.Kind, err error) {
		if err != nil {
			engineAnomalies = append(engineAnomalies, checker.Anomaly{Kind: kind, Text: err.Error(), Subjects: subject.FromError(err)})
		}
	}
	if r.world.Failure() == nil && len(r.recorder.Stalls) == 0 {
		addAnomaly(DivergentLog, r.cluster.CheckReplicas())
	}
	if r.world.Failure() == nil {
		readFinalState(r.cluster, r.host.Databases, r.recorder)
	}
	if err := r.world.Failure(); err != nil {
		if p, ok := errors.AsType[*sim.Panic](err); ok {
			err = fmt.Errorf("%w\n%s", err, p.Stack())
		}
		kind := Panicked
		if _, isAssertion := errors.AsType[*apphost.AssertionError](err); isAssertion {
			kind = BrokenInvariant
		}
		addAnomaly(kind, err)
		r.result.Result = checker.Result{Anomalies: engineAnomalies, Undecided: r.engine.Expect}
		return
	}
	addAnomaly(BrokenInvariant, r.host.CheckInvariants())
	r.result.Result = checker.Check(&r.recorder.History, r.engine.Expect...)
	r.result.Anomalies = append(r.result.Anomalies, engineAnomalies...)
}

// isVerdictProvisional reports whether the verdict depends on the absence of an event that may still occur.
func (r *run) isVerdictProvisional() bool {
	absences := []checker.Kind{checker.Unprocessed, checker.StaleAggregate, checker.Unseen, checker.StuckPartition, BrokenInvariant}
	if len(r.recorder.AtomicSets) > 0 { // the remaining writes may be in flight
		absences = append(absences, checker.TornTransaction)
	}
	return len(r.result.Undecided) > 0 || slices.ContainsFunc(absences, r.result.HasAnomaly)
}

func (r *run) collectStats() {
	result, w := &r.result, r.world
	result.Firings, result.Reached, result.Digest = w.Firings(), w.Reached(), w.Digest()
	if r.host != nil {
		result.Measurements = r.host.Measurements
		result.clientSettings = r.host.ClientSettings
	}
	result.Stats = Stats{Events: w.EventCount(), SimulatedMillis: w.Now().Milliseconds(), Transactions: int64(len(r.recorder.Txns))}
	for _, f := range result.Firings {
		if f.Fired {
			result.Stats.FaultsFired++
		}
	}
	result.Stats.FailedSends = int64(r.recorder.RejectedSendCount)
	// Only the scenario's own workload is required to finish.
	if result.Stats.FaultsFired == 0 && len(result.Schedule.Environment) == 0 {
		result.Stats.UnfinishedRecords = int64(r.recorder.CountUnfinishedRecords())
	}
	for _, recordCount := range result.NotOwed {
		result.Stats.RecordsNotOwed = max(result.Stats.RecordsNotOwed, int64(recordCount))
	}
	for _, t := range r.recorder.Txns {
		if t.Outcome == checker.OK {
			result.Stats.CommittedTransactions++
		}
	}
	for i := range r.recorder.Ops {
		op := &r.recorder.Ops[i]
		if op.Kind == checker.Send && op.Outcome == checker.OK && !r.recorder.IsRequest(op.Record) {
			result.Stats.Records++
		}
		if op.Kind == checker.Send && op.Outcome != checker.OK {
			result.Stats.FailedSends++
		}
		result.Digest = sim.HashCombine(result.Digest, uint64(op.Offset)<<24^uint64(op.Record.Value)<<4^uint64(op.Outcome))
	}
}
